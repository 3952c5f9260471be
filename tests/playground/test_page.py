"""All that a student does on the page, both on the server and under Pyodide."""

import json
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.formula import Formula
from autograd_lite.playground.examples import DNN, GALLERY
from autograd_lite.playground.page import standalone_page
from tests.browsers import LAPTOP, press, settle
from tests.playground.driver import Student, stand_in_for_cdn

CIRCUIT = {"formula": "q = x + y\nf = q * z", "values": {"x": -2, "y": 5, "z": -4}}


@pytest.fixture(scope="module", params=["server", "pyodide"])
def tab(request, browser, tmp_path_factory):
    """One tab for each way, because Pyodide takes seconds to start."""
    if request.param == "server":
        address = request.getfixturevalue("server").address
    else:
        file = tmp_path_factory.mktemp("page") / "playground.html"
        file.write_text(standalone_page(DNN), "utf-8")
        address = file.as_uri()
    context = browser.new_context(**LAPTOP)
    context.route("https://**/*", stand_in_for_cdn())
    page = context.new_page()
    page.set_default_timeout(90_000)
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(address)
    yield page, complaints
    context.close()


@pytest.fixture
def student(tab):
    page, complaints = tab
    student = Student(page)
    follow_link(student, formula=DNN.formula, values=DNN.values)
    yield student
    found, complaints[:] = complaints[:], []
    assert found == []


def follow_link(student, formula, **fields):
    fields = {name: json.dumps(value) for name, value in fields.items()}
    go_to(student, urlencode({"formula": formula, **fields}))


def go_to(student, fragment):
    student.page.evaluate(
        """(hash) => new Promise((done) => {
            history.replaceState(null, "", "#");
            addEventListener("hashchange", done, { once: true });
            location.hash = hash;
        })""",
        fragment,
    )
    settle(student.page)


def held(student):
    """The number in each input's cell, to all its digits, by the cell's name."""
    return student.page.eval_on_selector_all(
        ".cells input", "(all) => Object.fromEntries(all.map((c) => [c.ariaLabel, +c.title]))"
    )


def by_backward(formula, values):
    root = Formula(formula).build(values).root
    root.backward()
    return Walkthrough(root).labelled


def number(text):
    return float(text.replace("−", "-"))


def assert_agrees(student, formula, values):
    """At the end of the pass, the table has the values and gradients that `backward` gives."""
    student.page.locator("#slider").press("End")
    nodes = by_backward(formula, values)
    rows = student.page.eval_on_selector_all(
        "#rows tr",
        """(rows) => rows.filter((row) => row.querySelector("button")).map(({ cells }) =>
            [cells[0].firstChild.value, cells[1].textContent, cells[2].textContent])""",
    )
    assert len(rows) >= 2
    for name, value, gradient in rows:
        expected = (nodes[name].data, nodes[name].grad)
        assert (number(value), number(gradient)) == pytest.approx(expected, rel=1e-3, abs=1e-12)


def picture_text(student):
    return student.page.locator("#picture").text_content()


def places(student):
    return student.page.eval_on_selector_all(
        "#picture .box > :first-child", "(all) => all.map((box) => box.getBoundingClientRect())"
    )


def test_every_example_shows_what_backward_gives(student):
    for example in GALLERY:
        student.choose(example.title)
        assert student.field("Formula").input_value() == example.formula
        assert student.text("heading") == example.title
        assert_agrees(student, example.formula, example.values)


def test_a_typed_formula_gets_inputs_though_its_x_was_a_vector(student):
    student.field("Formula").press("Control+a")
    for keys in ("q = x", "*y + bias", "\nf", " = tanh(q)"):  # a vector x would fit the third
        student.page.keyboard.type(keys)
        settle(student.page)
    assert list(held(student)) == ["x", "y", "bias"]
    assert_agrees(student, "q = x*y + bias; f = tanh(q)", held(student))


def test_a_word_that_ends_in_a_known_name_is_still_one_name(student):
    student.fill("Formula", "f = 2 ste")
    student.field("Formula").press("End")
    student.page.keyboard.type("p")
    settle(student.page)
    assert list(held(student)) == ["step"]


def test_a_pasted_matrix_formula_can_be_given_other_shapes(student):
    formula = "z = A v + c\nL = sum(tanh(z))"
    student.fill("Formula", formula)
    student.fill("A_2,1", "0.25")
    student.fill("Shape of A", "3x2")
    assert "3" in student.text("mistake")
    student.fill("Shape of c", "3")
    assert student.text("mistake") == ""
    student.fill("v_1", "[2; -1]")
    cells = held(student)
    assert cells["A_2,1"] == 0.25
    A = [[cells[f"A_{i},{j}"] for j in (1, 2)] for i in (1, 2, 3)]
    assert_agrees(student, formula, {"A": A, "v": [2, -1], "c": [cells[f"c_{i}"] for i in "123"]})


