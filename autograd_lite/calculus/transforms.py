"""`grad` and its relatives: give a function, get its derivative as a function."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from autograd_lite.calculus.graph import nodes_since, require_fresh
from autograd_lite.calculus.sweeps import nodes_of_their_own, sweep_back, sweep_forward
from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.rows import flatten, is_row
from autograd_lite.engine.value import Scalar, Value, clock, lift

Function = Callable[..., Any]


class _Call:
    """One call of a function that is being differentiated.

    Every argument gets a fresh node, so a nested call cannot confuse its variable with an outer
    one, and the walk back from the output can stop at whatever is older than the call.
    """

    def __init__(self) -> None:
        self.start = next(clock)
        self.variables: list[Value] = []

    def watch(self, argument: Any) -> Any:
        """The argument, with a fresh variable in place of each number."""
        if isinstance(argument, Array):
            fresh = +argument
            fresh.record.label = argument.label  # for errors about its shape
            self.variables += fresh.entries
            return fresh
        if is_row(argument):
            rows = argument.to_numpy() if hasattr(argument, "to_numpy") else argument
            return in_kind(argument, [self.watch(item) for item in rows])
        self.variables.append(+argument if isinstance(argument, Value) else Value(argument))
        return self.variables[-1]

    def finish(self, outputs: Any, also_depends: bool = False) -> None:
        """Take the function's result, and decide whether its derivatives must be nodes."""
        if outputs is None:
            raise TypeError("the function returned None, not a number or a Value")
        self.outputs = [lift(output) for output in flatten(outputs)]
        self.order = nodes_since(self.start, self.outputs)
        own = set(self.variables)
        self.on_nodes = also_depends or any(
            node.op is not ops.constant
            and node not in own
            and (node.born < self.start or not node.parents)
            for node in self.order
        )
        if own.isdisjoint(self.order):
            given = {p for v in own for p in v.parents if p.op is ops.parameter}
            if not given.isdisjoint(self.order):
                raise ValueError(
                    "the function ignores its argument and reads the model's parameters itself: "
                    "for their slopes, use gradients(loss, model.parameters())"
                )
        if self.on_nodes:
            require_fresh(node for node in self.order if node.born > self.start)

    def slopes(self, output: Value) -> list[Any]:
        """∂output/∂variable for each variable."""
        return sweep_back(output, self.order, self.variables, self.on_nodes)

    def hand_over(self, results: Sequence[Scalar]) -> list[Any]:
        """The results as floats, or as nodes in a graph that keeps no trace of this call."""
        if not self.on_nodes:
            return [r._data if isinstance(r, Value) else r for r in results]
        original = {}
        for variable in self.variables:
            if variable.parents:
                original[variable] = variable.parents[0]
            else:
                variable.op = ops.constant  # it stood for a plain number
        nodes = nodes_of_their_own(results, self.start)
        for node in nodes_since(self.start, nodes):
            if not original.keys().isdisjoint(node.parents):
                node.parents = tuple(original.get(parent, parent) for parent in node.parents)
            if node.born > self.start:
                node.entry = None  # its array's operands were this call's variables
        return nodes


