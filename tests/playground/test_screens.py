"""The playground on a laptop and on a phone."""

import pytest

from autograd_lite.playground.examples import GALLERY
from tests.browsers import LAPTOP, PHONE, accessibility_faults, clipped, settle, smallest_text
from tests.playground.driver import Student


def is_in_sight(locator):
    """Whether it is on the screen, with nothing over its middle."""
    return locator.evaluate(
        """(element) => {
            const { x, y, width, height } = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


@pytest.mark.parametrize(("screen", "theme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_results_come_into_sight_and_nothing_is_clipped(server, visit, screen, theme):
    page = visit(server.address, screen, color_scheme=theme)
    student = Student(page)
    for button, result in (("Nudge up", "#nudge-result"), ("One step", "#curve")):
        student.click(button)
        assert all(is_in_sight(page.locator(part)) for part in (result, "#picture", "#next"))
        assert clipped(page) == []
    student.click("Table", 2)
    student.fill("Formula", "L = sum(Wx)")
    assert accessibility_faults(page) == []
    student.click("Examples")
    assert clipped(page) == []


def test_every_example_can_be_read_on_a_laptop_without_scrolling_to_its_controls(server, visit):
    student = Student(visit(server.address))
    for example in GALLERY:
        student.choose(example.title)
        assert smallest_text(student.page) >= 12
        assert is_in_sight(student.page.locator("#train"))


def test_a_finger_drags_a_number_while_the_picture_is_in_sight(server, visit):
    page = visit(server.address, PHONE)
    cell = Student(page).field("y")
    cell.evaluate("(cell) => cell.scrollIntoView({ block: 'center' })")
    box, before = cell.bounding_box(), page.locator("#picture").text_content()
    touch = page.context.new_cdp_session(page)
    for kind, right in [
        ("touchStart", 0),
        ("touchMove", 20),
        ("touchMove", 42),
        ("touchEnd", None),
    ]:
        points = [] if right is None else [{"x": box["x"] + 9 + right, "y": box["y"] + 20}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    settle(page)
    assert cell.input_value() == "1.5"
    assert page.locator("#picture").text_content() != before
    assert is_in_sight(page.locator("#picture"))
    assert not cell.evaluate("(cell) => cell === document.activeElement")  # so no keyboard opens
