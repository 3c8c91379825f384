"""The three rules, written by hand once for both peers, with all the work skipped that can be.

A rule gives each layer's input h and error e: the layer's gradient is hᵀe.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from bench.workloads import STATE_RATE, Step

Array = Any  # a JAX array or a PyTorch tensor
Arrays = list[Array]


class Ops(Protocol):
    """What the peers spell differently."""

    def affine(self, inputs: Array, weight: Array, bias: Array) -> Array: ...

    def activate(self, values: Array) -> Array: ...

    def times_slope(self, error: Array, activity: Array) -> Array:
        """error * f'(a), given f(a)."""

    def probabilities(self, logits: Array) -> Array: ...

    def minus(self, values: Array, factor: float, change: Array) -> Array:
        """values - factor * change."""

    def repeat(self, times: int, body: Callable[[Any], Any], carried: Any) -> Any: ...


@dataclass
class Net:
    ops: Ops
    weights: Arrays
    biases: Arrays
    feedback: Arrays  # of each layer but the first; empty unless the rule is "fa"

    def predict(self, layer: int, inputs: Array) -> Array:
        return self.ops.affine(inputs, self.weights[layer], self.biases[layer])

    def forward(self, inputs: Array) -> tuple[Arrays, Arrays]:
        """Each layer's input, and its value before the activation."""
        activities, values = [inputs], [self.predict(0, inputs)]
        for layer in range(1, len(self.weights)):
            activities.append(self.ops.activate(values[-1]))
            values.append(self.predict(layer, activities[-1]))
        return activities, values

    def send_back(self, layer: int, error: Array, activity: Array) -> Array:
        through = self.feedback[layer - 1] if self.feedback else self.weights[layer].T
        return self.ops.times_slope(error @ through, activity)


def learn(step: Step, net: Net, inputs: Array, targets: Array, share: Array) -> list[Arrays]:
    """Each layer's [h, e]. `share` is each row's weight in the batch's mean."""
    if step.rule == "pc":
        activities, errors = _settle(net, inputs, targets, step.row.settling_steps)
        return [[h, e * share] for h, e in zip(activities, errors, strict=True)]
    activities, values = net.forward(inputs)
    errors = [(net.ops.probabilities(values[-1]) - targets) * share]
    for layer in range(len(values) - 1, 0, -1):
        errors.insert(0, net.send_back(layer, errors[0], activities[layer]))
    return [[h, e] for h, e in zip(activities, errors, strict=True)]


def _settle(net: Net, inputs: Array, targets: Array, steps: int) -> tuple[Arrays, Arrays]:
    """Each layer's input and error (prediction minus state) after `steps` steps."""
    ops = net.ops
    resting_activities, resting = net.forward(inputs)
    hidden = len(resting) - 1

    def observe(states: Arrays, still: int) -> tuple[Arrays, Arrays]:
        """The first `still` states have not moved: they have no error, and predict as before."""
        activities = resting_activities[: still + 1] + [ops.activate(x) for x in states[still:]]
        errors = [None] * still
        for layer in range(still, hidden + 1):
            mu = resting[layer] if layer == still else net.predict(layer, activities[layer])
            at_output = layer == hidden
            errors.append(ops.probabilities(mu) - targets if at_output else mu - states[layer])
        return activities, errors

    def relax(states: Arrays, still: int = 0) -> Arrays:
        activities, errors = observe(states, still)
        moved = list(states)
        for layer in range(max(still - 1, 0), hidden):
            slope = net.send_back(layer + 1, errors[layer + 1], activities[layer + 1])
            slope = slope if errors[layer] is None else slope - errors[layer]
            moved[layer] = ops.minus(states[layer], STATE_RATE, slope)
        return moved

    states = resting[:-1]
    for still in range(hidden, 0, -1):  # the error's wave, from the output to the first layer
        states = relax(states, still)
    return observe(ops.repeat(steps - hidden, relax, states), 0)


def unrolled(times: int, body: Callable[[Any], Any], carried: Any) -> Any:
    for _ in range(times):
        carried = body(carried)
    return carried
