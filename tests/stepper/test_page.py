"""The stepper's page and its quiz, driven in a real browser."""

import base64
import re

import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, textbook
from autograd_lite.practice.quiz import UNKNOWN

LABELS = ["w_{1}", "x<0", "<a> <b>", "\\theta", "a\\", "a:b", "&amp;", '"q"', "权重", "</script>"]


def fan_out():
    return ag.from_formula("c = a + b; d = b + 1; e = c*d", a=2, b=1)


def dnn():
    return textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a document. Any console message, error or request fails the test."""
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(10_000)
    file = tmp_path / "page.html"
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda r: r.url == file.as_uri() or complaints.append(r.url))

    def visit(document):
        file.write_text(document if isinstance(document, str) else document.html(), "utf-8")
        page.goto(file.as_uri())
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        return page

    yield visit
    page.close()
    assert complaints == []


def press(page, key, times=1):
    for _ in range(times):
        page.keyboard.press(key)


def table(page):
    rows = page.eval_on_selector_all(
        "tbody tr", "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return {name: cells for name, *cells in rows}


def box(page, heading):
    return page.locator("#picture .node", has_text=heading).locator("text").all_text_contents()


def answer(page, typed):
    page.fill("#answer", typed)
    page.press("#answer", "Enter")
    return page.inner_text("#feedback")


def test_a_fan_out_accumulates_in_the_picture_the_table_and_the_live_region(visit):
    page = visit(ag.Stepper(fan_out()))
    assert box(page, "c = a + b") == ["c = a + b", "value ?", "grad ?"]
    press(page, "ArrowRight", 6)
    assert table(page)["b"] == ["1", "?", "unreached"]
    page.click("#next")
    assert table(page)["b"] == ["1", "3", "partial"]
    assert box(page, "b = 1") == ["b = 1", "grad 3 + …"]
    assert page.locator(".edge.lit").count() == 1
    assert page.locator("#working math").count() == 3
    assert "∂e/∂b += ∂e/∂d · ∂d/∂b" in page.text_content("[aria-live]")
    press(page, "End")
    assert table(page)["b"] == ["1", "5", "final"]
    page.click("#back")
    press(page, "ArrowLeft", 2)
    assert box(page, "b = 1") == ["b = 1", "grad ?"]


@pytest.mark.parametrize(
    ("build", "level"),
    [
        (dnn, "auto"),
        (dnn, "op"),
        (dnn, "layer"),
        (lambda: nn.MLP(2, [2, 1], fused=False, seed=3)([1, 2]), "neuron"),
        (lambda: Value(3, "alone"), "auto"),
    ],
)
def test_the_final_numbers_are_those_of_backward_and_nothing_moves(visit, build, level):
    root = build()
    page = visit(ag.Stepper(root, level))
    where = """[...document.querySelectorAll('.node > :first-child')]
        .map((outline) => outline.getBoundingClientRect().x)"""
    before = page.evaluate(where)
    press(page, "End")
    root.backward()
    shown = table(page)
    for node in ag.topological_order(root):
        if node.label:
            value, gradient, state = shown[node.label]
            assert [float(value), float(gradient)] == pytest.approx([node.data, node.grad], 1e-3)
            assert state == "final"
    assert "?" not in page.text_content("#picture")
    assert page.evaluate(where) == pytest.approx(before, abs=3)  # a lit outline is thicker


def test_play_the_slider_and_stepping_by_node(visit):
    page = visit(ag.Stepper(fan_out()))
    page.clock.install()
    page.click("#play")
    page.clock.run_for(60_000)
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("9", "Play")
    page.fill("#slider", "4")
    page.select_option("#stride", "node")
    visited = []
    for button in ["#next"] * 3 + ["#back"] * 3:
        page.click(button)
        visited.append((page.input_value("#slider"), page.locator(".edge.lit").count()))
    assert visited == [("6", 2), ("7", 1), ("9", 2), ("7", 1), ("6", 2), ("4", 0)]


def test_the_page_opens_where_python_left_off(visit):
    stepper = ag.Stepper(fan_out())
    stepper.next()
    assert visit(stepper).inner_text("#title") == "Backward 1 of 5: from e to c"


def test_clicking_a_weight_lists_the_paths_in_its_formula(visit):
    net = textbook.ThreeLayerDNN(2, 3, seed=0)
    page = visit(ag.Stepper(net.loss([0.5, -1], 0)))
    page.click("#picture text:has-text('w_1,1')")
    products = [float(t.split("=")[-1]) for t in page.locator("#paths li").all_inner_texts()]
    expected = net.formula_gradients([0.5, -1], 0)["w"][0][0]
    assert (len(products), sum(products)) == (3, pytest.approx(expected, 5e-3))
    assert page.inner_text("#paths-sum").endswith(f"{expected:.4g}")
    press(page, "Escape")
    page.click("#picture text:has-text('h_2 =')")
    assert page.inner_text("#paths-title") == "3 paths from h_2 to Loss"


def test_zoom_and_pan(visit):
    page = visit(ag.Stepper(dnn()))

    def seen():
        return [float(n) for n in page.get_attribute("#picture svg", "viewBox").split()]

    whole = seen()
    press(page, "+", 3)
    closer = seen()
    assert closer[2] < whole[2] / 2
    page.mouse.move(600, 300)
    page.mouse.down()
    page.mouse.move(500, 300, steps=4)
    page.mouse.up()
    assert seen()[0] > closer[0]
    assert page.is_hidden("#paths")
    page.click("#zoom-fit")
    assert seen() == whole


@pytest.mark.parametrize("size", [(1366, 768), (1920, 1080), (900, 680)])
def test_nothing_overflows_on_a_laptop_a_projector_or_in_a_notebook(visit, size):
    page = visit(ag.Stepper(dnn()))
    page.set_viewport_size({"width": size[0], "height": size[1]})
    press(page, "End")
    overflow = "(e) => Math.max(e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight)"
    assert [page.eval_on_selector(part, overflow) for part in ("html", "#explanation")] == [0, 0]


def test_labels_stay_text_even_inside_a_notebook_frame(visit):
    labels = [*LABELS, "<!--<script>", "<img src=x onerror=alert(1)>", "$script", "it's"]
    root = ag.total(Value(1, label) for label in labels).named("</title><b>")
    page = visit('<meta charset="utf-8">' + ag.Stepper(root, quiz=True)._repr_html_())
    frame = page.frames[1]
    assert list(table(frame)) == [*labels, root.label]
    for label in labels:
        assert frame.text_content("#question") == f"What is ∂{root.label}/∂{label}?"
        frame.dispatch_event("#reveal", "click")
        assert label in frame.text_content("#working")
        assert f"{label} = 1" in frame.locator("#picture text").all_text_contents()


def test_two_steppers_in_one_notebook_are_apart_and_hide_their_stills(visit):
    output = ag.Stepper(fan_out())._repr_html_()
    page = visit('<meta charset="utf-8">' + output * 2)
    first, second = page.frames[1:]
    first.click("#next")
    assert (first.input_value("#slider"), second.input_value("#slider")) == ("1", "0")
    assert page.locator("img:visible").count() == 0
    page.evaluate("document.querySelector('iframe').remove()")  # as an untrusted notebook does
    assert page.locator("img:visible").count() == 1


def test_a_quiz_diagnoses_allows_another_try_and_keeps_the_score(visit):
    page = visit(ag.Stepper(fan_out(), quiz=True))
    assert page.inner_text("#question") == "What is ∂e/∂c?"
    assert "Use a point" in answer(page, "1,5")
    for nonsense in ["", "two", "1 2", "1/0", "0x2"]:
        assert answer(page, nonsense).startswith("Type one number")
    assert "Right" in answer(page, " 4 / 2 ")
    assert UNKNOWN in answer(page, "−77")
    assert "Right" in answer(page, "30e-1")
    page.click("#next")
    page.click("#reveal")
    assert "add one term for every use" in answer(page, "3")
    assert "Right" in answer(page, "5.01")
    assert page.inner_text("#score") == (
        "Score: 1 of 4 right the first time, 2 on another try, 1 revealed."
    )
    page.click("#again")
    assert table(page)["c"] == ["3", "?", "unreached"]


def test_a_quiz_gives_nothing_away(visit):
    stepper = ag.Stepper(ag.from_formula("exp(x)", x=1.5) ** 3, quiz=True)
    first_answer = f"{3 * 4.4816890703380645**2:.4g}"
    still = re.search(r"base64,(.*?)\"", stepper._repr_html_())[1]
    assert first_answer not in base64.b64decode(still).decode()
    page = visit(stepper)
    for attempt in [
        lambda: press(page, "End"),
        lambda: page.fill("#slider", page.get_attribute("#slider", "max")),
        lambda: page.click("#play"),
        lambda: (page.select_option("#stride", "node"), page.click("#next")),
        lambda: page.click("#picture text:has-text('exp(x)')"),
        lambda: page.click("#picture text:has-text('x = 1.5')"),
    ]:
        attempt()
        assert first_answer not in re.sub(r"(?s)<script.*</script>", "", page.content())
    page.click("#reveal")
    assert first_answer in page.text_content("#picture")
