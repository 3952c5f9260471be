"""`explain`: the worked solution of a graph, in reverse or in forward mode."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from autograd_lite.backprop.equations import Equations, Expr, equal, expr
from autograd_lite.backprop.lookup import Directory
from autograd_lite.backprop.names import node_names
from autograd_lite.backprop.steps import backprop_steps, final_gradients, require_value
from autograd_lite.calculus.graph import require_fresh
from autograd_lite.calculus.sweeps import sweep_forward
from autograd_lite.engine import ops
from autograd_lite.engine.floats import starts_trouble
from autograd_lite.engine.value import Value, topological_order
from autograd_lite.typeset.document import Block, Document, Heading, Paragraph, Piece, Row, Table

Item = TypeVar("Item")
LIMIT = 100


def explain(
    root: Value, mode: str = "reverse", wrt: Value | str | None = None, limit: int | None = LIMIT
) -> Document:
    """The worked solution: the forward pass, each use of the chain rule, and the gradients.

    It prints as text, is typeset in a notebook, and has `.markdown()`, `.latex()` and `.html()`.
    `wrt` is a node or its label: only the steps that its derivative needs are shown, and
    `mode="forward"` needs one. Each part is cut after `limit` rows, or never with None.

    >>> x = Value(3, "x")
    >>> print(str(explain(x**2)).splitlines()[-1])
    ∂f/∂x = 6
    """
    if mode not in ("reverse", "forward"):
        raise ValueError(f'mode is "reverse" or "forward", not {mode!r}')
    if limit is not None and limit < 1:
        raise ValueError(f"the limit is a number of rows, 1 or more, not {limit}")
    writer = _Writer(require_value(root), limit)
    target = None if wrt is None else Directory(writer.equations.names).find(wrt)
    if mode == "reverse":
        return Document([*writer.forward_pass(), *writer.backward_pass(target)])
    if target is None:
        if len(writer.leaves) != 1:
            raise ValueError("forward mode follows one input at a time: say which with wrt")
        [target] = writer.leaves
    return Document([*writer.forward_pass(), *writer.tangent_trace(target)])


class _Writer:
    def __init__(self, root: Value, limit: int | None) -> None:
        self.root, self.limit = root, limit
        self.order = topological_order(root)
        self.equations = Equations(node_names(self.order))
        self.leaves = [n for n in self.order if not n.parents and n.op is not ops.constant]
        self.inner = [node for node in self.order if node.parents]

    def forward_pass(self) -> Iterator[Block]:
        equations = self.equations

        def working(node: Value) -> list[Piece]:
            sides = equal(equations.substituted(node), node.data).parts
            *substituted, result = (expr("continued", side) for side in sides)
            return [equations.definition(node), substituted[0] if substituted else "", result]

        yield Heading("Forward pass")
        yield from self._row(self.leaves, equations.definition, "inputs")
        yield from self._table(["Formula", "With numbers", "Value"], self.inner, working, "nodes")
        for node in self.inner:
            if starts_trouble([parent.data for parent in node.parents], node.data):
                note = "The first result that is not a finite number is "
                yield Paragraph(note, equations.evaluation(node), ".")
                break

    def backward_pass(self, target: Value | None) -> Iterator[Block]:
        equations, steps = self.equations, backprop_steps(self.root)
        gradients = final_gradients(self.root, steps)
        if target is not None:
            between = {target}
            for step in reversed(steps):
                if step.parent in between:
                    between.add(step.node)
            steps = [step for step in steps if step.parent in between]

        def result(node: Value) -> Expr:
            return equal(equations.gradient(node), gradients[node])

        yield Heading("Backward pass")
        yield Paragraph("Start from ", result(self.root), ", with every other gradient at 0.")
        header = ["Chain rule", "Local derivative", "In numbers"]
        yield from self._table(header, steps, equations.chain_rule, "steps")
        yield Heading("Gradients")
        yield from self._row(self.leaves if target is None else [target], result, "gradients")

    def tangent_trace(self, source: Value) -> Iterator[Block]:
        require_fresh(self.order)
        equations = self.equations
        tangents = sweep_forward(self.order, {source: 1.0}, on_nodes=False)

        def result(node: Value) -> Expr:
            return equal(equations.tangent(node, source), tangents.get(node, 0.0))

        yield Heading("Tangents, in forward mode")
        yield Paragraph("Start from ", result(source), ", with 0 for the other inputs.")
        yield from self._table(
            ["Chain rule", "Local derivatives", "In numbers"],
            [node for node in self.inner if not tangents.keys().isdisjoint(node.parents)],
            lambda node: equations.tangent_rule(node, source, tangents),
            "steps",
        )
        yield Heading("Derivative")
        yield Row([result(self.root)])

    def _table(
        self,
        header: list[str],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Piece]],
        what: str,
    ) -> Iterator[Block]:
        rows = [[f"{k}.", *cells(item)] for k, item in enumerate(items[: self.limit], 1)]
        if rows:
            yield Table(["", *header], rows)
        yield from self._note_if_cut(len(items), what)

    def _row(self, nodes: list[Value], show: Callable[[Value], Expr], what: str) -> Iterator[Block]:
        yield Row([show(node) for node in nodes[: self.limit]])
        yield from self._note_if_cut(len(nodes), what)

    def _note_if_cut(self, count: int, what: str) -> Iterator[Block]:
        if self.limit is not None and count > self.limit:
            hidden = f"{count - self.limit:,} of the {count:,} {what} not shown"
            yield Paragraph(f"({hidden}: raise the limit to see more.)")
