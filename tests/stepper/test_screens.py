"""The page measured on each screen that it is made for, in both themes."""

import pytest

import autograd_lite as ag
from tests.browsers import (
    LAPTOP,
    NOTEBOOK,
    PHONE,
    PROJECTOR,
    accessibility_faults,
    clipped,
    press,
    settle,
    smallest_text,
)
from tests.stepper.graphs import batch, classifier, dnn

SCREENS = {"projector": PROJECTOR, "laptop": LAPTOP, "notebook": NOTEBOOK, "phone": PHONE}


def is_all_in_sight(page):
    """Whether the working and the buttons are on the screen together, with nothing to scroll."""
    return page.evaluate("""() => {
        const [working, bar] = ["#working", "nav"].map(
            (part) => document.querySelector(part).getBoundingClientRect());
        const { scrollWidth, scrollHeight } = document.documentElement;
        const fits = scrollWidth <= innerWidth && scrollHeight <= innerHeight;
        return fits && working.bottom <= bar.top;
    }""")


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("build", [dnn, classifier])
def test_all_of_every_step_can_be_read(visit, build, screen):
    page = visit(ag.Stepper(build()), SCREENS[screen])
    room = page.locator("#picture").bounding_box()
    for _ in range(int(page.get_attribute("#slider", "max"))):
        press(page, "ArrowRight")
        assert screen == "phone" or page.locator("#picture").bounding_box() == room
        assert clipped(page) == []
        assert is_all_in_sight(page)
        assert smallest_text(page, "#working math") >= 15
    assert smallest_text(page) >= {"projector": 20, "laptop": 14}.get(screen, 12)


@pytest.mark.parametrize("screen", SCREENS)
def test_the_picture_stays_legible_when_a_panel_opens(visit, screen):
    page = visit(ag.Stepper(dnn()), SCREENS[screen])
    for opener in ["#toggle-table", "#rows [value='w_1,1']", "#toggle-table"]:
        page.click(opener)
        settle(page)
        assert clipped(page) == []
        assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
        if page.is_visible("#picture"):
            assert smallest_text(page) >= 12
    assert page.locator("#picture").bounding_box()["height"] >= 200


def test_wide_matrices_need_no_sideways_scrolling_on_a_phone(visit):
    page = visit(ag.Stepper(batch()), PHONE)
    for _ in range(int(page.get_attribute("#slider", "max"))):
        page.tap("#next")
        assert clipped(page) == []
        assert smallest_text(page, "#working mn") >= 10


@pytest.mark.parametrize("screen", ["laptop", "notebook"])
def test_stepping_by_node_shows_all_of_the_working(visit, screen):
    page = visit(ag.Stepper(dnn()), SCREENS[screen])
    page.get_by_label("Step by").select_option("node")
    settle(page)
    page.fill("#slider", page.get_attribute("#slider", "max"))
    page.click("#lines [value=Output]")
    assert page.inner_text("#title") == "Backward 5 to 10 of 46: from Output"
    assert page.locator("#working .equation").count() == 18
    assert is_all_in_sight(page)
    assert clipped(page) == []


def test_a_finger_can_hit_every_control(visit):
    page = visit(ag.Stepper(dnn()), PHONE)
    controls = page.locator(":is(nav, header, #tools) :is(button, select, input):visible").all()
    assert len(controls) >= 10
    for control in controls:
        box = control.bounding_box()
        assert min(box["width"], box["height"]) >= 44


@pytest.mark.parametrize(
    ("screen", "theme"), [("laptop", "light"), ("laptop", "dark"), ("phone", "light")]
)
def test_axe_finds_no_fault_and_the_theme_is_followed(visit, screen, theme):
    page = visit(ag.Stepper(classifier()), SCREENS[screen], color_scheme=theme)
    red = "(e) => parseInt(getComputedStyle(e).%s.slice(4))"
    paper = page.eval_on_selector("body", red % "backgroundColor")
    box = page.eval_on_selector("#picture .box > path", red % "fill")
    assert [paper < 60, box < 60] == [theme == "dark"] * 2
    assert accessibility_faults(page) == []
    press(page, "End")
    page.click("#toggle-table")
    assert accessibility_faults(page) == []
    page.click("#rows button >> nth=0")
    settle(page)
    assert accessibility_faults(page) == []
