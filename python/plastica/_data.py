"""Arrays, lists, DataFrames and Series as the library's data sets."""

import ctypes
import sys
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from plastica._library import Array, Handle, TableColumn, Task, Type, call, encode, lib, texts

TYPES = {np.dtype(kind.name.lower()): kind for kind in Type}


def is_pandas(values: object) -> bool:
    """Whether it is a DataFrame or a Series. Only those who have one have imported pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.DataFrame | pandas.Series)


def is_table(values: Any) -> bool:
    """Whether it is a DataFrame that has more to it than numbers: names, or text."""
    return (
        is_pandas(values)
        and values.ndim == 2
        and any(isinstance(name, str) or t.kind not in "iuf" for name, t in values.dtypes.items())
    )


def _readable_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The narrowest of the library's types that holds `dtype`; whole numbers stay whole."""
    fitting = (kind for kind in TYPES if np.can_cast(dtype, kind))
    return next(fitting, np.dtype(np.float64))


def matrix(values: Any, role: str) -> NDArray[Any]:
    """[rows, columns] in a form that the library reads, copied only if it is not in one already.

    The first axis is the rows.
    """
    if is_pandas(values) and values.isna().to_numpy().any():
        values = values.to_numpy(np.float64, na_value=np.nan)
    if np.ma.is_masked(values):
        values = values.astype(np.float64).filled(np.nan)
    array = np.asarray(values)
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"the {role} must have rows and columns, not the shape {array.shape}")
    if array.dtype.kind not in "biufOSU":
        raise ValueError(f"the {role} must be real numbers, not {array.dtype}")
    return np.require(array, _readable_type(array.dtype), "CAE").reshape(len(array), -1)


def array_struct(array: NDArray[Any]) -> Array:
    """Describes a result of `matrix`, which must outlive the struct."""
    return Array(array.ctypes.data, TYPES[array.dtype], *array.shape)


def pointer_to(array: NDArray[Any]) -> Any:
    """A typed pointer that keeps the array alive."""
    return array.ctypes.data_as(ctypes.POINTER(np.ctypeslib.as_ctypes_type(array.dtype)))


def _column(name: str, series: Any) -> TableColumn:
    """What is not a number is given as the text that a CSV file of the table would hold."""
    if series.dtype.kind == "c":
        raise ValueError(f"the column {name!r} must be real numbers, not {series.dtype}")
    if series.dtype.kind in "iuf":
        numbers = np.require(series.to_numpy(np.float64, na_value=np.nan), requirements="CA")
        return TableColumn(encode(name), pointer_to(numbers))
    indices, levels = series.factorize()
    words = texts(levels.astype(str))
    return TableColumn(encode(name), None, pointer_to(indices.astype(np.int32)), words, len(levels))


def _input_columns(table: Any) -> Iterator[TableColumn]:
    return (_column(str(name), series) for name, series in table.items())


def _target_columns(targets: Any, table: Any) -> Iterator[TableColumn]:
    """A target without a name of its own is "target", or "target 1" and so on."""
    frame = sys.modules["pandas"].DataFrame(targets if is_pandas(targets) else np.asarray(targets))
    if len(frame) != len(table):
        raise ValueError(f"there are {len(table)} rows of inputs but {len(frame)} of targets")
    taken = {str(name).lower() for name in table.columns}
    for number, (name, series) in enumerate(frame.items(), 1):
        if not isinstance(name, str):
            name = "target" if frame.shape[1] == 1 else f"target {number}"
        while name.lower() in taken:
            name += "_"
        yield _column(name, series)


class Data(Handle):
    """Rows of inputs, with their targets and weights if they have any.

    C-contiguous arrays of the library's types, float32 and uint8 among them, are not copied.
    """

    def __init__(self, inputs: Any, targets: Any = None, weights: ArrayLike | None = None) -> None:
        if is_table(inputs):
            self._copy_table(inputs, targets)
        else:
            self._wrap_arrays(inputs, targets)
        if weights is not None:
            self._set_weights(weights)

    def __len__(self) -> int:
        return int(lib.data_rows(self))

    def split(self, task: Task, share: float, seed: int) -> tuple[Self, Self | None]:
        """The rows to train on, and those held out if any can be spared."""
        training, held_out = parts = [type(self).__new__(type(self)) for _ in range(2)]
        pointers = [part._own(lib.data_free, borrowed=self) for part in parts]
        call(lib.data_split, self, task, share, seed, *pointers)
        return training, held_out if held_out._as_parameter_ else None

    def _copy_table(self, table: Any, targets: Any) -> None:
        predicted = [] if targets is None else [*_target_columns(targets, table)]
        columns = [*_input_columns(table), *predicted]
        structs = (TableColumn * len(columns))(*columns)
        pointer = self._own(lib.data_free)
        call(lib.data_from_table, structs, len(columns), len(predicted), len(table), pointer)

    def _wrap_arrays(self, inputs: Any, targets: Any) -> None:
        arrays = matrix(inputs, "inputs"), None if targets is None else matrix(targets, "targets")
        structs = [None if array is None else array_struct(array) for array in arrays]
        call(lib.data_from_arrays, *structs, self._own(lib.data_free, borrowed=arrays))

    def _set_weights(self, weights: ArrayLike) -> None:
        values = matrix(weights, "weights").astype(np.float64)
        if values.shape != (len(self), 1):
            raise ValueError(f"there are {len(self)} rows, but the weights are {np.shape(weights)}")
        call(lib.data_set_weights, self, pointer_to(values))
