"""The time that rows take to settle for a fixed number of steps."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from plastica import Network
from plastica.settling import Settler

from bench.library import Floats
from bench.race import race
from bench.suites import Record, Request

STEPS = 20
NO_TOLERANCE = 1e-30  # so that both sides take every step
PEER_BATCHES = (128, 512, 4096)  # the peer gets its best


@dataclass(frozen=True)
class Job:
    name: str
    widths: tuple[int, ...]
    rows: int
    has_gaps: bool  # the second half of the output is free


JOBS = (
    Job("classify", (10, 256, 784), 2048, has_gaps=False),
    Job("fill", (10, 256, 784), 2048, has_gaps=True),
    Job("one-row", (10, 256, 784), 1, has_gaps=True),
    Job("deep", (7, 50, 150, 300, 500), 1500, has_gaps=True),
    Job("table", (3, 64, 12), 4096, has_gaps=True),
)


def sides_of(job: Job, alone: bool) -> dict[str, Callable[[], Floats]]:
    """Each gives the rows' energies."""
    first, *hidden, last = job.widths
    network = Network(first, last, hidden, activation="tanh", init="normal:0.3")
    random = np.random.default_rng(0)
    inputs = np.eye(first, dtype=np.float32)[random.integers(first, size=job.rows)]
    outputs = random.normal(size=(job.rows, last)).astype(np.float32)
    if job.has_gaps:
        outputs[:, last // 2 :] = np.nan
    settler = Settler(network._model, steps=STEPS, tolerance=NO_TOLERANCE)
    sides = {"plastica": lambda: settler.run({0: inputs, -1: outputs}).energy}
    if alone:
        return sides
    import jax

    from bench.suites.generative.jax_form import settle

    layers = jax.device_put(
        [(w.copy(), network.biases[i].copy()) for i, w in network.weights.items()]
    )

    def in_batches(batch: int) -> Floats:
        parts = [
            settle(layers, inputs[i : i + batch], outputs[i : i + batch], STEPS, job.has_gaps)
            for i in range(0, job.rows, batch)
        ]
        return np.concatenate([energy for energy, _ in parts])

    batches = {min(batch, job.rows) for batch in PEER_BATCHES}
    return sides | {f"jax/{batch}": functools.partial(in_batches, batch) for batch in batches}


def run(request: Request) -> list[Record]:
    print(f"Microseconds a row for {STEPS} settling steps, beside the same steps in JAX.")
    records: list[Record] = []
    for job in JOBS:
        if not request.wants(f"speed-{job.name}"):
            continue
        sides = sides_of(job, request.alone)
        energies = [side().mean() for side in sides.values()]
        if not np.allclose(energies, energies[0], rtol=0.02):
            raise AssertionError(f"{job.name}: the sides end at different energies, {energies}")
        times = {name: t.seconds / job.rows * 1e6 for name, t in race(sides, request.quick).items()}
        ours = times.pop("plastica")
        line = f"{job.name:9} {'-'.join(map(str, job.widths)):17} {job.rows:5} rows {ours:9.1f}"
        if times:
            peer = min(times, key=times.__getitem__)
            line += f"  {peer:9} {times[peer]:9.1f}  {times[peer] / ours:.2f}x"
        print(line, flush=True)
        records.append({"job": job.name, "microseconds": {"plastica": ours, **times}})
    return records
