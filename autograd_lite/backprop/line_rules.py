"""The chain rule through one whole line, as a course writes it: ∂L/∂W = ∂L/∂z xᵀ.

What acts entry by entry takes its rule from the table of operations. The operations on whole arrays
have theirs in `array_rules`.
"""

from collections.abc import Callable
from dataclasses import replace
from math import prod

from autograd_lite.backprop import edges
from autograd_lite.backprop.array_rules import ArrayRules
from autograd_lite.backprop.expressions import Expr, equal, expr, grid, if_it_fits, matrix, number
from autograd_lite.backprop.formulas import Formulas, stand_in
from autograd_lite.backprop.neurons import ACTIVATIONS
from autograd_lite.backprop.notes import Notes
from autograd_lite.backprop.products import Factor, Product, add_products, apply, gather, take_apart
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.spelling import LocalRules
from autograd_lite.backprop.terms import VIEWS, Term
from autograd_lite.engine import ops
from autograd_lite.engine.floats import divide, quietly
from autograd_lite.engine.records import Shape


class LineRules:
    """The rule from a line to each of its operands. Its `notes` explain their symbols.

    `upstream` is the line's own gradient, or 1. `inner` gives what that makes a term's gradient.
    """

    def __init__(
        self,
        line: Quantity,
        upstream: Product,
        formulas: Formulas,
        notes: Notes,
        inner: Callable[[Term], list[float]],
    ) -> None:
        self.formulas, self.notes, self.inner = formulas, notes, inner
        self._arrays = ArrayRules(formulas, notes, inner)
        self._arrived: dict[Term, list[Product]] = {line.term: [upstream]}
        for term in reversed(line.inside):
            if term in self._arrived and term.operands:
                products = gather(self._arrived[term][::-1])
                is_one = len(products) == 1
                gradient = products[0] if is_one else Product.of(add_products(products, term.shape))
                for operand, product in reversed(self._pass_back(term, gradient)):
                    self._arrived.setdefault(operand, []).append(product)

    def to(self, operand: Quantity) -> list[Product]:
        """The terms of what the line adds to this operand's gradient."""
        return gather(self._arrived.get(operand.term, [])[::-1])

    def _pass_back(self, term: Term, gradient: Product) -> list[tuple[Term, Product]]:
        moving = [(k, part) for k, part in enumerate(term.differentiated) if not part.is_constant]
        if term.operation == "softmax" and (error := self._arrays.after_a_log(term, gradient)):
            return [(part, error) for _, part in moving]
        if len(moving) > 1 or term.operation == "softmax":
            gradient = self._named_if_long(term, gradient)
        if not isinstance(term.operation, ops.Op):
            return [(part, self._arrays.rule(term, k, gradient)) for k, part in moving]
        local = self._local_rules(term)
        return [(part, _summed(gradient * local(k), term.shape, part.shape)) for k, part in moving]

    def _named_if_long(self, term: Term, gradient: Product) -> Product:
        """δ in place of a gradient that would otherwise be written out several times."""
        arrays = gradient.arrays
        is_long = len(arrays) > 1 or any(factor.numbers.kind != "matrix" for factor in arrays)
        if not is_long or not term.entries or term.operation in VIEWS:
            return gradient
        numbers = matrix(self.inner(term), term.shape)
        delta = self.notes.new_name(self.notes.delta, term)
        whole = add_products([gradient], term.shape)
        self.notes.add(delta, equal(delta, whole.symbols, *if_it_fits(whole.numbers), numbers))
        return Product.of(Factor.of(delta, numbers, term.shape))

    def _local_rules(self, term: Term) -> Callable[[int], Product]:
        """∂term/∂operand by position, for an operation on numbers or entry by entry."""
        if term.operation is ops.add:
            return lambda k: Product(top=term.signs[k])
        last = term.operands[-1]
        if term.operation is ops.div and last.is_constant and not last.shape and last.values[0]:
            slope = take_apart(expr("div", 1, self.formulas.symbols(last)))  # 1/3, and not 0.3333
            return lambda k: replace(slope, worked=(number(slope.bottom / last.values[0]),))
        node, symbols = stand_in(term), self.formulas.symbols
        rules = LocalRules(node, lambda k: symbols(term.operands[k]), symbols(term))
        if term.shape:
            return lambda k: self._entrywise(term, k, rules.rule(k))
        slopes = edges.local_grads(node)

        def local(k: int) -> Product:
            product = take_apart(rules.rule(k))
            return replace(product, worked=(number(slopes[k] * product.bottom / product.top),))

        return local

    def _entrywise(self, term: Term, k: int, rule: Expr) -> Product:
        op, symbols = term.operation, self.formulas.symbols
        assert isinstance(op, ops.Op)
        known = [(symbols(part), part.shape) for part in (term, *term.operands)]
        product = take_apart(rule, [part for part, shape in known if shape])
        rest = replace(product, top=1.0, bottom=1.0).unsigned(()).symbols
        written, shape = _with_array_signs(rest, known)
        is_custom = ops.TABLE.get(op.name) is not op and len(term.operands) == 1
        if k == 0 and (op in ACTIVATIONS or is_custom):  # courses write f′(z), and define it apart
            slope = expr("prime", Expr("function", (op.symbol or op.name,)))
            written = expr("call", slope, expr("list", symbols(term.operands[0])))
            if rule.kind != "number":  # a number here is one entry's, of a rule for floats alone
                self.notes.add(written, equal(written, _with_array_signs(rule, known)[0]))
            product, shape = Product(), term.shape

        def slope_at(index: int) -> Expr:
            operands = [part.values[index % len(part.values)] for part in term.operands]
            with quietly():
                local = op.partials(*operands, term.values[index])[k]
            return number(divide(local * product.bottom, product.top))

        if not shape:
            return replace(product, worked=(slope_at(0),))
        factor = Factor.of(written, grid(shape, slope_at), shape)
        return Product(product.top, product.bottom, arrays=(factor,))


def _summed(gradient: Product, whole: Shape, part: Shape) -> Product:
    """The gradient of an operand that went with every entry, or with every row, is a sum."""
    if part == whole:
        return gradient
    if not gradient.arrays:
        return gradient * Product(top=prod(whole) / prod(part))
    return gradient.with_array(apply("column_sums" if part else "sum", part, gradient.array(whole)))


def _with_array_signs(rule: Expr, known: list[tuple[Expr, Shape]]) -> tuple[Expr, Shape]:
    """A rule for numbers with ⊙ where it now multiplies arrays, and the shape of its result."""
    for part, shape in known:
        if rule is part:
            return rule, shape
    if not rule.parts or not isinstance(rule.parts[0], Expr):
        return rule, ()
    parts = [_with_array_signs(part, known) for part in rule.parts]
    shape = max((shape for _, shape in parts), key=len)
    if rule.kind == "mul" and shape:
        (first, first_shape), (second, _) = sorted(parts, key=lambda part: bool(part[1]))
        return expr("hadamard" if first_shape else "scaled", first, second), shape
    return Expr(rule.kind, tuple(part for part, _ in parts)), shape
