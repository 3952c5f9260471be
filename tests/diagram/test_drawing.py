import base64
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from itertools import combinations
from pathlib import Path

import graphviz
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, textbook
from autograd_lite.diagram import layout
from autograd_lite.engine import ops
from tests.references import OPERATIONS

SVG = "{http://www.w3.org/2000/svg}"
LABELS = ["w_{1}", "x<0", "<a> <b>", "\\theta", "a\\", "a:b", "&amp;", '"q"', "权重", "</script>"]
IMAGES = Path(__file__).parents[2] / "docs" / "images"


def parts(picture, kind):
    groups = ET.fromstring(picture.svg()).iter(f"{SVG}g")
    return [group for group in groups if group.get("class") == kind]


def texts(picture, kind):
    return [[text.text for text in part.iter(f"{SVG}text")] for part in parts(picture, kind)]


def words(picture):
    return "\n".join(texts(picture, "graph")[0])


def after_backward(root):
    root.backward()
    return root


def circuit():
    return ag.from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)


def dnn():
    return textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0)


def test_the_cs231n_circuit_has_its_published_numbers_with_no_dot_program(monkeypatch):
    monkeypatch.setenv("PATH", "")
    picture = ag.draw(after_backward(circuit()))
    assert sorted(texts(picture, "node")) == [
        ["f = q · z", "value -12", "grad 1"],
        ["q = x + y", "value 3", "grad -4"],
        ["x = -2", "grad -4"],
        ["y = 5", "grad -4"],
        ["z = -4", "grad 3"],
    ]
    assert sorted(texts(picture, "edge")) == [["-4"], ["1"], ["1"], ["3"]]


def test_gradients_wait_for_backward_on_that_very_root():
    x = Value(2, "x")
    inner = x * 3e-6
    (inner + 1).backward()
    assert "grad" not in words(ag.draw(inner))
    assert "grad 3e-6" in words(ag.draw(inner, show="gradients"))


def test_drawing_changes_nothing():
    root = dnn() * 2
    state = [(n.data, n.grad, n.label) for n in ag.topological_order(root)]
    ag.draw(root, highlight="w_1,1", show="gradients")
    assert state == [(n.data, n.grad, n.label) for n in ag.topological_order(root)]


def test_a_square_has_two_edges_and_constants_sit_inline():
    a = Value(3, "a")
    picture = ag.draw(a * a - 2)
    assert sorted(lines[0] for lines in texts(picture, "node")) == [
        "a = 3",
        "f = v1 - 2",
        "v1 = a · a",
    ]
    assert sorted(texts(picture, "edge")) == [["1"], ["3"], ["3"]]


def test_labels_stay_that_very_text_and_twins_are_told_apart():
    labels = [*LABELS, "\\N", "<!-- x -->", "two  spaces"]
    leaves = [Value(1, label) for label in [*labels, "t", "t", "a\nb\0"]]
    headings = {lines[0] for lines in texts(ag.draw(ag.total(leaves)), "node")}
    expected = {f"{label} = 1" for label in [*labels, "t#1", "t#2", "a\\nb\\x00"]}
    assert {heading.replace("\xa0", " ") for heading in headings} >= expected


def test_earlier_passes_are_pointed_out():
    x = Value(2, "x")
    root = after_backward(x * x * x)
    assert "earlier" not in words(ag.draw(root))
    picture = ag.draw(after_backward(root))
    assert ["x = 2", "grad 12", ".grad is 24"] in texts(picture, "node")
    assert "includes earlier passes" in words(picture)
    x.grad = 0
    assert "earlier" not in words(ag.draw(root))


def test_a_stale_graph_shows_no_false_arithmetic():
    a, b = Value(2, "a"), Value(3, "b")
    root = (a * b).exp()
    b.data = 10
    picture = ag.draw(root)
    assert "out of date" in words(picture)
    assert ["v1 = a · b", "was 6"] in texts(picture, "node")
    assert "value" not in words(picture)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("formula", "x", "heading", "remark"),
    [
        ("2*log(x) + 1", -1, "v1 = log(x)", "! nan begins here"),
        ("2*exp(x) + 1", 1000, "v1 = exp(x)", "! inf begins here"),
        ("2*sqrt(x) + 1", 0, "v1 = √x", "! slope inf begins here"),
    ],
)
def test_only_the_node_where_trouble_began_is_marked(formula, x, heading, remark):
    boxes = texts(ag.draw(after_backward(ag.from_formula(formula, x=x))), "node")
    assert [(lines[0], lines[-1]) for lines in boxes if "!" in lines[-1]] == [(heading, remark)]


