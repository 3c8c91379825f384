"""`pc` on a chain of layers, for both peers. Layers that the error has not reached are skipped."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bench.peers.rules import Array, Arrays

SETTLING_STEPS, STATE_RATE = 20, 0.1


class Prediction(NamedTuple):
    value: Array
    pull: Callable[[Array], Array]  # from its error to the gradient of the state below
    gradients: Callable[[Array], Arrays]  # and to those of its weights


def settle(
    layers: Sequence[Callable[[Array], Prediction]],
    inputs: Array,
    output_error: Callable[[Array], Array],
    moved: Callable[[Array, float, Array], Array],
    repeat: Callable[[int, Callable[[Any], Any], Any], Any],
) -> list[tuple[Prediction, Array]]:
    """Each layer's prediction, and that less its state. `moved(x, r, g)` is x - r g."""
    resting = [layers[0](inputs)]
    for layer in layers[1:]:
        resting.append(layer(resting[-1].value))
    hidden = len(layers) - 1

    def observe(states: Arrays, still: int) -> list[tuple[Prediction, Array]]:
        """From layer `still` on. The states before that have not moved."""
        later = zip(layers[still + 1 :], states[still:], strict=True)
        seen = [resting[still], *(layer(state) for layer, state in later)]
        errors = [p.value - x for p, x in zip(seen[:-1], states[still:], strict=True)]
        return list(zip(seen, [*errors, output_error(seen[-1].value)], strict=True))

    def relax(states: Arrays, still: int = 0) -> Arrays:
        seen, after = dict(enumerate(observe(states, still), still)), list(states)
        for index in range(max(still - 1, 0), hidden):
            above, error = seen[index + 1]
            slope = above.pull(error) - seen[index][1] if index in seen else above.pull(error)
            after[index] = moved(states[index], STATE_RATE, slope)
        return after

    states = [prediction.value for prediction in resting[:-1]]
    for still in range(hidden, 0, -1):
        states = relax(states, still)
    return observe(repeat(SETTLING_STEPS - hidden, relax, states), 0)
