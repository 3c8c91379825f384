"""The nets that are timed, their data, and the work that each needs."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench import datasets
from bench.datasets import Dataset

CLASSES = 10
DRAWN_ROWS = 4096  # of a data set that is drawn at random, as no side's speed depends on it


class Conv(NamedTuple):
    """A convolution, a ReLU and perhaps the maximum over 2 by 2 pixels."""

    channels: int
    window: int
    pad: int = 0
    pooled: bool = True

    def __str__(self) -> str:
        pad = f" pad={self.pad}" if self.pad else ""
        return f"conv {self.channels} {self.window}{pad}, relu" + ", maxpool 2" * self.pooled


@dataclass(frozen=True)
class PictureNet:
    """Convolutions, a hidden dense layer with a ReLU, and ten classes."""

    side: int
    colours: int
    convs: tuple[Conv, ...]
    hidden: int
    batch: int

    @property
    def spec(self) -> str:
        """For flat rows of pixels, channels last."""
        start = f"reshape {self.side} {self.side} {self.colours}"
        return ", ".join([start, *map(str, self.convs), f"dense {self.hidden}, relu"])

    def __str__(self) -> str:
        widths = [conv.channels for conv in self.convs] + [self.hidden]
        return "-".join(map(str, widths)) + f"/{self.batch}"

    def data(self, images: Path) -> Dataset:
        if self.colours == 1:
            return datasets.read_images(images)
        return _drawn_pictures(self.side**2 * self.colours)

    def products(self) -> Iterator[int]:
        """Each layer's multiply-adds for one picture, without those on padding."""
        side, channels = self.side, self.colours
        for conv in self.convs:
            side += 2 * conv.pad - conv.window + 1
            taps = side * conv.window - conv.pad * (conv.pad + 1)
            yield taps**2 * channels * conv.channels
            side, channels = side // (1 + conv.pooled), conv.channels
        yield side**2 * channels * self.hidden
        yield self.hidden * CLASSES

    def forward_work(self, density: float) -> float:
        first, *later = self.products()
        return density * first + sum(later)

    def backward_work(self, settling_steps: int | None) -> float:
        """The output's error is sent back once, and that of a layer k below it after k steps."""
        _, *hidden, output = self.products()
        if settling_steps is None:
            return output + sum(hidden)
        return output + sum((settling_steps - k) * n for k, n in enumerate(reversed(hidden), 1))


@dataclass(frozen=True)
class TextNet:
    """An embedding, an LSTM, and at each step a guess at the next symbol."""

    symbols: int
    embedding: int
    units: int
    steps: int
    batch: int

    @property
    def spec(self) -> str:
        return f"embedding {self.embedding}, lstm {self.units}"

    def __str__(self) -> str:
        return f"{self.symbols}-{self.embedding}-{self.units}x{self.steps}/{self.batch}"

    def data(self, images: Path) -> Dataset:
        return _drawn_text(self.symbols, self.steps)

    def forward_work(self, density: float) -> float:
        return self.steps * self.units * (4 * (self.embedding + self.units) + self.symbols)

    def backward_work(self, settling_steps: int | None) -> float:
        """A state settles under a pull that is found once."""
        return self.forward_work(1)


Net = PictureNet | TextNet


def vgg(widths: tuple[int, ...], hidden: int, batch: int) -> PictureNet:
    """For each width, two 3 by 3 convolutions and a pooling."""
    convs = [Conv(width, 3, 1, pooled) for width in widths for pooled in (False, True)]
    return PictureNet(32, 3, tuple(convs), hidden, batch)


CNN = PictureNet(28, 1, (Conv(16, 5), Conv(32, 5)), 128, batch=64)
LSTM = TextNet(65, 32, 128, steps=50, batch=32)
VGG = vgg((32, 64, 128), 128, batch=32)

# Nothing is tuned to a second size: odd widths, and a ragged last batch.
NETS: dict[str, dict[str, Net]] = {
    "cnn": {"first": CNN, "second": PictureNet(28, 1, (Conv(20, 5), Conv(50, 5)), 100, batch=77)},
    "lstm": {"first": LSTM, "second": TextNet(83, 50, 150, steps=35, batch=27)},
    "vgg": {"first": VGG, "second": vgg((24, 50, 100), 77, batch=27)},
}


@functools.cache
def _drawn_pictures(pixels: int) -> Dataset:
    inputs = np.random.default_rng(0).integers(1, 256, (DRAWN_ROWS, pixels), np.uint8)
    return Dataset(inputs, inputs[:, :CLASSES].argmax(axis=1).astype(np.int32))


@functools.cache
def _drawn_text(symbols: int, steps: int) -> Dataset:
    """A walk with short strides, so that there is something to learn."""
    strides = np.random.default_rng(0).integers(0, math.isqrt(symbols), (DRAWN_ROWS, steps + 1))
    text = (strides.cumsum().reshape(strides.shape) % symbols).astype(np.int32)
    return Dataset(text[:, :-1].copy(), text[:, 1:].copy())
