"""`plastica/generative.h`."""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint64,
)
from typing import Any

from plastica._c.base import DOUBLES, ERROR, HANDLE, NEW
from plastica._c.train import Remarks


class SettleOptions(Structure):
    _fields_ = (
        ("steps", c_size_t),
        ("tolerance", c_double),
        ("variance", c_char_p),
        ("placement", c_char_p),
        ("threads", c_int),
        ("device", c_char_p),
    )


class LayerValues(Structure):
    _fields_ = (("given", POINTER(c_float)), ("settled", POINTER(c_float)))


class Equilibrium(Structure):
    _fields_ = (("energy", c_float), ("distance", c_float))


class CompleteOptions(Structure):
    _fields_ = (("given_labels", c_bool), ("hide", c_char_p))


class DrawOptions(Structure):
    _fields_ = (("spread", c_double), ("seed", c_uint64))


PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "settler_create": (c_int, HANDLE, POINTER(SettleOptions), NEW, ERROR),
    "settler_free": (None, HANDLE),
    "settler_units": (c_size_t, HANDLE, c_size_t),
    "settler_run": (c_int, HANDLE, c_size_t, POINTER(LayerValues), POINTER(Equilibrium), ERROR),
    "model_is_generative": (c_bool, HANDLE),
    "model_has_labels": (c_bool, HANDLE),
    "model_row_values": (c_size_t, HANDLE),
    "complete": (
        c_int,
        HANDLE,
        HANDLE,
        POINTER(CompleteOptions),
        DOUBLES,
        POINTER(c_int32),
        POINTER(Remarks),
        ERROR,
    ),
    "draw": (c_int, HANDLE, POINTER(c_int32), c_size_t, POINTER(DrawOptions), DOUBLES, ERROR),
}
