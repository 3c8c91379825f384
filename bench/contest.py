"""Times the sides of one case in turn, and judges the outcome."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from bench import datasets, machine, same_work
from bench.ours import our_side
from bench.peers.peer import Peers
from bench.side import Side, steps_lasting
from bench.workloads import ENOUGH_OF_PEAK, Case

OURS = "plastica"
OUR_SECONDS = 0.2  # of one timed run, set-up included
PEER_SECONDS = 0.1  # a peer's set-up is not timed, so a shorter run costs it nothing


@dataclass(frozen=True)
class Timing:
    form: str
    samples: list[float]  # seconds a step
    loss_change: same_work.LossChange  # over the few steps of the check

    @property
    def median(self) -> float:
        return statistics.median(self.samples)

    @property
    def spread(self) -> float:
        """Half the range, as a share of the median."""
        return (max(self.samples) - min(self.samples)) / 2 / self.median


def disagreeing(ours: Timing, peers: dict[str, Timing]) -> list[str]:
    """The peers that did not end with our loss."""
    return [
        name for name, peer in peers.items() if not ours.loss_change.agrees_with(peer.loss_change)
    ]


@dataclass(frozen=True)
class Outcome:
    case: Case
    ours: Timing
    peers: dict[str, Timing]
    multiply_adds: float  # that a step cannot skip
    peak_rate: float
    was_disturbed: bool  # by other programs, which slow two threads more than one

    @property
    def share_of_peak(self) -> float:
        return self.multiply_adds / self.ours.median / self.peak_rate

    @property
    def ratio(self) -> float | None:
        """Our speed over the fastest peer's."""
        return min((peer.median / self.ours.median for peer in self.peers.values()), default=None)

    @property
    def disagreeing(self) -> list[str]:
        return disagreeing(self.ours, self.peers)

    @property
    def verdict(self) -> str:
        if self.disagreeing:
            return "NOT THE SAME WORK as " + ", ".join(self.disagreeing)
        if self.ratio is not None and self.ratio >= self.case.target:
            return "met"
        if self.share_of_peak >= ENOUGH_OF_PEAK:
            return "met, at the peak"
        return "" if self.ratio is None else "MISSED"


class Contest:
    def __init__(self, peers: Peers, images: Path, rounds: int) -> None:
        self.peers, self.images, self.rounds = peers, images, rounds
        self.peak_rate = 0.0  # the best so far

    def run(self, case: Case) -> Outcome:
        step, data = case.step, datasets.load(case, self.images)
        with our_side(step, data) as ours:
            peers = self.peers.ready_for(case, ours.start)
            sides: dict[str, Side] = {OURS: ours, **peers}
            before = machine.measure_peak()
            samples = alternate(sides, self.rounds, OUR_SECONDS)
            after = machine.measure_peak()
            timings = {
                name: Timing(
                    side.form, samples[name], same_work.loss_change(step, side, ours.start, data)
                )
                for name, side in sides.items()
            }
        self.peak_rate = max(self.peak_rate, before.rate, after.rate)
        disturbed = before.was_disturbed or after.was_disturbed
        work = step.multiply_adds(data.density)
        return Outcome(case, timings.pop(OURS), timings, work, self.peak_rate, disturbed)


def alternate(sides: dict[str, Side], rounds: int, our_seconds: float) -> dict[str, list[float]]:
    """Each side's seconds a step in each round."""
    steps = {
        name: steps_lasting(side, our_seconds if name == OURS else PEER_SECONDS)
        for name, side in sides.items()
    }
    samples: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            samples[name].append(side.step_seconds(steps[name]))
    return samples
