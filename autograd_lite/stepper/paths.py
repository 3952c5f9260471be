"""A node's paths, as the page lists them. A path is a list of indices into the graph's edges."""

from collections.abc import Iterator
from itertools import islice
from math import prod
from typing import Any

from autograd_lite.backprop.edges import Edge
from autograd_lite.backprop.expressions import add_up, equal, number, remark, shortened
from autograd_lite.backprop.numbers import number_text
from autograd_lite.backprop.paths import MOST_LISTED, Route
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.figure import Diagram
from autograd_lite.engine.ops import OFF
from autograd_lite.engine.value import Value
from autograd_lite.typeset.maths import as_mathml, as_text
from autograd_lite.typeset.names import as_unicode


def edges_data(diagram: Diagram) -> dict[str, Any]:
    """Each edge in backward order, with its local derivative and the parts that show it."""
    walk = diagram.walk
    edges = [
        {
            "from": walk.names[step.node],
            "to": walk.names[step.parent],
            "maths": as_mathml(walk.equations.name(step.node)),
            "factor": number_text(step.local),
            "lit": diagram.between([step.node], [step.parent], step.position),
        }
        for step in walk.steps
    ]
    return {"edges": edges, "by_operation": diagram.level == "op"}


def paths_data(walk: Walkthrough, node: Value) -> dict[str, Any]:
    """The first few paths from `node` to the root, and the sum over them all."""
    paths, name = walk.paths(node), walk.names[node]
    index = {(step.node, step.position): k for k, step in enumerate(walk.steps)}
    routes = list(islice(paths, MOST_LISTED))
    title = paths.title().replace(f"from {name} ", f"from {as_unicode(name)} ")
    terms, about = [route.product for route in routes], "a term for each path"
    if paths.count > MOST_LISTED:
        title += f", of which the first {MOST_LISTED}"
        terms = [step.contribution for step in walk.steps if step.parent is node]
        about = f"a term for each of its {len(terms)} uses"
    gradient = walk.equations.gradient(node)
    total = equal(gradient, paths.total)
    if len(terms) > 1:
        added = add_up(shortened(len(terms), lambda k: number(terms[k])))
        total = remark(equal(gradient, added, paths.total), about)
    place = walk.by_line.place(node)
    return {
        "name": name,
        "quantity": place[0].label if place else name,
        "maths": as_mathml(walk.equations.name(node)),
        "title": title,
        "routes": [
            (
                [index[edge] for edge in route.edges],
                [(index[edge], number_text(local)) for edge, local in _line_by_line(walk, route)],
                number_text(route.product),
            )
            for route in routes
        ],
        "sum": as_mathml(total),
        "spoken": as_text(total),
    }


def _line_by_line(walk: Walkthrough, route: Route) -> Iterator[tuple[Edge, float]]:
    """The edges at which a path reaches a line's result, each with that line's local derivative.

    The results inside a line have made-up names, which only the picture of operations shows.
    """
    factors = []
    for node, edge, factor in zip(route.nodes[1:], route.edges, route.factors, strict=True):
        factors.append(factor)
        if node.label or node is walk.root or walk.by_line.place(node):
            yield edge, 0.0 if any(each is OFF for each in factors) else prod(factors)
            factors = []
