"""The child process of `layout`: DOT sources in, pictures out, both pickled."""

import pickle
import sys
from typing import Any

PLACEMENT = ("pos", "lp", "bb")


def _parts(graph: Any) -> list[Any]:
    edges = sorted(graph.edges(), key=lambda edge: edge.attr["id"])
    return [graph.graph_attr, *(part.attr for part in (*graph.nodes(), *edges))]


def _in_one_layout(model: Any, graphs: list[Any], file_format: str) -> list[bytes]:
    """Lay out the model, and draw every graph, which has the same parts, in those very places."""
    model.layout("dot")
    places = [{key: part[key] for key in PLACEMENT if part.get(key)} for part in _parts(model)]
    for graph in graphs:
        for part, place in zip(_parts(graph), places, strict=True):
            part.update(place)
    return [graph.draw(format=file_format, prog="nop2") for graph in graphs]


def main() -> None:
    """Draw the sources that arrive on standard input."""
    from pygraphviz import AGraph

    sources, file_format, one_layout = pickle.load(sys.stdin.buffer)
    graphs = [AGraph(string=source) for source in sources]
    if one_layout:
        pictures = _in_one_layout(AGraph(string=sources[0]), graphs, file_format)
    else:
        pictures = [graph.draw(format=file_format, prog="dot") for graph in graphs]
    pickle.dump(pictures, sys.stdout.buffer)


if __name__ == "__main__":
    main()
