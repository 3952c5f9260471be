"""The chain rule through one whole line, as a course writes it: ∂L/∂W = ∂L/∂z xᵀ.

What acts entry by entry takes its rule from the table of operations. The rules written here, for
operations on whole arrays, are only for show: each step's result comes from the scalar graph.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from math import prod
from typing import NamedTuple

from autograd_lite.backprop import edges
from autograd_lite.backprop.expressions import (
    Expr,
    call,
    entry,
    equal,
    expr,
    grid,
    matrix,
    name,
    number,
    remark,
)
from autograd_lite.backprop.formulas import Formulas, stand_in
from autograd_lite.backprop.products import (
    Factor,
    Product,
    add_products,
    apply,
    gather,
    join,
    take_apart,
)
from autograd_lite.backprop.quantities import Quantity
from autograd_lite.backprop.spelling import LocalRules
from autograd_lite.backprop.terms import VIEWS, Term, entry_label, position
from autograd_lite.engine import ops
from autograd_lite.engine.floats import divide, quietly
from autograd_lite.engine.records import Shape
from autograd_lite.engine.value import Value

# Courses write these slopes as f′(z), and say apart what that is.
_PRIMED = (ops.relu, ops.leaky_relu, ops.sigmoid, ops.tanh, ops.softplus)


class Notation(NamedTuple):
    """What one line's rules may call things, given the names that the graph has `taken`."""

    taken: Collection[str]
    delta: str  # for a gradient that several of its rules share
    has_one_softmax_loss: bool


