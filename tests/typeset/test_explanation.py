import math
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import autograd_lite as ag

ASCII_LABELS = ["w_{1}", "x<0", "<a> <b>", r"\theta", "a\\", "a:b", "&amp;", '"q"', "</script>"]
ASCII_LABELS += ["$x$", "a|b", "*a*", "_a_", "`a`", "[b]c[/b]", "50%", "a--b", "#1", "~a^", "@{}"]


def product_of(labels):
    root = ag.Value(2, "s")
    for label in labels:
        root = root * ag.Value(1.5, label)
    return root


@pytest.fixture
def circuit():
    return ag.from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)


def test_the_circuit_from_cs231n(circuit):
    text = " ".join(str(ag.explain(circuit)).split())
    assert "1. q = x + y = -2 + 5 = 3 2. f = q · z = 3 × (-4) = -12" in text
    assert "3. ∂f/∂x += ∂f/∂q · ∂q/∂x ∂q/∂x = 1 ∂f/∂x = (-4) × 1 = -4" in text
    assert text.endswith("∂f/∂x = -4 ∂f/∂y = -4 ∂f/∂z = 3")


def test_it_changes_nothing(circuit):
    before = repr(ag.topological_order(circuit))
    ag.explain(circuit).latex()
    ag.explain(circuit, "forward", "x").markdown()
    assert repr(ag.topological_order(circuit)) == before


def test_a_fan_out_shows_its_running_total():
    text = str(ag.explain(ag.from_formula("x*y + x", x=2, y=3)))
    assert "∂f/∂x = 1 × 1 = 1  (so far)" in text
    assert "∂f/∂x = 1 + 1 × 3 = 4" in text


def test_the_tangent_trace():
    f = ag.from_formula("ln(a) + a*b - sin(b)", a=2, b=5)
    text = str(ag.explain(f, mode="forward", wrt="a"))
    assert "dv3/da = 1 × 0.5 + 1 × 5 = 5.5" in text
    assert text.endswith("df/da = 5.5")
    assert str(ag.explain(f, "forward", "b")).endswith(f"df/db = {2 - math.cos(5):.4g}")
    dead = str(ag.explain(ag.from_formula("relu(x)", x=-1), "forward"))
    assert "(1 if x > 0, else 0) = 0" in dead
    assert dead.endswith("df/dx = 0")


def test_wrt_keeps_only_the_steps_it_needs(circuit):
    text = str(ag.explain(circuit, wrt="x"))
    assert (text.count("+="), text.splitlines()[-1]) == (2, "∂f/∂x = -4")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "back"}, "reverse"),
        ({"mode": "forward"}, "wrt"),
        ({"wrt": "X"}, "did you mean 'x'"),
        ({"wrt": ag.Value(1)}, "is not in this graph"),
        ({"limit": 0}, "1 or more"),
    ],
)
def test_bad_options(circuit, options, message):
    with pytest.raises(ValueError, match=message):
        ag.explain(circuit, **options)


@pytest.mark.parametrize("mode", ["reverse", "forward"])
def test_a_changed_number_asks_for_a_new_forward_pass(mode):
    x = ag.Value(2, "x")
    f = x * x
    x.data = 3
    with pytest.raises(ValueError, match="out of date"):
        ag.explain(f, mode)


def test_a_long_solution_is_cut_with_a_note():
    root = sum([ag.Value(1, "x")] * 3000)
    assert "f = x + x + … + x = 1 + 1 + … + 1 = 3000" in str(ag.explain(root))
    text = str(ag.explain(root, level="op"))
    assert "2,900 of the 3,000 nodes not shown" in text
    assert text.count("+=") == 100
    assert text.endswith("∂f/∂x = 3000")
    assert "not shown" not in str(ag.explain(root, limit=None))


def test_small_numbers_twins_and_trouble():
    with pytest.warns(RuntimeWarning):
        text = str(ag.explain(ag.Value(3e-6, "a") * ag.Value(-1, "a").log()))
    assert "a#1 = 3e-6" in text
    assert "not a finite number is v1 = log(a#2) = log(-1) = nan" in text


def test_a_network_fits_the_terminal():
    loss = ag.textbook.ThreeLayerDNN(2, 4, seed=0).loss([0.5, -1], 1)
    assert max(map(len, str(ag.explain(loss)).splitlines())) <= 80


@pytest.mark.parametrize("label", [*ASCII_LABELS, "权重!", "- a"])
def test_a_label_stays_that_very_text(label):
    solution = ag.explain(ag.Value(1.5, label) * 2)
    rendered = MarkdownIt("commonmark").enable("table").render(solution.markdown())
    assert f"{label} = 1.5" in str(solution)
    for page in (rendered, solution.html()):
        assert "".join(ElementTree.fromstring(f"<p>{page}</p>").itertext()).count(label) >= 6


def test_control_characters_are_spelt_out():
    solution = ag.explain(product_of(["a\n\x1b[2J\0"]))
    assert r"a\n\x1b[2J\x00" in str(solution)
    assert not {"\x1b", "\0"} & set(solution.markdown() + solution.latex() + solution.html())