def test_a_mistake_is_marked_where_it_stands_and_the_picture_stays(student):
    before = picture_text(student)
    student.fill("Formula", "# 🙂\n" + DNN.formula.replace("W x", "Wx"))
    assert student.page.locator("#formula-marks .mistaken").text_content() == "Wx"
    assert picture_text(student) == before
    student.click("Operations")  # the last good picture still works
    student.click("Write W x")
    assert student.field("Formula").input_value() == "# 🙂\n" + DNN.formula
    assert_agrees(student, DNN.formula, DNN.values)


def test_a_name_can_be_kept_whole_and_a_line_of_numbers_can_become_an_input(student):
    student.fill("Formula", "k = 3\nf = k + x + y + xy")
    student.click("It is one name")
    student.click("Move k to the inputs")
    assert student.field("Formula").input_value() == "f = k + x + y + xy"
    assert held(student)["k"] == 3
    assert_agrees(student, "f = k + x + y + xy", held(student))


def test_typing_dragging_and_keys_keep_the_step_and_the_layout(student):
    student.click("Next", 9)
    title, working, layout = student.text("title"), student.text("working"), places(student)
    assert student.page.locator("#formula-marks .current").text_content() == "a = W x"
    student.fill("x_1", "−3/2")
    student.drag("W_2,1", 42)
    student.field("y").press("ArrowDown")
    student.field("y").press("Shift+ArrowDown")
    settle(student.page)
    assert (student.text("title"), places(student)) == (title, layout)
    assert student.text("working") != working
    W = [[0.1, -0.2], [0.9, 0.3], [-0.5, -0.6]]
    assert_agrees(student, DNN.formula, DNN.values | {"x": [-1.5, -1], "W": W, "y": 0.89})
    student.click("Undo", 2)
    assert (held(student)["W_2,1"], held(student)["x_1"]) == (0.4, -1.5)


def test_text_that_is_no_number_is_explained_and_loses_nothing(student):
    student.fill("x_1", "abc")
    assert student.text("input-mistake")
    assert student.field("x_1").input_value() == "0.5"
    student.field("x_1").click()
    student.page.keyboard.type("1.5x")  # the picture follows each key while it can
    student.field("x_1").blur()
    settle(student.page)
    assert student.text("input-mistake")
    assert (student.field("x_1").input_value(), held(student)["x_1"]) == ("0.5", 0.5)


def test_levels_and_paths_work_as_in_the_stepper_and_follow_the_numbers(student):
    for level in ("Neurons", "Layers", "Operations", "Lines"):
        student.click(level)
        assert_agrees(student, DNN.formula, DNN.values)
    student.click("Table")
    student.page.locator("#rows [value='W_2,1']").click()
    student.fill("y", "3")
    gradient = by_backward(DNN.formula, DNN.values | {"y": 3})["W_2,1"].grad
    assert student.page.locator("#paths-list .product").count() == 3
    assert f"{gradient:.4g}" in student.text("paths-sum").replace("−", "-")


def test_the_quiz_asks_about_the_students_own_numbers(student):
    follow_link(student, **CIRCUIT)
    student.fill("z", "7")
    student.click("Quiz me")
    answer = student.page.locator("#quiz input").first
    answer.fill("7")  # ∂f/∂q is z
    answer.press("Enter")
    assert "Right" in student.text("quiz")
    student.click("Quiz me")
    assert student.page.locator("#quiz").is_hidden()


def test_a_nudge_moves_the_loss_by_gradient_times_nudge(student):
    student.field("p_2").click()
    student.field("Nudge p₂ by").fill("0.001")
    student.click("Nudge down")
    before = by_backward(DNN.formula, DNN.values)
    after = by_backward(DNN.formula, DNN.values | {"p": [0.3, -0.701, 0.9]})
    predicted, moved = student.page.locator("#nudge-result td").all_text_contents()[-2:]
    assert number(predicted) == pytest.approx(-0.001 * before["p_2"].grad, rel=1e-3)
    assert number(moved) == pytest.approx(after["Loss"].data - before["Loss"].data, rel=1e-3)


def test_one_step_changes_the_chosen_weights_and_can_be_undone(student):
    start, nodes = held(student), by_backward(DNN.formula, DNN.values)
    student.field("N is a weight").uncheck()
    student.field("x is a weight").check()
    student.fill("Rate", "0.5")
    student.click("One step")
    expected = {
        name: value - 0.5 * nodes[name].grad if name[0] in "Wxp" else value
        for name, value in start.items()
    }
    assert held(student) == pytest.approx(expected, rel=1e-12)
    row = student.page.locator("#arithmetic td").first.text_content().replace("−", "-")
    assert row == f"← 0.1 - 0.5 × ({nodes['W_1,1'].grad:.4g}) = {expected['W_1,1']:.4g}"
    student.click("One step", 2)
    student.click("Undo", 3)
    assert held(student) == start


