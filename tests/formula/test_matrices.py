import json
import random
from pathlib import Path

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite.formula import Formula, FormulaError, read_number, read_value

CASES = json.loads((Path(__file__).parents[1] / "data" / "matrices.json").read_text("utf-8"))
W, A = np.array([[1.0, 2], [3, 5]]), np.array([[1.0, 2, 3], [4, 5, 7]])
x, b, u = np.array([1.0, -2]), np.array([0.5, 2]), np.array([1.0, 2, 4])
VALUES = {"W": W, "A": A, "x": x, "b": b, "u": u, "y": 1, "s": 2, "t": 3}


def first_line(expression):
    return Formula(f"r = {expression}; sum(r)").build(VALUES).lines[0]


@pytest.mark.parametrize("case", CASES["cases"], ids=lambda case: case["name"])
def test_gradients_agree_with_pytorch(case):
    graph = Formula(case["formula"]).build(case["values"])
    graph.root.backward()
    assert graph.root.data == pytest.approx(case["loss"])
    named = graph.inputs | {line.label: line for line in graph.lines}
    for name, gradient in case["gradients"].items():
        np.testing.assert_allclose(named[name].grad, gradient, atol=1e-12)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (
            [
                "W x",
                "W@x",
                "W·x",
                "W × x",
                "W(x)",
                "W [1; -2]",
                "W[1.0; -2]",
                "dot(W, x)",
                "W.dot(x)",
                "np.matmul(W, x)",
            ],
            W @ x,
        ),
        (["Aᵀ x", "A^T x", "A^{T}x", "A.T@x", r"A^\top x", "A⊤x", "A.' x", "(A)' x"], A.T @ x),
        (["A^T(x + b)", "transpose(A)(x + b)", "A.t() @ (x + b)"], A.T @ (x + b)),
        (["x ⊙ b", "x*b", "x.*b", "x ∘ b"], x * b),
        (["A*A", "A ⊙ A", "A^2", "A²", "np.square(A)"], A * A),
        (["W**2", "W.^2", "pow(W, 2)"], W * W),
        (["x·b", "x@b", "xᵀ b", "⟨x, b⟩", "sum(x*b)", "(x*b).sum()"], x @ b),
        (["x uᵀ", "x @ u.T", "outer(x, u)"], np.outer(x, u)),
        (["xᵀ W b", "x·(W b)"], x @ W @ b),
        (["W [1 1]", "W @ [1, 1]"], [3, 8]),
        (["A + u"], A + u),
        (["2W/s - 1"], W - 1),
        (["x/b", "x./b"], x / b),
        (["e^x", "exp(x)"], np.exp(x)),
        (["s^x"], 2**x),
        (["max(0, x)", "np.maximum(x, 0)", "ReLU(x)", "F.relu(x)", "x.relu()"], [1, 0]),
        (["max(u)", "u[2]", "u[-1]", "A[1, 0]", "A[y][0]", "A.T[0, 1]", "(2u)[1]"], 4),
        (["‖x‖²", "||x||^2", "‖x‖₂²", "‖x‖_2^2", "‖x‖^2_2", "norm(x)^2"], 5),
        (["‖W‖", "‖W‖_F", "np.linalg.norm(W)"], np.linalg.norm(W)),
        (["‖x‖₁", "|s - t| |t|", "||s| - 5|"], 3),
        (["mean(A)", "sum(A)/6"], A.mean()),
        (["softmax(x)", "exp(x - logsumexp(x))"], np.exp(x) / np.exp(x).sum()),
        (
            ["cross_entropy(x, y)", "cross_entropy(x, [0, 1])", "-log(softmax(x)[y])"],
            np.log(np.exp(x).sum()) - x[1],
        ),
        (["squared_error(x, b)"], ((x - b) ** 2).sum() / 2),
        (["conv(u, x)"], np.correlate(u, x)),
        (["[x; b]"], [*x, *b]),
        (["[s, t; t, -s]", "[[s, t], [t, -s]]"], [[2, 3], [3, -2]]),
    ],
)
def test_each_spelling_agrees_with_numpy(spellings, expected):
    for spelling in spellings:
        result = first_line(spelling).data
        assert np.shape(result) == np.shape(expected), spelling
        np.testing.assert_allclose(result, expected, err_msg=spelling)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (
            [
                "[[1, -2], [0.5, 4]]",
                "[1 -2; .5 4]",
                "[1, −2; 1/2, 4;]",
                "[1 -2\n ½ 4]",
                "[1, -2\n 0.5, 4]",
                "[[ 1.  -2. ]\n [ 0.5  4. ]]",
                "np.array([[1, -2],\n [5e-1, 4],\n])",
                "0.5*[2 -4; 1 8]",
                "[■(1&-2@0.5&4)]",
                r"\begin{pmatrix} 1 & -2 \\ \frac{1}{2} & 4 \\ \end{pmatrix}",
                r"\left[\begin{array}{rr} 1 & -2 \\[2pt] 0.5 & 4 \end{array}\right]",
            ],
            [[1, -2], [0.5, 4]],
        ),
        (
            [
                "[1 -2 3]",
                "[1; -2; 3]",
                "[1,\n -2, 3]",
                "[1, -2, 3]^T",
                "[1 -2 3]'",
                r"\begin{bmatrix}1\\-2\\3\end{bmatrix}",
                r"\begin{bmatrix}1&-2&3\end{bmatrix}^\top",
            ],
            [1, -2, 3],
        ),
        (["[[1, 2]]", "[[1 2]]", r"\begin{bmatrix}1&2\end{bmatrix}"], [[1, 2]]),
        (["[[1], [2]]"], [[1], [2]]),
        (["[1 - 2]", "[-1]", "[max(-1, -2)]"], -1),
    ],
)
def test_arrays_as_people_write_them(spellings, expected):
    for spelling in spellings:
        assert read_value(spelling) == expected, spelling
        graph = Formula(f"M = {spelling}\nsum(M)").build({})
        assert graph.inputs["M"].data == expected, spelling