def test_a_branch_not_taken_is_dashed_and_says_so():
    picture = ag.draw(ag.maximum(Value(1), Value(2)))
    dashed = ["stroke-dasharray" in ET.tostring(e, "unicode") for e in parts(picture, "edge")]
    assert sorted(zip(dashed, texts(picture, "edge"), strict=True)) == [
        (False, ["1"]),
        (True, ["0 (off)"]),
    ]


def test_highlight_thickens_the_paths_of_one_weight():
    picture = ag.draw(after_backward(dnn()), highlight="w_1,1")
    boxes = zip(parts(picture, "node"), texts(picture, "node"), strict=True)
    bold = {lines[0].split()[0] for box, lines in boxes if box[0].get("stroke-width") == "3"}
    through = {f"{stem}_{k}{end}" for k in "123" for stem, end in [("n", ",1"), "z ", "p "]}
    assert bold == {"w_1,1", "a_1", "Output", "e", *map(str.strip, through)}
    assert "3 paths from w_1,1 to Loss" in words(picture)


@pytest.mark.parametrize("level", ["op", "neuron", "layer"])
def test_blanks_hold_no_answer_anywhere_in_the_source(level):
    root = after_backward(textbook.ThreeLayerDNN(2, 3, seed=2).loss([0.5, -1], 0))
    picture = ag.draw(root, level, show="blanks")
    given = [node.data for node in ag.topological_order(root) if not node.parents]
    text = " ".join(ET.fromstring(picture.svg()).itertext())
    decimals = set(re.findall(r"-?\d+\.\d+", text))
    assert decimals and decimals <= {f"{number:.4g}" for number in given}
    assert not re.search(r"grad -?\d", text)
    assert not re.search("<title|<!--|xlink:title", picture.svg())
    assert 'border="1"' in picture.dot.source


def test_values_alone_show_no_derivative():
    picture = ag.draw(after_backward(circuit()), show="values")
    assert "grad" not in words(picture)
    assert texts(picture, "edge") == [[]] * 4


def test_a_long_chain_says_how_much_is_not_shown():
    node = Value(0.5, "x")
    for _ in range(50_000):
        node = (node * 1.0001).sin()
    shown = words(ag.draw(after_backward(node)))
    hidden = int(re.search(r"([\d,]+) nodes not shown", shown)[1].replace(",", ""))
    assert hidden + shown.count(" = ") == 100_001
    assert "x = 0.5" in shown


def test_a_batch_is_summed_up_by_layer():
    model = nn.MLP(2, [16, 16, 1], seed=0)
    shown = words(ag.draw(after_backward(ag.mean(model([k, 1]) ** 2 for k in range(50)))))
    slopes = [p.grad for p in model.layers[1].parameters()]
    assert shown.count("16 relu neurons, 50 calls") == 2
    assert "272 parameters" in shown
    assert f"grad {min(slopes):.4g} to {max(slopes):.4g}" in shown
    assert "not shown" in shown


def test_every_operation_a_primitive_and_their_gradient_graphs_draw_and_step():
    cube = ag.primitive("<cube>", lambda x: x**3, lambda x, out: (3 * x**2,))
    x, y = Value(0.3, "x"), Value(0.7, "y")
    results = [cube(x)]
    for name, op in ops.TABLE.items():
        _, [point, *_], fixed = OPERATIONS[name]
        results.append(
            op(*(float(p) if k in fixed else x if k else y for k, p in enumerate(point)))
        )
    results = [result for result in results if isinstance(result, Value)]
    root = ag.total(results)
    assert len(texts(ag.draw(root, "op"), "node")) == len(results) + 3
    assert "v1 = <cube>(x)" in words(ag.draw(root, "op"))
    [slope] = ag.gradients(root, [x], create_graph=True)
    assert f"value {slope.data:.4g}" in words(ag.draw(slope, "op"))
    assert "Backward 1 of" in ag.Stepper(slope).html()


