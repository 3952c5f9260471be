import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite.engine.floats import quietly
from autograd_lite.formula import Formula, read_number

X, Y = 2.0, 3.0


def nodes(root):
    return {node.label: node for node in ag.topological_order(root)}


def test_statements_label_their_nodes():
    f = ag.from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)
    f.backward()
    assert {name: (node.data, node.grad) for name, node in nodes(f).items()} == {
        "x": (-2, -4),
        "y": (5, -4),
        "z": (-4, 3),
        "q": (3, -4),
        "f": (-12, 1),
    }


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("x^2+1", 5),
        ("-x^2", -4),
        ("x^y^2", 512),
        ("x**-1", 0.5),
        ("ln(x)", math.log(2)),
        ("Sin(x)", math.sin(2)),
        ("σ(x)", 1 / (1 + math.exp(-2))),
        ("max(x, y, 1) + min(x, y)", 5),
        ("pi*x + π", 3 * math.pi),
        ("e^{-x}", math.exp(-2)),
        ("x − y", -1),
        ("x – y", -1),
        ("x × y", 6),
        ("x·y", 6),
        ("x ÷ y", 2 / 3),
        ("2x", 4),
        ("2e3x", 4000),
        ("3(x + 1)(y - 1)", 18),
        ("x y sin(x)", 6 * math.sin(2)),
        ("x²y", 12),
        ("x^2 y", 12),
        ("x⁻¹", 0.5),
        ("½x", 1),
        ("(1/4)x", 0.5),
        ("√(x + 2)", 2),
        ("[x + 1] * y", 9),
        ("𝑥\u00a0+\u200b 𝑦", 5),
        ("（x ＋ １）", 3),
        ("np.exp(x) + math.cos(0)", math.exp(2) + 1),
        ("007 + x", 9),
        ("q = x + y;; f = q*x;", 10),
        ("q = x + y  # the sum\r\n\r\nf = q*x\n", 10),
        ("q = x + y, f = q*x", 10),
        ("f = x\n  - y", -1),
        ("f = x *\n  (y\n)", 6),
        ("f(x, y) = x*y", 6),
        ("k = 5; k*x", 10),
        ("x = x + 1; x = x*x", 9),
        ("+".join(["x"] * 500), 1000),
        (" + ".join(["3*x^2"] * 500), 6000),
        ("(" * 50 + "x" + ")" * 50, 2),
    ],
)
def test_reads_what_a_mathematician_means(formula, value):
    assert ag.from_formula(formula, x=X, y=Y).data == pytest.approx(value, rel=1e-15)


@pytest.mark.parametrize("name", ["lambda", "in", "None", "θ", "权重", "x'", "formula", "e", "σ"])
def test_any_word_is_a_name(name):
    f = ag.from_formula(f"{name}^2", **{name: 3})
    f.backward()
    assert nodes(f)[name].grad == 6


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "empty"),
        ("x + z", r"z has no value.*x \+ ▶z"),
        ("X", r"did you mean x\?"),
        ("xy", r"write x\*y"),
        ("1 + sinn(x)", r"did you mean sin\?.*▶sinn"),
        ("Σ(x)", "unknown function"),
        ("x(y + 1)", r"write x\*\("),
        ("sin x", r"sin\(x\)"),
        ("sin^2(x)", "two ways|brackets"),
        ("log(x, 2)", "takes 1 operand"),
        ("1/2x", r"two ways.*1/2▶x"),
        ("e^2x", "two ways"),
        ("e^-2x", "two ways"),
        ("1,5*x", "point"),
        ("1 000*x", "operator"),
        ("x[0]", "part of the name"),
        ("x_(1)", "x_1 has no value"),
        ("log3(x)", r"log\(x\)/log\(3\)"),
        ("|x", "never closed"),
        ("x.real", r"x▶\.real"),
        ('__import__("os")', "only arithmetic"),
        ("exit()", "unknown function"),
        ("x if y else 1", "operator"),
        ("x // y", "missing"),
        ("sin(*x)", "missing"),
        ("x +", r"x ▶\+"),
        ("(x", "never closed"),
        ("(x]", "no opening"),
        ("x\0", "only arithmetic"),
        ("x + y; x", "needs a name"),
        ("x + y = 2", "left of ="),
        ("a = b = x", "one ="),
        ("f =", "nothing follows"),
        ("y = x + 1", "give it no value"),
        ("x+" * 20_000 + "x", "at most 20,000 characters"),
        ("(" * 51 + "x" + ")" * 51, "at most 50 deep"),
        ("x+" * 1_001 + "x", "at most 1,000 operations"),
        ("x^" * 9_000 + "x", "at most 1,000 operations"),
        ("-" * 19_000 + "x", "at most 1,000 operations"),
    ],
    ids=lambda text: text[:20].replace("\0", ""),
)
def test_refusals_name_the_cause(formula, message):
    with pytest.raises(ValueError, match=message):
        ag.from_formula(formula, x=X, y=Y)


def test_a_tower_of_powers_is_infinite_at_once():
    with pytest.warns(RuntimeWarning, match="is inf"):
        assert ag.from_formula("9^9^9^9").data == math.inf


def test_a_constant_exponent_allows_a_negative_base():
    f = ag.from_formula("x^(4-1)", x=-2)
    f.backward()
    assert (f.data, nodes(f)["x"].grad) == (-8, 12)


def test_the_output_has_a_name_of_its_own():
    assert list(nodes(ag.from_formula("x", x=1))) == ["x", "f"]
    assert list(nodes(ag.from_formula("f^2", f=1))) == ["f", None, "out"]
    assert list(nodes(ag.from_formula("q = -x; q", x=1))) == ["x", "q"]


def test_values_may_be_text_or_nodes():
    assert ag.from_formula("x*y", x="−1/2", y="4").data == -2
    assert ag.grad(lambda x: ag.from_formula("x^3", x=x))(2.0) == 12
    with pytest.raises(ValueError, match=r"value of x.*point"):
        ag.from_formula("x", x="1,5")
    with pytest.raises(TypeError, match="value of x"):
        ag.from_formula("x", x=None)


@pytest.mark.parametrize("text", ["", "four", "1;2", "x=2", "1 1/2", "5%"])
def test_not_a_number(text):
    with pytest.raises(ValueError, match=r"number|arithmetic|operator"):
        read_number(text)


def test_input_names_leave_out_functions_constants_and_results():
    assert list(Formula("q = e^b + σ(a); f = q*σ").inputs()) == ["b", "a", "σ"]


@given(st.lists(st.sampled_from([*"xy2.e+-*/^()[],;= \n²", "sin", "max", "**"]), max_size=12))
def test_any_text_gives_a_graph_or_a_message(pieces):
    try:
        with quietly():
            outcome = ag.from_formula("".join(pieces), x=X, y=Y)
    except ValueError as error:
        outcome = str(error)
    assert isinstance(outcome, ag.Value) or "▶" in outcome or "empty" in outcome


def test_any_raised_letter_is_an_exponent():
    assert ag.from_formula("2ᵗ + xᵃ⁺¹", t=3, x=2, a=1).data == 12
