"""Plastica's side, through the public interface as a user calls it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from bench.datasets import Dataset, Walk
from bench.library import Data, Model, Trainer, net_text
from bench.side import Weights
from bench.workloads import THREADS, Step


class Ours:
    device = "cpu"

    def __init__(self, step: Step, data: Dataset, model: Model) -> None:
        self.step, self.data, self.model = step, data, model
        self.first_tensors = model.tensors()
        walk = self._walk(1, shuffled=True)
        began = time.perf_counter()
        with self._rows(walk) as rows, self._trainer(rows, walk) as trainer:
            self.set_up_seconds = time.perf_counter() - began
            self.start = Weights.named(self.first_tensors | trainer.feedback())
            self.form = f"threads: {trainer.threads_used()}"

    def step_seconds(self, steps: int) -> float:
        walk = self._walk(steps, shuffled=True)
        return self._train(walk) / walk.steps

    def trained(self, steps: int) -> Weights:
        self._train(self._walk(steps, shuffled=False))
        return Weights.named(self.model.tensors())

    def _train(self, walk: Walk) -> float:
        """The seconds that planning and training took."""
        self.model.assign(self.first_tensors)
        with self._rows(walk) as rows:
            began = time.perf_counter()
            with self._trainer(rows, walk) as trainer:
                trainer.run()
                return time.perf_counter() - began

    def _walk(self, steps: int, shuffled: bool) -> Walk:
        return Walk.of(steps, len(self.data.labels), self.step.shape.batch, shuffled)

    def _rows(self, walk: Walk) -> Data:
        head = self.data.head(walk.rows)
        return Data(head.inputs, head.labels)

    def _trainer(self, rows: Data, walk: Walk) -> Trainer:
        row = self.step.row
        return Trainer(
            self.model,
            rows,
            [f"{name}={value}" for name, value in self.step.settings.items()],
            rule=self.step.rule,
            optimizer=row.optimizer,
            schedule="constant",
            rate=row.rate,
            epochs=walk.epochs,
            batch=walk.batch,
            in_order=not walk.shuffled,
            threads=THREADS,
            device=self.device,
        )


@contextmanager
def our_side(step: Step, data: Dataset, kind: type[Ours] = Ours) -> Iterator[Ours]:
    """Pixels arrive as bytes, which the library scales to the 0..1 that the peers are given."""
    net = net_text(step.shape.widths[1:-1], step.row.activation)
    with (
        Data(data.inputs, data.labels) as rows,
        Model(rows, net=net, loss=step.row.loss, unscaled=not data.is_pixels) as model,
    ):
        yield kind(step, data, model)
