"""A node's paths, as the page lists them. A path is a list of indices into the graph's edges."""

from itertools import islice
from typing import Any

from autograd_lite.backprop.expressions import add_up, equal, number, remark, shortened
from autograd_lite.backprop.names import show_number
from autograd_lite.backprop.paths import MOST_LISTED
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.figure import Diagram
from autograd_lite.engine.value import Value
from autograd_lite.typeset.maths import as_mathml, as_text
from autograd_lite.typeset.names import as_unicode

MOST_DEFINED = 8


def edges_data(diagram: Diagram) -> dict[str, Any]:
    """Each edge in backward order, with its local derivative and the parts that show it."""
    walk = diagram.walk
    edges = [
        {
            "from": walk.names[step.node],
            "to": walk.names[step.parent],
            "maths": as_mathml(walk.equations.name(step.node)),
            "factor": _shown(step.local),
            "lit": diagram.between([step.node], [step.parent], step.position),
        }
        for step in walk.steps
    ]
    return {"edges": edges}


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
    added = add_up(shortened(len(terms), lambda k: number(terms[k])))
    total = equal(walk.equations.gradient(node), added, paths.total)
    if len(terms) > 1:
        total = remark(total, about)
    # A result inside a line has a made-up name, which the picture may not show.
    unnamed = dict.fromkeys(
        n for route in routes for n in route.nodes[:-1] if n.parents and not n.label
    )
    place = walk.by_line.place(node)
    return {
        "name": name,
        "quantity": place[0].label if place else name,
        "maths": as_mathml(walk.equations.name(node)),
        "title": title,
        "routes": [
            ([index[edge] for edge in route.edges], _shown(route.product)) for route in routes
        ],
        "sum": as_mathml(total),
        "where": [as_mathml(walk.equations.definition(n)) for n in islice(unnamed, MOST_DEFINED)],
        "spoken": as_text(total),
    }


def _shown(value: float) -> str:
    return show_number(value).replace("-", "−")
