"""The rows of dense nets on MNIST."""

import argparse
import time
from pathlib import Path

from bench import datasets, same_work
from bench.contest import OURS, Timing, alternate
from bench.datasets import Walk
from bench.gpu import peers
from bench.ours import Ours, our_side
from bench.peers.peer import Peer, Process
from bench.side import Side, Weights
from bench.workloads import ROWS, SIZES, Case, Step

TARGETS = {"mlp": 1, "wide": 1, "pc-deep": 2, "pc-wide": 2}  # times the fastest peer's speed
OUR_SECONDS = 1  # of one timed run, which starts by copying the data to the device


class OursOnGpu(Ours):
    """Compiling is timed apart, as it is for the peers."""

    device = "cuda"

    def _train(self, walk: Walk) -> float:
        self.model.assign(self.first_tensors)
        with self._rows(walk) as rows, self._trainer(rows, walk) as trainer:
            began = time.perf_counter()
            trainer.run()
            return time.perf_counter() - began


def best_form(process: Process, case: Case, start: Weights) -> tuple[Peer, float]:
    """The peer, and the mean seconds that one of its forms took to set up."""
    forms = process.ask("take_up", case.step, None)
    began = time.perf_counter()
    process.ask("use", case, start)
    seconds = (time.perf_counter() - began) / forms
    return Peer(process), seconds


def compare(case: Case, processes: list[Process], images: Path) -> bool:
    """Prints the case's lines, and tells whether all sides did the same work."""
    step, data = case.step, datasets.load(case, images)
    with our_side(step, data, OursOnGpu) as ours:
        sides: dict[str, Side] = {OURS: ours}
        set_ups = {OURS: ours.set_up_seconds}
        forms = {OURS: ""}
        for process in processes:  # one at a time: XLA times kernels while it compiles
            peer, set_ups[process.peer] = best_form(process, case, ours.start)
            sides[process.peer], forms[process.peer] = peer, peer.trial.form
        samples = alternate(sides, peers.ROUNDS, OUR_SECONDS)
        timings = {
            name: Timing(
                forms[name], samples[name], same_work.loss_change(step, side, ours.start, data)
            )
            for name, side in sides.items()
        }
    title = f"{step.row.name}, {step.rule}, {step.shape}"
    return peers.judge(title, timings, set_ups, TARGETS[step.row.name], same_work.TOLERANCE)


def run(rows: list[str], options: argparse.Namespace) -> list[bool]:
    cases = [
        Case(Step(row, options.rule if options.rule in row.rules else row.rules[0], size), "real")
        for row in ROWS
        for size in SIZES
        if row.name in rows and options.size in (None, size)
    ]
    with peers.processes("dense", options.mnist, options.alone) as processes:
        return [compare(case, processes, options.mnist) for case in cases]
