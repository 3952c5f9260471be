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
from tests.stepper.graphs import attention, batch, classifier, dnn, long_names, rnn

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


def test_in_a_notebook_each_step_shows_its_edge_and_its_result_together(visit):
    page = visit(ag.Stepper(dnn()), NOTEBOOK)
    frame = page.locator("#picture").bounding_box()
    press(page, "End")
    while page.inner_text("#title").startswith("Backward"):
        for part in page.locator("#picture :is(.arrow.lit, .gradient.changed)").all():
            box = part.bounding_box()
            assert frame["y"] <= box["y"] <= frame["y"] + frame["height"] - box["height"]
        press(page, "ArrowLeft")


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


def nested_fractions():
    formula = "z = w*x + b; p = 1/(1 + exp(-z)); q = 1/(1 + 1/p); r = sqrt(q)/2; L = (r - y)^2/2"
    return ag.from_formula(formula, w=1, x=2, b=0, y=1)


@pytest.mark.parametrize("build", [rnn, attention, nested_fractions])
def test_the_strip_cuts_through_no_line_and_shows_the_current_one(visit, build):
    page = visit(ag.Stepper(build(), "line"), NOTEBOOK)
    for width in (850, 600, 390):
        page.set_viewport_size({"width": width, "height": 560})
        for line in page.locator("#lines button").all():
            line.dispatch_event("click")
            cut = page.evaluate("""() => {
                const strip = document.querySelector("#lines").getBoundingClientRect();
                return [...document.querySelectorAll("#lines button math")].filter((maths) => {
                    const { top, bottom } = maths.getBoundingClientRect();
                    const isIn = top >= strip.top - 1 && bottom <= strip.bottom + 1;
                    const isOut = bottom <= strip.top + 1 || top >= strip.bottom - 1;
                    return !isIn && (!isOut || maths.closest("[aria-current]"));
                }).map((maths) => maths.textContent);
            }""")
            assert cut == []


def test_a_long_rule_fits_the_column_of_lines(visit):
    page = visit(ag.Stepper(attention()))
    press(page, "End")
    assert "row_sums" in page.text_content("#lines")
    assert clipped(page) == []


@pytest.mark.parametrize("screen", ["laptop", "phone"])
def test_long_names_are_neither_clipped_nor_tiny(visit, screen):
    page = visit(ag.Stepper(long_names()), SCREENS[screen])
    press(page, "End")
    assert clipped(page) == []
    assert smallest_text(page, "#working math, #lines math") >= 15
    page.locator("#rows button").first.dispatch_event("click")
    page.wait_for_selector("#paths li")
    assert clipped(page) == []
    assert smallest_text(page, "#paths math") >= 15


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
