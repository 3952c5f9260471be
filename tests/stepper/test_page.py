"""What the stepper's page does, in a real browser."""

import re

import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, textbook
from autograd_lite.typeset.names import as_unicode
from tests.browsers import LAPTOP, PHONE, press, settle
from tests.stepper.graphs import batch, classifier, dnn, fan_out, rnn

LABELS = ["w_{1}", "x<0", "<a> <b>", "\\theta", "a\\", "a:b", "&amp;", '"q"', "权重", "</script>"]


def number(text):
    return float(text.replace("−", "-"))


def table(page):
    rows = page.eval_on_selector_all(
        "#rows tr", "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return {name: cells for name, *cells in rows}


def title(page):
    settle(page)
    return page.inner_text("#title")


def current_line(page):
    return page.get_attribute("#lines [aria-current]", "value")


def slots(page, kind, state):
    return page.locator(f"#picture .{kind}[data-state={state}]").all_text_contents()


def click_value(page, node):
    page.locator("#picture .slot.value").get_by_text(f"{node.data:.3g}".replace("-", "−")).click()
    settle(page)


def products(page):
    return [number(text.split()[-1]) for text in page.locator(".product").all_inner_texts()]


def stop_the_clock(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)


def view(page):
    return [float(n) for n in page.get_attribute("#picture svg", "viewBox").split()]


def test_a_fan_out_accumulates_in_the_picture_the_table_and_the_live_region(visit):
    page = visit(ag.Stepper(fan_out()))
    assert table(page)["c"] == ["?", "?", "unreached"]
    press(page, "ArrowRight", 6)
    assert table(page)["b"] == ["1", "?", "unreached"]
    page.get_by_role("button", name="Next", exact=True).click()
    assert (title(page), current_line(page)) == ("Backward 3 of 5: from d to b", "d")
    assert table(page)["b"] == ["1", "3", "partial"]
    assert slots(page, "gradient", "partial") == ["3 + …"]
    assert page.locator("#working small").all_inner_texts() == [
        "Chain rule",
        "Local rule",
        "In numbers",
    ]
    assert "∂e/∂b += ∂e/∂d · ∂d/∂b" in page.text_content("[aria-live]")
    press(page, "End")
    assert table(page)["b"] == ["1", "5", "final"]
    page.get_by_role("button", name="Back", exact=True).click()
    press(page, "PageUp", 2)
    assert table(page)["b"] == ["1", "?", "unreached"]


@pytest.mark.parametrize(
    "build",
    [
        dnn,
        classifier,
        batch,
        lambda: nn.MLP(2, [2, 1], fused=False, seed=3)([1, 2]),
        lambda: ag.from_formula("relu(x) + x*y", x=-2, y=3),
        lambda: Value(3, "alone"),
    ],
)
def test_every_level_ends_with_the_numbers_of_backward(visit, build):
    root = build()
    page = visit(ag.Stepper(root))
    root.backward()
    nodes = {as_unicode(node.label): node for node in ag.topological_order(root) if node.label}
    for level in page.locator("#levels button").all() or [None]:
        if level:
            level.click()
            settle(page)
        press(page, "End")
        assert page.locator("#picture :is([data-state=unknown], [data-state=partial])").count() == 0
        checked = [(nodes[name], row) for name, row in table(page).items() if name in nodes]
        assert checked
        for node, (value, gradient, state) in checked:
            assert [number(value), number(gradient)] == pytest.approx([node.data, node.grad], 1e-3)
            assert state == "final"


def test_arrays_go_line_by_line_and_the_current_line_is_marked(visit):
    page = visit(ag.Stepper(classifier()))
    assert page.locator("#lines").get_by_role("button", name="h = relu(z)").is_visible()
    visited = []
    for _ in range(12):
        press(page, "ArrowRight")
        visited += page.locator("#lines [aria-current]").evaluate_all(
            "(all) => all.map((b) => b.value)"
        )
    assert "".join(visited) == "zhsL" + "Lsshzzz"
    page.click("#lines [value=z]")
    assert title(page) == "Backward 5 of 7: from z to W"
    assert "∂L/∂W = ∂L/∂z xᵀ" in page.text_content("[aria-live]")
    assert page.locator("#working mtable").count() == 3
    assert page.locator("#lines [value=z] + p .equation").all_text_contents() == ["∂L∂W=∂L∂zxT"]
    assert "3.81" in slots(page, "gradient", "final")


def test_a_named_transpose_shows_its_own_gradient_and_not_its_matrix_s(visit):
    formula = "T = Wᵀ; a = T x; b = W x; L = a·b"
    page = visit(ag.Stepper(ag.from_formula(formula, W=[[1, 2], [3, 4]], x=[1, 2])))
    press(page, "End")
    assert {"11", "22", "25", "42"} <= set(slots(page, "gradient", "final"))
    press(page, "ArrowLeft")
    assert slots(page, "gradient", "final").count("22") == 1
    assert table(page)["W₂,₂"] == ["4", "20", "partial"]


def test_a_change_of_level_keeps_the_place_in_the_pass(visit):
    page = visit(ag.Stepper(classifier()))
    press(page, "ArrowRight", 9)
    assert title(page) == "Backward 4 of 7: from h to z"
    page.get_by_role("button", name="Operations").click()
    assert re.fullmatch(r"Backward \d+ of \d+: from h₃ to z₃", title(page))
    page.get_by_role("button", name="Lines").click()
    assert title(page) == "Backward 4 of 7: from h to z"


def test_play_the_slider_and_stepping_by_node(visit):
    page = visit(ag.Stepper(fan_out()))
    stop_the_clock(page)
    page.click("#play")
    page.clock.run_for(60_000)
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("9", "Play")
    page.fill("#slider", "4")
    page.get_by_label("Step by").select_option("node")
    visited = []
    for button in ["#next"] * 3 + ["#back"] * 3:
        page.click(button)
        visited.append((page.input_value("#slider"), page.locator("#working .equation").count()))
    assert visited == [("6", 6), ("7", 3), ("9", 6), ("7", 3), ("6", 6), ("4", 1)]


def test_space_plays_after_a_click_but_presses_a_button_reached_by_tab(visit):
    page = visit(ag.Stepper(fan_out()))
    stop_the_clock(page)
    press(page, "ArrowRight", 3)
    page.click("#back")
    press(page, "Space")
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("3", "Pause")
    press(page, "Space")
    press(page, "Shift+Tab", 2)
    press(page, "Space")
    assert (page.input_value("#slider"), page.inner_text("#play")) == ("2", "Play")


@pytest.mark.parametrize(
    ("build", "level", "expected"),
    [
        (fan_out, "auto", "Backward 1 of 5: from e to c"),
        (classifier, "auto", "Backward 1 of 7: from L to s"),
        (dnn, "layer", "Backward 1 of 46: from Loss to s"),
    ],
)
def test_the_page_opens_where_python_left_off(visit, build, level, expected):
    stepper = ag.Stepper(build(), level)
    stepper.next()
    assert title(visit(stepper)) == expected


def test_a_reload_keeps_the_level_the_gradient_the_step_the_zoom_and_the_paths(visit):
    page = visit(ag.Stepper(classifier()))
    page.get_by_role("button", name="Neurons").click()
    settle(page)
    page.get_by_label("Follow").select_option("W_2,1")
    settle(page)
    page.click("#next")
    press(page, "+", 2)
    page.click("#toggle-table")
    page.click("#rows [value='V_1,2']")
    settle(page)
    before = page.inner_text("body"), view(page)
    page.reload()
    settle(page)
    assert page.inner_text("body") == before[0]
    assert view(page) == pytest.approx(before[1], abs=1)


def test_clicking_a_weight_lists_the_paths_in_its_formula(visit):
    net = textbook.ThreeLayerDNN(2, 3, seed=0)
    root = net.loss([0.5, -1], 0)
    page = visit(ag.Stepper(root))
    click_value(page, ag.paths(root, "w_1,1").node)
    expected = net.formula_gradients([0.5, -1], 0)["w"][0][0]
    assert page.inner_text("#paths-title") == "3 paths from w₁,₁ to Loss"
    assert sum(products(page)) == pytest.approx(expected, 5e-3)
    assert f"{expected:.4g}".replace("-", "−") in page.text_content("#paths-sum")
    everything = page.locator(".arrow.lit").count()
    page.hover("#paths li >> nth=0")
    assert 0 < page.locator(".arrow.lit").count() < everything
    press(page, "Escape")
    assert page.is_hidden("#paths")


def test_an_entry_of_a_matrix_leads_to_its_scalar_paths_and_steps(visit):
    page = visit(ag.Stepper(classifier()))
    page.locator("#picture .slot.value").get_by_text("0.5", exact=True).click()
    settle(page)
    assert page.inner_text("#paths-title") == "2 paths from W₂,₁ to L"
    assert products(page) == pytest.approx([1.905, 1.905], 1e-3)
    page.get_by_role("button", name="Step through them").click()
    assert title(page) == "The backward pass starts at the output"
    press(page, "End")
    assert title(page).endswith("to W₂,₁")
    assert [table(page)[name][1] for name in ("W₂,₁", "W₁,₁")] == ["3.81", "?"]
    page.get_by_role("button", name="Layers").click()
    assert title(page).endswith("to W₂,₁")
    page.get_by_label("Follow").select_option("")
    settle(page)
    assert "?" not in page.text_content("#picture")


def test_a_path_stops_only_at_what_the_picture_shows(visit):
    root = rnn()
    page = visit(ag.Stepper(root, "line"))
    page.click("#toggle-table")
    page.click("#rows [value=w]")
    settle(page)
    first = page.locator("#paths li").first
    assert first.locator("math").all_text_contents() == ["w", "h1", "h2", "h3", "L"]
    h = {node.label: node.data for node in ag.topological_order(root)}
    slopes = [1 - h[name] ** 2 for name in ("h1", "h2", "h3")]
    expected = [slopes[0] * h["h0"], slopes[1] * h["w"], slopes[2] * h["w"], h["h3"] - h["y"]]
    factors = first.locator(".factor").all_text_contents()
    assert list(map(number, factors)) == pytest.approx(expected, 1e-3)
    page.get_by_role("button", name="Operations").click()
    settle(page)
    page.click("#rows [value=w]")
    settle(page)
    assert first.locator(".factor").count() == 12


def test_infinity_and_nan_read_the_same_in_the_paths_as_in_the_working(visit):
    page = visit(ag.Stepper(ag.from_formula("r = sqrt(x); L = r*y", x=0, y=0)))
    press(page, "End")
    page.click("#toggle-table")
    page.click("#rows [value=x]")
    settle(page)
    assert page.locator(".factor").all_text_contents() == ["∞", "0"]
    assert page.text_content("#paths-sum") == "∂L/∂x=nan"


def test_a_weight_that_four_rows_share_gets_four_contributions_each_in_sight(visit):
    root = batch()
    page = visit(ag.Stepper(root))
    assert page.input_value("#stride") == "line"
    root.backward()
    weight = next(node for node in ag.topological_order(root) if node.op.name == "parameter")
    page.click("#toggle-table")
    page.get_by_role("button", name=as_unicode(weight.label), exact=True).click()
    settle(page)
    assert page.inner_text("#paths-title").startswith("16 paths")
    assert "each of its 4 uses" in page.text_content("#paths-sum")
    page.click("#follow-paths")
    settle(page)
    press(page, "End")
    states = []
    while (heading := page.inner_text("#title")).startswith("Backward"):
        if heading.endswith(f"to {as_unicode(weight.label)}"):
            states.append(table(page)[as_unicode(weight.label)][1:])
            frame = page.locator("#picture").bounding_box()
            for part in (".arrow.lit", ".gradient.changed"):
                box = page.locator(f"#picture {part}").first.bounding_box()
                assert frame["x"] < box["x"] + box["width"] / 2 < frame["x"] + frame["width"]
                assert frame["y"] < box["y"] + box["height"] / 2 < frame["y"] + frame["height"]
        press(page, "ArrowLeft")
    assert [state for _, state in states] == ["final", "partial", "partial", "partial"]
    assert number(states[0][0]) == pytest.approx(weight.grad, 1e-3)


@pytest.mark.parametrize(("level", "name"), [("op", "W_2,1"), ("op", "W"), ("line", "V")])
def test_following_a_gradient_on_the_page_gives_the_steps_of_wrt(visit, level, name):
    needed = ag.Stepper(classifier(), level, wrt=name)
    count = len(needed.steps)
    page = visit(ag.Stepper(classifier(), level))
    page.get_by_label("Follow").select_option(name)
    settle(page)
    for each in (page, visit(needed)):
        each.click("#title")
        press(each, "End")
        assert title(each).startswith(f"Backward {count} of {count}:")


def test_zoom_and_pan(visit):
    page = visit(ag.Stepper(dnn()))
    whole = view(page)
    press(page, "+", 3)
    closer = view(page)
    assert closer[2] < whole[2] / 2
    page.mouse.move(600, 300)
    page.mouse.down()
    page.mouse.move(500, 300, steps=4)
    page.mouse.up()
    assert view(page)[0] > closer[0]
    assert page.is_hidden("#paths")
    page.click("#zoom-fit")
    assert view(page) == pytest.approx(whole)


def test_two_fingers_pinch_and_a_tap_opens_the_paths(visit):
    page = visit(ag.Stepper(fan_out()), PHONE)
    page.tap("#next")
    page.tap("#picture .box.lit >> nth=0")
    settle(page)
    assert page.is_visible("#paths")
    before, middle = view(page), page.locator("#picture").bounding_box()["y"] + 150
    screen = page.context.new_cdp_session(page)
    for kind, gap in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)]:
        fingers = [{"x": 195 + side * gap, "y": middle} for side in (-1, 1) if gap]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    settle(page)
    assert view(page)[2] == pytest.approx(before[2] / 2, 0.05)


