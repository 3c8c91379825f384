"""The core library of `plastica.h` in ctypes: `lib.model_save(...)` calls `pla_model_save`.

Every call releases the GIL.
"""

import ctypes
import enum
import functools
import numbers
import weakref
from collections.abc import Callable, Iterable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from typing import Any, TypeVar

from plastica._native import built_file

# ---- Constants ----


class Status(enum.IntEnum):
    OK = 0
    ERROR_OPTION = 1
    ERROR_DATA = 2
    ERROR_SYSTEM = 3
    ERROR_MEMORY = 4
    ERROR_DIVERGED = 5
    STOPPED = 6


class Type(enum.IntEnum):
    UINT8 = 0
    INT32 = 1
    INT64 = 2
    FLOAT32 = 3
    FLOAT64 = 4


class Task(enum.IntEnum):
    AUTO = 0
    CLASSES = 1
    REGRESSION = 2


class Feed(enum.IntEnum):
    EPOCH = 0
    STEP = 1
    TRIAL = 2


class ProductForm(enum.IntEnum):
    PLAIN = 0
    RIGHT_TRANSPOSED = 1
    LEFT_TRANSPOSED = 2


NONE = 0
NEEDS_SLOPES = 1

# ---- Structs: pla_train_options is TrainOptions, and so on ----


class Error(Structure):
    _fields_ = (("status", c_int), ("message", c_char * 512))


class Array(Structure):
    _fields_ = (("values", c_void_p), ("type", c_int), ("rows", c_size_t), ("columns", c_size_t))


class TableColumn(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("numbers", POINTER(c_double)),
        ("indices", POINTER(c_int32)),
        ("words", POINTER(c_char_p)),
        ("word_count", c_size_t),
    )


class ModelOptions(Structure):
    _fields_ = (
        ("net", c_char_p),
        ("loss", c_char_p),
        ("init", c_char_p),
        ("task", c_int),
        ("unscaled", c_bool),
        ("seed", c_uint64),
        ("classes", POINTER(c_char_p)),
    )


class View(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("values", POINTER(c_float)),
        ("rows", c_size_t),
        ("columns", c_size_t),
        ("stride", c_size_t),
    )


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
StepCallback = CFUNCTYPE(c_bool, POINTER(View), POINTER(View), c_void_p)


class Rule(Structure):
    _fields_ = (
        ("info", RuleInfo),
        ("write", RuleWriter),
        ("context", c_void_p),
        ("needs", c_uint),
        ("epsilon", c_double),
    )


class Remarks(Structure):
    _fields_ = (("unseen_categories", c_size_t), ("rows_without_target", c_size_t))


class Score(Structure):
    _fields_ = (
        ("rows", c_size_t),
        ("loss", c_double),
        ("accuracy", c_double),
        ("rmse", c_double),
        ("r2", c_double),
        ("remarks", Remarks),
    )


class TrainOptions(Structure):
    _fields_ = (
        ("rule", c_char_p),
        ("settings", POINTER(c_char_p)),
        ("optimizer", c_char_p),
        ("schedule", c_char_p),
        ("rate", c_double),
        ("momentum", c_double),
        ("decay", c_double),
        ("clip", c_double),
        ("warmup", c_double),
        ("epochs", c_size_t),
        ("batch", c_size_t),
        ("in_order", c_bool),
        ("seed", c_uint64),
        ("threads", c_int),
        ("device", c_char_p),
        ("own_rule", POINTER(Rule)),
        ("frozen", POINTER(c_int)),
        ("class_weights", POINTER(c_double)),
        ("balanced", c_bool),
        ("validation", c_void_p),
        ("patience", c_size_t),
        ("watch", c_bool),
    )


class Progress(Structure):
    _fields_ = (
        ("epoch", c_size_t),
        ("epochs", c_size_t),
        ("step", c_size_t),
        ("steps", c_size_t),
        ("loss", c_double),
        ("epoch_ended", c_bool),
        ("validation", POINTER(Score)),
    )


class PredictOptions(Structure):
    _fields_ = (("threads", c_int), ("device", c_char_p))


ProgressCallback = CFUNCTYPE(c_bool, POINTER(Progress), c_void_p)
FileWriter = CFUNCTYPE(c_bool, c_void_p, c_void_p)

# ---- Prototypes: the result, then the parameters ----

