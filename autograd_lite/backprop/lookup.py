"""Finding the node that a user means."""

from collections.abc import Mapping
from difflib import get_close_matches

from autograd_lite.engine import ops
from autograd_lite.engine.value import Value
from autograd_lite.formula.tokens import plain


class Directory:
    """The nodes that have a gradient, by name. `names` comes from `node_names`."""

    def __init__(self, names: Mapping[Value, str]) -> None:
        self.names = names
        self.nodes = {name: node for node, name in names.items() if node.op is not ops.constant}

    def find(self, key: Value | str) -> Value:
        """The node itself, or the one with this name. An error lists the near names."""
        if isinstance(key, Value):
            if self.nodes.get(self.names.get(key, "")) is not key:
                raise ValueError(f"{key!r} is not in this graph, or is a constant with no gradient")
            return key
        if not isinstance(key, str):
            raise TypeError(f"a node is given by its label or as a Value, not as {key!r}")
        for spelling in (key, plain(key).strip()):
            if spelling in self.nodes:
                return self.nodes[spelling]
        if twins := [name for name in self.nodes if name.startswith(f"{key}#")]:
            raise ValueError(f"several nodes are labelled {key!r}: say which, {_listed(twins)}")
        near = [name for name in self.nodes if name.lower() == key.lower()]
        near = near or get_close_matches(key, self.nodes, 5, cutoff=0.5)
        hint = f"did you mean {_listed(near)}?" if near else f"use {_listed([*self.nodes])}"
        raise ValueError(f"no node is labelled {key!r}: {hint}")


def _listed(names: list[str]) -> str:
    return " or ".join(map(repr, names[:12])) + " or ..." * (len(names) > 12)
