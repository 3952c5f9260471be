import json
import re
import subprocess
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.stepper.data import page_data
from tests.stepper.graphs import batch, classifier, dnn, fan_out

SVG = "{http://www.w3.org/2000/svg}"
CASES = json.loads((Path(__file__).parents[1] / "data" / "matrices.json").read_text("utf-8"))[
    "cases"
]


def ends(stepper):
    return [f"{step.node.label}>{step.parent.label}" for step in stepper.steps]


def test_next_and_back_walk_the_steps_and_touch_no_gradient():
    root = fan_out()
    stepper = ag.Stepper(root)
    assert stepper.back() is None
    taken = [(step.parent.label, step.after) for step in iter(stepper.next, None)]
    assert taken == [("c", 2), ("d", 3), ("b", 3), ("a", 2), ("b", 5)]
    assert "∂e/∂b = 3 + 2 × 1 = 5" in repr(stepper)
    assert (stepper.back().after, stepper.position) == (5, 4)
    assert {node.grad for node in ag.topological_order(root)} == {0}


def test_steps_go_by_line_for_arrays_or_when_asked_and_otherwise_by_edge():
    assert ends(ag.Stepper(classifier())) == ["L>s", "s>V", "s>h", "h>z", "z>W", "z>x", "z>b"]
    assert ends(ag.Stepper(classifier(), "layer"))[-3:] == ["h>W", "h>x", "h>b"]
    for root, level in [(classifier(), "op"), (dnn(), "auto"), (batch(), "auto"), (dnn(), "layer")]:
        assert ends(ag.Stepper(root, level)) == [
            f"{step.node.label}>{step.parent.label}" for step in ag.backprop_steps(root)
        ]
    assert ends(ag.Stepper(dnn(), "line"))[-2:] == ["a>W", "a>x"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("level", ["auto", "op"])
def test_wrt_ends_with_the_gradient_that_pytorch_gives(case, level):
    root = ag.from_formula(case["formula"], **case["values"])
    for name, expected in case["gradients"].items():
        stepper = ag.Stepper(root, level, wrt=name)
        assert len(stepper.steps) <= len(ag.Stepper(root, level).steps)
        found = {s.parent.label: s.after for s in iter(stepper.next, None) if s.final}
        if level == "op" and np.ndim(expected):
            places = (",".join(str(k + 1) for k in at) for at in np.ndindex(np.shape(expected)))
            found[name] = [found.get(f"{name}_{place}", 0) for place in places]
        assert np.ravel(found[name]) == pytest.approx(np.ravel(expected), abs=1e-12)


def test_wrt_takes_an_array_an_entry_or_a_name_and_leaves_out_the_rest():
    W, x = ag.array([[1, 2], [3, 4]], "W"), ag.array([1, -1], "x")
    root = ag.total((W @ x).named("z") ** 2).named("L")
    for wrt in (W, "W", W[0, 1], "W_1,2"):
        assert ends(ag.Stepper(root, wrt=wrt)) == ["L>z", "z>W"]
    assert ends(ag.Stepper(fan_out(), wrt="a")) == ["e>c", "c>a"]
    with pytest.raises(ValueError, match="'W'"):
        ag.Stepper(root, wrt="w")


def test_a_step_by_line_prints_its_matrices_as_grids():
    stepper = ag.Stepper(classifier(), wrt="W")
    while stepper.next():
        pass
    assert repr(stepper).startswith("Backward 4 of 4: from z to W\n  Chain rule: ∂L/∂W = ∂L/∂z xᵀ")
    assert "⎡-1.905  -0.9526⎤" in repr(stepper)


@pytest.mark.parametrize(
    "build", [fan_out, dnn, classifier, lambda: ag.from_formula("max(a*a, 1)", a=0.5)]
)
def test_frames_differ_in_their_text_and_never_in_their_geometry(build, tmp_path):
    stepper = ag.Stepper(build())
    files = stepper.save_frames(tmp_path / "new" / "folder")
    assert files == sorted(files)
    assert len({file.read_text() for file in files}) == len(stepper.steps) + 1
    geometries = set()
    for file in files:
        svg = ET.parse(file).getroot()
        boxes = svg.findall(f".//{SVG}g[@class]/{SVG}path")
        outlines = [box.get("d") for box in boxes if box.get("fill") != "none"]
        cells = [(cell.get("x"), cell.get("y")) for cell in svg.iter(f"{SVG}rect")]
        assert outlines and cells
        geometries.add((svg.get("viewBox"), *outlines, *cells))
    assert len(geometries) == 1


def test_frames_show_a_gradient_unreached_then_partial_then_final(tmp_path):
    shown = []
    for file in ag.Stepper(fan_out()).save_frames(tmp_path, forward=True):
        lines = ["".join(text.itertext()) for text in ET.parse(file).iter(f"{SVG}text")]
        shown.append(lines[lines.index("grad", lines.index("b")) + 1])
    assert shown == ["?"] * 7 + ["3 + …"] * 2 + ["5"]


def test_png_frames_have_one_size(tmp_path):
    files = ag.Stepper(fan_out()).save_frames(tmp_path, "png")
    assert len({file.read_bytes()[:24] for file in files}) == 1


def test_a_stale_graph_asks_for_a_new_forward_pass():
    x = Value(2)
    root = x * x
    stepper = ag.Stepper(root)
    x.data = 3
    for attempt in (stepper.html, lambda: ag.Stepper(root)):
        with pytest.raises(ValueError, match="Run the forward pass again"):
            attempt()


def test_past_the_limits_it_refuses_but_still_steps_and_shows_a_picture(tmp_path):
    stepper = ag.Stepper(nn.MLP(2, [40, 40, 1], seed=0)([1, 2]), "op")
    with pytest.raises(ValueError, match="a page holds at most 2,000"):
        stepper.save(tmp_path / "page.html")
    with pytest.raises(ValueError, match="frames holds at most 300"):
        stepper.save_frames(tmp_path)
    assert stepper.next().upstream == 1
    assert stepper._repr_html_().startswith("<img")


def test_a_network_with_too_many_edges_still_has_a_page_by_line():
    walk = Walkthrough(nn.MLP(2, [40, 40, 1], seed=0)([1, 2]))
    scene = page_data(walk)
    assert scene["strides"] == ["line"]
    assert "op" not in scene["levels"]
    assert len(ag.Stepper(walk.root).html()) < 500_000


def test_new_numbers_leave_the_picture_as_it_is():
    def scene(x):
        return page_data(Walkthrough(ag.from_formula("f = ‖W x‖²", W=[[1, 2], [3, 4]], x=x)))

    small, wild = scene([1, 2]), scene([-1e300, float("nan")])
    assert small["opening"] != wild["opening"]
    assert small["picture"] == scene([-123.456, 0])["picture"]
    json.dumps(wild, allow_nan=False)


def test_marimo_gets_the_frame_alone():
    kind, output = ag.Stepper(fan_out())._mime_()
    assert (kind, output.count("<iframe"), output.count("<img")) == ("text/html", 1, 0)


def test_wrong_file_types_are_refused(tmp_path):
    with pytest.raises(ValueError, match=r"save it as \.html"):
        ag.Stepper(fan_out()).save(tmp_path / "page.svg")
    with pytest.raises(ValueError, match="not 'gif'"):
        ag.Stepper(fan_out()).save_frames(tmp_path / "frames", "gif")
    assert not list(tmp_path.iterdir())


def test_a_notebook_output_is_small():
    assert len(ag.Stepper(dnn())._repr_html_().encode()) < 300_000


def test_the_diagnosis_loads_only_for_a_quiz():
    script = "import sys, autograd_lite as ag; ag.Stepper(ag.Value(1)); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert re.findall(r"autograd_lite\.practice\.(\w+)", loaded) == []


@pytest.mark.parametrize("level", ["op", "line"])
def test_the_forward_pass_says_where_nan_and_an_infinite_slope_begin(level):
    with pytest.warns(RuntimeWarning):
        root = ag.from_formula("q = log(x); r = sqrt(y); f = q * r", x=-1, y=0)
    moments = page_data(Walkthrough(root), level)["moments"]
    assert [moment["remark"] for moment in moments if moment["phase"] == "forward"] == [
        "This is where nan begins.",
        "This is where a local derivative of ∞ begins.",
        "",
    ]
