"""Formulas as they come from LaTeX, Word, PDFs, Python and MATLAB."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite.engine.floats import quietly
from autograd_lite.formula import Formula, FormulaError, read_name

X, Y = 2.0, 3.0


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (r"\frac{1}{2}\left(x-y\right)^2", 0.5),
        (r"\frac12 x + \tfrac{x}4 + \dfrac x y", 1.5 + X / Y),
        (r"x\frac{y}{2}", 3),
        (r"\sigma(x \cdot y)", 1 / (1 + math.exp(-6))),
        (r"\frac{1}{1+\mathrm{e}^{-x}}", 1 / (1 + math.exp(-2))),
        (r"-y\log x - (1-y)\ln\bigl(x+1\bigr)", -3 * math.log(2) + 2 * math.log(3)),
        (r"\sin x \cos y", math.sin(2) * math.cos(3)),
        (r"x^2\sin(y)", 4 * math.sin(3)),
        (r"\sqrt{x+2}\,y + \log_2 8 + \log_{10}(100)", 11),
        (r"\exp\left\{-x\right\} + \exp[-x]", 2 * math.exp(-2)),
        (r"\max\{x, y\} + \operatorname{ReLU}(-x) + \text{relu}(x)", 5),
        (r"\left| x - y \right| + \lvert -x \rvert", 3),
        (r"2\pi x", 4 * math.pi),
        (r"$q = x + y$, $f = q \times x$.", 10),
        (r"\[ q = x + y, \quad f = q x \]", 10),
        (
            "\\begin{align*}\n q &= x \\label{q} \\\\ % a remark\n &+ y \\\\\n"
            "f &= q x.\n\\end{align*}",
            10,
        ),
        ("2\u20623", 6),
        ("x\u2062y + x\u2062(y + 1)", 14),
        ("sin\u2061x + cos\u2061〖(y)〗", math.sin(2) + math.cos(3)),
        ("y \u0302 = x; w_(1) = y; ŷ w_1", 6),
        ("xˆ2 + eˆx", 4 + math.exp(2)),
        ("1/√x", 2**-0.5),
        ("q = x.^2 ... \n + y; % MATLAB\nq./x", 3.5),
        ("torch.nn.functional.relu(x) + jnp.arctan(y)", 2 + math.atan(3)),
        ("asin(1/x) + acos(1/x)", math.pi / 2),
        ("cosh(x) - sinh(x) + erf(x)", math.exp(-2) + math.erf(2)),
        ("x^(2) + x^((2)) + x^{(y-1)} + e^[-x]", 12 + math.exp(-2)),
        ("x_i = x; x^2_i + x^{3}_{i}", 12),
        (r"h = x; \mathbf{h} y", 6),
        ("T = 3; x^T", 8),
        ("sum = x + y; mean = sum/2; mean x", 5),
    ],
)
def test_reads_what_was_pasted(formula, value):
    assert ag.from_formula(formula, x=X, y=Y).data == pytest.approx(value, rel=1e-14)


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("W^[1]", ["W^[1]", "W^{[1]}", r"\mathbf{W}^{[1]}"]),
        ("a^(2)", ["a⁽²⁾", "a^{(2)}"]),
        ("h_t^(l)", ["h_t^{(l)}", "h^{(l)}_t", "h^{(l)}_{t}"]),
        ("ŷ", ["ŷ", r"\hat{y}", r"\hat y", r"\hat{\mathbf{y}}", r"\boldsymbol{\hat{y}}"]),
        ("x̄_i", ["x̄_i", r"\bar{x}_i"]),
        ("θ_0", ["θ_0", r"\theta_0", r"\theta_{0}"]),
        ("W_θ", [r"W_\theta", r"W_{\theta}"]),
        ("W_in", ["W_{in}", r"W_{\text{in}}", r"W_\mathrm{in}"]),
        ("h_t-1", ["h_{t-1}", "h_{t − 1}"]),
        ("w_1,2", ["w_{1,2}"]),
        ("ŷ_i", [r"\hat{y}_i", r"\hat{y_i}", r"\hat y_{i}"]),
        ("W_hh^(1)", [r"\mathbf{W_{hh}^{(1)}}"]),
        ("x'", ["x'", "x′", r"x^\prime", r"x^{\prime}"]),
        ("L", [r"\mathcal{L}", "ℒ"]),
    ],
)
def test_spellings_of_one_name(label, spellings):
    for spelling in spellings:
        assert read_name(spelling) == label
        for key in (label, spelling):
            assert ag.from_formula(f"{spelling} + 1", **{key: 2}).parents[0].label == label


def test_layers_as_lecture_notes_number_them():
    formula = r"Z^{[l]} = W^{[l]T} A^{[l-1]} + b^{[l]}; \|Z^{[l]}\|_2^2"
    values = {"W^[l]": [[1, 2], [0, 1]], "A^[l-1]": [1, 1], "b^[l]": [0, 1]}
    assert list(Formula(formula).inputs()) == list(values)
    assert ag.from_formula(formula, **values).data == 17


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x^[2]*y", r"x\^\[2\] has no value.*x\^\(2\)"),
        ("x⁽²⁾", "has no value"),
        ("ϕ = 2; φ = 3; ϕ*φ", "two forms of one letter"),
        (r"\epsilon = 2; \varepsilon = 3; x", "two forms of one letter"),
        ("𝐡 = 2; h = 3; 𝐡*h", "two forms of one letter"),
        (r"\mathbf{x} = [x, y]; sum(x)", "two forms of one letter"),
        (r"\mathbf{1}^\top x", r"sum\(v\)"),
        ("(yˆ - y)^2", "a power or a hat"),
        ("1/2\u2062x", "two ways"),
        ("2\u20633", "only arithmetic"),
        (r"\sin 2x", "two ways"),
        (r"\log x^2", "two ways"),
        (r"\log x / 2", "two ways"),
        (r"\sqrt[3]{x}", r"\(x\)\^\(1/3\)"),
        (r"\sum_i x_i", r"sum\(v\)"),
        (r"\frac{\partial x}{\partial y}", "forward pass"),
        (r"\int x", r"\\int has no meaning"),
        (r"\frac{x}", "two parts"),
        ("x % y", "cannot have '%'"),
        ("x & y", "cannot have '&'"),
        ("(x y)'", "does not differentiate"),
        ("√" * 500 + "x", "deep"),
        ("|" * 500 + "x", "deep"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(formula, message):
    with pytest.raises(FormulaError, match=message):
        ag.from_formula(formula, x=X, y=Y)


def test_two_values_for_two_forms_of_one_letter_are_refused():
    with pytest.raises(ValueError, match="two forms of one name"):
        ag.from_formula("φ", **{"ϕ": 2, "φ": 3})


@pytest.mark.parametrize(
    "name",
    [
        "cot",
        "sign",
        "sec",
        "sinc",
        "atanh",
        "arcsinh",
        "erfc",
        "gelu",
        "elu",
        "logit",
        "softmin",
        "softsign",
        "exp2",
    ],
)
def test_no_hint_names_a_different_function(name):
    with pytest.raises(FormulaError, match="unknown function") as caught:
        ag.from_formula(f"{name}(x)", x=X)
    assert "did you mean" not in str(caught.value)


@pytest.mark.parametrize("formula", ["max(a, b, c)", "min(a, b, c)", "max([a, b, c])"])
def test_a_tie_is_split_evenly(formula):
    graph = Formula(formula).build({"a": 1, "b": 1, "c": 1})
    graph.root.backward()
    assert [node.grad for node in graph.inputs.values()] == pytest.approx([1 / 3] * 3)


def test_places_are_those_of_the_text_as_typed():
    text = "q = 𝑥² + \\hat{y}  # first\r\nf = ½q + \\theta"
    formula = Formula(text)
    assert [(s.name, s.text, text[s.start : s.end]) for s in formula.statements] == [
        ("q", "q = 𝑥² + \\hat{y}", "q = 𝑥² + \\hat{y}"),
        ("f", "f = ½q + \\theta", "f = ½q + \\theta"),
    ]
    with pytest.raises(FormulaError) as caught:
        formula.build({"x": 1, "ŷ": 2})
    assert text[caught.value.start : caught.value.end] == "\\theta"


def test_inputs_leave_out_slips_and_say_how_each_is_used():
    formula = Formula("z = W x + k; s = Vz + sinn(z) + u^T z; L = cross_entropy(s, y)")
    expected = {"W": "matrix", "x": "vector", "k": "number", "u": "vector", "y": "class"}
    assert formula.inputs(given=["V"]) == expected
    assert list(Formula("p*r^T").inputs()) == ["p", "r", "T"]


PIECES = [*"Wxs2e+-*/^()[]{},;= \n²ᵀ⊙·|‖'_&$%.√\u2062", "sum", "max", "softmax", "dot", ".T"]
PIECES += [r"\frac", r"\log", r"\hat", r"\\", r"\begin{bmatrix}", r"\end{bmatrix}", "[1 2]", "^T"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=10))
def test_any_text_gives_a_graph_or_an_error_with_a_place(pieces):
    text = "".join(pieces)
    try:
        with quietly():
            outcome = ag.from_formula(text, W=[[1, 2], [3, 4]], x=[1, 2], s=1)
    except FormulaError as error:
        outcome = error
    assert isinstance(outcome, ag.Value) or 0 <= outcome.start <= outcome.end <= len(text)


@pytest.mark.parametrize("gap", ["\t", "    ", "\n", " \n "])
def test_an_equations_number_is_neither_a_factor_nor_the_output(gap):
    with pytest.raises(ValueError, match="delete an equation's number"):
        ag.from_formula(f"L = (x - 1)^2{gap}(3.1)", x=3)
    assert ag.from_formula(f"L = (x - 1)^2 *{gap}(3)", x=3).data == 12


@pytest.mark.parametrize(
    "formula", [r"L = 2x \quad (1)", r"L = 2 \quad x", r"z = x \qquad L = 2z", "L = (x) (2)"]
)
def test_a_wide_space_parts_only_equations(formula):
    assert ag.from_formula(formula, x=3).data == 6


def test_pytorchs_binary_cross_entropy_is_not_taken_for_the_one_of_logits():
    with pytest.raises(ValueError, match="takes a probability"):
        ag.from_formula("F.binary_cross_entropy(p, y)", p=0.5, y=1)
    loss = ag.from_formula("F.binary_cross_entropy_with_logits(z, y)", z=0, y=1)
    assert loss.data == pytest.approx(0.6931471805599453)
