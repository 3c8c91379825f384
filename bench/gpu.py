"""Times a training step on the GPU beside JAX and PyTorch, all in true float32.

The exit status is 1 if the sides did different work; a missed target is only reported.
"""

import argparse
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from bench import datasets, library, report, same_work
from bench.contest import OURS, Timing, alternate, disagreeing
from bench.datasets import Walk
from bench.ours import Ours, our_side
from bench.peers.peer import Peer, Process
from bench.peers.worker import Recipe
from bench.side import Side, Weights
from bench.workloads import ROWS, RULES, SIZES, Case, Step

TARGETS = {"mlp": 1, "wide": 1, "pc-deep": 2, "pc-wide": 2}  # times the fastest peer's speed
JAX_SETTINGS = {
    "JAX_DEFAULT_MATMUL_PRECISION": "highest",  # not TF32
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # the other sides need memory, too
}
RECIPES = {
    "jax": Recipe("bench.gpu_jax:forms", JAX_SETTINGS),
    "torch": Recipe("bench.gpu_torch:forms"),
}
ROUNDS = 5
OUR_SECONDS = 0.5  # of one timed run, which starts by copying the data to the device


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
        samples = alternate(sides, ROUNDS, OUR_SECONDS)
        timings = {
            name: Timing(
                forms[name], samples[name], same_work.loss_change(step, side, ours.start, data)
            )
            for name, side in sides.items()
        }
    print(f"{step.row.name}, {step.rule}, {step.shape}")
    for name, timing in timings.items():
        columns = f"{report.time_text(timing):>15}  set-up {set_ups[name]:5.2f} s"
        print(f"  {name:9}{columns}  loss {timing.loss_change.mean:+.6f}  {timing.form}".rstrip())
    return judge(timings.pop(OURS), timings, TARGETS[step.row.name])


def judge(ours: Timing, peers: dict[str, Timing], target: float) -> bool:
    if others := disagreeing(ours, peers):
        print("  NOT THE SAME WORK as", ", ".join(others))
    elif peers:
        ratio = min(peer.median for peer in peers.values()) / ours.median
        print(f"  {ratio:.2f}x, target {target:g}x: {'met' if ratio >= target else 'MISSED'}")
    return not others


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./run bench gpu",
        description=__doc__,
        epilog="Example: ./run bench gpu pc-deep --size second --alone",
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(TARGETS)} (default: all)")
    add("--rule", choices=RULES, help="of mlp and wide (default: backprop)")
    add("--size", choices=SIZES, help="only this size")
    add("--alone", action="store_true", help="time Plastica alone")
    add("--mnist", type=Path, metavar="FOLDER", default=datasets.MNIST, help="the IDX files")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(TARGETS):
        parser.error(f"no row is called {min(unknown)}; there are {', '.join(TARGETS)}")
    return options


def main() -> int:
    options = parse_options()
    cases = [
        Case(Step(row, options.rule if options.rule in row.rules else row.rules[0], size), "real")
        for row in ROWS
        for size in SIZES
        if row.name in (options.rows or TARGETS) and options.size in (None, size)
    ]
    with ExitStack() as stack:
        processes = []
        for name, recipe in {} if options.alone else RECIPES.items():
            processes.append(Process(name, sorted(os.sched_getaffinity(0)), options.mnist, recipe))
            stack.callback(processes[-1].end)
        print("Microseconds a step: the median, and half the range.")
        agreed = [compare(case, processes, options.mnist) for case in cases]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, library.LibraryError) as error:
        sys.exit(f"bench: {error}")
