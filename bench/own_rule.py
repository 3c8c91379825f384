"""Times the feedback alignment of examples/, in Python and in C, against the built-in rule."""

import ctypes
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from plastica import _library
from plastica._c import rules as c_rules
from plastica._data import Data
from plastica._model import Model, net_text
from plastica._native import built_file
from plastica._trainer import OwnRule, Trainer

from bench import datasets, machine, report
from bench.footprint import Cost
from bench.workloads import THREADS, Case, all_cases

ROOT = Path(__file__).resolve().parents[1]
EPOCHS = {"table": 40, "mlp": 1}  # of the rows that are timed: each run takes a moment
ROUNDS = 15
LIMIT = 110  # percent of the built-in rule's time


class CompiledRule:
    """A `pla_rule` that a C file defines under its own name, in the form that a trainer takes."""

    def __init__(self, source: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            module = Path(folder, "rule.so")
            compiler = os.environ.get("CC", "cc"), "-std=c11", "-shared", "-fPIC"
            files = source, built_file("libplastica.so"), "-o", module
            subprocess.run([*compiler, "-I", ROOT / "include", *files], check=True)
            _library.shared_library()  # loaded first, so that the module need not search for it
            self.struct = c_rules.Rule.in_dll(ctypes.CDLL(str(module)), source.stem)

    def _descriptor(self) -> "CompiledRule":
        return self

    def raise_pending(self) -> None:
        """C code leaves no exception behind."""


def example_rules() -> dict[str, OwnRule]:
    """Feedback alignment, by the language that it is written in."""
    source = ROOT / "examples" / "feedback_alignment"
    in_python = runpy.run_path(f"{source}.py")["FeedbackAlignment"]
    return {"Python": in_python(), "C": CompiledRule(source.with_suffix(".c"))}


def _seconds(case: Case, data: Data, rule: str | OwnRule) -> float:
    """Of writing the step, planning it and training."""
    row, shape = case.step.row, case.step.shape
    model = Model(data, net=net_text(shape.widths[1:-1], row.activation))
    epochs = EPOCHS[row.name]
    began = time.perf_counter()
    Trainer(model, data, rule=rule, epochs=epochs, batch=shape.batch, threads=THREADS).run()
    return time.perf_counter() - began


def _costs_of(case: Case, images: Path, rules: dict[str, OwnRule]) -> list[Cost]:
    """The sides take turns, so that a busy spell slows them alike."""
    rows = datasets.load(case, images)
    data = Data(rows.inputs, rows.labels)
    shares: dict[str, list[float]] = {language: [] for language in rules}
    for _ in range(ROUNDS):
        built_in = _seconds(case, data, "fa")
        for language, rule in rules.items():
            shares[language].append(100 * _seconds(case, data, rule) / built_in)
    return [
        Cost(
            f"feedback alignment written in {language}, {case.step.shape}",
            statistics.median(samples),
            LIMIT,
            "% of the built-in's time",
        )
        for language, samples in shares.items()
    ]


def _is_timed(case: Case) -> bool:
    step = case.step
    usual = step.size == "first" and case.inputs == step.row.inputs[0]
    return usual and step.rule == "fa" and step.row.name in EPOCHS


def costs(images: Path) -> list[Cost]:
    rules = example_rules()
    cases = filter(_is_timed, all_cases())
    return [cost for case in cases for cost in _costs_of(case, images, rules)]


if __name__ == "__main__":
    machine.level_the_field()
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else datasets.FASHION_MNIST
    print("\n".join(map(report.cost_line, costs(folder))))
