"""`plastica/signals.h`."""

from ctypes import POINTER, Structure, c_double, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from plastica._c.base import DOUBLES, ERROR, HANDLE
from plastica._c.sparse import Framing


class Dimensions(Structure):
    _fields_ = (("height", c_size_t), ("width", c_size_t), ("channels", c_size_t))


class DenoiseOptions(Structure):
    _fields_ = (
        ("sigma", c_double),
        ("white", c_double),
        ("patch", c_size_t),
        ("hop", c_size_t),
        ("atoms", c_size_t),
        ("threads", c_int),
        ("seed", c_uint64),
    )


class Denoising(Structure):
    _fields_ = (
        ("sigma", c_double),
        ("nonzeros", c_double),
        ("patch", c_size_t),
        ("hop", c_size_t),
        ("atoms", c_size_t),
        ("patches", c_size_t),
    )


_FRAMING = POINTER(Framing)
_SHAPE = POINTER(Dimensions)
_FLOATS = c_void_p  # the address of a NumPy array
_PART = (c_int, _FRAMING, _SHAPE, _FLOATS, c_size_t, c_size_t, _FLOATS, ERROR)

PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "framing_hop": (c_size_t, _FRAMING),
    "count_cuts": (c_int, _FRAMING, _SHAPE, POINTER(c_size_t), POINTER(c_size_t), ERROR),
    "cut_signals": _PART,
    "join_signals": _PART,
    "draw_atoms": (c_int, HANDLE, _SHAPE, _FLOATS, ERROR),
    "estimate_noise": (c_int, _SHAPE, _FLOATS, c_double, DOUBLES, ERROR),
    "denoise": (
        c_int,
        _SHAPE,
        _FLOATS,
        POINTER(DenoiseOptions),
        _FLOATS,
        POINTER(Denoising),
        ERROR,
    ),
}
