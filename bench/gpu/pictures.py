"""The rows of VGG-style nets."""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from itertools import pairwise

from bench.contest import OURS, Timing
from bench.datasets import Walk
from bench.gpu import peers
from bench.gpu.settling import SETTLING_STEPS, STATE_RATE
from bench.library import Trainer
from bench.peers.peer import Process
from bench.suites.graphs.job import RATE, Job
from bench.suites.graphs.nets import VGG, vgg
from bench.suites.graphs.ours import Ours, rows_of
from bench.suites.graphs.speed import Peer, checked, steps_lasting

TARGETS = {"vgg": 1, "vgg-pc": 2}  # times the fastest peer's speed
NETS = {"first": VGG, "second": vgg((72, 140, 250), 500, batch=128)}
TRIAL_SECONDS, TURN_SECONDS = 0.05, 0.25
LEAST_REPORTS = 4
SLACK = 0.02  # Adam turns rounding in a tiny gradient into a whole step


class GpuJob(Job):
    """Its task is "backprop" or "pc"."""

    @property
    def trains(self) -> bool:
        return True

    @property
    def settles(self) -> bool:
        return self.task == "pc"


class ReportingTrainer(Trainer):
    def run_while(self, wanted: Callable[[int], bool]) -> None:
        """`wanted` hears how many steps are done, several times a second."""
        self._trainer.run(lambda progress: wanted(progress.step))


class OursOnGpu(Ours):
    """Timed once it is under way, as the peers are."""

    set_up_seconds = 0.0

    def step_seconds(self, steps: int) -> float:
        """The median between two reports of progress: a few wait for a check on the processor."""
        reports: list[tuple[int, float]] = []

        def note(step: int) -> bool:
            reports.append((step, time.perf_counter()))
            return step < steps or len(reports) < LEAST_REPORTS

        self._trainer(Walk(len(self.data.labels), self.job.rows, 1000, True)).run_while(note)
        return statistics.median((t - s) / (n - m) for (m, s), (n, t) in pairwise(reports))

    def training_seconds(self, walk: Walk) -> float:
        trainer, began = self._trainer(walk), time.perf_counter()
        trainer.run()
        return time.perf_counter() - began

    def _trainer(self, walk: Walk) -> ReportingTrainer:
        self.reset()
        began = time.perf_counter()
        trainer = ReportingTrainer(
            self.model,
            rows_of(self.job.net, self.data.head(walk.rows)),
            [f"steps={SETTLING_STEPS}", f"state-rate={STATE_RATE}"] if self.job.settles else [],
            rule=self.job.task,
            optimizer="adamw",
            schedule="constant",
            rate=RATE,
            epochs=walk.epochs,
            batch=walk.batch,
            in_order=not walk.shuffled,
            device="cuda",
        )
        self.set_up_seconds = self.set_up_seconds or time.perf_counter() - began
        return trainer


def best_form(process: Process, job: Job) -> tuple[Peer, float]:
    """The peer, and the seconds that its form took to set up."""
    trials = []
    for place in range(process.ask("take_up", job, None)):
        peer, began = Peer(process, job, place), time.perf_counter()
        peer.step_seconds(1)
        set_up = time.perf_counter() - began
        trials.append((peer.step_seconds(steps_lasting(peer, TRIAL_SECONDS)), place, set_up))
    _, place, set_up = min(trials)
    return Peer(process, job, place), set_up


def compare(row: str, job: Job, processes: list[Process]) -> bool:
    ours = OursOnGpu(job)
    start = ours.trained(0).losses
    steps = {OURS: math.ceil(TURN_SECONDS / ours.step_seconds(1))}
    sides: dict[str, Ours | Peer] = {OURS: ours}
    set_ups = {OURS: ours.set_up_seconds}
    for process in processes:  # one at a time: they time kernels while they set up
        sides[process.peer], set_ups[process.peer] = best_form(process, job)
        steps[process.peer] = steps_lasting(sides[process.peer], TURN_SECONDS)
    turns = [{n: s.step_seconds(steps[n]) for n, s in sides.items()} for _ in range(peers.ROUNDS)]
    timings: dict[str, Timing] = {
        name: checked(side, job, start, [turn[name] for turn in turns])
        for name, side in sides.items()
    }
    return peers.judge(f"{row}, {job.task}, {job.net}", timings, set_ups, TARGETS[row], SLACK)


def run(rows: list[str], options: argparse.Namespace) -> list[bool]:
    with peers.processes("pictures", options.mnist, options.alone) as processes:
        return [
            compare(
                row, GpuJob(net, "pc" if row == "vgg-pc" else "backprop", options.mnist), processes
            )
            for row in rows
            for size, net in NETS.items()
            if options.size in (None, size)
        ]