def value_and_grad(f: Function, argnums: int | Sequence[int] = 0) -> Function:
    """Like `grad`, but the new function returns `(f's value, the gradient)`.

    >>> value_and_grad(lambda x: x * x)(3)
    (9.0, 6.0)
    """

    def differentiated(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        positions = _positions(argnums, len(args))
        call = _Call()
        watched = {position: call.watch(args[position]) for position in dict.fromkeys(positions)}
        output = f(*(watched.get(i, arg) for i, arg in enumerate(args)), **kwargs)
        if is_row(output):
            raise TypeError("grad needs a function with one output; for several, use jacobian")
        call.finish(output)
        value, *slopes = call.hand_over([call.outputs[0], *call.slopes(call.outputs[0])])
        shaped = dict(zip(watched, _shape_like(list(watched.values()), slopes), strict=True))
        picked = tuple(shaped[position] for position in positions)
        return value, picked if is_row(argnums) else picked[0]

    return differentiated


def grad(f: Function, argnums: int | Sequence[int] = 0) -> Function:
    """The derivative of `f` with respect to argument `argnums`, or to each of several.

    An argument is a number, a `Value` or a sequence of them, and an array gives an array. The
    results are floats when they depend only on the plain numbers passed in, and otherwise
    `Value`s. Calls nest to any order.

    >>> cube = lambda x: x**3
    >>> grad(cube)(2), grad(grad(cube))(2)
    (12.0, 12.0)
    >>> grad(lambda v: v[0] * v[1])([3, 4])
    [4.0, 3.0]
    """
    both = value_and_grad(f, argnums)

    def derivative(*args: Any, **kwargs: Any) -> Any:
        return both(*args, **kwargs)[1]

    return derivative


def jacobian(f: Function) -> Function:
    """For `f` from a list to a list, the function that gives J[i][j] = ∂output i/∂input j.

    >>> jacobian(lambda v: [v[0] * v[1], v[0] + v[1]])([2, 3])
    [[3.0, 2.0], [1.0, 1.0]]
    """

    def matrix(xs: Any) -> Any:
        call = _Call()
        inputs = call.watch(xs)
        outputs = _settled(f(inputs))
        call.finish(outputs)
        flat = iter(call.hand_over([s for output in call.outputs for s in call.slopes(output)]))
        row = _settled(inputs)  # a list, even for an array
        return _shape_like(outputs, [_shape_like(row, flat) for _ in call.outputs])

    return matrix


def hessian(f: Function) -> Function:
    """For `f` from a list to a number, the function that gives its second derivatives.

    >>> hessian(lambda v: v[0] ** 2 * v[1])([2, 3])
    [[6.0, 4.0], [4.0, 0.0]]
    """
    return jacobian(grad(f))


def jvp(f: Function, xs: Any, tangents: Any) -> tuple[Any, Any]:
    """Forward mode: `f(xs)`, and how fast it changes as `xs` moves along `tangents`.

    >>> jvp(lambda v: v[0] * v[1], [2, 3], [1, 0])
    (6.0, 3.0)
    """
    directions = [t if isinstance(t, Value) else lift(t)._data for t in flatten(tangents)]
    call = _Call()
    inputs = call.watch(xs)
    if len(directions) != len(call.variables):
        raise ValueError(f"jvp got {len(call.variables)} inputs but {len(directions)} tangents")
    outputs = _settled(f(inputs))
    call.finish(outputs, also_depends=any(isinstance(t, Value) for t in directions))
    # An input that does not move contributes nothing, even along an infinite slope.
    seeds = {
        variable: direction
        for variable, direction in zip(call.variables, directions, strict=True)
        if isinstance(direction, Value) or direction != 0
    }
    moved = sweep_forward(call.order, seeds, call.on_nodes)
    flat = iter(call.hand_over([*call.outputs, *(moved.get(out, 0.0) for out in call.outputs)]))
    return _shape_like(outputs, flat), _shape_like(outputs, flat)


def _positions(argnums: Any, count: int) -> list[int]:
    asked = flatten(argnums)
    if not all(isinstance(i, int) and -count <= i < count for i in asked):
        raise ValueError(f"argnums is {argnums!r}, but the call has {count} positional arguments")
    return [i % count for i in asked]


def in_kind(model: Any, items: list[Any]) -> Any:
    """The items as an `Array` or a NumPy array if `model` is one (or a frame), else as a list."""
    if isinstance(model, Array):
        return array(items)
    if not hasattr(model, "__array__"):
        return items
    import numpy

    return numpy.array(items)


def _settled(thing: Any) -> Any:
    """Nested lists, so that a generator can be walked twice."""
    return [_settled(item) for item in thing] if is_row(thing) else thing


def _shape_like(model: Any, flat: Iterable[Any]) -> Any:
    items = iter(flat)
    if not is_row(model):
        return next(items)
    return in_kind(model, [_shape_like(part, items) for part in model])