def test_training_draws_a_falling_loss_and_a_large_rate_says_that_it_diverges(student):
    follow_link(student, "L = (w - 3)^2", values={"w": 1})
    student.click("Train")
    assert held(student)["w"] == pytest.approx(3 - 2 * 0.8**50, rel=1e-12)
    points = student.page.locator("#curve-line").get_attribute("points").split()
    depths = [float(point.split(",")[1]) for point in points]
    assert (len(depths), depths) == (51, sorted(depths))
    student.click("Undo")
    student.fill("Rate", "5")
    student.click("Train")
    assert "diverges" in student.text("warning")
    student.click("Undo")
    assert held(student) == {"w": 1}


def test_training_can_be_stopped(student):
    student.page.evaluate(
        """() => {
            const button = document.getElementById("train");
            new MutationObserver((_, observer) => {
                if (button.textContent === "Stop") observer.disconnect(), button.click();
            }).observe(button, { childList: true });
        }"""
    )
    student.click("Train")
    assert 1 < len(student.page.locator("#curve-line").get_attribute("points").split()) < 51
    assert student.text("train") == "Train"


def test_a_reload_loses_nothing(student):
    student.fill("Formula", DNN.formula.replace("W x", "W x + b"))
    student.field("p is a weight").uncheck()
    student.fill("Rate", "0.3")
    student.click("One step", 2)
    student.click("Neurons")
    student.click("Next", 5)

    def everything():
        texts = map(student.text, ("title", "working", "picture", "progress"))
        fields = (student.field(name).input_value() for name in ("Formula", "Rate"))
        return held(student), *texts, *fields, student.field("p is a weight").is_checked()

    before = everything()
    student.page.wait_for_url(re.compile(f"moment%22%3A{student.field('Position').input_value()}%"))
    student.page.reload()
    settle(student.page)
    assert everything() == before


def test_share_copies_the_address(student):
    student.page.evaluate("() => { navigator.clipboard.writeText = (t) => (window.copied = t) }")
    student.fill("y", "2")
    student.click("Share")
    fields = parse_qs(urlsplit(student.page.evaluate("copied")).fragment)
    assert fields["formula"] == [DNN.formula]
    assert json.loads(fields["values"][0]) == DNN.values | {"y": 2}
    assert "this computer" in student.text("notice")


def test_the_picture_the_solution_and_an_offline_stepper_can_be_saved(student, visit):
    follow_link(student, **CIRCUIT)
    student.fill("z", "-4.25")
    saved = {}
    for words in ("The picture", "web page", "LaTeX", "A stepper"):
        student.click("Save")
        with student.page.expect_download() as download:
            student.page.get_by_role("button", name=words).click()
        saved[download.value.suggested_filename] = download.value.path().read_text("utf-8")
    assert list(saved) == ["picture.svg", "solution.html", "solution.tex", "stepper.html"]
    assert all("12.75" in text for text in saved.values())
    assert_agrees(Student(visit(saved["stepper.html"])), "q = x+y; f = q*z", held(student))


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=window.ran=1>",
        "f = x # </textarea></script><img src=x onerror=window.ran=1>",
        "__import__('js').eval('window.ran=1')",
    ],
)
def test_what_is_typed_or_linked_stays_text(student, text):
    place = {"level": text, "paths": text, "follow": text, "quiz": text, "view": text}
    student.fill("x_1", text)
    student.fill("Shape of x", text)
    follow_link(student, text, values={text: 1}, weights={text: True}, place=place)
    assert student.field("Formula").input_value() == text
    assert student.page.locator("img").count() == 0
    assert student.page.evaluate("window.ran") is None


@pytest.mark.parametrize("tail", ['values={"x":[1,', "values=null", "losses=3", "rate=[]"])
def test_a_damaged_link_says_so_and_changes_nothing(student, tail):
    go_to(student, f"formula=x&{tail}")
    assert "damaged" in student.text("notice")
    assert student.field("Formula").input_value() == DNN.formula


def test_too_large_a_formula_is_refused_and_the_page_goes_on(student):
    student.fill("Formula", "x + " * 20_000 + "x")
    assert "too large" in student.text("mistake")
    student.click("Undo")
    assert_agrees(student, DNN.formula, DNN.values)


def test_the_steppers_keys_do_not_act_in_the_editor(student):
    title = student.text("title")
    for name in ("Formula", "x_1", "Rate"):
        student.field(name).focus()
        press(student.page, "ArrowRight")
    assert student.text("title") == title
