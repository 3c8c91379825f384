"""Times calls that take turns in one process."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

TURN_SECONDS = 0.3
REST_SECONDS = 0.15  # lets the last side's threads stop spinning


@dataclass(frozen=True)
class Timing:
    seconds: float  # of one call: the median over the rounds
    spread: float  # half the range, as a share of that


def take_turn(call: Callable[[], object]) -> float:
    time.sleep(REST_SECONDS)
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < TURN_SECONDS:
        call()
        calls += 1
    return (time.perf_counter() - start) / calls


def race(sides: Mapping[str, Callable[[], object]], quick: bool) -> dict[str, Timing]:
    """Each side is called once before it is timed, so that it can compile."""
    for call in sides.values():
        call()
    rounds = [[take_turn(call) for call in sides.values()] for _ in range(3 if quick else 5)]
    return {
        name: Timing(median := statistics.median(turns), (max(turns) - min(turns)) / 2 / median)
        for name, turns in zip(sides, zip(*rounds, strict=True), strict=True)
    }
