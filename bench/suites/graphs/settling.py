"""`pc-fixed` on a chain, for both peers. None stands for an error that is known to be zero."""

from collections.abc import Callable, Sequence
from typing import Any

from bench.suites.graphs.job import SETTLING_STEPS

Array = Any
Errors = list[Array]


def settle(
    output_error: Array,
    send_back: Sequence[Callable[[Array], Array]],
    relax: Callable[[Array, Array], Array],
    repeat: Callable[[int, Callable[[Errors], Errors], Errors], Errors],
) -> Errors:
    """Each layer's error. `send_back[l]` gives the pull on layer l, from the error of the next.

    `relax(e, pull)` is e + rate (pull - e). All hidden layers move at once.
    """
    from_output = send_back[-1](output_error)

    def step(errors: Errors) -> Errors:
        pairs = zip(send_back[:-1], errors[1:], strict=True)
        pulls = [None if error is None else back(error) for back, error in pairs] + [from_output]
        return [None if p is None else relax(e, p) for e, p in zip(errors, pulls, strict=True)]

    errors: Errors = [None] * len(send_back)
    for _ in send_back:
        errors = step(errors)
    return [*repeat(SETTLING_STEPS - len(send_back), step, errors), output_error]


def settle_alone(pull: Array, relax: Callable[[Array, Array], Array]) -> Array:
    """One state's error under a pull that has already settled, as in a recurrent net."""
    error = None
    for _ in range(SETTLING_STEPS):
        error = relax(error, pull)
    return error
