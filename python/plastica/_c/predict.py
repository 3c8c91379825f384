"""`plastica/predict.h`."""

from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_int,
)
from typing import Any

from plastica._c.base import DOUBLES, ERROR, HANDLE, NEW
from plastica._c.data import Array
from plastica._c.train import Remarks, Score


class PredictOptions(Structure):
    _fields_ = (("threads", c_int), ("device", c_char_p))


PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "predictor_create": (c_int, HANDLE, POINTER(PredictOptions), NEW, ERROR),
    "predict": (c_int, HANDLE, HANDLE, DOUBLES, POINTER(Remarks), ERROR),
    "predict_array": (c_int, HANDLE, POINTER(Array), DOUBLES, ERROR),
    "evaluate": (c_int, HANDLE, HANDLE, POINTER(Score), ERROR),
    "predictor_free": (None, HANDLE),
}
