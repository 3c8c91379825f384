"""The tensors of a rule's step: handles whose arithmetic adds calls to the step being written."""

import ctypes
from collections.abc import Sequence
from numbers import Real
from typing import Any, NoReturn, Self

from plastica._c.step import NONE, ProductForm
from plastica._library import decode, encode, lib, whole
from plastica.formula import Arithmetic, literal, where

Shape = tuple[int | None, int]  # None rows: one for each sample of the batch

OPERAND_NAMES = "xyz"


def count(name: str, value: object) -> int:
    """`value`, if it is a whole number from 1 that C can take."""
    if (number := whole(name, value)) < 1:
        raise ValueError(f"{name} must be at least 1, not {number}")
    return number


class Writer:
    """A `pla_step` while a rule writes it. Every call is checked on the spot."""

    def __init__(self, address: int) -> None:
        self._address: int | None = address

    def close(self) -> None:
        self._address = None

    def call(self, name: str, *arguments: object) -> Any:
        """The result of pla_step_NAME."""
        if self._address is None:
            raise ValueError(
                "this step has been written, and its tensors cannot be used outside `step`: read "
                "values through s.call, or from Network"
            )
        result = getattr(lib, f"step_{name}")(self._address, *arguments)
        if failure := lib.step_failure(self._address):
            raise ValueError(decode(failure))
        return result

    def tensor(self, name: str, *arguments: object) -> "Tensor":
        """The tensor that pla_step_NAME returns."""
        return Tensor(self, self.call(name, *arguments))

    def number(self, tensor: object) -> int:
        """The `pla_tensor` behind a handle of this step."""
        if isinstance(tensor, Transposed):
            raise ValueError(Transposed.ONLY_IN_PRODUCTS)
        if not isinstance(tensor, Tensor):
            raise ValueError(
                f"expected a tensor, not a {type(tensor).__name__}: s.keep makes one of an array"
            )
        if tensor._writer is not self:
            raise ValueError("this tensor belongs to another step: s.keep makes one that lasts")
        return tensor._number

    def optional(self, tensor: object) -> int:
        return NONE if tensor is None else self.number(tensor)

    def operands(self, tensors: Sequence[object]) -> list[int]:
        """The x, y and z of a formula or a callback."""
        spare = len(OPERAND_NAMES) - len(tensors)
        if spare < 0:
            raise ValueError(f"at most {len(OPERAND_NAMES)} tensors fit, not {len(tensors)}")
        return [*map(self.number, tensors), *[NONE] * spare]


class Tensor(Arithmetic):
    """A matrix that gets its values at each training step.

    It has + - * /, whole powers, comparisons, `abs`, `@` and the functions of `plastica.formula`.
    A single row, column or element broadcasts as in NumPy.
    """

    def __init__(self, writer: Writer, number: int) -> None:
        self._writer, self._number = writer, number
        rows, columns = ctypes.c_size_t(), ctypes.c_size_t()
        writer.call("shape", number, ctypes.byref(rows), ctypes.byref(columns))
        self._shape = (rows.value or None, columns.value)

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape})"

    @property
    def shape(self) -> Shape:
        """Rows and columns. The rows are None where there is one for each sample of the batch."""
        return self._shape

    @property
    def positions(self) -> int:
        """The rows that each sample has: one for each of its pixels or time steps."""
        return int(self._writer.call("positions", self._number))

    def reshape(self, positions: int, columns: int) -> "Tensor":
        """Each sample's numbers in their order. A single position of those columns is repeated."""
        sizes = count("positions", positions), count("columns", columns)
        return self._writer.tensor("reshape", self._number, *sizes)

    def transpose(self) -> "Tensor":
        """A transposed copy, of a tensor with a fixed number of rows. In a product, use `T`."""
        return self._writer.tensor("transpose", self._number)

    @property
    def T(self) -> "Transposed":
        """The transpose, for use on one side of `@`."""
        return Transposed(self)

    def __matmul__(self, other: "Tensor | Transposed") -> "Tensor":
        if isinstance(other, Transposed):
            return self._product(ProductForm.RIGHT_TRANSPOSED, other.T)
        return self._product(ProductForm.PLAIN, other)

    def sum(self, axis: int | None = None) -> "Tensor":
        """As NumPy's with `keepdims=True`."""
        if axis is None:
            return self.sum(0).sum(1)
        if axis not in (0, 1, -1):
            raise ValueError(f"axis must be 0, 1, -1 or None, not {axis!r}")
        return self._writer.tensor("sum", self._number, int(axis != 0))

    def mean(self, axis: int | None = None) -> "Tensor":
        """As NumPy's with `keepdims=True`."""
        if axis is None:
            return self.mean(0).mean(1)
        total = self.sum(axis)
        return total / (self.shape[axis] or where(self, 1, 1).sum(0))  # batches differ in size

    def log_softmax(self) -> "Tensor":
        """Of each row."""
        return self._writer.tensor("log_softmax", self._number)

    def _product(self, form: ProductForm, other: object) -> "Tensor":
        return self._writer.tensor("product", form, self._number, self._writer.number(other))

    def _combine(self, template: str, operands: Sequence[object]) -> Self:
        tensors = [operand for operand in operands if not isinstance(operand, Real)]
        names = iter(OPERAND_NAMES)
        fields = [literal(x) if isinstance(x, Real) else next(names) for x in operands]
        formula = encode(template.format(*fields))
        number = self._writer.call("compute", formula, *self._writer.operands(tensors))
        return type(self)(self._writer, number)


class Transposed(Arithmetic):
    """A tensor's transpose, which is never formed: a product reads the tensor the other way."""

    ONLY_IN_PRODUCTS = (
        "a transpose can only stand on one side of @: transpose last, or call transpose()"
    )

    def __init__(self, tensor: Tensor) -> None:
        self.T = tensor

    def __matmul__(self, other: Tensor) -> Tensor:
        return self.T._product(ProductForm.LEFT_TRANSPOSED, other)

    def _combine(self, template: str, operands: Sequence[object]) -> NoReturn:
        raise ValueError(self.ONLY_IN_PRODUCTS)
