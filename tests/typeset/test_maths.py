import inspect
import math
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite.backprop.expressions import Expr, expr
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine import ops
from autograd_lite.engine.floats import quietly
from autograd_lite.engine.functions import apply
from autograd_lite.typeset.maths import as_latex, as_mathml, as_text


def equations_of(root):
    return Walkthrough(root).equations


def rules(root):
    equations = equations_of(root)
    return [as_text(equations.chain_rule(step).rule) for step in ag.backprop_steps(root)]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a*b", ["∂f/∂a = b = -2", "∂f/∂b = a = 4"]),
        ("a - b", ["∂f/∂a = 1", "∂f/∂b = -1"]),
        ("a/b", ["∂f/∂a = 1 / b = -0.5", "∂f/∂b = -f / b = -1"]),
        ("a*a", ["∂f/∂a = a = 4  (use 1 of 2)", "∂f/∂a = a = 4  (use 2 of 2)"]),
        ("b^3", ["∂f/∂b = 3 · b² = 12"]),
        ("sqrt(a)", ["∂f/∂a = 1 / (2 · f) = 0.25"]),
        ("σ(b)", ["∂f/∂b = f · (1 - f) = 0.105"]),
        ("relu(b)", ["∂f/∂b = (1 if b > 0, else 0) = 0"]),
        ("leaky_relu(b)", ["∂f/∂b = (1 if b > 0, else 0.01) = 0.01"]),
        ("max(a, 4)", ["∂f/∂a = (1 if a > 4, else 0.5 if a = 4, else 0) = 0.5"]),
        ("logsumexp(a, 4)", ["∂f/∂a = softmax([a, 4])_1 = 0.5"]),
    ],
)
def test_local_rules_read_as_in_a_textbook(formula, expected):
    assert rules(ag.from_formula(formula, a=4, b=-2)) == expected


@pytest.mark.parametrize("op", ops.TABLE.values(), ids=lambda op: op.name)
def test_every_operation_prints_in_every_notation(op):
    count = len(inspect.signature(op.partials).parameters) - 1
    unstated = {ops.step: 1, ops.sign: 1, ops.wins: 2, ops.equal: 2, ops.cross_entropy: 7}
    count = unstated.get(op, count or 7)
    operands = [ag.Value(1 + k / 2, f"x_{k}") for k in range(count)]
    root = apply(op, *(operands if op is not ops.power else [operands[0], 2.5]))
    if op is ops.softmax:
        root = ag.softmax(operands)[1]
    equations = equations_of(root)
    lines = [equations.evaluation(root)]
    lines += [line for step in ag.backprop_steps(root) for line in equations.chain_rule(step)]
    for line in lines:
        assert ElementTree.fromstring(as_mathml(line)).tag == "math"
        assert as_latex(line).count("{") == as_latex(line).count("}")
        assert len(as_text(line)) < 130


NAMES = {"a": 1.5, "b": -0.75}
leaves = st.sampled_from([Expr("name", (name,)) for name in NAMES] + [2.0, -3.0, 0.5])
trees = st.recursive(
    leaves,
    lambda inner: (
        st.builds(expr, st.just("neg"), inner)
        | st.builds(expr, st.sampled_from(["add", "sub", "mul", "times", "div"]), inner, inner)
        | st.builds(expr, st.just("power"), inner, st.sampled_from([2.0, -1.0, 4.0]))
    ),
    max_leaves=8,
).filter(lambda tree: isinstance(tree, Expr))


def evaluate(tree):
    if tree.kind in ("name", "number"):
        return NAMES.get(tree.parts[0], tree.parts[0])
    return ops.TABLE[tree.kind].forward(*map(evaluate, tree.parts))


@given(trees)
def test_printed_text_reads_back_as_the_same_number(tree):
    expected = evaluate(tree)
    with quietly():
        read = ag.from_formula(as_text(tree), **NAMES).data
    assert read == pytest.approx(expected) or not math.isfinite(expected)


def test_a_wide_rule_runs_once_and_is_shortened():
    calls = []

    def partials(*xs_and_out):
        calls.append(1)
        return (ag.total(xs_and_out[:-1]),) * 300

    wide = ag.primitive("wide", lambda *xs: 0.0, partials)
    root = wide(*(ag.Value(1, f"x_{k}") for k in range(300)))
    steps, equations = ag.backprop_steps(root), equations_of(root)
    calls.clear()
    lines = [as_text(equations.chain_rule(step).rule) for step in steps]
    assert (len(calls), lines[5]) == (1, "∂f/∂x_5 = x_0 + x_1 + … + x_299 = 300")


def test_a_users_rule_is_shown_or_else_its_number():
    def deep(x, out):
        for _ in range(5000):
            x = x + 0.5
        return (x,)

    x = ag.Value(2, "x")
    for partials, expected in [
        (lambda x, out: (3 * x**2,), "∂f/∂x = 3 · x² = 12"),
        (lambda x, out: (math.cos(x),), "∂f/∂x = -0.4161"),
        (deep, "∂f/∂x = 2502"),
    ]:
        assert rules(ag.primitive("own", math.sin, partials)(x)) == [expected]


def test_numbers_add_up_as_shown():
    f = ag.from_formula("a - b", a=1.00187, b=1)
    assert as_text(equations_of(f).evaluation(f)) == "f = a - b = 1.00187 - 1 = 0.00187"
    f = ag.from_formula("sqrt(relu(x))", x=-1)
    numbers = equations_of(f).chain_rule(ag.backprop_steps(f)[-1]).numbers
    assert as_text(numbers) == "∂f/∂x = 0  (branch not taken)"


def test_typeset_names_and_numbers():
    f = ag.Value(3e-6, "w_2,1") * ag.Value(-1, "θ")
    line = equations_of(f).evaluation(f)
    assert as_latex(line).startswith(r"f = w_{2,1} \cdot \theta = 3 \times 10^{-6} \times (-1)")
    assert "<msub><mi>w</mi><mn>2,1</mn></msub>" in as_mathml(line)


@pytest.mark.parametrize(
    ("label", "latex"),
    [
        ("W^[1]", "W^{[1]}"),
        ("W^[1]_2,1", "W^{[1]}_{2,1}"),
        ("b1", "b_{1}"),
        ("w1_2,3", "w^{(1)}_{2,3}"),
        ("h_t-1", "h_{t-1}"),
        ("x'", "x'"),
        ("ŷ_2", r"\hat{y}_{2}"),
        ("x̄", r"\bar{x}"),
        ("h#2", r"h_{\#2}"),
        ("Output", r"\mathrm{Output}"),
        ("learning_rate", r"\text{learning}\_\text{rate}"),
    ],
)
def test_names_are_typeset_as_symbols(label, latex):
    assert as_latex(Expr("name", (label,))) == latex
    assert ElementTree.fromstring(as_mathml(Expr("name", (label,)))).tag == "math"
