"""Plastica's side, and the first weights of all sides."""

import time
from typing import Any

import numpy as np
from numpy.typing import NDArray
from plastica._c.data import Task

from bench.datasets import Dataset, Walk
from bench.library import Data, Floats, Model, Trainer
from bench.suites.graphs.job import RATE, SETTLING_STEPS, STATE_RATE, Form, Job
from bench.suites.graphs.nets import Net, TextNet
from bench.workloads import THREADS

GATES = ("input", "forget", "cell", "output")  # in PyTorch's order


def rows_of(net: Net, data: Dataset) -> Data:
    if isinstance(net, TextNet):
        return Data(data.inputs, data.labels[..., None], layout="symbols")
    return Data(data.inputs, data.labels)


def new_model(net: Net, data: Dataset) -> Model:
    """The library scales bytes to the 0..1 that the peers use."""
    return Model(rows_of(net, data), net=net.spec, task=Task.CLASSES)


def peers_layers(tensors: dict[str, Floats]) -> list[list[Floats]]:
    """Each layer's weight and bias. An LSTM's gates stand side by side, and U comes third."""
    layers = []
    for layer in sorted({name.partition(".")[0] for name in tensors}):
        parts = [f"{layer}.{gate}" for gate in GATES if f"{layer}.{gate}.bias" in tensors] or [
            layer
        ]
        kinds = [k for k in ("weight", "bias", "recurrent") if f"{parts[0]}.{k}" in tensors]
        layers.append([np.hstack([tensors[f"{part}.{kind}"] for part in parts]) for kind in kinds])
    return layers


def first_layers(job: Job) -> list[list[Floats]]:
    return peers_layers(new_model(job.net, job.data).tensors())


class Ours(Form):
    """Its time includes the planning of the step."""

    def __init__(self, job: Job) -> None:
        super().__init__(job, "")
        self.model = new_model(job.net, self.data)
        self.first_tensors = self.model.tensors()

    def reset(self) -> None:
        self.model.assign(self.first_tensors)

    def training_seconds(self, walk: Walk) -> float:
        self.reset()
        rows = rows_of(self.job.net, self.data.head(walk.rows))
        began = time.perf_counter()
        trainer = Trainer(
            self.model,
            rows,
            [f"steps={SETTLING_STEPS}", f"state-rate={STATE_RATE}"] if self.job.settles else [],
            rule=self.job.task,
            optimizer="adamw",
            schedule="constant",
            rate=RATE,
            epochs=walk.epochs,
            batch=walk.batch,
            in_order=not walk.shuffled,
            threads=THREADS,
        )
        trainer.run()
        seconds = time.perf_counter() - began
        self.form = f"threads: {trainer.threads_used()}"
        return seconds

    def predict(self, inputs: NDArray[Any]) -> NDArray[Any]:
        return self.model.predict(inputs, THREADS)
