"""A network of scalar neurons, seen as the vectors and matrices that a course would write.

Units that read the same inputs are a layer, and a layer's calls side by side are a batch.
The result is the records that `z = W @ x + b` would have left. No node is changed.

>>> from autograd_lite import nn, topological_order
>>> out = nn.MLP(2, [3, 1], seed=0)([1, 2])
>>> found = recognise(topological_order(out))
>>> [(r.label, r.shape) for r in dict.fromkeys(record for record, _ in found.values())][:5]
[('x', (2,)), ('W1', (3, 2)), ('b1', (3,)), ('z1', (3,)), ('h1', (3,))]
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from autograd_lite.backprop.edges import parents
from autograd_lite.backprop.network_names import LayerArrays, name_layers
from autograd_lite.backprop.neurons import ACTIVATIONS, Unit, find_units
from autograd_lite.backprop.vectorise import Vectoriser, ids
from autograd_lite.engine import ops
from autograd_lite.engine.records import Entry
from autograd_lite.engine.value import Value

Batch = list[list[Unit]]  # one layer: for each row, its units


def recognise(order: Sequence[Value], keep_names: bool = False) -> dict[Value, Entry]:
    """The place in an array of each node of a network. A graph with no network gives none.

    With `keep_names`, what its author wrote out as scalars stays so: a single neuron, and a
    network whose weights each have a name of their own, such as w1, w2, ...
    """
    units = find_units(order)
    batches = _batches(order, units) if units else []
    is_network = any(map(_is_layer, batches))
    if keep_names:
        is_network = is_network and not _has_own_names(units)
    elif len(units) == 1 and len(units[0].weights) > 1:
        is_network |= any(n.op in ACTIVATIONS and n.parents[0] is units[0].z for n in order)
    if not is_network:
        return {}
    found = Vectoriser(order, taken={node for unit in units for node in (unit.z, *unit.products)})
    layers = [_add_layer(found, batch) for batch in batches]
    for layer in layers:
        for array in (*layer.weights, *layer.biases):  # for a penalty on them
            found.follow(array)
    name_layers(layers)
    return found.places


def _batches(order: Sequence[Value], units: list[Unit]) -> list[Batch]:
    """The units by layer and by row. A layer that is called on its own output comes up again."""
    sums = {unit.z for unit in units}
    depth: dict[Value, int] = {}
    for node in order:
        depth[node] = max(map(depth.__getitem__, parents(node)), default=0) + (node in sums)
    calls: dict[Hashable, list[Unit]] = {}
    repeats: Counter[Hashable] = Counter()
    for unit in units:
        # A plain number is a new constant each time that it is used.
        inputs = tuple(repr(x.data) if x.op is ops.constant else id(x) for x in unit.inputs)
        repeats[inputs, id(unit.weights[0])] += 1  # the same row may be in a batch twice
        key = inputs, repeats[inputs, id(unit.weights[0])], unit.bias is None
        calls.setdefault(key, []).append(unit)
    batches: dict[Hashable, Batch] = {}
    for call in sorted(calls.values(), key=lambda call: depth[call[0].z]):
        layer = tuple(ids([*unit.weights, unit.bias]) for unit in call)
        batches.setdefault((depth[call[0].z], layer), []).append(call)
    return list(batches.values())


def _is_layer(batch: Batch) -> bool:
    """A lone a*b + c*d is no layer: that takes several units, several rows, or a `Module`."""
    first = batch[0][0]
    if first.weights[0].op is ops.parameter and first.z.op is ops.dot:
        return True
    if len(batch[0]) > 1:
        return len(first.weights) > 1 or first.bias is not None
    return len(batch) > 1 and len(first.weights) > 1


def _has_own_names(units: list[Unit]) -> bool:
    weights = {weight for unit in units for weight in unit.weights}
    plain = [w for w in weights if w.op is ops.input and re.fullmatch(r"[^,[]+", w.label or "")]
    return len({weight.label for weight in plain}) == len(weights)


def _add_layer(found: Vectoriser, batch: Batch) -> LayerArrays:
    """Add z = W x + b, or Z = X Wᵀ + b for several rows, and what follows."""
    units = batch[0]
    rows = (len(batch),) if len(batch) > 1 else ()
    width = (len(units),) if len(units) > 1 else ()
    nin = (len(units[0].inputs),)
    x = found.gather([x for row in batch for x in row[0].inputs], rows + nin)
    inputs = found.take_new()
    W = found.gather([w for unit in units for w in unit.weights], width + nin)
    weights = found.take_new()
    operands: list[Any] = [x, W.T if width else W] if rows else [W, x]
    if biases := [unit.bias for unit in units if unit.bias is not None]:
        b = found.gather(biases, width)
        operands.append(b if width else biases[0])
    new_biases = found.take_new()
    sums = [unit.z for row in batch for unit in row]
    found.follow(found.add("affine" if biases else "matmul", operands, sums, rows + width))
    z, *after = found.take_new()
    return LayerArrays(inputs, weights, new_biases, z, after)