@pytest.mark.parametrize(
    ("expression", "offers"),
    [
        ("Wx + b", ["W x"]),
        ("x^Tb", ["T b"]),
        ("x b", ["x·b", "x ⊙ b"]),
        ("x × b", ["x·b", "x ⊙ b"]),
        ("W*x", ["W @ x", "W ⊙ x"]),
        ("W * W", ["W @ W", "W ⊙ W"]),
        ("W^2", ["(W ⊙ W)", "(W @ W)"]),
        ("W^-1", ["W.^-1"]),
        ("A⁻¹", ["A.^{-1}"]),
        ("e^W", ["exp(W)"]),
        ("|x|", ["abs(x)", "‖x‖"]),
        ("‖W‖_2", ["‖W‖_F"]),
        ("b ⊙ W x", ["(b ⊙ W) x", "b ⊙ (W x)"]),
        ("W [0, 1]", ["W[0, 1]", "W @ [0, 1]"]),
        ("W' x", ["W.T"]),
        ("np.max(W, 0)", ["maximum"]),
        ("[1 -2]", ["[1, -2]", "[1 - 2]"]),
        ("𝑠 + 1/2s", ["(1/2) s", "1/(2s)"]),
        ("s² + e^-2s", ["e^-2 s", "e^(-2s)"]),
        (r"2\frac{1}{2}", [r"2 * \frac{1}{2}", r"(2 + \frac{1}{2})"]),
        ("s^[2]*t", ["s^(2)"]),
        ("sigmod(s)", ["sigmoid"]),
        ("sins", ["sin(s)"]),
        ("s(t + 1)", ["s*"]),
    ],
)
def test_what_is_refused_comes_with_spellings_that_work(expression, offers):
    with pytest.raises(FormulaError) as caught:
        first_line(expression)
    error = caught.value
    assert list(error.replacements) == offers
    for offer in offers:
        assert offer in str(error)
        Formula(error.text[: error.start] + offer + error.text[error.end :]).build(VALUES)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("sum(A x)", "A is a 2×3 matrix and x is a vector of 2"),
        ("z = W x; sum(tanh(z) + u)", r"tanh\(z\) is a vector of 2 and u is a vector of 3"),
        ("sum(x W)", "a vector is a column"),
        ("x·u", "lengths must be equal"),
        ("z = W x + b", r"last line must be one number.*sum\(W x \+ b\)"),
        ("x[2]", "from 0 to 1, not 2"),
        ("x[0.5]", "whole number"),
        ("x[0, 1]", "2 indices"),
        ("x(1)", "counts from 0"),
        ("Wᵀ[0, 1]", r"W\.T\[0, 1\] for an entry"),
        ("sum(W^T [0, 1])", r"W\.T @ \[0, 1\] for a product"),
        ("(s + t)[0] + sum(x)", "is a number"),
        ("cross_entropy(x, 2)", "from 0 to 1"),
        ("cross_entropy(W x, u)", "W x is a vector of 2 and u is a vector of 3"),
        ("sum(conv(x, u))", "fits inside"),
        ("sum(softmax([[1], [2]]))", "only ones"),
        ("softmax(s)", "takes a vector"),
        ("np.sum(W, axis=0)", "no keywords"),
        ("np.sum(W, 0)", "one array"),
        ("sum([1 2; 3])", "first row has 2 entries"),
        ("sum([s t; t s])", "comma between entries"),
        ("sum([s, t\n t, s])", "comma between entries"),
        ("sum([1, 2 -3])", "comma between entries"),
        ("sum([,5])", "missing"),
        ("sum([1,5 2,5])", "operator"),
        ("sum([x, b])", "joins two vectors"),
        ("sum([[[1, 2]]])", "third axis"),
    ],
)
def test_errors_use_the_names_that_were_typed(formula, message):
    with pytest.raises(FormulaError, match=message):
        ag.from_formula(formula, **VALUES)


