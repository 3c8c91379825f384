"""The check that a peer and Plastica did the same work."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.datasets import Dataset, Walk
from bench.side import Side, Weights
from bench.workloads import Step

Values = NDArray[np.floating]

STEPS = 6
TOLERANCE = 2e-3  # Adam turns rounding in a tiny gradient into a whole step


class LossChange(NamedTuple):
    mean: float
    size: float  # the root mean square over the rows, in which gains and losses do not cancel

    def agrees_with(self, other: "LossChange") -> bool:
        return all(abs(a - b) <= TOLERANCE * self.size for a, b in zip(self, other, strict=True))


ACTIVATIONS: dict[str, Callable[[Values], Values]] = {
    "tanh": np.tanh,
    "relu": lambda a: np.maximum(a, 0),
    "leaky-relu": lambda a: np.maximum(a, 0.01 * a),
    "gelu": lambda a: a * (1 + np.tanh(np.sqrt(2 / np.pi) * (a + 0.044715 * a**3))) / 2,
}


def outputs(step: Step, net: Weights, inputs: Values) -> Values:
    values = inputs @ net.weights[0] + net.biases[0]
    for weight, bias in zip(net.weights[1:], net.biases[1:], strict=True):
        values = ACTIVATIONS[step.row.activation](values) @ weight + bias
    return values


def losses(step: Step, net: Weights, data: Dataset) -> NDArray[np.float64]:
    """Each row's cross-entropy, in float64."""
    values = outputs(step, net, data.float_inputs.astype(np.float64))
    if values.shape[1] == 1:  # a sigmoid is a softmax against zero
        values = np.hstack([np.zeros_like(values), values])
    right = values[np.arange(len(values)), data.labels]
    return np.asarray(np.logaddexp.reduce(values, axis=1) - right, np.float64)


def loss_change(step: Step, side: Side, start: Weights, data: Dataset) -> LossChange:
    """What a few steps do to the loss on the rows that they see."""
    seen = data.head(Walk.of(STEPS, len(data.labels), step.shape.batch, shuffled=False).rows)
    changes = losses(step, side.trained(STEPS), seen) - losses(step, start, seen)
    return LossChange(float(changes.mean()), float(np.sqrt(np.mean(changes**2))))
