"""The library's tensors as NumPy arrays, without copying."""

import ctypes
import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from plastica._c.model import View
from plastica._library import Handle, decode

Floats = NDArray[np.float32]


class _Window:
    """The base of an array: it describes the memory, and refers to its owner."""

    def __init__(self, view: View, owner: object) -> None:
        size = ctypes.sizeof(ctypes.c_float)
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": np.dtype(np.float32).str,
            "data": (ctypes.addressof(view.values.contents), False),
            "shape": (view.rows, view.columns),
            "strides": (view.stride * size, size),
        }


def as_array(view: View, owner: object) -> Floats:
    """A writable array [rows, columns] that keeps `owner` alive."""
    return np.asarray(_Window(view, owner))


def tensors_of(owner: Handle, tensor_at: Callable[..., bool]) -> dict[str, Floats]:
    """What `pla_model_tensor` or `pla_trainer_tensor` lists, by name."""
    tensors, view = {}, View()
    for index in itertools.count():
        if not tensor_at(owner, index, view):
            break
        tensors[decode(view.name)] = as_array(view, owner)
    return tensors
