"""One way for a peer to run a step."""

import math
import time
from abc import ABC, abstractmethod

from bench.datasets import Dataset, Indices, Walk
from bench.side import Weights
from bench.workloads import Step

BETA1, BETA2 = 0.9, 0.999


class Form(ABC):
    chunk = 1  # runs are timed in multiples of this many steps, so that nothing is compiled anew
    data: Dataset
    start: Weights

    def __init__(self, step: Step, name: str) -> None:
        self.step, self.form = step, name

    def use(self, data: Dataset, start: Weights) -> None:
        self.data, self.start = data, start

    def step_seconds(self, steps: int) -> float:
        steps = math.ceil(steps / self.chunk) * self.chunk
        self.reset()
        began = time.perf_counter()
        self.train(self._walk(steps, shuffled=True).batches()[:steps])
        return (time.perf_counter() - began) / steps

    def trained(self, steps: int) -> Weights:
        self.reset()
        self.train(self._walk(steps, shuffled=False).batches())
        return self.weights()

    def _walk(self, steps: int, shuffled: bool) -> Walk:
        return Walk.of(steps, len(self.data.labels), self.step.shape.batch, shuffled)

    @abstractmethod
    def reset(self) -> None:
        """Goes back to the first weights, with a fresh optimiser."""

    @abstractmethod
    def train(self, batches: Indices) -> None:
        """Returns when the last step has finished."""

    @abstractmethod
    def weights(self) -> Weights: ...
