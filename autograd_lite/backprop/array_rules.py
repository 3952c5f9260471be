"""The rules of the operations on whole arrays, as a course writes them.

They are only for show: each step's result comes from the scalar graph.
"""

from collections.abc import Callable, Sequence
from math import isclose, prod

from autograd_lite.backprop.expressions import (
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
from autograd_lite.backprop.formulas import EVERYTHING, Formulas
from autograd_lite.backprop.notes import Notes
from autograd_lite.backprop.products import Factor, Product, add_products, apply, join
from autograd_lite.backprop.terms import Term
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.records import Shape
from autograd_lite.engine.shapes import entry_label, position


class ArrayRules:
    """Writes the rules of one line, and adds to its `notes`. `inner` gives a term's gradient."""

    def __init__(
        self, formulas: Formulas, notes: Notes, inner: Callable[[Term], list[float]]
    ) -> None:
        self.formulas, self.notes, self.inner = formulas, notes, inner

    def rule(self, term: Term, k: int, gradient: Product) -> Product:
        """The gradient of the operand at position `k`, given the term's own."""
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
                factor = Factor.of(symbols, matrix(term.node.local_grads, shape), shape)
            case "cross_entropy":
                gradient *= Product(bottom=float(prod(shape[:-1])))
                factor = self._error(*term.operands)
            case "entry":
                factor = self._unit(shape, term.key)
            case "matmul" if not term.shape:
                other = self._factor(term.operands[1 - k])
                factor = other if other.shape == shape else other.transposed(shape)
            case _:
                factor = self._from_array(term, k, gradient.array(term.shape))
        return gradient.with_array(factor)

    def _from_array(self, term: Term, k: int, upstream: Factor) -> Factor:
        """The same, for an operation that gives an array."""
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
                    weighted = join("hadamard", shape, chances, upstream)
                    average = apply("row_sums", shape[:1], weighted)
                    self._explain(average, "each is taken from every entry of its row")
                whole = join("hadamard", shape, chances, join("sub", shape, upstream, average))
                return Factor.of(whole.symbols, whole.numbers, shape)
            case "conv" if k == 1:
                return apply("conv", shape, self._factor(other), upstream)
            case "conv":
                padded, flipped = apply("pad", (), upstream), apply("flip", (), self._factor(other))
                self._explain(padded, "with a border of zeros, one less wide than the kernel")
                self._explain(flipped, "reversed along each axis")
                return apply("conv", shape, padded, flipped)
            case "stack" if shape:
                rows = upstream.transposed(term.shape[::-1])
                return join("product", shape, rows, self._unit(term.shape[:1], k))
            case "stack":
                at = position(term.shape, k)
                return Factor.of(entry(upstream.symbols, at), entry(upstream.numbers, at), ())
            case "index" if term.key == EVERYTHING:
                return upstream
            case "index" if len(shape) == 2 and len(term.key) == len(term.shape) == 1:  # one row
                row = self._unit(shape[:1], int(term.key[0]) % shape[0])
                return join("product", shape, row, upstream.transposed((1, *term.shape)))
        index = self.formulas.formula(term)
        placed = apply("scatter", shape, upstream, Factor.of(index, index, ()))
        self._explain(placed, "zeros, with these added where that index took its entries")
        return placed

    def after_a_log(self, softmax: Term, gradient: Product) -> Product | None:
        """p − y, if this softmax begins a cross-entropy that was written out, as −log(p[y]) is.

        The gradient of p is then −y / p, or that over the rows of a mean, which gives y.
        """
        if softmax not in self.formulas.only_logged:
            return None
        shape, classes = softmax.shape, softmax.shape[-1]
        shares = [-p * g for p, g in zip(softmax.values, self.inner(softmax), strict=True)]
        sums = [sum(shares[k : k + classes]) for k in range(0, len(shares), classes)]
        rows = next((n for n in (1, len(sums)) if _are_close(sums, [1 / n] * len(sums))), 0)
        target = self._target([share * rows for share in shares], shape) if rows else None
        if target is None:
            return None
        error = _difference(self._factor(softmax), target)
        short = Product(bottom=float(rows), arrays=(error,))
        if softmax in self.formulas.shown:
            long, brief = (
                add_products([way], shape).symbols
                for way in (self.rule(softmax, 0, gradient), short)
            )
            self.notes.add(error.symbols, remark(equal(long, brief), "softmax's rule, simplified"))
        return short

    def _target(self, values: list[float], shape: Shape) -> Factor | None:
        """The input that has these numbers, or else y if they are one-hot."""
        for term in self.formulas.shown:
            if term.shape == shape and not term.operands and _are_close(term.values, values):
                return self._factor(term)
        ones = [float(value > 0.5) for value in values]
        if not _are_close(values, ones):
            return None
        y = self.notes.new_name("y" if len(shape) == 1 else "Y", ones)
        self.notes.add(y, remark(equal(y, matrix(ones, shape)), "one-hot"))
        return Factor.of(y, matrix(ones, shape), shape)

    def _error(self, logits: Term, target: Term) -> Factor:
        """p − y, the gradient of cross-entropy."""
        shape, classes, notes = logits.shape, logits.shape[-1], self.notes
        rows = [logits.values[k : k + classes] for k in range(0, len(logits.values), classes)]
        with quietly():
            chances = matrix([p for row in rows for p in ops.shares(tuple(row), ops.div)], shape)
        p, y = call("softmax", self.formulas.symbols(logits)), self.formulas.symbols(target)
        p_name, y_name = ("p", "y") if len(shape) == 1 else ("P", "Y")
        if notes.has_one_softmax_loss and p_name not in notes.taken:
            notes.add(name(p_name), equal(name(p_name), p, chances))
            p = name(p_name)
        if target.shape == shape:
            return _difference(Factor.of(p, chances, shape), self._factor(target))
        wanted = grid(shape, lambda k: number(float(target.values[k // classes] == k % classes)))
        is_y = y == name(y_name) or y_name not in notes.taken
        y = name(y_name) if notes.has_one_softmax_loss and is_y else call("onehot", y)
        which = "a row for each class given" if target.shape else f"class {target.values[0]:g}"
        notes.add(y, remark(equal(y, wanted), "one-hot", which))
        return _difference(Factor.of(p, chances, shape), Factor.of(y, wanted, shape))

    def _unit(self, shape: Shape, index: int) -> Factor:
        """The array with a 1 at this flat index and 0 elsewhere."""
        letter = "e" if len(shape) == 1 else "E"
        if letter in self.notes.taken:  # or it would read as an entry of that
            letter += "'"
        label = entry_label(letter, shape, index)
        unit, place = self.notes.new_name(label, shape), label.partition("_")[2]
        numbers = grid(shape, lambda k: number(float(k == index)))
        self.notes.add(unit, remark(equal(unit, numbers), f"1 in entry {place} and 0 elsewhere"))
        return Factor.of(unit, numbers, shape)

    def _factor(self, term: Term) -> Factor:
        return Factor.of(self.formulas.symbols(term), matrix(term.values, term.shape), term.shape)

    def _explain(self, factor: Factor, meaning: str) -> None:
        self.notes.add(factor.symbols, remark(factor.symbols, meaning))


def _difference(p: Factor, y: Factor) -> Factor:
    return join("sub", p.shape, p, y)._replace(sizes=p.sizes)


def _are_close(these: Sequence[float], those: Sequence[float]) -> bool:
    return all(isclose(a, b, rel_tol=1e-12) for a, b in zip(these, those, strict=True))