def test_the_keyboard_alone_reaches_the_paths_and_comes_back(visit):
    page = visit(ag.Stepper(fan_out()))

    def tab_to(selector):
        for _ in range(20):
            press(page, "Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to("#toggle-table")
    press(page, "Enter")
    tab_to("#rows [value=b]")
    press(page, "Enter")
    settle(page)
    assert page.text_content("[aria-live]").startswith("2 paths from b to e. ∂e/∂b = 2 + 3 = 5")
    tab_to("#paths li")
    press(page, "Escape")
    assert page.locator("#rows [value=b]:focus").count() == 1


def test_labels_stay_text_even_inside_a_notebook_frame(visit):
    labels = [
        *LABELS,
        "<!--<script>",
        "<img src=x onerror=alert(1)>",
        "$script",
        "it's",
        "__proto__",
    ]
    root = ag.total(Value(1, label) for label in labels).named("</title><b>")
    stepper = ag.Stepper(root)
    framed = visit('<meta charset="utf-8">' + stepper._repr_html_()).frames[1]
    for page in (visit(stepper), framed):
        page.wait_for_selector("#title:not(:empty)")
        page.click("#toggle-table")
        assert list(table(page)) == [*labels, root.label]
        assert page.locator("img, b").count() == 0
        for k, label in enumerate(labels):
            page.fill("#slider", str(3 + k))
            assert label in page.text_content("#working")
            assert label in page.text_content("#picture")
        page.locator("#rows button").last.dispatch_event("click")
        page.wait_for_selector("#paths-title:has-text('</title><b>')")


def test_two_steppers_in_one_notebook_are_apart_and_hide_their_stills(visit):
    output = ag.Stepper(fan_out())._repr_html_()
    page = visit('<meta charset="utf-8">' + output * 2, LAPTOP)
    first, second = page.frames[1:]
    for frame in (first, second):
        frame.wait_for_selector("#title:not(:empty)")
    first.click("#next")
    assert (first.input_value("#slider"), second.input_value("#slider")) == ("1", "0")
    assert page.locator("img:visible").count() == 0
    page.evaluate("document.querySelector('iframe').remove()")  # as an untrusted notebook does
    assert page.locator("img:visible").count() == 1


@pytest.mark.parametrize(
    ("build", "answer"),
    [
        (lambda: ag.from_formula("exp(x)", x=1.5) ** 3, "60.26"),
        (classifier, "0.95"),
    ],
)
def test_a_quiz_gives_nothing_away(visit, build, answer):
    page = visit(ag.Stepper(build(), quiz=True))
    page.click("#toggle-table")

    def shown():
        return page.evaluate("""[...document.querySelectorAll('header, aside, main')]
            .map((part) => part.textContent).join()""")

    for attempt in [
        lambda: (page.click("#title"), press(page, "End")),
        lambda: page.fill("#slider", page.get_attribute("#slider", "max")),
        lambda: page.click("#play"),
        lambda: page.click("#next"),
        *(button.click for button in page.locator("#lines button, #rows button").all()[:12]),
    ]:
        attempt()
        settle(page)
        assert answer not in shown()
    assert page.locator("#levels button, #follow:visible, #follow-paths:visible").count() == 0
    page.click("#reveal")
    assert answer in shown()
