"""Exact codes and dictionary learning beside SPAMS, and the time of one signal.

The parts are `codes`, `learning` and `latency`. `codes-toy` and its like pick one workload.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import plastica
from plastica._native import built_file

from bench.race import Timing, race
from bench.suites import Record, Request
from bench.suites.sparse import sides
from bench.suites.sparse.workloads import WORKLOADS, Floats, Workload, judge

TOLERANCE = 1e-4
CODING_TARGET, LEARNING_TARGET = 8, 4
OURS = ("C", "Python")
LEARNED = ("patches-100", "patches-400", "other-patches")


def run(request: Request) -> list[Record]:
    return [*_coding(request), *_learning(request), *_latency(request)]


def _chosen(request: Request, part: str, heading: str) -> list[Workload]:
    chosen = [workload for workload in WORKLOADS if request.wants(f"{part}-{workload.name}")]
    if part == "learning":
        chosen = [workload for workload in chosen if workload.name in LEARNED]
    if chosen:
        print(heading, flush=True)
    return chosen


def _label(workload: Workload) -> str:
    return f"  {workload.name:14}{workload.length:4} x {workload.atoms:<4}"


def _compare(times: dict[str, Timing], target: int, same_work: bool) -> tuple[Record, str]:
    """Our sides' ratios to the peer's faster form, and a verdict."""
    record: Record = {"seconds": {name: time.seconds for name, time in times.items()}}
    peers = [name for name in times if name not in OURS]
    if not peers:
        return record, ""
    peer = min(peers, key=lambda name: times[name].seconds)
    ratios = {side: times[peer].seconds / times[side].seconds for side in OURS}
    met = same_work and min(ratios.values()) >= target
    verdict = "met" if met else "MISSED" if same_work else "NOT THE SAME WORK"
    text = ", ".join(f"{side} {ratio:.1f}x" for side, ratio in ratios.items())
    return record | {"ratios": ratios, "met": met}, f"{text}; target {target}x: {verdict}"


def _coding(request: Request) -> Iterator[Record]:
    heading = (
        "Exact codes: thousands of signals a second, with set-up. The gap is the worst relative "
        f"duality gap, in float64; it must be within {TOLERANCE:g}."
    )
    for workload in _chosen(request, "codes", heading):
        signals = workload.draw(workload.signals, seed=1)
        problem = workload.dictionary, signals, workload.alpha
        calls = sides.our_coders(*problem)
        codes = {"ours": calls["Python"]()}
        if not request.alone:
            calls |= sides.spams_coders(*problem)
            codes["SPAMS"] = sides.as_rows(sides.spams_codes(*problem))
        gaps = {
            name: float(judge(workload.dictionary, signals, z, workload.alpha)[1].max())
            for name, z in codes.items()
        }
        same_work = gaps["ours"] <= TOLERANCE and calls["C"]() == codes["ours"].nnz
        times = race(calls, request.quick)
        record, verdict = _compare(times, CODING_TARGET, same_work)
        rates = (
            f"{name} {len(signals) / time.seconds / 1e3:,.0f} ±{time.spread:.0%}"
            for name, time in times.items()
        )
        nonzeros = codes["ours"].nnz / len(signals)
        worst = ", ".join(f"{name} {gap:.1e}" for name, gap in gaps.items())
        print(f"{_label(workload)}{'; '.join(rates)}")
        print(f"    {nonzeros:.1f} non-zeros; gap {worst}. {verdict}", flush=True)
        yield {
            "part": "codes",
            "workload": workload.name,
            "signals": len(signals),
            "gaps": gaps,
        } | record


def _held_out_objective(workload: Workload, atoms: Floats) -> float:
    signals = workload.draw(10_000, seed=3)
    codes = plastica.SparseCoder(atoms, workload.alpha, sparse_output=True).transform(signals)
    return float(judge(atoms, signals, codes, workload.alpha)[0].mean())


def _learning(request: Request) -> Iterator[Record]:
    heading = (
        f"Dictionary learning: milliseconds for {sides.BATCHES} batches of {sides.BATCH}. The "
        "objective is the mean on other patches; ours must be no higher."
    )
    for workload in _chosen(request, "learning", heading):
        problem = workload.draw(sides.BATCHES * sides.BATCH, seed=2), workload.atoms, workload.alpha
        calls = sides.our_learners(*problem)
        if not request.alone:
            calls |= sides.spams_learners(*problem)
        objectives = {name: _held_out_objective(workload, learn()) for name, learn in calls.items()}
        theirs = [objective for name, objective in objectives.items() if name not in OURS]
        same_work = max(objectives[side] for side in OURS) <= min(theirs, default=np.inf)
        times = race(calls, request.quick)
        record, verdict = _compare(times, LEARNING_TARGET, same_work)
        spans = (
            f"{name} {1e3 * time.seconds:.1f} ±{time.spread:.0%}" for name, time in times.items()
        )
        reached = "; ".join(f"{name} {objective:.5f}" for name, objective in objectives.items())
        print(f"{_label(workload)}{'; '.join(spans)}")
        print(f"    objective {reached}. {verdict}", flush=True)
        yield {"part": "learning", "workload": workload.name, "objectives": objectives} | record


def _latency(request: Request) -> Iterator[Record]:
    heading = "One signal at a time, from C: the median and the 99th percentile, in microseconds."
    for workload in _chosen(request, "latency", heading):
        with tempfile.TemporaryDirectory() as folder:
            dictionary, signals = Path(folder, "dictionary"), Path(folder, "signals")
            plastica.SparseCoder(workload.dictionary, workload.alpha).save(dictionary)
            workload.draw(20_000, seed=4).tofile(signals)
            printed = subprocess.check_output(
                [built_file("bench/bench-one-signal"), dictionary, signals]
            )
        median, slow = np.percentile(np.frombuffer(printed), [50, 99]) * 1e6
        print(f"{_label(workload)}{median:6.2f} {slow:6.2f}", flush=True)
        yield {"part": "latency", "workload": workload.name, "median": median, "p99": slow}