_handle = _step = _pass = c_void_p
_tensor = c_int
_new = POINTER(c_void_p)
_doubles = POINTER(c_double)
_error = POINTER(Error)

PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "version": (c_char_p,),
    "instruction_set": (c_int, POINTER(c_char_p), _error),
    "available_threads": (c_int,),
    "write_file": (c_int, c_char_p, FileWriter, c_void_p, _error),
    # Data sets
    "data_from_arrays": (c_int, POINTER(Array), POINTER(Array), _new, _error),
    "data_from_table": (c_int, POINTER(TableColumn), c_size_t, c_size_t, c_size_t, _new, _error),
    "data_name_labels": (c_int, _handle, POINTER(c_char_p), c_size_t, _error),
    "data_set_weights": (c_int, _handle, _doubles, _error),
    "data_from_task": (c_int, c_char_p, _new, _error),
    "data_split": (c_int, _handle, c_int, c_double, c_uint64, _new, _new, _error),
    "data_rows": (c_size_t, _handle),
    "data_free": (None, _handle),
    # Models
    "model_create": (c_int, _handle, POINTER(ModelOptions), _new, _error),
    "model_save": (c_int, _handle, c_char_p, _error),
    "model_load": (c_int, c_char_p, _new, _error),
    "model_free": (None, _handle),
    "model_task": (c_int, _handle),
    "model_outputs": (c_size_t, _handle),
    "model_output_name": (c_char_p, _handle, c_size_t),
    "model_describe": (c_void_p, _handle),
    "model_tensor": (c_bool, _handle, c_size_t, POINTER(View)),
    # Rules
    "rule_at": (POINTER(RuleInfo), c_size_t),
    "step_layers": (c_int, _step),
    "step_input": (_tensor, _step),
    "step_target": (_tensor, _step),
    "step_weight": (_tensor, _step, c_int),
    "step_bias": (_tensor, _step, c_int),
    "step_option": (c_double, _step, c_size_t),
    "step_shape": (None, _step, _tensor, POINTER(c_size_t), POINTER(c_size_t)),
    "step_fail": (None, _step, c_char_p),
    "step_failure": (c_char_p, _step),
    "step_forward": (_pass, _step, _tensor),
    "step_clamp": (_pass, _step, POINTER(_tensor)),
    "step_move": (_pass, _step, _pass, POINTER(_tensor)),
    "step_value": (_tensor, _step, _pass, c_int),
    "step_activity": (_tensor, _step, _pass, c_int),
    "step_prediction": (_tensor, _step, _pass, c_int),
    "step_prediction_change": (_tensor, _step, _pass, c_int, POINTER(_tensor)),
    "step_error": (_tensor, _step, _tensor),
    "step_observe": (_tensor, _step, _tensor),
    "step_tally": (None, _step, _tensor),
    "step_send_back": (_tensor, _step, _pass, c_int, _tensor, _tensor),
    "step_through_activation": (_tensor, _step, _pass, c_int, _tensor),
    "step_feedback": (_tensor, _step, c_int),
    "step_accumulate": (None, _step, _pass, c_int, _tensor),
    "step_learn": (None, _step, _tensor, _tensor),
    "step_apply": (None, _step),
    "step_keep": (_tensor, _step, c_char_p, c_size_t, c_size_t, c_char_p, POINTER(c_float)),
    "step_compute": (_tensor, _step, c_char_p, _tensor, _tensor, _tensor),
    "step_product": (_tensor, _step, c_int, _tensor, _tensor),
    "step_sum": (_tensor, _step, _tensor, c_int),
    "step_log_softmax": (_tensor, _step, _tensor),
    "step_variable": (_tensor, _step, _tensor),
    "step_assign": (None, _step, _tensor, _tensor),
    "step_repeat": (None, _step, c_size_t),
    "step_end_repeat": (None, _step),
    "step_call": (_tensor, _step, StepCallback, c_void_p, *[_tensor] * 3, c_size_t, c_size_t),
    # Training
    "train_options_check": (c_int, POINTER(TrainOptions), _error),
    "trainer_create": (c_int, _handle, _handle, POINTER(TrainOptions), _new, _error),
    "trainer_run": (c_int, _handle, ProgressCallback, c_void_p, _error),
    "trainer_feed": (c_int, _handle, _handle, c_int, ProgressCallback, c_void_p, _doubles, _error),
    "trainer_set_rate": (c_int, _handle, c_double, _error),
    "trainer_options": (POINTER(TrainOptions), _handle),
    "trainer_tensor": (c_bool, _handle, c_size_t, POINTER(View)),
    "trainer_free": (None, _handle),
    # Prediction
    "predictor_create": (c_int, _handle, POINTER(PredictOptions), _new, _error),
    "predict": (c_int, _handle, _handle, _doubles, POINTER(Remarks), _error),
    "predict_array": (c_int, _handle, POINTER(Array), _doubles, _error),
    "evaluate": (c_int, _handle, _handle, POINTER(Score), _error),
    "predictor_free": (None, _handle),
}

