"""The child process of `layout`: DOT sources in, pictures out, both pickled."""

import pickle
import sys
from typing import Any

PLACEMENT = ("pos", "lp", "bb")


def _parts(graph: Any) -> list[Any]:
    edges = sorted(graph.edges(), key=lambda edge: edge.attr["id"])
    return [graph.graph_attr, *(part.attr for part in (*graph.nodes(), *edges))]


def main() -> None:
    """Lay out the first source, and draw every source in those very places."""
    from pygraphviz import AGraph

    sources, file_format = pickle.load(sys.stdin.buffer)
    first = AGraph(string=sources[0])
    if len(sources) == 1:
        pickle.dump([first.draw(format=file_format, prog="dot")], sys.stdout.buffer)
        return
    first.layout("dot")
    places = [{key: part[key] for key in PLACEMENT if part.get(key)} for part in _parts(first)]
    pictures = []
    for source in sources:
        graph = AGraph(string=source)
        for part, place in zip(_parts(graph), places, strict=True):
            part.update(place)
        pictures.append(graph.draw(format=file_format, prog="nop2"))
    pickle.dump(pictures, sys.stdout.buffer)


if __name__ == "__main__":
    main()
