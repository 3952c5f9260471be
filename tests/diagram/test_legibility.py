"""Pictures measured in a browser, at the size at which a student sees them."""

from itertools import combinations

import pytest

import autograd_lite as ag
from autograd_lite import nn
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram.levels import build_diagram
from autograd_lite.diagram.svg import stylesheet
from tests.browsers import smallest_text
from tests.diagram.graphs import CASES, after_backward, batch, case, dnn, students_network

NEURON = {"w0": 2, "x0": -1, "w1": -3, "x1": -2, "w2": -3}
GRAPHS = {name: lambda name=name: case(name) for name in CASES} | {
    "DNN": dnn,
    "MLP": batch,
    "student's MLP": lambda: batch(students_network()),
    "MLP on one row": lambda: nn.squared_error(nn.MLP(3, [4, 4, 1], seed=0)([2, 3, -1]), 1),
    "2-2-2": lambda: nn.squared_error(nn.MLP(2, [2, 2], "sigmoid", seed=0)([0.05, 0.1]), [0, 1]),
    "neuron": lambda: nn.Neuron(2, "sigmoid", seed=0)([1, 2]),
    "typed neuron": lambda: ag.from_formula("L = (σ(w0*x0 + w1*x1 + w2) - y)^2", y=1, **NEURON),
    "CS231n's neuron": lambda: ag.from_formula("1/(1 + exp(-(w0*x0 + w1*x1 + w2)))", **NEURON),
}

MEASURE = """[...document.querySelectorAll("text")].filter((t) => t.textContent).map((text) => {
    const rim = text.closest(".slot, .box")?.firstElementChild ?? text.ownerSVGElement;
    const { left, right, top, bottom } = text.getBoundingClientRect();
    const edges = rim.getBoundingClientRect(), em = 14 * text.getScreenCTM().a;
    const middle = (top + bottom) / 2, inside = left > edges.left - 1 && right < edges.right + 1;
    return { text: text.textContent, left, right, inside,
        top: middle - em / 2, bottom: middle + em / 2 };
})"""


@pytest.fixture(scope="module")
def page(browser):
    page = browser.new_page()
    yield page
    page.close()


def show(page, svg, width, height, style=""):
    page.set_content(f"<style>svg{{width:{width}px;height:{height}px}}{style}</style>{svg}")


@pytest.mark.parametrize("name", GRAPHS)
def test_in_a_notebook_the_text_is_12_pixels_and_none_collides(page, name):
    show(page, ag.draw(after_backward(GRAPHS[name]())).svg(), 800, 760)
    assert smallest_text(page, "text, tspan") >= 12
    labels = page.evaluate(MEASURE)
    assert not [label["text"] for label in labels if not label["inside"]]
    for a, b in combinations(labels, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 1, (a, b)


@pytest.mark.parametrize(("frame", "least"), [((1060, 480), 14), ((1920, 1080), 16)])
def test_the_dnn_is_legible_on_a_laptop_and_on_a_slide(page, frame, least):
    diagram = build_diagram(Walkthrough(dnn()), frame=frame, pannable=True)
    show(page, diagram.svg(diagram.opening()), *frame)
    assert smallest_text(page, "text, tspan") >= least


@pytest.mark.parametrize("name", ["DNN", "a classifier", "typed neuron"])
def test_blanks_print_at_9_points_on_a4(name):
    width, height = ag.draw(GRAPHS[name](), show="blanks", frame=(775, 1100)).size
    assert 14 * min(500 / width, 710 / height) >= 9  # 176 by 250 mm, in points


def test_a_dark_page_restyles_every_part(page):
    walk = Walkthrough(dnn())
    diagram = build_diagram(walk)
    fills = diagram.values(walk.order) | diagram.gradients(walk.gradients)
    show(page, diagram.svg(fills), 800, 760, f":root{{color-scheme:dark}}{stylesheet()}")
    lightness = """(all) => all.map((part) => getComputedStyle(part).fill.match(/\\d+/g)
        .slice(0, 3).reduce((sum, channel) => sum + channel / 765, 0))"""
    assert min(page.eval_on_selector_all("text", lightness)) > 0.6
    assert max(page.eval_on_selector_all(".box > path, .box > ellipse", lightness)) < 0.2