def test_a_second_name_does_not_take_the_first_ones_nodes():
    graph = Formula("z = W x; v = z; first = z[0]; first + sum(v)").build(VALUES)
    z, v, first, _ = graph.lines
    assert [z.label, v.label, z[0].label, first.label] == ["z", "v", "z_1", "first"]


def test_a_last_line_of_one_entry_is_a_number():
    loss = ag.from_formula("L = (V x - y)^2", V=[[1, 2]], x=[3, 4], y=1)
    assert (loss.label, loss.data) == ("L", 100)


def test_arrays_are_made_in_the_order_written():
    graph = Formula("k = 2; z = W x + b; k z·z").build({"b": b, "u": u, "x": x, "W": W})
    assert list(graph.inputs) == ["k", "W", "x", "b"]
    assert [node.label for node in ag.topological_order(graph.root)][3:5] == ["W_2,2", "x_1"]


def test_a_name_that_is_given_again_keeps_its_first_input():
    assert Formula("a = x; x = 3; a x").build({"x": 2}).inputs["x"].data == 2


def test_values_may_be_arrays_and_differentiate_again():
    assert ag.grad(lambda v: ag.from_formula("v·v", v=v))([1.0, 2.0]) == [2, 4]
    weights = ag.array([1, 2], "w")
    ag.from_formula("‖w‖²", w=weights).backward()
    assert weights.grad == [2, 4]


def test_a_squared_norm_has_the_slope_0_at_0():
    graph = Formula("‖v‖²").build({"v": [0, 0]})
    graph.root.backward()
    assert graph.inputs["v"].grad == [0, 0]


def test_a_bad_value_is_named():
    with pytest.raises(FormulaError, match="the value of W: the first row") as caught:
        ag.from_formula("sum(W)", W="[1 2; 3]")
    assert (caught.value.name, caught.value.text) == ("W", "[1 2; 3]")
    with pytest.raises(ValueError, match="the value of W: a matrix has rows of one length"):
        ag.from_formula("sum(W)", W=[[1, 2], [3]])
    with pytest.raises(TypeError, match="the value of W"):
        ag.from_formula("sum(W)", W=[1, None])
    with pytest.raises(FormulaError, match="not an array"):
        read_number("[1, 2]")


def test_too_much_work_is_refused_before_any_node_is_made():
    before = ag.Value(0).born
    with pytest.raises(FormulaError, match=r"limit is 2,000,000.*▶M M"):
        ag.from_formula("P = M M; sum(P P)", M=np.ones((80, 80)))
    with pytest.raises(FormulaError, match="limit is 15,"):
        Formula("sum(W x)").build(VALUES, most_work=15)
    doubling = "v = [x; x]\n" + "v = [v; v]\n" * 60 + "sum(v)"
    with pytest.raises(FormulaError, match="limit is"):
        ag.from_formula(doubling, x=x)
    assert ag.Value(0).born == before + 1


def random_expression(source, shape, depth):
    """A formula of this shape, and its value by NumPy."""
    if depth == 0:
        name = source.choice([name for name, v in VALUES.items() if np.shape(v) == shape] or ["A"])
        return ("Aᵀ", A.T) if shape == (3, 2) else (name, VALUES[name])

    def part(shape):
        text, value = random_expression(source, shape, depth - 1)
        return f"({text})", value

    way = source.randrange(4)
    if way == 0:
        (a, p), (c, q) = part(shape), part(source.choice([shape, shape[1:], ()]))
        return source.choice([(f"{a} - {c}", p - q), (f"{c} ⊙ {a}", q * p)])
    if way == 1:
        a, p = part(shape)
        return f"tanh{a}", np.tanh(p)
    if way == 2 and len(shape) == 2:
        (a, p), (c, q) = part(shape[:1]), part(shape[1:])
        return f"{a} {c}^T", np.outer(p, q)
    (a, p), (c, q) = part((2, *shape[:1])), part((2, *shape[1:]))
    return f"{a}ᵀ {c}", p.T @ q


@pytest.mark.parametrize("shape", [(), (2,), (3,), (2, 2), (2, 3), (3, 2)])
def test_random_formulas_agree_with_numpy(shape):
    source = random.Random(str(shape))
    for _ in range(25):
        text, expected = random_expression(source, shape, 3)
        result = first_line(text).data
        assert np.shape(result) == shape, text
        np.testing.assert_allclose(result, expected, atol=1e-9, err_msg=text)
