"""A ctypes binding of the part of `plastica.h` that trains on arrays."""

import ctypes as c
import functools
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Tensors = dict[str, Floats]

_TYPES = ("uint8", "int32", "int64", "float32", "float64")  # in the order of pla_type


class LibraryError(Exception):
    """A call returned a status other than PLA_OK."""


class _Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 512))


class _Array(c.Structure):
    _fields_ = (
        ("values", c.c_void_p),
        ("type", c.c_int),
        ("rows", c.c_size_t),
        ("columns", c.c_size_t),
    )


class _View(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("values", c.POINTER(c.c_float)),
        ("rows", c.c_size_t),
        ("columns", c.c_size_t),
        ("stride", c.c_size_t),
    )


class _ModelOptions(c.Structure):
    _fields_ = (
        ("net", c.c_char_p),
        ("loss", c.c_char_p),
        ("init", c.c_char_p),
        ("task", c.c_int),
        ("unscaled", c.c_bool),
        ("seed", c.c_uint64),
        ("classes", c.c_void_p),
    )


class _TrainOptions(c.Structure):
    _fields_ = (
        ("rule", c.c_char_p),
        ("settings", c.POINTER(c.c_char_p)),
        ("optimizer", c.c_char_p),
        ("schedule", c.c_char_p),
        ("rate", c.c_double),
        ("momentum", c.c_double),
        ("decay", c.c_double),
        ("clip", c.c_double),
        ("warmup", c.c_double),
        ("epochs", c.c_size_t),
        ("batch", c.c_size_t),
        ("in_order", c.c_bool),
        ("seed", c.c_uint64),
        ("threads", c.c_int),
        ("device", c.c_char_p),
        ("own_rule", c.c_void_p),
        ("frozen", c.c_void_p),
        ("class_weights", c.c_void_p),
        ("balanced", c.c_bool),
        ("validation", c.c_void_p),
        ("patience", c.c_size_t),
        ("watch", c.c_bool),
    )


def build_folder() -> Path:
    return Path(os.environ.get("PLASTICA_BUILD", Path(__file__).parents[1] / "build")).resolve()


@functools.cache
def _library() -> c.CDLL:
    library = c.CDLL(str(build_folder() / "libplastica.so"))
    library.pla_model_tensor.restype = c.c_bool
    library.pla_trainer_tensor.restype = c.c_bool
    library.pla_trainer_options.restype = c.POINTER(_TrainOptions)
    return library


def _call(function: str, *arguments: object) -> None:
    """Calls a function whose last parameter is the error."""
    error = _Error()
    if _library()[function](*arguments, c.byref(error)) != 0:
        raise LibraryError(f"{function}: {error.message.decode()}")


def _encoded(options: dict[str, object]) -> dict[str, object]:
    return {
        name: value.encode() if isinstance(value, str) else value for name, value in options.items()
    }


def _array(values: NDArray[Any]) -> _Array:
    rows = len(values)
    return _Array(values.ctypes.data, _TYPES.index(values.dtype.name), rows, values.size // rows)


def _window(view: _View) -> Floats:
    span = np.ctypeslib.as_array(view.values, ((view.rows - 1) * view.stride + view.columns,))
    strides = (view.stride * span.itemsize, span.itemsize)
    return np.lib.stride_tricks.as_strided(span, (view.rows, view.columns), strides)


def instruction_set() -> str:
    name = c.c_char_p()
    _call("pla_instruction_set", c.byref(name))
    return (name.value or b"").decode()


class _Handle:
    """Owns one `pla_KIND`, and frees it at the end of a `with` block."""

    kind: str

    def __init__(self, constructor: str, *arguments: object) -> None:
        self._as_parameter_ = c.c_void_p()
        _call(constructor, *arguments, c.byref(self._as_parameter_))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _library()[f"pla_{self.kind}_free"](self)


class _TensorOwner(_Handle):
    def windows(self) -> Tensors:
        """Writable windows on the tensors, valid until the owner is freed."""
        tensor_at = getattr(_library(), f"pla_{self.kind}_tensor")
        windows, view = {}, _View()
        for index in itertools.count():
            if not tensor_at(self, c.c_size_t(index), c.byref(view)):
                break
            windows[view.name.decode()] = _window(view)
        return windows

    def tensors(self) -> Tensors:
        """Copies of the tensors."""
        return {name: window.copy() for name, window in self.windows().items()}

    def assign(self, tensors: Tensors) -> None:
        windows = self.windows()
        for name, values in tensors.items():
            windows[name][...] = values


class Data(_Handle):
    """Targets are classes if they are one column of integers."""

    kind = "data"

    def __init__(self, inputs: NDArray[Any], targets: NDArray[Any]) -> None:
        self._borrowed = np.ascontiguousarray(inputs), np.ascontiguousarray(targets)
        super().__init__("pla_data_from_arrays", *(c.byref(_array(a)) for a in self._borrowed))


class Model(_TensorOwner):
    """`options` are the fields of `pla_model_options`."""

    kind = "model"

    def __init__(self, training: Data, **options: object) -> None:
        super().__init__("pla_model_create", training, c.byref(_ModelOptions(**_encoded(options))))


class Trainer(_TensorOwner):
    """`options` are the fields of `pla_train_options`."""

    kind = "trainer"

    def __init__(
        self, model: Model, data: Data, settings: Sequence[str] = (), **options: object
    ) -> None:
        texts = (c.c_char_p * (len(settings) + 1))(*(text.encode() for text in settings))
        self._borrowed = _TrainOptions(settings=texts, **_encoded(options))
        super().__init__("pla_trainer_create", model, data, c.byref(self._borrowed))

    def run(self) -> None:
        _call("pla_trainer_run", self, None, None)

    def threads_used(self) -> int:
        return int(_library().pla_trainer_options(self).contents.threads)

    def feedback(self) -> Tensors:
        """Copies of the rule's feedback weights, if it has any."""
        windows = self.windows().items()
        return {name: window.copy() for name, window in windows if name.endswith(".feedback")}


def net_text(hidden: Sequence[int], activation: str) -> str:
    return ", ".join(f"dense {units}, {activation}" for units in hidden)
