"""What the MNIST examples share: reading the digits, and a command line."""

import argparse
import gzip
from pathlib import Path

import numpy as np

HELD_OUT = 10_000


def read(folder, part):
    """The images and the labels of "train" or "t10k"."""

    def content(name, header):
        packed = (folder / f"{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return content("images-idx3", 16).reshape(-1, 784), content("labels-idx1", 8)


def main(classifier, description):
    """Trains the classifier, scores it once, and saves it if asked to."""
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("folder", type=Path, help="holds MNIST's four gzipped IDX files")
    parser.add_argument("-o", "--output", type=Path, help="save the model here")
    parser.add_argument("--tune", action="store_true", help="score held-out training rows")
    options = parser.parse_args()

    images, labels = read(options.folder, "train")
    if options.tune:
        scored = images[-HELD_OUT:], labels[-HELD_OUT:]
        images, labels = images[:-HELD_OUT], labels[:-HELD_OUT]
    else:
        scored = read(options.folder, "t10k")
    classifier.fit(images, labels)
    print(f"accuracy {classifier.score(*scored):.4f}")
    if options.output:
        classifier.save(options.output)
