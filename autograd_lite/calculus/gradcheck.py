"""`gradcheck`: the engine's gradients set beside finite differences."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from autograd_lite.calculus.differences import Estimate, nudge, rounding_noise
from autograd_lite.calculus.graph import is_on_kink
from autograd_lite.calculus.sweeps import gradients
from autograd_lite.calculus.transforms import in_kind
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.rows import flatten, is_row
from autograd_lite.engine.value import Scalar, Value, lift, topological_order

ROWS_SHOWN = 20
REPEATS = 12  # to notice a random function, even one with only two outcomes


class InputCheck(NamedTuple):
    """One input's result. `verdict` is "ok", "wrong", "kink", "jump" or "not finite".

    At a kink there is no derivative to match: `ok` then says whether the gradient lies between
    the slopes on either side.
    """

    name: str
    gradient: float
    finite_difference: float
    verdict: str
    ok: bool


class GradientReport(list[InputCheck]):
    """An `InputCheck` for each input. It is true when all are `ok`."""

    def __bool__(self) -> bool:
        return all(row.ok for row in self)

    def __repr__(self) -> str:
        shown = self if len(self) <= ROWS_SHOWN else sorted(self, key=_interest)[:ROWS_SHOWN]
        names = [repr(row.name)[1:-1] if not row.name.isprintable() else row.name for row in shown]
        width = max(map(len, ["input", *names]))
        lines = [f"{'input':<{width}} {'gradient':>16} {'finite difference':>18}"]
        lines += [
            f"{name:<{width}} {row.gradient:>16.9g} {row.finite_difference:>18.9g}  {row.verdict}"
            for name, row in zip(names, shown, strict=True)
        ]
        if len(shown) < len(self):
            lines.append(f"... and {len(self) - len(shown)} more")
        if any(row.verdict == "kink" for row in self):
            lines.append("At a kink the slope differs on the two sides: check a point nearby.")
        passed = sum(row.ok for row in self)
        return "\n".join([*lines, f"{passed} of {len(self)} gradients pass."])


def gradcheck(f: Callable[[Any], Scalar], xs: Iterable[Any]) -> GradientReport:
    """Check the gradient of `f`, which takes one list or array, at `xs`: numbers or parameters.

    `Value`s are nudged in place and put back, so `f` may ignore its argument and call the model.

    >>> print(gradcheck(lambda v: v[0] ** 2 + abs(v[1]), [3, 0]))
    input         gradient  finite difference
    xs[0]                6                  6  ok
    xs[1]                0                  0  kink
    At a kink the slope differs on the two sides: check a point nearby.
    2 of 2 gradients pass.
    """
    if not is_row(xs):
        raise TypeError("gradcheck takes a list of inputs, such as [1.5] or model.parameters()")
    given = xs if isinstance(xs, Array) else [_as_input(x) for x in xs]
    inputs = flatten(given)
    if not inputs or any(x.parents for x in inputs):
        raise ValueError("gradcheck needs one or more inputs: numbers, or Values that are leaves")

    def run() -> Value:
        return lift(f(given if given is xs else in_kind(xs, list(given))))

    output = run()
    if not math.isnan(output.data) and any(run().data != output.data for _ in range(REPEATS)):
        raise ValueError(
            "the function gives different results for the same inputs, so nudging tells nothing: "
            "draw its random numbers once, outside it"
        )
    noise = rounding_noise(output)
    report = GradientReport()
    for i, (x, gradient) in enumerate(zip(inputs, gradients(output, inputs), strict=True)):
        estimate = nudge(lambda: run().data, x, output.data, noise)
        verdict = _verdict(gradient, estimate, output, x)
        name = str(x.label or f"xs[{i}]")
        report.append(
            InputCheck(name, gradient, estimate.slope, verdict, estimate.allows(gradient))
        )
    if report and set(inputs).isdisjoint(topological_order(output)):
        raise ValueError("the function's result does not depend on any of these inputs")
    return report


def _as_input(x: Any) -> Any:
    if isinstance(x, (Value, Array)):
        return x
    return in_kind(x, [_as_input(item) for item in x]) if is_row(x) else Value(x)


def _verdict(gradient: float, estimate: Estimate, output: Value, x: Value) -> str:
    if not (math.isfinite(gradient) and math.isfinite(estimate.slope)):
        return "not finite"
    if estimate.jump:
        return "jump" if math.isinf(estimate.jump) else "kink"
    if estimate.allows(gradient):
        return "ok"
    return "kink" if _meets_kink(output, x) else "wrong"


def _meets_kink(output: Value, x: Value) -> bool:
    """Kinks can cancel, as in relu(x) − relu(−x) at 0, and then only the graph shows them."""
    behind = [node for node in topological_order(output) if is_on_kink(node)]
    return any(any(gradients(parent, [x])) for node in behind for parent in node.parents)


def _interest(row: InputCheck) -> Any:
    return row.ok, row.verdict == "ok"
