"""What every side of the comparison can do, and how it is timed."""

import math
from dataclasses import dataclass
from typing import Protocol

from bench.library import Floats, Tensors


@dataclass(frozen=True)
class Weights:
    weights: list[Floats]  # [inputs, units]
    biases: list[Floats]  # [1, units]
    feedback: list[Floats]  # those that the rule keeps, from the first layer up

    @classmethod
    def named(cls, tensors: Tensors) -> "Weights":
        """From the tensors as the library names them."""

        def ending(suffix: str) -> list[Floats]:
            return [tensors[name] for name in sorted(tensors) if name.endswith(suffix)]

        return cls(ending(".weight"), ending(".bias"), ending(".feedback"))


class Side(Protocol):
    """Trains one case, each time from the same first weights."""

    form: str  # how it runs, in words

    def step_seconds(self, steps: int) -> float:
        """Times a shuffled run of at least `steps` steps, and gives the seconds of one."""

    def trained(self, steps: int) -> Weights:
        """The weights after a few steps on the rows in order."""


def steps_lasting(side: Side, seconds: float) -> int:
    """How many steps take about that long; finding out also warms the side up."""
    steps = 4
    while True:
        enough = math.ceil(seconds / side.step_seconds(steps))
        if enough <= 8 * steps:
            return enough
        steps = enough // 4
