"""Five layers of LISTA beside JAX and PyTorch: coding, training, and the time of one signal."""

import copy
import functools
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import plastica
from plastica._c.sparse import CoderOptions, Codes
from plastica._data import array_struct
from plastica._encoder import LearnedCoder
from plastica._library import call, lib
from plastica._native import built_file

from bench.race import REST_SECONDS, race, take_turn
from bench.suites import Record, Request
from bench.suites.encoders.tasks import Floats, error
from bench.suites.sparse.workloads import WORKLOADS, Workload

THREADS, BATCH, RATE = 2, 256, 1e-4
CODING_TARGET, TRAINING_TARGET = 3, 2
CODED = ("toy", "patches-100", "patches-400", "other-toy", "other-patches")
TRAINED = ("toy", "patches-400", "other-toy", "other-patches")
CODE_FLOATS = 4_000_000  # of one call


def run(request: Request) -> Iterator[Record]:
    parts = {
        "inference": (CODED, _inference, "Coding: thousands of signals a second."),
        "training": (TRAINED, _training, f"A step of Adam on {BATCH} signals, in microseconds."),
        "latency": (CODED, _latency, "One signal, from C: median and 99th percentile, in µs."),
    }
    for part, (names, measure, heading) in parts.items():
        chosen = [w for w in WORKLOADS if w.name in names and request.wants(f"{part}-{w.name}")]
        if chosen:
            print(heading, flush=True)
        for workload in chosen:
            print(f"  {workload.name:14}{workload.length:4} x {workload.atoms:<4}", end="")
            yield {"part": part, "workload": workload.name} | measure(workload, request)


@functools.cache
def _trained(workload: Workload) -> plastica.LearnedEncoder:
    steps = 4000 if workload.active else 1500
    encoder = plastica.LearnedEncoder(workload.dictionary, workload.alpha, steps=steps)
    return encoder.fit(workload.draw(20_000, seed=2)).set_params(n_jobs=THREADS)  # type: ignore[no-any-return]


def _fastest(forms: Mapping[str, Callable[[], Any]]) -> dict[str, Callable[[], Any]]:
    def seconds(name: str) -> float:
        marks = [time.perf_counter()]
        for _ in range(3):  # the first compiles
            forms[name]()
            marks.append(time.perf_counter())
        return float(np.diff(marks).min())

    best = min(forms, key=seconds)
    return {best: forms[best]}


def _verdict(ours: dict[str, float], theirs: list[float], target: int, same_work: bool) -> Record:
    if not theirs:
        return {"seconds": ours}
    ratios = {side: min(theirs) / seconds for side, seconds in ours.items()}
    met = same_work and min(ratios.values()) >= target
    verdict = "met" if met else "MISSED" if same_work else "NOT THE SAME WORK"
    text = ", ".join(f"{side} {ratio:.1f}x" for side, ratio in ratios.items())
    print(f"    {text}; target {target}x: {verdict}", flush=True)
    return {"seconds": ours, "ratios": ratios, "met": met}


def _inference(workload: Workload, request: Request) -> Record:
    encoder = _trained(workload)
    signals = workload.draw(CODE_FLOATS // workload.atoms, seed=1)
    coder, codes = (
        LearnedCoder(encoder.encoder_, CoderOptions(threads=THREADS)),
        encoder.transform(signals),
    )
    ours: dict[str, Callable[[], Any]] = {
        "C": lambda: call(lib.encode, coder, array_struct(signals), Codes(codes.ctypes.data)),
        "Python": lambda: encoder.transform(signals),
    }
    theirs: dict[str, Callable[[], Any]] = {}
    if not request.alone:
        from bench.suites.encoders import peers

        for forms in (peers.jax_coders, peers.torch_coders):
            theirs |= _fastest(forms(peers.weights_of(encoder), signals))
    same_work = all(error(np.asarray(code()), codes) < 1e-8 for code in theirs.values())
    times = race(ours | theirs, quick=True)
    rates = (
        f"{name} {len(signals) / t.seconds / 1e3:,.0f} ±{t.spread:.0%}" for name, t in times.items()
    )
    print("; ".join(rates), flush=True)
    own = {name: times[name].seconds for name in ours}
    return _verdict(own, [times[name].seconds for name in theirs], CODING_TARGET, same_work)


def _our_pass(
    trained: plastica.LearnedEncoder, x: Floats, z: Floats, steps: int
) -> tuple[float, float]:
    """The mean seconds of each pass but the first, and the loss of the first."""
    ends: list[float] = []
    encoder = copy.copy(trained).set_params(
        warm_start=True,
        steps=steps,
        learning_rate=RATE,
        schedule="constant",
        clip=0,
        validation_fraction=BATCH / len(x),
        callbacks=[lambda _: ends.append(time.perf_counter())],
    )
    time.sleep(REST_SECONDS)
    with warnings.catch_warnings(action="ignore"):  # it may have nothing left to learn
        encoder.fit(x, targets=z)
    loss = encoder.history_[len(trained.history_)]["loss"] * float((z**2).sum()) / 2 / len(z)
    return (ends[-1] - ends[0]) / (len(ends) - 1), loss


def _training(workload: Workload, request: Request) -> Record:
    """All sides go on from a trained encoder, whose iterates are mostly zeros."""
    encoder, steps = _trained(workload), 80 if workload.active else 40
    x = workload.draw((steps + 1) * BATCH, seed=3)
    z = plastica.SparseCoder(workload.dictionary, workload.alpha).transform(x)
    theirs: dict[str, Callable[[], Any]] = {}
    if not request.alone:
        from bench.suites.encoders import peers

        for forms in (peers.jax_trainers, peers.torch_trainers):
            theirs |= _fastest(forms(peers.weights_of(encoder), x[BATCH:], z[BATCH:], BATCH, RATE))
    rounds = []
    for _ in range(3 if request.quick else 5):
        seconds, loss = _our_pass(encoder, x, z, steps * (50 if workload.active else 8))
        rounds.append({"ours": seconds} | {name: take_turn(form) for name, form in theirs.items()})
    times = {name: statistics.median(r[name] for r in rounds) / steps for name in rounds[0]}
    losses = [form() for form in theirs.values()]
    print("; ".join(f"{name} {1e6 * seconds:,.0f}" for name, seconds in times.items()), end="")
    print(f". Loss {', '.join(f'{each:.4g}' for each in (loss, *losses))}", flush=True)
    same_work = all(abs(each / loss - 1) < 0.05 for each in losses)
    own = {"through Python": times.pop("ours")}
    return _verdict(own, list(times.values()), TRAINING_TARGET, same_work)


def _latency(workload: Workload, _request: Request) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "encoder"), Path(folder, "signals")
        _trained(workload).save(paths[0])
        workload.draw(20_000, seed=4).tofile(paths[1])
        printed = subprocess.check_output([built_file("bench/bench-one-signal"), *paths])
    median, slow = np.percentile(np.frombuffer(printed), [50, 99]) * 1e6
    print(f"{median:6.2f} {slow:6.2f}", flush=True)
    return {"median": median, "p99": slow}
