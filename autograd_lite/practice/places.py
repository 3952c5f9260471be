"""Where in a backward pass a mistake can be made.

With numbers, the smallest place is one step. With arrays it is a link: all the steps from one
array back to another, since a student who works with matrices does those at once.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product

from autograd_lite.backprop.steps import Step
from autograd_lite.backprop.vectorise import ids
from autograd_lite.engine import ops
from autograd_lite.engine.value import Value

Names = Mapping[Value, str]
Link = list[Step]
# Words for a place, and the steps that go wrong when the mistake is made there.
Place = tuple[str, list[Step]]
Places = Callable[[Sequence[Step], Names], Iterator[Place]]
Applies = Callable[[Step], bool]

THROUGHOUT = "throughout"
_MOST_ORDERS = 32


def on_edges(applies: Applies = lambda step: True) -> Places:
    """Places for a slip on the edges that `applies` picks: an edge, a node, an operation, all."""

    def places(steps: Sequence[Step], names: Names) -> Iterator[Place]:
        chosen = links(filter(applies, steps))
        for link in chosen:
            yield f"in the step from {names[link[0].node]} back to {names[link[0].parent]}", link
        for group in _several(chosen, lambda step: _whole(step.node)):
            yield f"at {names[group[0][0].node]}", _joined(group)
        for group in _several(chosen, lambda step: step.node.op):
            first, last = group[0][0].node, group[-1][0].node
            if _whole(first) is not _whole(last) and len(group) < len(chosen):
                yield f"at every {first.op.symbol} node", _joined(group)
        if len(chosen) > 1:
            yield THROUGHOUT, _joined(chosen)

    return places


def on_layers(applies: Applies) -> Places:
    """The edges that `applies` picks at the units of one layer, which are named h_1, h_2, ..."""

    def places(steps: Sequence[Step], names: Names) -> Iterator[Place]:
        chosen = links(filter(applies, steps))
        for group in _several(
            chosen, lambda step: names[step.node].rpartition("_")[0] or step.node
        ):
            yield f"at every {names[group[0][0].node].rpartition('_')[0]}", _joined(group)

    return places


def everywhere(applies: Applies) -> Places:
    """The one place that is all the edges that `applies` picks."""
    return lambda steps, names: iter([(THROUGHOUT, list(filter(applies, steps)))])


def any_of(*choices: Places) -> Places:
    """The places of all these."""
    return lambda steps, names: (place for places in choices for place in places(steps, names))


def each_gradient(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    """All the steps into one node, and last the first steps of all, which reach every gradient."""
    for group in _groups(links(steps), lambda step: _whole(step.parent)):
        yield f"in the gradient of {names[group[0][0].parent]}", _joined(group)
    yield THROUGHOUT, [step for step in steps if step.node is steps[0].node]


def all_but_the_last(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    """What is lost where a gradient is replaced and not added to."""
    fan_outs = _fan_outs(steps)
    for group, lasts in zip(fan_outs, _possible_lasts(fan_outs, steps), strict=True):
        for last in lasts:
            yield f"at {names[last[0].parent]}", _all_but(group, last)
    if len(fan_outs) > 1:
        yield THROUGHOUT, [step for group in fan_outs for step in _joined(group[:-1])]


def all_but_any_last(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    """The same at every fan-out, in whichever order the student went."""
    fan_outs = _fan_outs(steps)
    return _one_kept_at_each(fan_outs, _possible_lasts(fan_outs, steps))


def one_or_all_but_one(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    """Paths left out at one fan-out. Not every subset: those would match most numbers by chance."""
    for group in _fan_outs(steps):
        for link in group:
            path = f"the path from {names[link[0].parent]} through {names[link[0].node]}"
            yield path, link
            if len(group) > 2:
                yield f"all but {path}", _all_but(group, link)


def all_but_one_path(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    """Only one path is followed from every fan-out."""
    fan_outs = _fan_outs(steps)
    return _one_kept_at_each(fan_outs, fan_outs)


def mirrored(steps: Sequence[Step], names: Names) -> Iterator[Place]:
    """The steps from W x back to x for a square W, with the slopes of its transpose.

    W is found as n weighted sums of the same n inputs, so it need not be an array.
    """
    layers: dict[tuple[range, Hashable, Hashable], dict[Value, Link]] = {}
    for step in steps:
        node = step.node
        for half in ops.split_dot(range(len(node.parents)))[:2] if node.op is ops.dot else ():
            if step.position in half and len(half) > 1:
                inputs = ids(node.parents[half.start : half.stop])
                layer = layers.setdefault((half, node.entry and node.entry[0], inputs), {})
                layer.setdefault(node, []).append(step)
    swapped: list[Step] = []
    for (half, _, _), layer in layers.items():
        nodes = sorted(layer, key=lambda node: node.born)
        for i, node in enumerate(nodes if len(nodes) == len(half) else ()):
            for step in layer[node]:
                j = half.index(step.position)
                swapped.append(step._replace(local=nodes[j].local_grads[half[i]]))
    for label in dict.fromkeys(names[step.node] for step in swapped if step.node.entry):
        yield f"at {label}", [step for step in swapped if names[step.node] == label]
    yield THROUGHOUT, swapped


def links(steps: Iterable[Step]) -> list[Link]:
    """The steps in groups: one for each pair of arrays, and one for each step between numbers."""
    found: dict[Hashable, Link] = {}
    for step in steps:
        joins_arrays = step.node.entry or step.parent.entry
        key = (id(_whole(step.node)), id(_whole(step.parent))) if joins_arrays else id(step)
        found.setdefault(key, []).append(step)
    return list(found.values())


def _whole(node: Value) -> Hashable:
    """The array that the node is an entry of, or else the node."""
    return node.entry[0] if node.entry else node


def _groups(all_links: Iterable[Link], key: Callable[[Step], Hashable]) -> list[list[Link]]:
    groups: dict[Hashable, list[Link]] = {}
    for link in all_links:
        groups.setdefault(key(link[0]), []).append(link)
    return list(groups.values())


def _several(all_links: Iterable[Link], key: Callable[[Step], Hashable]) -> list[list[Link]]:
    return [group for group in _groups(all_links, key) if len(group) > 1]


def _fan_outs(steps: Sequence[Step]) -> list[list[Link]]:
    return _several(links(steps), lambda step: _whole(step.parent))


def _joined(group: Iterable[Link]) -> list[Step]:
    return [step for link in group for step in link]


def _all_but(group: Iterable[Link], kept: Link) -> list[Step]:
    return _joined(link for link in group if link is not kept)


def _possible_lasts(fan_outs: list[list[Link]], steps: Sequence[Step]) -> list[list[Link]]:
    """Students choose their own order, so any use may come last that no other one feeds."""
    feeds: dict[Value, set[Value]] = {}  # all that is computed from each node
    for step in steps if fan_outs else ():
        feeds.setdefault(step.parent, set()).update([step.node], feeds.get(step.node, ()))
    return [
        [last for last in group if not any(last[0].node in feeds.get(o[0].node, ()) for o in group)]
        for group in fan_outs
    ]


def _one_kept_at_each(fan_outs: list[list[Link]], choices: list[list[Link]]) -> Iterator[Place]:
    for kept in islice(product(*choices), _MOST_ORDERS):
        yield THROUGHOUT, _joined(map(_all_but, fan_outs, kept))
