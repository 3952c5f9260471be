import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite import Value
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.diagram import layout
from autograd_lite.diagram.lettering import measure
from autograd_lite.diagram.levels import build_diagram
from autograd_lite.diagram.parts import Slot
from tests.diagram.graphs import CASES, batch, case, dnn


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("level", ["op", "line", "neuron", "layer"])
def test_a_changed_number_needs_no_layout(level, monkeypatch):
    problem = CASES["a classifier"]

    def drawn(**changes):
        root = ag.from_formula(problem["formula"], **problem["values"] | changes)
        diagram = build_diagram(Walkthrough(root), level)
        return diagram.svg({}), diagram.svg(diagram.opening())

    empty, filled = drawn()
    monkeypatch.setattr(layout, "run_graphviz", None)
    for x in ([-123456.789, 1e-9], [0, 0], [1e308, 1e308]):
        assert drawn(x=x)[0] == empty
        assert drawn(x=x)[1] != filled


@pytest.mark.parametrize("level", ["op", "line", "neuron", "layer"])
def test_the_steps_fill_every_slot(level):
    walk = Walkthrough(case("a classifier"))
    diagram = build_diagram(walk, level)
    fills = diagram.opening() | diagram.values(walk.inner) | diagram.gradients({walk.root: 1})
    for step in walk.steps:
        fills |= diagram.gradients({step.parent: step.after}, step.final)
        fills |= diagram.slopes([(step.node, step.position)])
    assert {fills[slot.id].state for slot in diagram.slots} <= {"known", "final", "off"}


def test_a_step_on_a_shared_weight_lights_its_one_connection_and_its_cells():
    walk = Walkthrough(batch())
    diagram, weight = build_diagram(walk, "neuron"), walk.find("w2_3,1")
    lit = [diagram.between([s.node], [s.parent]) for s in walk.steps if s.parent is weight]
    assert len(lit) == 4 and len({ids[0] for ids in lit}) == 1
    clicks = [key for key, node in diagram.targets().items() if node is weight]
    assert len(clicks) == 3 and set(clicks) <= set(lit[0])


def test_the_two_arrows_of_a_square_are_told_apart():
    x = Value(3, "x")
    walk = Walkthrough(x * x)
    diagram = build_diagram(walk)
    assert diagram.between([walk.root], [x], 0)[0] != diagram.between([walk.root], [x], 1)[0]


@pytest.mark.parametrize("level", ["op", "line", "neuron"])
def test_frames_share_one_geometry(level):
    walk = Walkthrough(dnn())
    diagram, places = build_diagram(walk, level), set()
    for step in walk.steps[::9]:
        lit = diagram.between([step.node], [step.parent])
        fills = diagram.opening() | diagram.gradients({step.parent: step.after})
        svg = diagram.picture(fills, lit, ["long " * len(lit) ** 2]).svg()
        places.add(tuple(re.findall(r'viewBox="[^"]*"|<text x="[^"]*" y="[^"]*"', svg)))
    assert len(places) == 1


@given(st.floats(-1e99, 1e99).filter(lambda x: abs(x) > 1e-99), st.sampled_from([(57, 3), (76, 4)]))
def test_any_number_fits_its_cell_and_reads_back(number, cell):
    width, digits = cell
    text = Slot("value", "", width, 19, Value(0), digits).fill(number, "known").text
    assert measure(text) <= width
    close = 0.05 if 1e-9 < abs(number) < 1e9 else 0.5
    assert float(text.replace("−", "-")) == pytest.approx(number, rel=close, abs=0)
