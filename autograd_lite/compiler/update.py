"""An optimiser's `update`, traced for one weight and then run over them all in a single loop."""

from copy import copy
from typing import Any

from autograd_lite.compiler.graph import Graph, Stage
from autograd_lite.compiler.kernels import Map, Step, View
from autograd_lite.compiler.layout import Layout
from autograd_lite.compiler.simplify import simplify
from autograd_lite.compiler.trace import trace
from autograd_lite.compiler.tracer import Setting
from autograd_lite.compiler.watch import Watch
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value
from autograd_lite.nn.optimizers import Optimizer


def trace_update(optimizer: Any) -> tuple[Graph, list[float]]:
    """The graph of one step, and its shared numbers.

    Its shared leaves are the batch size, the steps so far and the optimiser's settings. Its columns
    are a weight, the batch's summed gradient and the state. Its outputs are the next step count,
    weight and state.
    """
    kind = type(optimizer)
    try:
        if not isinstance(optimizer, Optimizer) or any(
            getattr(kind, name) is not getattr(Optimizer, name) or name in vars(optimizer)
            for name in ("step", "zero_grad")
        ):
            raise TypeError("it must subclass nn.Optimizer and define update, not its own step")
        return _trace_update(optimizer)
    except (TypeError, AttributeError) as error:
        raise TypeError(f"the optimiser {kind.__name__} cannot be compiled: {error}") from error


def _trace_update(optimizer: Optimizer) -> tuple[Graph, list[float]]:
    size, steps = Value(1), Value(optimizer.steps)
    settings = {name: Setting(x) for name, x in vars(optimizer).items() if type(x) is float}
    stand_in = copy(optimizer)
    vars(stand_in).update(settings, steps=steps, state=None)
    weight, summed, *state = columns = [Value(1) for _ in range(2 + optimizer.state_size)]

    def step() -> list[Any]:
        gradient = summed * (1 / size)
        new_weight, new_state = stand_in.update(weight, gradient, tuple(state), steps + 1)
        return [steps + 1, new_weight, *new_state]

    shared = [size, steps, *settings.values()]
    watch = Watch(stand_in.update)
    traced = trace(step, [stand_in.update], shared, columns)
    if watch.changed():
        raise TypeError("update changes something, but all that it remembers must be in its state")
    if len(traced.shared) > len(shared) or len(traced.graph.outputs) != len(columns):
        raise TypeError("update must compute a weight and state_size numbers from its arguments")
    return traced.graph, [leaf._data for leaf in shared[1:]]


def add_update(layout: Layout, update: Graph) -> tuple[list[int], list[int]]:
    """End each batch with the update. Returns the cells of its numbers, and where states start."""
    graph, count = simplify(update), layout.weights
    numbers = [layout.allocate(1) for _ in range(graph.shared - 1)]
    states = [layout.allocate(count) for _ in range(graph.columns - 2)]
    homes = [View(cell, (0, 0)) for cell in (layout.batch_size, *numbers)]
    homes += [View(start, (0, 1)) for start in (0, layout.gradients, *states)]

    once, for_each = Map((1, 1)), Map((1, count))
    operands: list[Step | View | float] = []
    for i, node in enumerate(graph.nodes):
        if node.number is not None:
            operands.append(node.number)
            continue
        # Every leaf is read first, by a step of its own, because the results overwrite them.
        step = Step(node.op, [operands[arg] for arg in node.args])
        step = step if node.args else Step(ops.identity, [homes[i]])
        if graph.stages[i] is Stage.ROW:
            for_each.steps.append(step)
            operands.append(step)
        else:
            step.target = View(layout.allocate(1), (0, 0))
            once.steps.append(step)
            operands.append(step.target)
    steps_done, weight, *state = (operands[i] for i in graph.outputs)
    once.steps.append(Step(ops.identity, [steps_done], homes[1]))
    targets = [homes[graph.shared], *homes[graph.shared + 2 :]]
    for result, home in zip([weight, *state], targets, strict=True):
        if result is not operands[homes.index(home)]:
            for_each.steps.append(Step(ops.identity, [result], home))
    layout.kernels[Stage.TOTAL] += [once, for_each]
    return numbers, states