class LineRules:
    """The rule from a line to each of its operands, with the `notes` that explain their symbols.

    `upstream` is the line's own gradient, or 1. `inner` gives what that makes each node's gradient.
    """

    def __init__(
        self,
        line: Quantity,
        upstream: Product,
        formulas: Formulas,
        notation: Notation,
        inner: Callable[[], Mapping[Value, float]],
    ) -> None:
        self.formulas, self.notation, self.inner = formulas, notation, inner
        self.notes: dict[Expr, Expr] = {}  # each symbol's defining equation
        self._meanings: dict[str, object] = {}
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

    def notes_for(self, rule: Expr) -> list[Expr]:
        """The notes that a rule needs, each before those that it needs itself."""
        if not self.notes:
            return []
        found: dict[Expr, None] = {}

        def visit(part: object) -> None:
            if isinstance(part, Expr) and part.kind != "matrix":
                if part in self.notes and self.notes[part] not in found:
                    found[self.notes[part]] = None
                    visit(self.notes[part])
                for smaller in part.parts:
                    visit(smaller)

        visit(rule)
        return list(found)

    def _pass_back(self, term: Term, gradient: Product) -> list[tuple[Term, Product]]:
        moving = [(k, part) for k, part in enumerate(term.operands) if not part.is_constant]
        if term.operation == "cross_entropy":
            moving = [(k, part) for k, part in moving if k == 0]
        if len(moving) > 1 or term.operation == "softmax":
            gradient = self._named_if_long(term, gradient)
        if not isinstance(term.operation, ops.Op):
            return [(part, self._array_rule(term, k, gradient)) for k, part in moving]
        local = self._local_rules(term)
        return [(part, _summed(gradient * local(k), term.shape, part.shape)) for k, part in moving]

    def _named_if_long(self, term: Term, gradient: Product) -> Product:
        """δ in place of a gradient that would otherwise be written out several times."""
        arrays = gradient.arrays
        is_long = len(arrays) > 1 or any(factor.numbers.kind != "matrix" for factor in arrays)
        if not is_long or not term.entries or term.operation in VIEWS:
            return gradient
        inner = self.inner()
        numbers = matrix(
            [0.0 if n is None else inner.get(n, 0.0) for n in term.entries], term.shape
        )
        delta = self._symbol(self.notation.delta, term)
        whole = add_products([gradient], term.shape)
        self.notes[delta] = equal(delta, whole.symbols, whole.numbers, numbers)
        return Product.of(Factor.of(delta, numbers, term.shape))

    def _symbol(self, label: str, meaning: object) -> Expr:
        """A name for something new, with primes if the label means something else already."""
        while label in self.notation.taken or self._meanings.setdefault(label, meaning) != meaning:
            label = f"{label[0]}'{label[1:]}"
        return name(label)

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
        if k == 0 and (op in _PRIMED or is_custom):
            slope = expr("prime", Expr("function", (op.symbol or op.name,)))
            written = expr("call", slope, expr("list", symbols(term.operands[0])))
            if rule.kind != "number":  # a number here is one entry's, of a rule for floats alone
                self.notes[written] = equal(written, _with_array_signs(rule, known)[0])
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

    def _factor(self, term: Term) -> Factor:
        return Factor.of(self.formulas.symbols(term), matrix(term.values, term.shape), term.shape)

    def _array_rule(self, term: Term, k: int, gradient: Product) -> Product:
        operand = term.operands[k]
        shape = operand.shape
        match term.operation:
            case "sum":
                return gradient
            case "row_sums" if not gradient.arrays:
                return gradient
            case "mean":
                return gradient * Product(bottom=float(prod(shape)))
            case "logsumexp":
                inputs = self.formulas.symbols(operand)
                shifted = call("exp", expr("sub", inputs, self.formulas.symbols(term)))
                symbols = call("softmax", inputs) if len(shape) == 1 else shifted
                return gradient.with_array(
                    Factor.of(symbols, matrix(term.node.local_grads, shape), shape)
                )
            case "cross_entropy":
                rows = shape[0] if len(shape) == 2 else 1
                return gradient.with_array(self._error(*term.operands)) * Product(
                    bottom=float(rows)
                )
            case "entry":
                return gradient.with_array(self._unit(shape, term.key))
            case "matmul" if not term.shape:
                other = self._factor(term.operands[1 - k])
                return gradient.with_array(
                    other if other.shape == shape else other.transposed(shape)
                )
        return gradient.with_array(self._linear_rule(term, k, gradient.array(term.shape)))

    def _linear_rule(self, term: Term, k: int, upstream: Factor) -> Factor:
        """The gradient of an operand, for an operation that gives an array."""
        shape, other = term.operands[k].shape, term.operands[-1 - k]
        match term.operation:
            case "matmul":
                turned = self._factor(other).transposed(other.shape[::-1])
                return join("product", shape, *((turned, upstream) if k else (upstream, turned)))
            case "row_sums":
                ones = Product().array(shape[1:])
                return join("product", shape, upstream, ones.transposed((1, shape[1])))
            case "transpose":
                return upstream.transposed(shape)
            case "softmax":
                chances = self._factor(term)
                if len(shape) == 1:
                    average = join("inner", (), chances, upstream)
                else:
                    average = apply(
                        "row_sums", shape[:1], join("hadamard", shape, chances, upstream)
                    )
                    self._explain(average, "each is taken from every entry of its row")
                centred = join("sub", shape, upstream, average)
                whole = join("hadamard", shape, chances, centred)
                return Factor.of(whole.symbols, whole.numbers, shape)
            case "conv" if k == 1:
                return apply("conv", shape, self._factor(other), upstream)
            case "conv":
                padded, flipped = apply("pad", (), upstream), apply("flip", (), self._factor(other))
                self._explain(padded, "with a border of zeros, one less wide than the kernel")
                self._explain(flipped, "reversed along each axis")
                return apply("conv", shape, padded, flipped)
            case "stack" if term.key:
                return upstream
            case "stack" if shape:
                rows = upstream.transposed(term.shape[::-1])
                return join("product", shape, rows, self._unit(term.shape[:1], k))
            case "stack":
                at = position(term.shape, k)
                return Factor.of(entry(upstream.symbols, at), entry(upstream.numbers, at), ())
        if len(shape) == 2 and len(term.key) == 1 and len(term.shape) == 1:  # one row
            row = self._unit(shape[:1], int(term.key[0]) % shape[0])
            return join("product", shape, row, upstream.transposed((1, *term.shape)))
        index = self.formulas.formula(term)
        placed = apply("scatter", shape, upstream, Factor.of(index, index, ()))
        self._explain(placed, "zeros, with these added where that index took its entries")
        return placed

    def _explain(self, factor: Factor, meaning: str) -> None:
        self.notes[factor.symbols] = remark(factor.symbols, meaning)

    def _unit(self, shape: Shape, index: int) -> Factor:
        """The array with a 1 at this flat index and 0 elsewhere."""
        letter = "e" if len(shape) == 1 else "E"
        if letter in self.notation.taken:  # or it would read as an entry of that
            letter += "'"
        unit = self._symbol(entry_label(letter, shape, index), shape)
        numbers = grid(shape, lambda k: number(float(k == index)))
        place = ",".join(str(k + 1) for k in position(shape, index))
        self.notes[unit] = remark(equal(unit, numbers), f"1 in entry {place} and 0 elsewhere")
        return Factor.of(unit, numbers, shape)

    def _error(self, logits: Term, target: Term) -> Factor:
        """p − y, the gradient of cross-entropy."""
        shape, classes = logits.shape, logits.shape[-1]
        rows = [logits.values[k : k + classes] for k in range(0, len(logits.values), classes)]
        with quietly():
            chances = matrix([p for row in rows for p in ops.shares(tuple(row), ops.div)], shape)
        p, y = call("softmax", self.formulas.symbols(logits)), self.formulas.symbols(target)
        p_name, y_name = ("p", "y") if len(shape) == 1 else ("P", "Y")
        is_free = self.notation.has_one_softmax_loss
        if is_free and p_name not in self.notation.taken:
            self.notes[name(p_name)] = equal(name(p_name), p, chances)
            p = name(p_name)
        if target.shape == shape:
            wanted = matrix(target.values, shape)
        else:
            wanted = grid(
                shape, lambda k: number(float(target.values[k // classes] == k % classes))
            )
            is_y = y == name(y_name) or y_name not in self.notation.taken
            label = name(y_name) if is_free and is_y else call("onehot", y)
            which = "a row for each class given" if target.shape else f"class {target.values[0]:g}"
            self.notes[label] = remark(equal(label, wanted), "one-hot", which)
            y = label
        return Factor.of(expr("sub", p, y), expr("sub", chances, wanted), shape)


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
