"""Pictures and series as patches and frames, atoms as a picture, and denoising (docs/signals.md).

A picture is [height, width] or [height, width, channels], and a series [samples] or
[samples, channels].
"""

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plastica import _parameters
from plastica._c import signals as c
from plastica._c.sparse import Cut, Framing
from plastica._data import matrix
from plastica._dictionary import Dictionary
from plastica._library import call, filled, lib
from plastica._views import Floats

__all__ = [
    "denoise",
    "draw_atoms",
    "estimate_noise",
    "frames",
    "from_frames",
    "from_patches",
    "patches",
]


def patches(image: ArrayLike, size: int = 8, hop: int | None = None) -> Floats:
    """A patch [size, size, channels] in each row, every `hop` pixels: by default half the size."""
    return _cut(image, _framing(Cut.PATCHES, size, hop))


def frames(series: ArrayLike, size: int, hop: int | None = None) -> Floats:
    """A frame [size, channels] in each row, every `hop` samples: by default half the size."""
    return _cut(series, _framing(Cut.FRAMES, size, hop))


def from_patches(
    patches: ArrayLike, shape: Sequence[int], size: int = 8, hop: int | None = None
) -> Floats:
    """The picture of this `shape` that `patches` were cut from, by overlap-add."""
    return _join(patches, shape, _framing(Cut.PATCHES, size, hop))


def from_frames(
    frames: ArrayLike, shape: int | Sequence[int], size: int, hop: int | None = None
) -> Floats:
    """The series of this `shape` that `frames` were cut from, by overlap-add."""
    return _join(frames, np.atleast_1d(shape).tolist(), _framing(Cut.FRAMES, size, hop))


def draw_atoms(atoms: ArrayLike, patch: int | None = None) -> Floats:
    """A picture, from 0 to 1, of `atoms` [atoms, length]: as patches of this side, or as curves."""
    values, framing = matrix(atoms, "atoms"), None
    if patch is not None:
        framing = _framing(Cut.PATCHES, patch, None)
        framing.channels = values.shape[1] // patch**2
    dictionary, shape = Dictionary(values, framing), c.Dimensions()
    call(lib.draw_atoms, dictionary, shape, None)
    sheet = np.empty((shape.height, shape.width, shape.channels), np.float32)
    call(lib.draw_atoms, dictionary, shape, sheet.ctypes.data)
    return sheet[..., 0] if shape.channels == 1 else sheet


def estimate_noise(image: ArrayLike, *, white: float | None = None) -> float:
    """The standard deviation of white noise in a grey or colour picture, in its own units."""
    values, sigma = _floats(image, "picture"), ctypes.c_double()
    shape = _dimensions(values.shape, Cut.PATCHES)
    call(lib.estimate_noise, shape, values.ctypes.data, _white(image, white), sigma)
    return sigma.value


def denoise(
    image: ArrayLike,
    sigma: float | None = None,
    *,
    white: float | None = None,
    patch: int | None = None,
    hop: int | None = None,
    n_components: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Floats:
    """A grey or colour picture without its noise, as float32 in the picture's own units.

    `sigma` is the noise's standard deviation in those units, and is estimated unless given. `white`
    says that the noisy values were clipped to [0, white]; for uint8 and uint16 it is their largest.
    """
    _refuse_zero(sigma=sigma, patch=patch, hop=hop, n_components=n_components)
    values = _floats(image, "picture")
    options = filled(
        c.DenoiseOptions,
        sigma=sigma,
        white=_white(image, white),
        patch=patch,
        hop=hop,
        atoms=n_components,
        threads=_parameters.threads(n_jobs),
        seed=random_state,
    )
    clean, shape = np.empty_like(values), _dimensions(values.shape, Cut.PATCHES)
    call(lib.denoise, shape, values.ctypes.data, options, clean.ctypes.data, None)
    return clean


def _refuse_zero(**options: object) -> None:
    """The library would take 0 for its default."""
    for name, value in options.items():
        if value == 0:
            raise ValueError(f"{name} must be above 0")


def _white(image: ArrayLike, given: float | None) -> float:
    kind = np.asarray(image).dtype
    usual = np.iinfo(kind).max if kind in (np.uint8, np.uint16) else 0
    return float(usual if given is None else given)


def _floats(values: Any, role: str) -> NDArray[np.float32]:
    rows = matrix(values, f"{role}'s values")
    return np.ascontiguousarray(rows, np.float32).reshape(np.shape(values))


def _framing(cut: Cut, size: int, hop: int | None) -> Framing:
    _refuse_zero(size=size, hop=hop)
    return filled(Framing, cut=cut, size=size, hop=hop)


def _dimensions(shape: Sequence[int], cut: int) -> c.Dimensions:
    axes = 2 if cut == Cut.PATCHES else 1
    if len(shape) not in (axes, axes + 1):
        kind = "a picture" if cut == Cut.PATCHES else "a series"
        raise ValueError(f"{kind} has {axes} axes, and one more for channels, not {tuple(shape)}")
    width, channels = shape[1] if axes == 2 else 1, math.prod(shape[axes:])
    return filled(c.Dimensions, height=shape[0], width=width, channels=channels)


def _count(framing: Framing, shape: c.Dimensions) -> tuple[int, int]:
    count, length = ctypes.c_size_t(), ctypes.c_size_t()
    call(lib.count_cuts, framing, shape, count, length)
    return count.value, length.value


def _cut(source: ArrayLike, framing: Framing) -> Floats:
    values = _floats(source, "source")
    shape = _dimensions(values.shape, framing.cut)
    signals = np.empty(_count(framing, shape), np.float32)
    call(lib.cut_signals, framing, shape, values.ctypes.data, 0, len(signals), signals.ctypes.data)
    return signals


def _join(signals: ArrayLike, shape: Sequence[int], framing: Framing) -> Floats:
    rows = _floats(matrix(signals, "signals"), "signal")
    dimensions = _dimensions(shape, framing.cut)
    if rows.shape != (needed := _count(framing, dimensions)):
        raise ValueError(f"the shape {tuple(shape)} is cut into {needed} values, not {rows.shape}")
    values = np.zeros(shape, np.float32)
    call(lib.join_signals, framing, dimensions, rows.ctypes.data, 0, len(rows), values.ctypes.data)
    return values