def typeset(solution, engine, program, folder):
    (folder / "solution.tex").write_text(solution.latex(), encoding="utf-8")
    command = [program(engine), "-interaction=nonstopmode", "-halt-on-error", "solution.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    assert result.returncode == 0, result.stdout[-1000:]
    command = [program("pdftotext"), "solution.pdf", "-"]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode()


def test_latex_compiles_and_keeps_labels(program, tmp_path):
    formula = "relu(s/θ) + abs(s)^θ + logsumexp(s, θ) * σ(s·s) + sqrt(max(s, 3e-6)) + lr_rate"
    root = ag.from_formula(formula, s=product_of(ASCII_LABELS), θ=0.5, lr_rate=1)
    text = typeset(ag.explain(root), "pdflatex", program, tmp_path).replace(" ", "")
    assert [x for x in ASCII_LABELS if x.replace(" ", "") not in text.replace("‘", "`")] == []


def test_latex_compiles_with_other_scripts(program, tmp_path):
    solution = ag.explain(product_of(["权重", "é"]), "forward", "é")
    assert "é" in typeset(solution, "xelatex", program, tmp_path)


@pytest.fixture
def layer():
    formula = "z = W x + b; L = sum(tanh(z))"
    return ag.from_formula(formula, W=[[1, -1], [0.5, 2]], x=[2, 1], b=[0, -3])


def test_a_step_by_line_has_its_rule_shapes_and_numbers(layer):
    assert (
        "2.     ∂L/∂W = ∂L/∂z xᵀ    shapes: (2×2) = (2×1) (1×2)\n"
        "       ∂L/∂W = ⎡0.42⎤ [2  1] = ⎡0.8399  0.42⎤\n"
        "               ⎣   1⎦          ⎣     2     1⎦\n"
    ) in str(ag.explain(layer))


def test_wrt_a_matrix_or_one_entry(layer):
    whole, one = (str(ag.explain(layer, wrt=label)) for label in ("W", "W_2,1"))
    assert "∂L/∂x" not in whole + one
    assert whole.endswith("∂L/∂W = ⎡0.8399  0.42⎤\n        ⎣     2     1⎦")
    assert one.endswith("∂L/∂W_2,1 = 2")
    assert str(ag.explain(layer, "forward", "W_2,1")).endswith("dL/dW_2,1 = 2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "matrix"}, '"op", "line"'),
        ({"level": "line", "mode": "forward", "wrt": "x_1"}, 'level="op"'),
        ({"level": "op", "wrt": "W"}, "W is an array"),
        ({"level": "line", "wrt": "v1"}, "inside a line"),
        ({"wrt": "w"}, "did you mean 'W'"),
    ],
)
def test_bad_options_by_line(layer, options, message):
    with pytest.raises(ValueError, match=message):
        ag.explain(layer, **options)


def test_plain_numbers_have_no_gradient_to_ask_for():
    with pytest.raises(ValueError, match="plain numbers"):
        ag.explain(ag.nn.MLP(2, [3, 1], seed=0)([1, 2]), wrt="x")


def large_layer():
    W = ag.array([[math.sin(i * j + 1) / 7 for j in range(40)] for i in range(30)], "W^[1]")
    X = ag.array([[math.cos(i + j) for j in range(40)] for i in range(9)], "X")
    return ag.nn.cross_entropy(ag.tanh(X @ W.T).named("ŷ"), list(range(9)))


def test_large_matrices_are_cut_with_dots_and_fit_the_terminal():
    text = str(ag.explain(large_layer()))
    assert "⋱" in text
    assert "shapes: (30×40) = (30×9) (9×40)" in text
    assert max(map(len, text.splitlines())) <= 80


def test_latex_by_line_compiles_and_fits_the_page(program, tmp_path):
    formula = "S = Q Kᵀ / sqrt(2); A = softmax(S); x' = conv(A, Q); L = ‖x'[0]‖² + A[0, 1] + sum(K)"
    attention = ag.from_formula(formula, Q=[[1, 0], [0.5, -1]], K=[[1, 1], [0, 2], [-1, 0.5]])
    for root in (attention, large_layer()):
        assert "shapes" in typeset(ag.explain(root), "pdflatex", program, tmp_path)
        assert "Overfull" not in (tmp_path / "solution.log").read_text(encoding="latin-1")


@pytest.mark.parametrize("label", [*ASCII_LABELS, "权重!"])
def test_an_arrays_label_stays_that_very_text(label):
    x = ag.array([1, 2], label)
    solution = ag.explain(ag.total(x * x) + x[0])
    rendered = MarkdownIt("commonmark").render(solution.markdown())
    for page in (rendered, solution.html()):
        assert "".join(ElementTree.fromstring(f"<p>{page}</p>").itertext()).count(label) >= 6


def test_saving_goes_by_the_suffix(layer, tmp_path):
    solution = ag.explain(layer)
    for suffix, start in [("txt", "Forward"), ("md", "####"), ("tex", "\\doc"), ("HTML", "<!DOC")]:
        assert solution.save(tmp_path / f"a.{suffix}").read_text(encoding="utf-8").startswith(start)
    with pytest.raises(ValueError, match=r"\.tex or \.html"):
        solution.save(tmp_path / "a.pdf")


def test_an_array_is_typeset_in_a_notebook():
    shown = ag.array([[1, 2], [3, 4]], "W")._repr_markdown_()
    assert r"W = \begin{bmatrix}1 & 2 \cr 3 & 4\end{bmatrix}" in shown
