import re
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, textbook

SVG = "{http://www.w3.org/2000/svg}"


def fan_out():
    return ag.from_formula("c = a + b; d = b + 1; e = c*d", a=2, b=1)


def dnn():
    return textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0)


def test_next_and_back_walk_the_steps_and_touch_no_gradient():
    root = fan_out()
    stepper = ag.Stepper(root)
    assert stepper.back() is None
    taken = [(step.parent.label, step.after) for step in iter(stepper.next, None)]
    assert taken == [("c", 2), ("d", 3), ("b", 3), ("a", 2), ("b", 5)]
    assert "∂e/∂b = 3 + 2 × 1 = 5" in repr(stepper)
    assert (stepper.back().after, stepper.position) == (5, 4)
    assert {node.grad for node in ag.topological_order(root)} == {0}


@pytest.mark.parametrize("build", [fan_out, dnn, lambda: ag.from_formula("max(a*a, 1)", a=0.5)])
def test_frames_differ_in_their_text_and_never_in_their_geometry(build, tmp_path):
    stepper = ag.Stepper(build())
    files = stepper.save_frames(tmp_path / "new" / "folder")
    assert files == sorted(files)
    assert len({file.read_text() for file in files}) == len(stepper.steps) + 1
    geometries = set()
    for file in files:
        svg = ET.parse(file).getroot()
        arrowheads = svg.findall(f".//*[@class='edge']/{SVG}polygon")  # grow when they are lit
        shapes = (s.get("d") or s.get("points") for s in svg.iter() if s not in arrowheads)
        geometries.add((svg.get("viewBox"), *filter(None, shapes)))
    assert len(geometries) == 1


def test_frames_show_a_gradient_unreached_then_partial_then_final(tmp_path):
    shown = []
    for file in ag.Stepper(fan_out()).save_frames(tmp_path, forward=True):
        lines = [text.text for text in ET.parse(file).iter(f"{SVG}text")]
        shown.append(lines[lines.index("b = 1") + 1])
    assert shown == ["grad ?"] * 7 + ["grad 3 + …"] * 2 + ["grad 5"]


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
    stepper = ag.Stepper(nn.MLP(2, [40, 40, 1], seed=0)([1, 2]))
    with pytest.raises(ValueError, match="a page holds at most 2,000"):
        stepper.save(tmp_path / "page.html")
    with pytest.raises(ValueError, match="frames holds at most 300"):
        stepper.save_frames(tmp_path)
    assert stepper.next().upstream == 1
    assert stepper._repr_html_().startswith("<img")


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
