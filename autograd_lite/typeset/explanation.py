"""`explain`: the worked solution of a graph, by operation or by line."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from autograd_lite.backprop.expressions import Expr, equal, expr
from autograd_lite.backprop.line_pass import Key
from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.steps import LineStep
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.value import Value
from autograd_lite.typeset.blocks import (
    Block,
    Display,
    Heading,
    Paragraph,
    Piece,
    SideBySide,
    Table,
)
from autograd_lite.typeset.document import Document

Item = TypeVar("Item")
Target = Array | Value | str | None
LIMIT = 100


def explain(
    root: Value,
    mode: str = "reverse",
    wrt: Target = None,
    limit: int | None = LIMIT,
    level: str = "auto",
) -> Document:
    """The worked solution: the forward pass, each use of the chain rule, and the gradients.

    It prints as text, is typeset in a notebook, and has `.markdown()`, `.latex()`, `.html()` and
    `.save(path)`. `wrt` is a node, an array or a label: only the steps that its derivative needs
    are shown, and `mode="forward"` needs one. Each part is cut after `limit` rows, or never with
    None. `level` is "op" for a step on each edge, "line" for a step between named quantities, or
    "auto", which is by line for arrays, networks and long graphs.

    >>> x = Value(3, "x")
    >>> print(str(explain(x**2)).splitlines()[-1])
    ∂f/∂x = 6
    """
    walk = Walkthrough(root)
    if mode not in ("reverse", "forward"):
        raise ValueError(f'mode is "reverse" or "forward", not {mode!r}')
    if limit is not None and limit < 1:
        raise ValueError(f"the limit is a number of rows, 1 or more, not {limit}")
    if level == "auto":
        level = _best_level(walk, wrt, limit) if mode == "reverse" else "op"
    account = None if level == "op" else walk.account(level)
    walk.require_fresh()
    if account and mode == "forward":
        raise ValueError('forward mode is worked one operation at a time: use level="op"')
    if account:
        by_line = _ByLine(account, limit)
        return Document([*by_line.forward_pass(), *by_line.backward_pass(wrt)])
    by_operation = _ByOperation(walk, limit)
    target = None if wrt is None else walk.find(wrt)
    rest = by_operation.backward_pass if mode == "reverse" else by_operation.tangent_trace
    return Document([*by_operation.forward_pass(), *rest(target)])


def _best_level(walk: Walkthrough, wrt: Target, limit: int | None) -> str:
    """By line, unless the graph is short and scalar, or `wrt` is a node that no line shows."""
    account = walk.by_line
    if wrt is not None and not account.get(wrt):
        node = account.node_called(wrt) if isinstance(wrt, str) else wrt
        if isinstance(node, Value) and not account.place(node):
            return "op"
    has_matrix = any(len(quantity.shape) == 2 for quantity in account.leaves)
    if walk.has_arrays or has_matrix:
        return "line"
    steps = sum(parent in walk.gradients for node in walk.inner for parent in walk.parents(node))
    return "op" if limit is None or steps <= max(limit, LIMIT) else "line"


class _Writer:
    """What both levels share: parts that are cut at the limit, and the note on nan."""

    def __init__(self, walk: Walkthrough, limit: int | None) -> None:
        self.walk, self.limit = walk, limit

    def _side_by_side(
        self, items: Sequence[Item], show: Callable[[Item], Expr], what: str
    ) -> Iterator[Block]:
        yield SideBySide([show(item) for item in items[: self.limit]])
        yield from self._note_if_cut(len(items), what)

    def _note_if_cut(self, count: int, what: str) -> Iterator[Block]:
        if self.limit is not None and count > self.limit:
            hidden = f"{count - self.limit:,} of the {count:,} {what} not shown"
            yield Paragraph(f"({hidden}: raise the limit to see more.)")

    def _note_on_trouble(self, show: Callable[[Value], Sequence[Piece]]) -> Iterator[Block]:
        began = (node for node, trouble in self.walk.trouble.items() if trouble.what == "value")
        if (node := next((node for node in began if node.parents), None)) is not None:
            yield Paragraph("The first result that is not a finite number is ", *show(node), ".")


class _ByOperation(_Writer):
    def forward_pass(self) -> Iterator[Block]:
        walk, equations = self.walk, self.walk.equations

        def working(node: Value) -> list[Piece]:
            sides = equal(equations.substituted(node), node.data).parts
            *substituted, result = (expr("continued", side) for side in sides)
            return [equations.definition(node), substituted[0] if substituted else "", result]

        yield Heading("Forward pass")
        yield from self._side_by_side(walk.leaves, equations.definition, "inputs")
        yield from self._table(["Formula", "With numbers", "Value"], walk.inner, working, "nodes")
        yield from self._note_on_trouble(lambda node: [equations.evaluation(node)])

    def backward_pass(self, target: Value | None) -> Iterator[Block]:
        walk, equations = self.walk, self.walk.equations

        def result(node: Value) -> Expr:
            return equal(equations.gradient(node), walk.gradients[node])

        yield Heading("Backward pass")
        yield Paragraph("Start from ", result(walk.root), ", with every other gradient at 0.")
        steps = walk.steps if target is None else walk.steps_for(target)
        header = ["Chain rule", "Local derivative", "In numbers"]
        yield from self._table(header, steps, equations.chain_rule, "steps")
        yield Heading("Gradients")
        wanted = walk.leaves if target is None else [target]
        yield from self._side_by_side(wanted, result, "gradients")

    def tangent_trace(self, source: Value | None) -> Iterator[Block]:
        walk, equations = self.walk, self.walk.equations
        if source is None and len(walk.leaves) != 1:
            raise ValueError("forward mode follows one input at a time: say which with wrt")
        start = walk.leaves[0] if source is None else source
        tangents = walk.tangents(start)

        def result(node: Value) -> Expr:
            return equal(equations.tangent(node, start), tangents.get(node, 0.0))

        yield Heading("Tangents, in forward mode")
        yield Paragraph("Start from ", result(start), ", with 0 for the other inputs.")
        yield from self._table(
            ["Chain rule", "Local derivatives", "In numbers"],
            [node for node in walk.inner if not tangents.keys().isdisjoint(walk.parents(node))],
            lambda node: equations.tangent_rule(node, start, tangents),
            "steps",
        )
        yield Heading("Derivative")
        yield SideBySide([result(walk.root)])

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


class _ByLine(_Writer):
    def __init__(self, account: Account, limit: int | None) -> None:
        super().__init__(account.walk, limit)
        self.account = account

    def forward_pass(self) -> Iterator[Block]:
        account = self.account

        def within_its_line(node: Value) -> list[Piece]:
            line = account.owner(node) or account.root
            equations = self.walk.equations
            return [
                equal(equations.substituted(node), node.data),
                ", in ",
                account.definition(line),
            ]

        yield Heading("Forward pass")
        yield from self._side_by_side(account.leaves, account.definition, "inputs")
        for line in account.lines[: self.limit]:
            yield Display([("", account.evaluation(line))])
        yield from self._note_if_cut(len(account.lines), "lines")
        yield from self._note_on_trouble(within_its_line)

    def backward_pass(self, wrt: Key | None) -> Iterator[Block]:
        account = self.account
        steps = account.steps if wrt is None else account.steps_for(wrt)
        yield Heading("Backward pass")
        start: list[Piece] = ["Start from ", account.result(account.root), "."]
        if any(quantity.shape for quantity in account.quantities):
            start.append(" Each gradient has the shape of its quantity.")
        yield Paragraph(*start)
        noted: set[Expr] = set()
        for k, step in enumerate(steps[: self.limit]):
            if k == 0 or step.node is not steps[k - 1].node:
                yield Paragraph("Through ", account.definition(step.node), ":", leads_in=True)
                noted.clear()
            yield Display(list(self._step(k + 1, step, noted)))
        yield from self._note_if_cut(len(steps), "steps")
        yield Heading("Gradients")
        if wrt is None:
            wanted = [leaf for leaf in account.leaves if account.steps_into[leaf]]
            yield from self._side_by_side(wanted or [account.root], account.result, "gradients")
        else:
            yield SideBySide([account.result(*account.locate(wrt))])

    def _step(self, number: int, step: LineStep, noted: set[Expr]) -> Iterator[tuple[str, Expr]]:
        account = self.account
        working, is_shared = account.working(step), len(account.steps_into[step.parent]) > 1
        rule = working["Chain rule"]
        # A gradient with several terms is added up once, after the last of them.
        numbers = account.added(step) if is_shared else working["In numbers"]
        notes = [note for note in account.notes(step) if note not in noted]
        noted.update(notes)
        if "Shapes" in working:
            rule = expr("aside", rule, expr("shapes", working["Shapes"]))
        elif not notes and rule.kind == numbers.kind == "equal":
            rule = numbers = equal(*rule.parts, *numbers.parts)
        yield f"{number}.", rule
        yield from (("where", note) for note in notes)
        if numbers != rule and numbers != equal(account.rule(step)):
            yield "", numbers
        if "Sum over the lines" in working:
            yield "in all", working["Sum over the lines"]
