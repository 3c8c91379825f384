"""What Python costs: `fit` beside the library alone and scikit-learn, and one prediction."""

import statistics
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from plastica import Classifier, Network
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from bench import datasets
from bench.datasets import Dataset, Walk
from bench.footprint import Cost
from bench.ours import our_side
from bench.side import steps_lasting
from bench.workloads import ROWS, THREADS, Case, Step

FIT_SECONDS = 1.0  # whole epochs that last at least this long
MOST_OVER_C = 5  # percent
MOST_OF_SKLEARN = 20  # percent of its time
SKLEARN_EPOCHS = 3
MOST_ROW_MICROSECONDS = 10

STEPS = {row.name: Step(row, row.rules[0], "first") for row in ROWS}


def _classifier(step: Step, epochs: int) -> Classifier:
    row = step.row
    return Classifier(
        hidden=step.shape.widths[1:-1],
        activation=row.activation,
        rule=step.rule,
        rule_options=step.settings,
        optimizer=row.optimizer,
        schedule="constant",
        learning_rate=row.rate,
        epochs=epochs,
        batch_size=step.shape.batch,
        n_jobs=THREADS,
    )


def _fit_seconds(estimator: Any, inputs: Any, labels: Any) -> float:
    began = time.perf_counter()
    estimator.fit(inputs, labels)
    return time.perf_counter() - began


def _percent(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> float:
    """Our time as a share of theirs. The sides take turns, so a busy spell slows them alike."""
    return 100 * statistics.median(ours() / theirs() for _ in range(rounds))


def _fit_beside_c(step: Step, data: Dataset, rounds: int) -> Cost:
    """The C figure is the table's: it leaves out fitting the transforms, which `fit` includes."""
    with our_side(step, data) as library:
        enough = steps_lasting(library, FIT_SECONDS)
        epochs = Walk.of(enough, len(data.labels), step.shape.batch, shuffled=True).epochs
        steps = Walk(len(data.labels), step.shape.batch, epochs, shuffled=True).steps
        classifier = _classifier(step, epochs)
        share = _percent(
            lambda: _fit_seconds(classifier, data.inputs, data.labels),
            lambda: library.step_seconds(steps) * steps,
            rounds,
        )
    return Cost(f"`fit` on {step.row.name}, {epochs} epochs", share - 100, MOST_OVER_C, "% over C")


def _fit_beside_sklearn(step: Step, data: Dataset, rounds: int) -> Cost:
    """Both get the same float32 array, and their accuracies show that they did the same work."""
    ours = _classifier(step, SKLEARN_EPOCHS)
    theirs = MLPClassifier(
        ours.hidden,
        alpha=0,
        batch_size=ours.batch_size,
        learning_rate_init=ours.learning_rate,
        max_iter=SKLEARN_EPOCHS,
        random_state=0,
    )
    rows = data.float_inputs, data.labels
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        share = _percent(
            lambda: _fit_seconds(ours, *rows), lambda: _fit_seconds(theirs, *rows), rounds
        )
    accuracies = f"accuracy {ours.score(*rows):.3f} against {theirs.score(*rows):.3f}"
    what = f"`fit` on {step.row.name}, {SKLEARN_EPOCHS} epochs, {accuracies}"
    return Cost(what, share, MOST_OF_SKLEARN, "% of MLPClassifier's time")


def _one_row(step: Step, data: Dataset, rounds: int, calls: int = 20_000) -> Cost:
    inputs, *hidden, outputs = step.shape.widths
    network, row = Network(inputs, outputs, hidden=hidden, classify=True), data.inputs[0]
    seconds = timeit.repeat(lambda: network.predict(row), number=calls, repeat=rounds)
    what = f"`Network.predict` for one row of {step.row.name}"
    return Cost(what, statistics.median(seconds) / calls * 1e6, MOST_ROW_MICROSECONDS, "µs")


def costs(images: Path, rounds: int) -> list[Cost]:
    def data_of(step: Step) -> Dataset:
        return datasets.load(Case(step, step.row.inputs[0]), images)

    on_images = [step for step in STEPS.values() if step.row.source == "images"]
    return [
        *(_fit_beside_c(step, data_of(step), rounds) for step in on_images),
        _fit_beside_sklearn(STEPS["mlp"], data_of(STEPS["mlp"]), rounds),
        _one_row(STEPS["table"], data_of(STEPS["table"]), rounds),
    ]
