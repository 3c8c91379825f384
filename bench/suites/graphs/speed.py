"""Times each job on all sides in turn, and judges the outcome."""

import math
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import cast

import numpy as np

from bench import machine, same_work
from bench.contest import OURS, Timing, disagreeing
from bench.peers.peer import Process
from bench.peers.worker import Recipe
from bench.report import time_text
from bench.suites import Record, Request
from bench.suites.graphs.job import PREDICTIONS, RULES, Job, Losses, Trained
from bench.suites.graphs.nets import NETS
from bench.suites.graphs.ours import Ours

PEERS = {name: Recipe(f"{__package__}.{name}_forms:forms") for name in ("jax", "torch")}
TURN_SECONDS, TRIAL_SECONDS = 0.25, 0.05
SHORT_STEP = 0.01  # only under this many seconds may one thread be faster than two
CHECK_STEPS = 2  # after more, rounding parts even PyTorch's two layouts of the VGG net by 1%

LINE = "{:24}{:22}{:>15}{:>15}{:>15}{:>8}{:>7}{:>6}  {}"


def target(part: str, job: Job) -> float | None:
    """Times the speed of the fastest peer."""
    if not job.trains:
        return None
    return 1.3 if part.startswith("vgg-backprop") else 2


def parts(request: Request) -> Iterator[tuple[str, Job]]:
    for name, sizes in NETS.items():
        for rule, (size, net) in product(RULES, sizes.items()):
            yield f"{name}-{rule}-{size}", Job(net, rule, request.images)
        for task in PREDICTIONS:
            yield f"{name}-{task}", Job(sizes["first"], task, request.images)


@dataclass(frozen=True)
class Peer:
    """One form of a job, in a process of its own."""

    process: Process
    job: Job
    place: int

    def step_seconds(self, steps: int) -> float:
        self.process.ask("take_up", self.job, self.place)
        return cast(float, self.process.ask("step_seconds", steps))

    def trained(self, steps: int) -> Trained:
        self.process.ask("take_up", self.job, self.place)
        form, losses = self.process.ask("trained", steps)
        return Trained(f"{form}; threads: {self.process.threads}", losses)


def steps_lasting(side: Ours | Peer, seconds: float) -> int:
    """The first step compiles."""
    side.step_seconds(1)
    guess = math.ceil(seconds / 8 / side.step_seconds(1))
    return math.ceil(seconds / side.step_seconds(guess))


def fastest_form(two: Process, one: Process, job: Job, quick: bool) -> Peer:
    """Finds the best form on two threads, then tries that form on one."""

    def trial(peer: Peer) -> float:
        steps = steps_lasting(peer, TRIAL_SECONDS)
        return min(peer.step_seconds(steps) for _ in range(2))

    forms = [Peer(two, job, place) for place in range(two.ask("take_up", job, None))]
    if quick:
        return forms[0]
    seconds = {peer: trial(peer) for peer in forms}
    best = min(seconds, key=seconds.__getitem__)
    if seconds[best] < SHORT_STEP and trial(alone := replace(best, process=one)) < seconds[best]:
        return alone
    return best


def checked(side: Ours | Peer, job: Job, start: Losses, samples: list[float]) -> Timing:
    """Adds what a few steps do to the first batch's loss; for a prediction, that loss itself."""
    form, losses = side.trained(CHECK_STEPS if job.trains else 0)
    changes = losses - start if job.trains else losses
    size = float(np.sqrt(np.mean(changes**2)))
    return Timing(form, samples, same_work.LossChange(float(changes.mean()), size))


def time_sides(job: Job, peers: dict[str, Peer], rounds: int) -> dict[str, Timing]:
    ours = Ours(job)
    start = ours.trained(0).losses
    sides: dict[str, Ours | Peer] = {OURS: ours, **peers}
    steps = {name: steps_lasting(side, TURN_SECONDS) for name, side in sides.items()}
    if job.trains:  # so that planning, which only our time includes, does not swamp a long step
        steps[OURS] = max(steps[OURS], 4)
    turns = [{n: side.step_seconds(steps[n]) for n, side in sides.items()} for _ in range(rounds)]
    return {
        name: checked(side, job, start, [turn[name] for turn in turns])
        for name, side in sides.items()
    }


def verdict(different: list[str], ratio: float | None, goal: float | None) -> str:
    """By the ratio alone: the share of the peak also counts the work that we skip."""
    if different:
        return "NOT THE SAME WORK as " + ", ".join(different)
    if goal is None:
        return ""
    if ratio is not None and ratio >= goal:
        return "met"
    return "" if ratio is None else "MISSED"


def judge(part: str, job: Job, timings: dict[str, Timing], peak_rate: float, busy: bool) -> Record:
    ours, peers = timings[OURS], {name: timings[name] for name in PEERS if name in timings}
    ratio = min((peer.median / ours.median for peer in peers.values()), default=None)
    goal, share = target(part, job), job.multiply_adds() / ours.median / peak_rate
    outcome = verdict(disagreeing(ours, peers), ratio, goal)
    cells = (
        *(time_text(timings[name]) if name in timings else "-" for name in (OURS, *PEERS)),
        f"{ratio:.2f}x" if ratio else "-",
        f"{goal:g}x" if goal else "-",
        f"{share:.0%}",
        outcome + "  (machine busy)" * busy,
    )
    print(LINE.format(part, str(replace(job.net, batch=job.rows)), *cells).rstrip(), flush=True)
    return {
        "part": part,
        "net": job.net.spec,
        "sides": {name: {"median": t.median, **asdict(t)} for name, t in timings.items()},
        "ratio": ratio,
        "target": goal,
        "share_of_peak": share,
        "verdict": outcome,
        "machine_busy": busy,
    }


def run(request: Request) -> list[Record]:
    jobs = {part: job for part, job in parts(request) if request.wants(part)}
    if not jobs:
        return []
    allowed = sorted(os.sched_getaffinity(0))
    processes = {
        name: [Process(name, own, request.images, recipe) for own in (allowed, allowed[:1])]
        for name, recipe in PEERS.items()
        if not request.alone
    }
    print("Microseconds a step or call: the median, and half the range.")
    print(LINE.format("part", "widths/batch", OURS, *PEERS, "ratio", "target", "peak", "").rstrip())
    records, peak_rate = [], 0.0
    try:
        for part, job in jobs.items():
            peers = {n: fastest_form(p[0], p[1], job, request.quick) for n, p in processes.items()}
            timings = time_sides(job, peers, 3 if request.quick else 5)
            peak = machine.measure_peak()
            peak_rate = max(peak_rate, peak.rate)
            records.append(judge(part, job, timings, peak_rate, peak.was_disturbed))
    finally:
        for pair in processes.values():
            for process in pair:
                process.end()
    print(f"The peak on two threads is {2e-9 * peak_rate:.0f} GFLOPS.")
    return records
