import json
import math
import random

import pytest

import autograd_lite as ag
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.practice.answers import UnreadableError, read_answer
from autograd_lite.practice.quiz import quiz_data
from autograd_lite.stepper.page import FOLDER
from tests.browsers import PHONE, accessibility_faults, clipped, settle
from tests.practice.typed_answers import NO_ANSWERS, NUMBERS, UNREADABLE


def circuit():
    """The questions are q = 5, p = 5, a = 20 and b = 27."""
    return ag.from_formula("p = a*b; q = p - a; f = q*b", a=3, b=5)


def layer():
    return ag.from_formula("z = W x; L = ‖z‖^2 / 2", W=[[1, 2], [3, -1]], x=[1, 2])


def data_of(root, level="op"):
    walk = Walkthrough(root)
    steps = walk.steps if level == "op" else walk.by_line.steps
    return json.loads(json.dumps(quiz_data(walk, steps), allow_nan=False))


def answer(page, *texts):
    """Type where the cursor is, with Enter after each entry, and return what the quiz says."""
    for text in texts:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type(str(text))
        page.keyboard.press("Enter")
    return page.inner_text("#feedback")


@pytest.fixture
def quiz(visit):
    def quiz(root, *screen):
        page = visit(ag.Stepper(root, quiz=True), *screen)
        page.focus("#answer")
        return page

    return quiz


def test_each_gradient_is_asked_for_as_it_is_completed():
    root = circuit()
    steps, questions = ag.backprop_steps(root), data_of(root)["questions"]
    assert [steps[question["step"]].parent.label for question in questions] == ["q", "p", "a", "b"]
    assert [question["answer"] for question in questions] == [[5], [5], [20], [27]]


def test_what_is_not_finite_is_not_asked_and_a_long_quiz_is_refused():
    assert [
        q["name"] for q in data_of(ag.from_formula("r = sqrt(x); f = r^2", x=0))["questions"]
    ] == ["∂f/∂r"]
    with pytest.raises(ValueError, match="at most 150 backward steps"):
        data_of(sum([ag.Value(1, "x")] * 1000))


def test_the_page_reads_numbers_as_check_does(browser):
    rng = random.Random(0)
    pieces = [*"0123.,-+*/^() ex", "10", "pi", "sqrt(", "½", "²", " "]
    jumbles = ["".join(rng.choices(pieces, k=rng.randint(1, 6))) for _ in range(4000)]
    texts = [*NUMBERS, *NO_ANSWERS, *UNREADABLE, *jumbles]
    script = (FOLDER / "answers.js").read_text("utf-8").replace("export ", "")
    page = browser.new_page()
    results = page.evaluate(
        f"([texts, rules]) => {{ {script}; return texts.map((text) => readAnswer(text, rules)) }}",
        [texts, data_of(circuit())["rules"]],
    )
    page.close()

    def in_python(text):
        try:
            number = read_answer(text)
        except UnreadableError as error:
            return {"problem": str(error)}
        if number is not None and math.isnan(number):
            return {"problem": data_of(circuit())["rules"]["hint"]}
        return {} if number is None else {"number": pytest.approx(number)}

    assert [text for text, r in zip(texts, results, strict=True) if r != in_python(text)] == []


@pytest.mark.parametrize("kind", ["fan-out", "neuron"])
def test_the_quiz_and_check_agree(quiz, kind):
    root, earlier = ag.exercise(kind, 3).root, {}
    page = quiz(root)
    for question in data_of(root)["questions"]:
        label, [true] = question["name"].rpartition("∂")[2], question["answer"]
        slips = [mistake["answer"][0] for mistake in question["mistakes"]]
        for number in [*slips, true * 1.3, 0, round(true, 2) + 0.01, float(f"{true:.2g}")]:
            if number == true:
                continue
            page.fill("#answer", repr(number))
            page.keyboard.press("Enter")
            said = page.inner_text("#feedback")
            verdict = ag.check(root, earlier | {label: number})[label]
            assert said[0] == ("✓" if verdict.correct else "≈" if verdict.close else "✗")
            assert ("come from" in said) == bool(verdict.mistakes), (label, number)
            if said[0] != "✗":
                earlier[label] = number
                break
        else:
            earlier[label] = true
            assert answer(page, true).startswith("✓")
    assert "Score" in page.inner_text("#score")


def test_a_whole_quiz_by_keyboard(quiz):
    page = quiz(circuit())
    assert "within 1%" in page.inner_text("#score")
    assert answer(page, "x = 10/2").startswith("✓ Right")
    assert "Backward 1 of" in page.inner_text("#title")
    page.keyboard.press("Enter")  # a second press skips nothing, and costs nothing
    assert "Backward 1 of" in page.inner_text("#title")
    assert "may come from passing on the local derivative alone" in answer(page, 1)
    assert answer(page, 5).startswith("✓")
    assert "could not be read" in answer(page, "twenty")
    assert "Reveal" in answer(page, "N/A")
    assert answer(page, "20,0").startswith("✓")
    assert "No single known mistake" in answer(page, 123)
    page.click("#reveal")
    assert page.inner_text("#score") == (
        "Score: 2 of 4 right the first time, 1 on another try, 1 revealed."
    )
    page.click("#again")
    assert page.inner_text("#score").startswith("Question 1 of 4, 0 right")


def test_no_gradient_shows_before_its_question(quiz):
    page = quiz(ag.from_formula("f = x*y + x", x=3, y=76))
    for key in ("End", "ArrowRight", "ArrowRight"):
        page.focus("#next")
        page.keyboard.press(key)
    assert "77" not in page.inner_text("main")
    assert page.evaluate("document.activeElement.id") == "answer"


def test_going_on_from_a_rounded_answer_costs_nothing(quiz):
    for slope, first, second in [(-0.1349, -0.13, -0.26), (1.34, 1.3, 2.6)]:
        page = quiz(ag.from_formula("z = 2*w; L = z*c", w=1, c=slope))
        assert [answer(page, number)[0] for number in (first, 2, second)] == ["✓", "✓", "≈"]
        assert "3 of 3 right the first time" in page.inner_text("#score")


def test_a_double_click_reveals_one(quiz):
    page = quiz(circuit())
    page.dblclick("#reveal")
    assert page.inner_text("#score").startswith("Question 2 of 4")


def test_a_reload_keeps_the_score_and_a_wrong_try(quiz):
    page = quiz(circuit())
    answer(page, 5)
    answer(page, 99)
    page.reload()
    settle(page)
    page.focus("#answer")
    answer(page, 5)
    assert page.inner_text("#score").startswith("Question 3 of 4, 1 right the first time")


def test_by_line_on_a_phone(quiz):
    page = quiz(layer(), PHONE)
    assert "Wrong at entry 2" in answer(page, 5, 7)
    assert answer(page, 1).startswith("✓")
    assert page.locator("#cells input").count() == 4
    assert "transposed" in answer(page, 5, 1, 10, 2)
    assert clipped(page) == []
    assert accessibility_faults(page) == []
    boxes = [control.bounding_box() for control in page.locator("#asking :is(input, button)").all()]
    assert min(box["height"] for box in boxes) >= 44
    page.tap("#reveal")
    assert "leaving out a transpose" in answer(page, 7, 14)
    page.focus("#answer")
    assert answer(page, 8, 9).startswith("✓")
