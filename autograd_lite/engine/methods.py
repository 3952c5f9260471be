"""All that makes a `Value` pleasant to use as a number: its functions, comparisons and printing.

None of it is needed to understand backprop, which is in value.py.
"""

import operator
from collections.abc import Callable
from typing import Any, NoReturn, Self

from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float, real
from autograd_lite.engine.ops import Op
from autograd_lite.engine.records import Entry


class FunctionMethods:
    """The functions of one number as methods. NumPy's `np.exp(x)` calls these too."""

    __slots__ = ()

    def _record(self, op: Op, *operands: Any) -> Self:
        raise NotImplementedError

    # ruff: noqa: D102  (functions.py describes each of them)
    # fmt: off
    def __pos__(self) -> Self:  return self._record(ops.identity)
    def __abs__(self) -> Self:  return self._record(ops.abs)
    def exp(self) -> Self:      return self._record(ops.exp)
    def log(self) -> Self:      return self._record(ops.log)
    def log1p(self) -> Self:    return self._record(ops.log1p)
    def log2(self) -> Self:     return self._record(ops.log2)
    def log10(self) -> Self:    return self._record(ops.log10)
    def sqrt(self) -> Self:     return self._record(ops.sqrt)
    def sin(self) -> Self:      return self._record(ops.sin)
    def cos(self) -> Self:      return self._record(ops.cos)
    def tan(self) -> Self:      return self._record(ops.tan)
    def asin(self) -> Self:     return self._record(ops.asin)
    def acos(self) -> Self:     return self._record(ops.acos)
    def atan(self) -> Self:     return self._record(ops.atan)
    def sinh(self) -> Self:     return self._record(ops.sinh)
    def cosh(self) -> Self:     return self._record(ops.cosh)
    def tanh(self) -> Self:     return self._record(ops.tanh)
    def erf(self) -> Self:      return self._record(ops.erf)
    def sigmoid(self) -> Self:  return self._record(ops.sigmoid)
    def softplus(self) -> Self: return self._record(ops.softplus)
    def relu(self) -> Self:     return self._record(ops.relu)
    def detach(self) -> Self:   return self._record(ops.detach)
    # fmt: on

    def leaky_relu(self, slope: Any = 0.01) -> Self:
        return self._record(ops.leaky_relu, self, slope)

    arcsin, arccos, arctan = asin, acos, atan  # NumPy's names


class NumberMethods(FunctionMethods):
    """The base class of `Value`, which fills in the attributes listed here."""

    __slots__ = ()

    _data: float
    grad: float
    label: str | None
    op: Op
    parents: tuple[Any, ...]
    local_grads: tuple[float, ...]
    entry: Entry | None

    @property
    def data(self) -> float:
        """The number. Setting it changes no node that was already computed from it."""
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        self._data = number if type(number) is float else real(number)  # type: ignore[misc]

    def item(self) -> float:
        """The number, as in PyTorch."""
        return self.data

    def named(self, label: str) -> Self:
        """Set the label and return this node: `q = (x + y).named("q")`."""
        self.label = label  # type: ignore[misc]
        return self

    def conjugate(self) -> Self:
        """Itself, as for any real number. NumPy's `var` and `std` ask for it."""
        return self

    # fmt: off
    def __lt__(self, other: object) -> bool: return self._compare(operator.lt, other)
    def __le__(self, other: object) -> bool: return self._compare(operator.le, other)
    def __gt__(self, other: object) -> bool: return self._compare(operator.gt, other)
    def __ge__(self, other: object) -> bool: return self._compare(operator.ge, other)
    # fmt: on

    def __iadd__(self, other: Any) -> Any:
        if self.op is ops.parameter:
            self._refuse_lost_update("+", other)
        return self + other

    def __isub__(self, other: Any) -> Any:
        if self.op is ops.parameter:
            self._refuse_lost_update("-", other)
        return self - other

    def _refuse_lost_update(self, sign: str, other: object) -> None:
        """`p -= 0.1 * p.grad` would leave the weight as it is, and bind p to a new result."""
        if as_float(other) is not None and self._holds_gradient():
            raise TypeError(
                f"{sign}= cannot change a parameter in place. To update its number, write "
                f"p.data {sign}= ..., and for a new result, p = p {sign} ..."
            )

    def _holds_gradient(self) -> bool:
        return self.grad != 0

    def __eq__(self, other: object) -> bool:
        return False if self._is_other_weight(other) else self._compare(operator.eq, other)

    def __ne__(self, other: object) -> bool:
        return True if self._is_other_weight(other) else self._compare(operator.ne, other)

    __hash__ = object.__hash__  # so sets and dicts tell nodes apart, whatever their numbers

    def _is_other_weight(self, other: object) -> bool:
        """A parameter equals no other node, or `p in frozen` would find every bias that is 0."""
        is_other_node = isinstance(other, NumberMethods) and other is not self
        return is_other_node and ops.parameter in (self.op, other.op)  # type: ignore[attr-defined]

    def _compare(self, test: Callable[[float, float], bool], other: object) -> bool:
        if not isinstance(other, NumberMethods):
            number = as_float(other)
            return NotImplemented if number is None else test(self.data, number)
        if test in (operator.eq, operator.ne) and other is not self and self.data == other.data:
            raise TypeError(
                f"two different nodes both hold {self.data:g}, so ==, != and `in` could mean two "
                "things. Write `a is b` (or use a set) to ask if they are the same node, "
                "and `a.data == b.data` to compare their numbers"
            )
        return test(self.data, other.data)

    def __bool__(self) -> bool:
        return bool(self.data)

    def __float__(self) -> NoReturn:
        raise TypeError(
            "turning a Value into a float would lose its gradient: use ag.exp(x), ag.log(x), ... "
            "in place of the math module, or x.data for the plain number"
        )

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._data!r}, grad={self.grad!r}{label})"

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy is made anew, after its parents, so that `born` stays a topological order.
        made_from = (self._data, None, self.op, self.parents, self.local_grads)
        state = {"grad": self.grad, "label": self.label, "entry": self.entry}
        return type(self), made_from, (None, state)
