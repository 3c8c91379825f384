"""The peers' processes, and the verdict on a row."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bench import report
from bench.contest import OURS, Timing
from bench.peers.peer import Process
from bench.peers.worker import Recipe

SETTINGS = {
    "jax": {
        "JAX_DEFAULT_MATMUL_PRECISION": "highest",  # not TF32
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # the other sides need memory, too
    },
    "torch": {},
}
ROUNDS = 5


@contextmanager
def processes(part: str, images: Path, alone: bool) -> Iterator[list[Process]]:
    """Each peer's, with the forms of `jax_PART.py` or `torch_PART.py`."""
    with ExitStack() as stack:
        started = []
        for name, settings in {} if alone else SETTINGS.items():
            recipe = Recipe(f"{__package__}.{name}_{part}:forms", settings)
            started.append(Process(name, sorted(os.sched_getaffinity(0)), images, recipe))
            stack.callback(started[-1].end)
        yield started


def judge(
    title: str, timings: dict[str, Timing], set_ups: dict[str, float], target: float, slack: float
) -> bool:
    """Prints a row, and tells whether all sides changed the loss alike, to within `slack`."""
    print(title)
    for name, timing in timings.items():
        columns = f"{report.time_text(timing):>15}  set-up {set_ups[name]:5.2f} s"
        print(f"  {name:9}{columns}  loss {timing.loss_change.mean:+.6f}  {timing.form}".rstrip())
    ours, peers = timings[OURS], {name: t for name, t in timings.items() if name != OURS}
    others = [
        name
        for name, peer in peers.items()
        if not all(
            abs(a - b) <= slack * ours.loss_change.size
            for a, b in zip(ours.loss_change, peer.loss_change, strict=True)
        )
    ]
    if others:
        print("  NOT THE SAME WORK as", ", ".join(others), flush=True)
    elif peers:
        ratio = min(peer.median for peer in peers.values()) / ours.median
        verdict = "met" if ratio >= target else "MISSED"
        print(f"  {ratio:.2f}x, target {target:g}x: {verdict}", flush=True)
    return not others
