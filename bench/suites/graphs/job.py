"""What is timed, and what every side must be able to do for it."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.datasets import Dataset, Indices, Walk
from bench.suites.graphs.nets import Net

RULES = ("backprop", "pc-fixed")
PREDICTIONS = {"predict-one": 1, "predict-batch": 256}  # the rows of a call
RATE = 1e-3  # Adam's
SETTLING_STEPS, STATE_RATE = 20, 0.5

Losses = NDArray[np.float64]


class Trained(NamedTuple):
    form: str
    losses: Losses


@dataclass(frozen=True)
class Job:
    net: Net
    task: str  # a rule, or a prediction
    images: Path

    @property
    def trains(self) -> bool:
        return self.task in RULES

    @property
    def settles(self) -> bool:
        return self.task == "pc-fixed"

    @property
    def rows(self) -> int:
        return PREDICTIONS.get(self.task, self.net.batch)

    @property
    def epsilon(self) -> float:
        return 1e-12 if self.settles else 1e-8

    @property
    def data(self) -> Dataset:
        return self.net.data(self.images)

    def multiply_adds(self) -> float:
        """Of a step, without those on zero pixels, on padding, and on errors still at zero."""
        work = self.net.forward_work(self.data.density)
        if self.trains:
            work = 2 * work + self.net.backward_work(SETTLING_STEPS if self.settles else None)
        return self.rows * work


class Form(ABC):
    """One way for a side to do a job. A step is one of training, or one call that predicts."""

    def __init__(self, job: Job, name: str) -> None:
        self.job, self.form = job, name
        self.data = job.data

    def step_seconds(self, steps: int) -> float:
        if self.job.trains:
            walk = Walk.of(steps, len(self.data.labels), self.job.rows, shuffled=True)
            return self.training_seconds(walk) / walk.steps
        inputs = self._head().inputs
        began = time.perf_counter()
        for _ in range(steps):
            self.predict(inputs)
        return (time.perf_counter() - began) / steps

    def trained(self, steps: int) -> Trained:
        """The losses on the first rows, after that many steps on the rows in order."""
        self.reset()
        if steps:
            self.training_seconds(Walk.of(steps, len(self.data.labels), self.job.rows, False))
        head = self._head()
        probabilities = self.predict(head.inputs).reshape(head.labels.size, -1)
        right = probabilities[np.arange(head.labels.size), head.labels.ravel()]
        return Trained(self.form, -np.log(right, dtype=np.float64))

    def _head(self) -> Dataset:
        return self.data.head(self.job.rows)

    @abstractmethod
    def reset(self) -> None:
        """Goes back to the first weights, with a fresh optimiser."""

    @abstractmethod
    def training_seconds(self, walk: Walk) -> float:
        """Trains from the first weights."""

    @abstractmethod
    def predict(self, inputs: NDArray[Any]) -> NDArray[Any]:
        """From rows of bytes or symbols to probabilities, both in NumPy."""


class PeerForm(Form):
    chunk = 1  # runs are timed in multiples of this many steps, so that nothing is compiled anew

    def step_seconds(self, steps: int) -> float:
        return super().step_seconds(math.ceil(steps / self.chunk) * self.chunk)

    def training_seconds(self, walk: Walk) -> float:
        self.reset()
        began = time.perf_counter()
        self.train(walk.batches())
        return time.perf_counter() - began

    @abstractmethod
    def train(self, batches: Indices) -> None:
        """Returns when the last step has finished. -1 fills a ragged batch."""
