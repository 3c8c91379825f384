"""What generative nets reach with their defaults, on the test sets."""

import numpy as np
from plastica import Classifier, GenerativeNetwork

from bench.datasets import FASHION_MNIST, Dataset, read_images
from bench.library import Floats
from bench.suites import Record, Request

SIDE = 28
FILLED_ROWS = 2000
SPREAD = 0.1


def error_of(estimates: Floats, pictures: Floats) -> float:
    """The mean squared error on the bottom half, with pixels from 0 to 1."""
    return float(np.mean((np.clip(estimates, 0, 255) - pictures)[:, SIDE // 2 :] ** 2) / 255**2)


def measure(train: Dataset, test: Dataset, labelled: bool) -> dict[str, float]:
    x, all_new = (part.inputs.reshape(-1, SIDE, SIDE) for part in (train, test))
    new, labels = all_new[:FILLED_ROWS], test.labels[:FILLED_ROWS]
    network = GenerativeNetwork(n_jobs=1).fit(x, train.labels if labelled else None)
    figures = {
        "mean image": error_of(x.mean(0), new),
        "filled": error_of(network.complete(new, hide="bottom"), new),
    }
    if not labelled:
        return figures
    means = np.stack([x[train.labels == label].mean(0) for label in network.classes_])
    judge = Classifier(epochs=2, n_jobs=1).fit(train.inputs, train.labels)

    def recognised(count: int, spread: float) -> float:
        drawn = np.clip(network.draw(count=count, spread=spread), 0, 255).reshape(-1, SIDE * SIDE)
        return judge.score(drawn, np.tile(network.classes_, count))

    return figures | {
        "class's mean image": error_of(means[labels], new),
        "filled, given the label": error_of(network.complete(new, labels, hide="bottom"), new),
        "accuracy": network.score(all_new, test.labels),
        "likeliest recognised": recognised(1, 0),
        "varied recognised": recognised(100, SPREAD),
    }


def run(request: Request) -> list[Record]:
    records: list[Record] = []
    for name, folder in ("mnist", request.images), ("fashion", FASHION_MNIST):
        for kind in "labelled", "unlabelled":
            if folder.is_dir() and request.wants(f"accuracy-{name}-{kind}"):
                parts = read_images(folder, "train"), read_images(folder, "t10k")
                figures = measure(*parts, labelled=kind == "labelled")
                print(name, kind, *(f"| {key} {value:.4f}" for key, value in figures.items()))
                records.append({"data": name, "kind": kind, **figures})
    return records
