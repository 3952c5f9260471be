import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd_lite as ag
from tests.practice.typed_answers import NO_ANSWERS, NUMBERS, UNREADABLE


def verdict(text):
    return ag.check(ag.Value(1, "x") * 7, {"x": text})["x"]


@pytest.mark.parametrize(("text", "number"), NUMBERS.items())
def test_the_number_that_was_meant(text, number):
    assert verdict(text).claimed == pytest.approx(number)


@pytest.mark.parametrize("text", [*NO_ANSWERS, "NaN"])
def test_no_answer(text):
    assert (verdict(text).claimed, verdict(text).message) == (None, "No answer.")


@pytest.mark.parametrize("text", UNREADABLE)
def test_what_is_in_doubt_is_unreadable(text):
    assert verdict(text).claimed is None
    assert "could not be read" in verdict(text).message


@given(st.text("0123456789 .,;[]()-+*/^exT=½∞\n", max_size=14) | st.text(max_size=6))
def test_no_text_raises(text):
    root = ag.from_formula("L = c * sum(W ⊙ W)", c=3, W=[[1, 2], [3, 4]])
    report = ag.check(root, {"W": text, "c": text})
    assert 0 <= report.score <= 1
    assert str(report.reveal())
