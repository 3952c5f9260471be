"""An optimiser's `update`, traced for one weight."""

from copy import copy
from typing import Any

from autograd_lite.compiler.frontend.trace import trace
from autograd_lite.compiler.frontend.tracer import Setting
from autograd_lite.compiler.graph import Graph, lookup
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
    traced = trace(step, [stand_in.update], shared, columns)
    if traced.closed_over or len(traced.graph.outputs) != len(columns):
        raise TypeError("update must compute a weight and state_size numbers from its arguments")
    if traced.draws or any(node.op is lookup for node in traced.graph.nodes):
        raise TypeError("update may neither draw random numbers nor index by its arguments")
    return traced.graph, [leaf._data for leaf in shared[1:]]
