"""`plastica/probes.h`."""

from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

from plastica._c.base import ERROR, HANDLE


class Reading(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("layer", c_int),
        ("step", c_size_t),
        ("round", c_size_t),
        ("value", c_double),
    )


PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "trainer_probe": (c_int, HANDLE, HANDLE, ERROR),
    "trainer_readings": (c_size_t, HANDLE, POINTER(POINTER(Reading))),
    "trainer_warning": (c_char_p, HANDLE),
    "trainer_trace": (c_int, HANDLE, HANDLE, POINTER(c_void_p), ERROR),
}