def test_a_compiled_call_is_one_node_over_all_its_parameters():
    model = nn.MLP(2, [16, 16, 1], seed=0)
    root = after_backward(ag.jit(lambda x: model(x) ** 2)([1.0, 2.0]))
    assert texts(ag.draw(root), "node")[0][0] == "337 parameters"
    assert "Backward 337 of 337" in ag.Stepper(root).html()


@pytest.mark.parametrize(
    "build", [dnn, lambda: nn.squared_error(nn.MLP(2, [3, 3, 1], seed=1)([1, 2]), 1)]
)
def test_a_small_network_is_legible_on_a_slide(browser, build):
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    picture = ag.draw(after_backward(build()))
    page.set_content(
        f"<style>svg{{position:fixed;inset:0;width:100%;height:100%}}</style>{picture.svg()}"
    )
    labels = page.evaluate(
        """[...document.querySelectorAll("text")].map((text) => ({
            px: parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a,
            rim: text.closest(".node")?.firstElementChild.getBoundingClientRect().right ?? 1920,
            ...text.getBoundingClientRect().toJSON()}))"""
    )
    page.close()
    assert min(label["px"] for label in labels) >= 16
    assert all(label["right"] < label["rim"] for label in labels)
    for a, b in combinations(labels, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 1


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_saving(tmp_path, name, start, capfd):
    assert ag.draw(circuit()).save(tmp_path / name).read_bytes().startswith(start)
    assert capfd.readouterr() == ("", "")


def test_a_notebook_gets_an_image_that_follows_edits_to_the_graph():
    picture = ag.draw(circuit())
    assert isinstance(picture.dot, graphviz.Digraph)
    assert "ivory" not in picture.svg()
    picture.dot.attr(bgcolor="ivory")
    data = re.match(r'<img src="data:image/svg\+xml;base64,(.*?)"', picture._repr_html_())[1]
    assert 'fill="ivory"' in base64.b64decode(data).decode()


def test_another_process_draws_the_same_picture():
    script = (
        "import autograd_lite as ag; m = ag.nn.MLP(2, [3, 1], seed=0);"
        "print(ascii([ag.draw(sum(m([k, 1]) for k in range(n))).svg() for n in (1, 9)]))"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second


def test_the_pictures_in_the_docs_are_current():
    for name, picture in [
        ("circuit", ag.draw(after_backward(circuit()))),
        ("dnn", ag.draw(after_backward(dnn()), highlight="w_1,1")),
    ]:
        saved = ET.parse(IMAGES / f"{name}.svg").iter(f"{SVG}text")
        assert "\n".join(text.text for text in saved) == words(picture)


def test_mistakes_get_clear_errors(tmp_path):
    with pytest.raises(TypeError, match="such as a loss, not list"):
        ag.draw([Value(1)])
    for options, message in [
        ({"level": "ops"}, 'level is "auto"'),
        ({"show": "all"}, 'show is "auto"'),
        ({"highlight": Value(1)}, "not in this graph"),
    ]:
        with pytest.raises(ValueError, match=message):
            ag.draw(circuit(), **options)
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf or \.dot, not 'jpg'"):
        ag.draw(circuit()).save(tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


def test_a_failed_or_slow_layout_is_an_error_and_no_crash(monkeypatch):
    with pytest.raises(RuntimeError, match="Graphviz failed"):
        layout.render(["digraph {"], "svg")
    monkeypatch.setattr(layout, "SECONDS", 1e-4)
    with pytest.raises(RuntimeError, match="the layout took more than"):
        ag.draw(circuit()).svg()


def test_missing_system_libraries_are_named(tmp_path, monkeypatch):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: cannot open')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(ImportError, match=r"libX11\.so\.6.*apt install libglib2"):
        ag.draw(circuit()).svg()


def test_a_neuron_used_at_each_time_step_says_that_its_weights_are_shared():
    cell, state = nn.Neuron(2, "tanh", seed=0), Value(0)
    for x in (1, 0.5, -1):
        state = cell([Value(x), state])
    assert "are one weight" in ag.draw(state, level="neuron", show="gradients").svg()
