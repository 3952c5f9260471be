"""`Formula` and `from_formula`: from a text and its values to a labelled graph."""

from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache, partial
from math import prod
from typing import Any, NamedTuple

from autograd_lite.engine.arrays import Array
from autograd_lite.engine.functions import total
from autograd_lite.engine.records import Shape
from autograd_lite.engine.rows import as_numbers
from autograd_lite.engine.value import Value
from autograd_lite.engine.walks import operands_first
from autograd_lite.formula.errors import Span
from autograd_lite.formula.meaning import plan
from autograd_lite.formula.names import free_names, needed_inputs
from autograd_lite.formula.statements import parse
from autograd_lite.formula.terms import MOST_WORK, Term, work_out
from autograd_lite.formula.trees import Statement
from autograd_lite.formula.values import make_input, read_values


class FormulaGraph(NamedTuple):
    """The last line's node, the inputs in the order written, and each statement's result."""

    root: Value
    inputs: dict[str, Value | Array]
    lines: list[Value | Array]


class Formula:
    """A formula that has been read, and can be built at any values.

    >>> formula = Formula("z = W x; L = z·z")
    >>> formula.inputs()
    {'W': 'matrix', 'x': 'vector'}
    >>> formula.build({"W": "[1 2; 3 4]", "x": [1, 0]}).root.data
    10.0
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(f'a formula is text, such as "x*y + 1", not {type(text).__name__}')
        self.text = text
        self.statements = parse(text)
        if not self.statements:
            raise Span(text, 0, len(text)).error("the formula is empty: write one such as x*y + 1")
        for statement in self.statements[:-1]:
            if statement.name is None:
                cause = "each statement but the last needs a name, as in q = x + y"
                raise self._span(statement).error(cause)
        parts = (tree for statement in self.statements for tree in statement.expression.walk())
        self._writes_arrays = any(tree.kind in ("array", "rows") for tree in parts)
        # The names that are read before any line gives them, each with the place of its first use.
        self.places = {name: tree.span for name, tree in free_names(self.statements).items()}

    def inputs(self, given: Collection[str] = ()) -> dict[str, str]:
        """The names that need values, in the order written. Those in `given` have one already.

        Each comes with a guess from its use: "class", "matrix", "vector" or "number".

        >>> Formula("q = sin(y) + pi*x; f = q*y").inputs()
        {'y': 'number', 'x': 'number'}
        """
        return needed_inputs(self.statements, given)

    def build(self, values: Mapping[str, Any], most_work: int = MOST_WORK) -> FormulaGraph:
        """The graph at these values, unless it needs more than `most_work` nodes and edges."""
        given = read_values(values, most_work)
        has_arrays = self._writes_arrays or any(shape for _, shape in given.values())
        statements = self._statements_with_arrays if has_arrays else self.statements
        known = {name: self._input(name, *pair) for name, pair in given.items()}
        # Numbers are listed in the order of their values, and arrays in the order written.
        ordered = self.places if has_arrays else given
        leaves = {name: known[name] for name in ordered if name in given and name in self.places}
        terms: dict[Term, object] = dict.fromkeys(leaves.values())
        lines = []
        inputs: dict[str, Term] = {}
        for statement in statements:
            if statement.name in given and statement.name not in self.places:
                cause = f"the formula works out {statement.name}, so give it no value"
                raise self._span(statement).error(cause)
            read = [name for name in free_names([statement]) if name in known]
            name = statement.name or ("f" if "f" not in known else "out")
            known[name] = line = self._line(statement, name, known, read)
            terms.update(operands_first(line, lambda term: () if term in terms else term.operands))
            lines.append(line)
            inputs |= {name: leaves[name] for name in read if name in leaves and name not in inputs}
            if statement.name and not read:
                inputs.setdefault(name, line)
        results = work_out(terms, most_work)
        made = {name: results[term] for name, term in inputs.items()}
        return FormulaGraph(results[lines[-1]], made, [results[line] for line in lines])

    @cached_property
    def _statements_with_arrays(self) -> list[Statement]:
        return parse(self.text, has_arrays=True)

    def _span(self, statement: Statement) -> Span:
        return Span(self.text, statement.start, statement.end)

    def _input(self, name: str, value: Any, shape: Shape) -> Term:
        span = self.places.get(name, Span(self.text, 0, 0))
        is_row = isinstance(value, Array) and value.is_row
        return Term(span, partial(make_input, value, name), (), shape, prod(shape), is_row)

    def _line(
        self, statement: Statement, name: str, known: Mapping[str, Term], read: list[str]
    ) -> Term:
        """The term that works out a statement and labels its result."""
        term, span = plan(statement.expression, known), statement.expression.span
        if statement.start == self.statements[-1].start and term.shape:
            if term.size > 1:
                cause = f"{term}, but the last line must be one number, to have a gradient"
                raise span.error(cause, f"sum({span.text})")
            term = Term(span, total, (term,), work=2)
        if not read:  # only numbers, as in k = 3, which makes an input
            return Term(span, partial(_literal, name), (term,), term.shape, term.size)
        operands = (term, *(known[other] for other in read))
        label = partial(_labelled, name, statement.name is None)
        return Term(span, label, operands, term.shape, term.size, term.is_row)


def _literal(name: str, result: Any) -> Value | Array:
    return make_input(as_numbers(result), name)


def _labelled(name: str, is_made_up: bool, result: Any, *earlier: Any) -> Any:
    is_entry = isinstance(result, Value) and result.entry and result.entry[0].shape
    if any(result is other for other in earlier):
        if is_made_up and result.parents:
            return result
    elif not is_entry and not result.label:
        return result.named(name)
    return (+result).named(name)  # a second name needs nodes of its own


_read_once = lru_cache(maxsize=32)(Formula)  # a training loop builds one formula many times


def from_formula(formula: str, /, **values: Any) -> Value:
    """The labelled graph of a formula at these values. The last statement is the output.

    >>> f = from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)
    >>> f.label, f.data
    ('f', -12.0)
    >>> from_formula("2x² − ln(x)", x=1).data
    2.0
    >>> from_formula("z = W x; L = ‖z‖²", W=[[1, 2], [3, 4]], x=[1, 0]).data
    10.0
    """
    read = _read_once if isinstance(formula, str) else Formula  # which says what a formula is
    return read(formula).build(values).root
