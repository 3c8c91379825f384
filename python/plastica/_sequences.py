"""Rows that differ in length: lists of arrays, and of strings."""

from collections.abc import Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

Lengths = NDArray[np.uintp]


def _is_list(values: Any) -> bool:
    """Whether its rows are Python objects, as those of a list, or of a Series of strings, are."""
    if isinstance(values, list | tuple):
        return len(values) > 0
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    return kind in ("O", "U", "T") and values.ndim == 1 and len(values) > 0


def is_texts(values: Any) -> bool:
    return _is_list(values) and isinstance(next(iter(values)), str)


def is_nested(values: Any) -> bool:
    """Whether it is a list whose rows are lists or arrays."""
    if not _is_list(values):
        return False
    first = next(iter(values))
    return isinstance(first, Sized) and not isinstance(first, str | bytes) and np.ndim(first) > 0  # type: ignore[arg-type]


def is_ragged(values: Any) -> bool:
    return is_nested(values) and len({np.shape(row) for row in values}) > 1


def axes_of(values: Any) -> int:
    """As `np.ndim`, also for rows that differ in length."""
    if is_nested(values):
        return 1 + int(np.ndim(next(iter(values))))
    return int(values.ndim if hasattr(values, "ndim") else np.asarray(values).ndim)


def joined(rows: Any, role: str) -> tuple[NDArray[Any], Lengths]:
    """The steps of all the rows end to end, and how many each has."""
    arrays = [np.asarray(row) for row in rows]
    first = next((array for array in arrays if array.size), arrays[0])
    for number, array in enumerate(arrays, 1):
        if array.ndim == 0 or (array.size and array.shape[1:] != first.shape[1:]):
            raise ValueError(
                f"row {number} of the {role} has the shape {array.shape}, and another has "
                f"{first.shape}: only the first axis, the steps, may differ"
            )
    steps = np.concatenate([array for array in arrays if array.size] or [first])
    return steps, np.array([len(array) for array in arrays], np.uintp)


def real_steps(lengths: Lengths, steps: int) -> NDArray[np.bool_]:
    return np.arange(steps) < lengths[:, None]


def padded(steps: NDArray[Any], lengths: Lengths, width: int) -> NDArray[Any]:
    """[rows, width, ...], from the steps end to end."""
    array = np.zeros((len(lengths), width, *steps.shape[1:]), steps.dtype)
    array[real_steps(lengths, width)] = steps
    return array


def regrouped(steps: NDArray[Any], lengths: Lengths, like: Any) -> Any:
    """An array [rows, steps, ...] for sequences that came as a full one, and otherwise a list."""
    if isinstance(like, np.ndarray) and like.ndim > 1 and (lengths == lengths[0]).all():
        return steps.reshape(len(lengths), int(lengths[0]), *steps.shape[1:])
    return np.split(steps, np.cumsum(lengths)[:-1].astype(np.intp))
