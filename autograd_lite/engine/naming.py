"""`name_values`: labels from the names of variables."""

from collections.abc import Mapping
from typing import Any

from autograd_lite.engine.arrays import Array
from autograd_lite.engine.rows import is_row
from autograd_lite.engine.value import Value


def name_values(variables: Mapping[str, object]) -> None:
    """Label each unlabelled `Value` or `Array` after its variable, and those in a list `xs[0]`, ...

    >>> x = Value(2); y = x * x
    >>> name_values(locals())
    >>> y.label
    'y'
    """
    # Notebooks keep past results under _, _1, _2: those are not names that the user chose.
    found = [(name, held) for name, held in variables.items() if not name.startswith("_")]
    found.sort(key=lambda pair: not isinstance(pair[1], Array))  # so `first = z[0]` stays z_1
    opened = set()
    for name, held in found:  # the list grows as we walk along it
        if isinstance(held, (Value, Array)):
            if held.label is None:
                held.label = name
        elif _may_hold_values(held) and id(held) not in opened:
            opened.add(id(held))
            items: Any = enumerate(held)  # type: ignore[arg-type]
            found += [(f"{name}[{i}]", x) for i, x in items if not isinstance(x, (int, float))]


def _may_hold_values(held: object) -> bool:
    is_numpy = type(held).__name__ == "ndarray" and is_row(held)
    return isinstance(held, (list, tuple)) or (is_numpy and held.dtype == object)  # type: ignore[attr-defined]
