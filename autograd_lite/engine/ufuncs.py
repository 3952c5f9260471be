"""What NumPy's own functions, such as `np.exp` and `np.sum`, do when they are given an `Array`."""

import operator
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, as_operand, entrywise, mask, matmul

_NAMES = {"subtract": "sub", "multiply": "mul", "divide": "div", "negative": "neg"}
_NAMES |= {"absolute": "abs", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_TESTS = {"less": operator.lt, "less_equal": operator.le}
_TESTS |= {"greater": operator.gt, "greater_equal": operator.ge}


def run_ufunc(array: Array, ufunc: Any, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    """The result, by this engine's operation of the same meaning, or else NotImplemented."""
    name = _NAMES.get(ufunc.__name__, ufunc.__name__)
    if method == "reduce":  # np.sum and np.max
        return ufunc.reduce(array.rows() if array.ndim == 2 else array.entries, **options)
    if method != "__call__" or options:
        return NotImplemented
    if name in ("matmul", "power"):
        left, right = map(as_operand, inputs)
        return matmul(left, right) if name == "matmul" else left ** inputs[1]
    if name in _TESTS:
        return mask(_TESTS[name], *inputs)
    if name == "square":
        return array**2
    return entrywise(ops.TABLE[name], *inputs) if name in ops.TABLE else NotImplemented
