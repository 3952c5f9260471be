"""Engines as students write them, in the three styles that courses teach."""

import math
import random

import pytest

import autograd_lite as ag
from tests.diagram.graphs import batch, box, groups, numbers, said, students_network, texts, words


class Node:
    """It keeps its operands and their slopes. A subclass shows them under one style's names."""

    def __init__(self, data, label="", sign="", operands=(), slopes=()):
        self.data, self.grad, self.label = data, 0, label
        self.sign, self.edges = sign, list(zip(operands, slopes, strict=True))

    def made(self, data, sign, operands, slopes):
        return type(self)(data, "", sign, operands, slopes)

    def lifted(self, other):
        return other if isinstance(other, Node) else type(self)(other)

    def __add__(self, other):
        other = self.lifted(other)
        return self.made(self.data + other.data, "+", (self, other), (1, 1))

    def __sub__(self, other):
        other = self.lifted(other)
        return self.made(self.data - other.data, "-", (self, other), (1, -1))

    def __mul__(self, other):
        other = self.lifted(other)
        return self.made(self.data * other.data, "*", (self, other), (other.data, self.data))

    def __pow__(self, k):
        return self.made(self.data**k, f"**{k}", (self,), (k * self.data ** (k - 1),))

    def tanh(self):
        return self.made(math.tanh(self.data), "tanh", (self,), (math.cosh(self.data) ** -2,))

    def cubed_sine(self):
        s, c = math.sin(self.data), math.cos(self.data)
        return self.made(s**3, "<cubed>", (self,), (3 * s * s * c,))

    __radd__, __rmul__ = __add__, __mul__

    def backward(self, accumulate=True):
        order = {}

        def visit(node):
            if id(node) not in order:
                for operand, _ in node.edges:
                    visit(operand)
                order[id(node)] = node

        visit(self)
        self.grad = 1
        for node in reversed(order.values()):
            for operand, slope in node.edges:
                operand.grad = operand.grad * accumulate + node.grad * slope
        return self


class WithSets(Node):
    _prev = property(lambda self: {operand for operand, _ in self.edges})
    _op = property(lambda self: self.sign)


class WithChildren(Node):
    _children = property(lambda self: tuple(operand for operand, _ in self.edges))
    _local_grads = property(lambda self: tuple(slope for _, slope in self.edges))


class WithParents(Node):
    parents, local_grads = WithChildren._children, WithChildren._local_grads


ENGINES = [WithSets, WithChildren, WithParents]


def expression(engine):
    a, b = engine(0.5, "a"), engine(-3, "b")
    return ((a * b + a * a).tanh() - b) ** 2


def marked(picture):
    return {lines[0].split(" =")[0] for lines in texts(picture) if "✗" in lines[-1]}


@pytest.mark.parametrize("engine", ENGINES)
def test_a_right_engine_is_drawn_with_its_formulas_and_nothing_marked(engine):
    picture = ag.draw(expression(engine).backward())
    assert {"a · b", "a · a"} <= {lines[0].partition(" = ")[2] for lines in texts(picture)}
    assert "Every .grad is right" in words(picture)
    assert "still 0" in words(ag.draw(expression(engine)))


@pytest.mark.parametrize("engine", ENGINES)
def test_assigning_in_place_of_adding_is_marked_where_paths_meet(engine):
    assert marked(ag.draw(expression(engine).backward(accumulate=False))) == {"a", "b"}


@pytest.mark.parametrize("engine", ENGINES)
def test_a_wrong_rule_is_marked(engine):
    a, b = engine(2, "a"), engine(-3, "b")
    swapped = a.made(-6, "*", (a, b), (2, -3))
    assert marked(ag.draw((swapped + 1).backward())) == {"a", "b"}
    x = engine(0.5, "x")
    unsquared = x.made(math.tanh(0.5), "tanh", (x,), (1 - math.tanh(0.5),))
    assert marked(ag.draw(unsquared.backward())) == {"x"}


@pytest.mark.parametrize("engine", ENGINES)
def test_numbers_that_two_operations_could_give_are_never_marked_wrongly(engine):
    for x in (-1, 0, 1, 2):
        for y in (0, 1, 2):
            for sign in ("__add__", "__sub__", "__mul__"):
                a, b = engine(x, "a"), engine(y, "b")
                root = getattr(a, sign)(b) ** 2 + (a - a) + getattr(b, sign)(b)
                assert "✗" not in ag.draw(root.backward()).dot.source, (x, sign, y)


def test_an_unknown_operation_is_drawn_and_what_lies_behind_it_is_not_judged():
    x = WithSets(0.5, "x")
    root = (x.cubed_sine() * 2).backward()
    x.grad = 99
    picture = ag.draw(root, highlight=x)
    assert "<cubed>(x)" in words(picture) and "1 cannot be checked" in words(picture)
    assert said(box(picture, "x"))[-1] == "99"
    assert "nan" not in words(picture)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_network_on_another_engine_is_drawn_as_a_network(engine):
    picture = ag.draw(batch(students_network(engine)).backward())
    assert picture.level == "neuron"
    assert len(groups(picture, "weight")) == 3 * 4 + 4 * 4 + 4
    assert "Every .grad is right" in words(picture)


@pytest.mark.parametrize("wrap", [WithSets, float])
@pytest.mark.parametrize("count", [4, 7])
def test_sets_lose_no_network_to_real_data_or_to_a_penalty(wrap, count):
    source, weights = random.Random(0), []
    model = students_network(lambda number: weights.append(WithSets(number)) or weights[-1])
    rows = [[wrap(source.gauss(0, 1)) for _ in range(3)] for _ in range(count)]
    loss = sum((model(row) - k) ** 2 for k, row in enumerate(rows))
    picture = ag.draw((loss + 0.01 * sum(w * w for w in weights)).backward())
    assert picture.level == "neuron" and "Every .grad is right" in words(picture)
    shown = numbers(groups(picture, "weights")[0], "value")
    assert sorted(shown) == pytest.approx(sorted(w.data for w in weights[:16]), rel=0.01)


def test_a_leaf_that_looks_like_a_wrapped_number_is_checked_all_the_same():
    root = batch(students_network(WithChildren)).backward()
    [(_, _), (last_row, _)] = root.edges
    [(difference, _)] = last_row.edges
    [_, (target, _)] = difference.edges
    target.grad = 99
    assert "1 gradient is wrong" in words(ag.draw(root))


def test_what_an_engine_may_rightly_do_otherwise_is_never_marked():
    x, zero = WithChildren(3, "x"), WithChildren(0)
    roots = [x.made(3, "", (x, zero), (1, 0))]  # max(x, 0), which has the value of x + 0
    x = WithSets(3, "x")
    roots.append(x.made(9, "**", (x, WithSets(2)), (6, 0)))
    x, frozen = WithSets(3, "x"), WithSets(5, "frozen")
    frozen.requires_grad = False
    roots.append(x.made(15, "*", (x, frozen), (5, 0)))
    for engine in ENGINES:
        x = engine(0, "x")
        roots.append(x.made(0, "ReLU", (x,), (1,)))
    for root in roots:
        assert "✗" not in words(ag.draw(root.backward()))


def test_a_broken_graph_gets_a_clear_error():
    node = WithChildren(1)
    node.edges = [(node, 1)]
    with pytest.raises(ValueError, match="cycle"):
        ag.draw(node)
    node.edges = [(2.5, 1)]
    with pytest.raises(TypeError, match=r"holds 2\.5"):
        ag.draw(node)
