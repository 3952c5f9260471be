"""Pass 1: run the user's function once on `Value`s, and keep the graph that it made."""

import pickle
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograd_lite.calculus.graph import nodes_since
from autograd_lite.compiler.graph import Graph, from_values
from autograd_lite.compiler.instructions import INSTRUCTIONS
from autograd_lite.compiler.simplify import EXPANSIONS
from autograd_lite.compiler.tracer import Tracer
from autograd_lite.compiler.watch import Reach, Watch
from autograd_lite.engine import ops
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.value import Value, lift
from autograd_lite.nn.losses import Requirement


@dataclass
class Trace:
    """What one run of a function showed."""

    graph: Graph
    shared: list[Value]  # the given shared leaves, then the Values that the function closes over
    returns_list: bool
    checks: list[Requirement]
    targets: Graph  # with an output for each of the checks


def trace(
    run: Callable[[], Any], uses: Sequence[Any], shared: Sequence[Value], columns: Sequence[Value]
) -> Trace:
    """The graph that `run()` makes from these leaves, and from any others that it reaches.

    `uses` holds the user's functions and objects that it calls.
    """
    watch = Watch(*uses)
    draws = _states(watch.reach.generators)
    traced = _trace_once(run, uses, shared, columns)
    if _states(watch.reach.generators) != draws:
        raise TypeError(
            "this function draws random numbers, and compiled code would repeat its first draws "
            "for ever. Draw them outside, and pass them in as an argument or a column"
        )
    # Only a second run shows if a change matters. An iterator can move on without a sign.
    iterators = [held for held in watch.reach.containers if isinstance(held, Iterator)]
    if iterators or watch.changed(but_for_logs=True):
        again = _trace_once(run, uses, shared, columns)
        if again.graph != traced.graph or [*map(id, again.shared)] != [*map(id, traced.shared)]:
            raise TypeError(
                "this function keeps something from one call that changes the next, such as a "
                "count or a hidden state, and compiled code would repeat the first call for ever. "
                "Pass it in as an argument or a column"
            )
    return traced


def _trace_once(
    run: Callable[[], Any], uses: Sequence[Any], shared: Sequence[Value], columns: Sequence[Value]
) -> Trace:
    tracer = Tracer()
    result = tracer.run(run)
    returns_list = np.ndim(result) > 0 if hasattr(result, "ndim") else isinstance(result, Sequence)
    items = list(result) if returns_list and not isinstance(result, str) else [result]
    if not items or not all(isinstance(x, Value) or as_float(x) is not None for x in items):
        raise TypeError(f"a compiled function must return a Value, not {result!r:.60}")
    outputs = list(map(lift, items))
    checks = [check for check in tracer.checks if tracer.varies(check[0])]
    targets = [lift(target) for target, _, _ in checks]

    order = nodes_since(tracer.start, outputs + targets)
    _require_compilable([node for node in order if node.born > tracer.start and node.parents])
    made_inside = {node for node in order if node.op is ops.input and node.born > tracer.start}
    kept = made_inside and made_inside.intersection(Reach(*uses).values)  # the rest are constants
    given = {*shared, *columns}
    others = (node for node in order if node not in given)
    leaves = [*shared, *(node for node in others if tracer.is_outside(node) or node in kept)]
    graph, checked = (from_values(order, roots, leaves, [*columns]) for roots in (outputs, targets))
    return Trace(graph, leaves, returns_list, checks, checked)


def _require_compilable(nodes: list[Value]) -> None:
    for node in nodes:
        if node.op not in INSTRUCTIONS and node.op not in EXPANSIONS and node.op is not ops.total:
            raise TypeError(
                f"the primitive {node.op.name} cannot be compiled, because its value comes from "
                "Python code. Write it in this library's operations, or run without jit"
            )


def _states(generators: list[Any]) -> bytes:
    return pickle.dumps([random.getstate(), np.random.get_state(), *generators])
