"""`plastica/rules.h`."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_size_t,
    c_uint,
    c_void_p,
)
from typing import Any

NEEDS_SLOPES = 1


class RuleOption(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("summary", c_char_p),
        ("initial", c_double),
        ("least", c_double),
        ("most", c_double),
        ("whole", c_bool),
    )


class RuleInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("summary", c_char_p),
        ("options", POINTER(RuleOption)),
        ("option_count", c_size_t),
    )


RuleWriter = CFUNCTYPE(None, c_void_p, c_void_p)


class Rule(Structure):
    _fields_ = (
        ("info", RuleInfo),
        ("write", RuleWriter),
        ("context", c_void_p),
        ("needs", c_uint),
        ("epsilon", c_double),
    )


PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "rule_at": (POINTER(RuleInfo), c_size_t),
}
