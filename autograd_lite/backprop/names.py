"""What to call each node, wherever a graph is shown."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from autograd_lite.backprop.numbers import show_number
from autograd_lite.engine import ops
from autograd_lite.engine.records import Entry
from autograd_lite.engine.shapes import entry_label
from autograd_lite.engine.value import Value


class Namer:
    """Gives out names that differ from each other, from the `labels` and from those `reserved`."""

    def __init__(self, labels: Iterable[str | None], reserved: Collection[str] = ()) -> None:
        self.uses, self._reserved = Counter(filter(None, labels)), reserved
        self._indexed = {label[0] for label in (*self.uses, *reserved) if label[1:2] == "_"}
        self._last: Counter[str] = Counter()  # for each stem, the number that it had last

    def keep(self, label: str) -> str:
        """The label itself, or with #1, #2, ... if it is used more than once."""
        return label if self.uses[label] == 1 else self._numbered(f"{label}#")

    def invent(self, letters: str) -> str:
        """A letter and a number. v1 looks like v_1, so a letter with entries is passed over."""
        for letter in letters:
            if letter not in self._indexed:
                return self._numbered(letter)
        return self._numbered("node")

    def _numbered(self, stem: str) -> str:
        while True:
            self._last[stem] += 1
            name = f"{stem}{self._last[stem]}"
            if name not in self.uses and name not in self._reserved:
                return name


def node_names(order: Sequence[Value], network: Mapping[Value, Entry]) -> dict[Value, str]:
    """A name for each node of a topological order; only constants can share one.

    A label is kept, with `#1`, `#2` where several nodes have it. An unlabelled constant is its
    number, an unlabelled root is `f`, other leaves are `x1`, `x2` and inner nodes `v1`, `v2`.
    An unlabelled node of a recognised `network` is named by its place, such as `W1_2,1`.

    >>> from autograd_lite import topological_order
    >>> list(node_names(topological_order(Value(1, "a") * 2 + Value(3)), {}).values())
    ['a', '2', 'v1', 'x1', 'f']
    """
    labels = {
        node: entry_label(record.label, record.shape, place)
        for node, (record, place) in network.items()
        if record.label and node.op is not ops.constant
    }
    labels |= {node: str(node.label) for node in order if node.label}
    namer = Namer(labels.values())
    names = {}
    for node in order:
        if node in labels:
            names[node] = namer.keep(labels[node])
        elif node.op is ops.constant:
            names[node] = show_number(node.data)
        elif node is order[-1] and "f" not in namer.uses:
            names[node] = "f"
        else:
            names[node] = namer.invent("vtr" if node.parents else "xck")
    return names
