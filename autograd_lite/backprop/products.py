"""The products that the chain rule builds along a line, kept in the form that a person writes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import gcd, isfinite, prod
from typing import NamedTuple

from autograd_lite.backprop.expressions import (
    Expr,
    call,
    expr,
    grid,
    number,
    signed_sum,
    size,
    transposed,
)
from autograd_lite.engine.records import Shape


class Factor(NamedTuple):
    """An array written three ways: in symbols, in numbers, and as the sizes of its parts."""

    symbols: Expr
    numbers: Expr
    sizes: Expr
    shape: Shape

    @staticmethod
    def of(symbols: Expr, numbers: Expr, shape: Shape) -> "Factor":
        """One array whose numbers are known."""
        return Factor(symbols, numbers, size(shape), shape)

    def transposed(self, shape: Shape) -> "Factor":
        """The transpose, which has this shape."""
        return Factor(
            transposed(self.symbols), transposed(self.numbers), transposed(self.sizes), shape
        )


def join(kind: str, shape: Shape, *factors: Factor) -> Factor:
    """The factors joined by one kind of expression, such as "product"."""
    if len(factors) == 1:
        return factors[0]
    symbols, numbers, sizes, _ = zip(*factors, strict=True)
    return Factor(expr(kind, *symbols), expr(kind, *numbers), expr(kind, *sizes), shape)


def apply(function: str, shape: Shape, *factors: Factor) -> Factor:
    """A function of the factors."""
    symbols, numbers, _, _ = zip(*factors, strict=True)
    return Factor.of(call(function, *symbols), call(function, *numbers), shape)


@dataclass(frozen=True)
class Product:
    """top / bottom × scalars / divisors × arrays. The arrays are multiplied entry by entry.

    `worked` is the scalars and divisors in numbers. Where an array is meant and there are no
    `arrays`, every entry is the same.
    """

    top: float = 1.0
    bottom: float = 1.0
    scalars: tuple[Expr, ...] = ()
    divisors: tuple[Expr, ...] = ()
    worked: tuple[Expr, ...] = ()
    arrays: tuple[Factor, ...] = ()

    def __mul__(self, other: "Product") -> "Product":
        return Product(
            self.top * other.top,
            self.bottom * other.bottom,
            self.scalars + other.scalars,
            self.divisors + other.divisors,
            self.worked + other.worked,
            self.arrays + other.arrays,
        )

    @staticmethod
    def of(factor: Factor) -> "Product":
        """The product of one array, or of one number."""
        if factor.shape:
            return Product(arrays=(factor,))
        return Product(scalars=(factor.symbols,), worked=(factor.numbers,))

    def array(self, shape: Shape) -> Factor:
        """The arrays as one factor of this shape."""
        factors = [
            # In numbers, a vector that goes with each row is shown as a row.
            factor
            if factor.shape == shape
            else factor.transposed(factor.shape)._replace(symbols=factor.symbols)
            for factor in self.arrays
        ]
        if all(factor.shape != shape for factor in factors):
            factors.insert(
                0, Factor.of(Expr("ones", (shape,)), grid(shape, lambda _: number(1)), shape)
            )
        whole = join("hadamard", shape, *factors)
        match [factor.symbols for factor in factors]:
            case [first, Expr("div", (top, below))] if top == number(1) and not _is_gradient(first):
                return whole._replace(symbols=expr("div", first, below))  # y / p, not y ⊙ (1 / p)
        return whole

    def with_array(self, factor: Factor) -> "Product":
        """The same scalars, times this factor in place of the arrays."""
        return replace(self, arrays=()) * Product.of(factor)

    def unsigned(self, shape: Shape) -> Factor:
        """The product written out, but for its sign."""
        top, bottom = _in_lowest_terms(abs(self.top), abs(self.bottom))
        below = _times("mul", bottom, self.divisors)
        # A gradient is a fraction itself, and would be too small to read on top of another.
        beside = [part for part in self.scalars if _is_gradient(part) and below != number(1)]
        above = _times("mul", top, [part for part in self.scalars if part not in beside])
        symbols = above if below == number(1) else expr("div", above, below)
        plain = [part.parts[0] for part in self.worked if part.kind == "number"]
        others = [part for part in self.worked if part.kind != "number"]
        numbers = _times("times", prod(plain, start=top / bottom), others)
        if not shape:
            return Factor.of(_scaled(symbols, *beside), numbers, ())
        array = self.array(shape)
        if symbols == number(1):
            return array
        return array._replace(
            symbols=_scaled(symbols, *beside, array.symbols),
            numbers=_scaled(numbers, array.numbers),
        )

    @property
    def sign(self) -> float:
        """+1 or −1."""
        return -1.0 if (self.top < 0) != (self.bottom < 0) else 1.0


def take_apart(rule: Expr, whole: Sequence[Expr] = ()) -> Product:
    """A rule as a product, with its plain numbers drawn out. The parts in `whole` are left so."""
    kind, parts = rule
    if kind == "number" and parts[0] and isfinite(parts[0]):
        return Product(top=parts[0])
    if kind not in ("neg", "mul", "div") or any(rule is part for part in whole):
        return Product(scalars=(rule,))
    first, last = take_apart(parts[0], whole), take_apart(parts[-1], whole) if parts[1:] else None
    if last is None:
        return Product(top=-1.0) * first
    return first * (
        last if kind == "mul" else Product(last.bottom, last.top, last.divisors, last.scalars)
    )


def gather(products: Sequence[Product]) -> list[Product]:
    """The terms of a sum, with like terms added up: A + A is 2 A."""
    if len(products) == 1:
        return list(products)
    alike: dict[object, Product] = {}
    for product in products:
        arrays = tuple(factor.symbols for factor in product.arrays)
        key = product.scalars, product.divisors, product.bottom, arrays
        known = alike.get(key)
        alike[key] = replace(known, top=known.top + product.top) if known else product
    kept = [term for term in alike.values() if term.top and number(0.0) not in term.scalars]
    return kept or [Product(top=0.0)]


def add_products(products: Sequence[Product], shape: Shape) -> Factor:
    """The sum of the products, written out."""
    written: dict[int, Factor] = {}  # only those that are not cut with dots

    def term(k: int) -> Factor:
        if k not in written:
            written[k] = products[k].unsigned(shape)
        return written[k]

    symbols = signed_sum(len(products), lambda k: (products[k].sign, term(k).symbols))
    numbers = signed_sum(len(products), lambda k: (products[k].sign, term(k).numbers))
    return Factor(symbols, numbers, term(0).sizes if len(products) == 1 else size(shape), shape)


def _is_gradient(symbols: Expr) -> bool:
    return symbols.kind == "derivative"


def _scaled(first: Expr, *others: Expr) -> Expr:
    return expr("scaled", first, _scaled(*others)) if others else first


def _times(kind: str, coefficient: float, factors: Sequence[Expr]) -> Expr:
    parts = factors if factors and coefficient == 1 else [number(coefficient), *factors]
    return reduce(lambda a, b: expr(kind, a, b), parts)


def _in_lowest_terms(top: float, bottom: float) -> tuple[float, float]:
    if not bottom or not isfinite(top / bottom):  # the coefficients were too large or too small
        return float("nan"), 1.0
    if (top / bottom).is_integer():
        return top / bottom, 1.0
    common = gcd(int(top), int(bottom)) if top.is_integer() and bottom.is_integer() else 1
    return top / common, bottom / common