# ---- Loading ----


@functools.cache
def shared_library() -> ctypes.CDLL:
    return ctypes.CDLL(str(built_file("libplastica.so")))


class _Functions:
    """Binds each function when it is first used."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in PROTOTYPES:
            raise AttributeError(name)
        function = shared_library()[f"pla_{name}"]
        function.restype, *function.argtypes = PROTOTYPES[name]
        setattr(self, name, function)
        return function


lib = _Functions()

# ---- Errors ----


class DivergedError(ArithmeticError):
    """The loss or the weights blew up in training."""

    __module__ = "plastica"


_EXCEPTIONS: dict[int, type[Exception]] = {
    Status.ERROR_OPTION: ValueError,
    Status.ERROR_DATA: ValueError,
    Status.ERROR_SYSTEM: OSError,
    Status.ERROR_MEMORY: MemoryError,
    Status.ERROR_DIVERGED: DivergedError,
}


def exception(status: int, error: Error) -> Exception:
    return _EXCEPTIONS[status](decode(error.message))


def call(function: Callable[..., int], *arguments: object) -> bool:
    """Calls a function whose last parameter is the error. False if a callback stopped it."""
    error = Error()
    status = function(*arguments, error)
    if status in _EXCEPTIONS:
        raise exception(status, error)
    return status == Status.OK


# ---- Values: ctypes would cut off a number that is too large, and C a text at its first NUL ----


def encode(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL character")
    return text.encode()


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def texts(items: Iterable[str]) -> ctypes.Array[c_char_p]:
    """An array that NULL ends."""
    encoded = [encode(item) for item in items]
    return (c_char_p * (len(encoded) + 1))(*encoded)


def whole(name: str, value: object, kind: Any = c_int) -> int:
    """`value`, if the C type `kind` can hold it."""
    if not isinstance(value, numbers.Integral):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if kind(int(value)).value != int(value):
        raise ValueError(f"{name} is out of range: {value}")
    return int(value)


def _field(name: str, value: object, kind: Any) -> object:
    if kind is c_char_p:
        if not isinstance(value, str):
            raise ValueError(f"{name} must be a string, not {value!r}")
        return encode(value)
    if kind is c_double and not isinstance(value, numbers.Real):
        raise ValueError(f"{name} must be a number, not {value!r}")
    return whole(name, value, kind) if kind in (c_int, c_uint, c_size_t, c_uint64) else value


_Struct = TypeVar("_Struct", bound=Structure)


def filled(struct: type[_Struct], /, **fields: object) -> _Struct:
    """A struct with these fields checked and set. None leaves one zero, which is its default."""
    kinds = {field[0]: field[1] for field in struct._fields_}
    if unknown := fields.keys() - kinds.keys():
        raise ValueError(f"there is no option {min(unknown)!r}")
    given = {name: value for name, value in fields.items() if value is not None}
    return struct(**{name: _field(name, value, kinds[name]) for name, value in given.items()})


# ---- Ownership ----


def _release(free: Callable[[c_void_p], None], pointer: c_void_p, _borrowed: object) -> None:
    free(pointer)


class Handle:
    """Owns an object of the library, and can be passed to its functions.

    It cannot be closed: it is freed when nothing refers to it, and so is never in use then.
    """

    _as_parameter_: c_void_p

    def _own(self, free: Callable[[c_void_p], None], borrowed: object = None) -> c_void_p:
        """The pointer for a constructor to fill. `borrowed` is what must outlive the object."""
        pointer = self._as_parameter_ = c_void_p()
        # At exit, a daemon thread may still be inside a call.
        weakref.finalize(self, _release, free, pointer, borrowed).atexit = False
        return pointer
