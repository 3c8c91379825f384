"""The results as a table, and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from bench.contest import OURS, Outcome, Timing
from bench.footprint import Cost

_CASE = "{:8} {:13} {:9} {:23}"
_TIME = "{:>15}"
_JUDGEMENT = "{:>8}{:>7}{:>6}  {}"


def heading(peers: Sequence[str]) -> str:
    return (
        _CASE.format("row", "rule", "inputs", "widths/batch")
        + "".join(_TIME.format(name) for name in (OURS, *peers))
        + _JUDGEMENT.format("ratio", "target", "peak", "")
    ).rstrip()


def outcome_line(outcome: Outcome) -> str:
    case, step = outcome.case, outcome.case.step
    ratio = "-" if outcome.ratio is None else f"{outcome.ratio:.2f}x"
    share = f"{outcome.share_of_peak:.0%}"
    return (
        _CASE.format(step.row.name, step.rule, case.inputs, str(step.shape))
        + "".join(_TIME.format(time_text(t)) for t in (outcome.ours, *outcome.peers.values()))
        + _JUDGEMENT.format(ratio, f"{case.target:g}x", share, outcome.verdict)
    ).rstrip() + ("  (machine busy)" if outcome.was_disturbed else "")


def cost_line(cost: Cost) -> str:
    verdict = "met" if cost.is_met else "MISSED"
    return f"{cost.what}: {cost.measured:.1f} {cost.unit}, target {cost.limit:g}  {verdict}"


def outcome_record(outcome: Outcome) -> dict[str, object]:
    step = outcome.case.step
    sides = {OURS: outcome.ours, **outcome.peers}
    return {
        "row": step.row.name,
        "rule": step.rule,
        "inputs": outcome.case.inputs,
        "size": step.size,
        **asdict(step.shape),
        "sides": {name: {"median": t.median, **asdict(t)} for name, t in sides.items()},
        "ratio": outcome.ratio,
        "target": outcome.case.target,
        "share_of_peak": outcome.share_of_peak,
        "verdict": outcome.verdict,
        "machine_busy": outcome.was_disturbed,
    }


def time_text(timing: Timing) -> str:
    microseconds = timing.median * 1e6
    decimals = 3 if microseconds < 1 else 1 if microseconds < 1000 else 0
    return f"{microseconds:.{decimals}f} ±{timing.spread:3.0%}"
