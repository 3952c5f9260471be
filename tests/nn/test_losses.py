import mpmath as mp
import pytest
from hypothesis import given
from hypothesis import strategies as st

import autograd_lite as ag
from autograd_lite import Value, nn

logits = st.floats(-1e3, 1e3)


@given(logits, st.sampled_from([0, 1, 0.25]))
def test_binary_cross_entropy_is_accurate(z, t):
    logit = Value(z)
    loss = nn.binary_cross_entropy(logit, t)
    loss.backward()
    with mp.workdps(500):
        chance = 1 / (1 + mp.exp(-mp.mpf(z)))
        expected = -t * mp.log(chance) - (1 - t) * mp.log(1 - chance)
        assert loss.data == pytest.approx(float(expected), rel=1e-13, abs=1e-300)
        assert logit.grad == pytest.approx(float(chance - t), abs=1e-15)


@given(st.lists(logits, min_size=2, max_size=5), st.integers(0, 1))
def test_cross_entropy_is_accurate(zs, index):
    xs = [Value(z) for z in zs]
    loss = nn.cross_entropy(xs, index)
    with mp.workdps(500):
        chances = [mp.exp(z) / mp.fsum(map(mp.exp, zs)) for z in zs]
        assert loss.data == pytest.approx(float(-mp.log(chances[index])), rel=1e-12, abs=1e-300)
        slopes = [float(chance - (k == index)) for k, chance in enumerate(chances)]
    assert ag.gradients(loss, xs) == pytest.approx(slopes, abs=1e-13)


def test_squared_error_and_hinge():
    assert nn.squared_error(Value(3), 1).data == nn.squared_error([Value(3)], 1).data == 2
    assert [nn.hinge(Value(0.25), sign).data for sign in (1, -1)] == [0.75, 1.25]
    assert nn.hinge(Value(2), 1).data == 0


@pytest.mark.parametrize(
    ("loss", "output", "target", "message"),
    [
        (nn.squared_error, [Value(1), Value(2)], [1, 2, 3], "has 2 numbers, but the target has 3"),
        (nn.squared_error, [Value(1), Value(2)], 1, "has 2 numbers, but the target has 1"),
        (nn.cross_entropy, [Value(1), Value(2), Value(3)], 7, "3 classes.*got 7"),
        (nn.cross_entropy, [Value(1), Value(2)], -1, "got -1"),
        (nn.cross_entropy, [Value(1), Value(2)], 0.5, "got 0.5"),
        (nn.cross_entropy, [Value(1), Value(2)], [1, 1], "one-hot target adds up to 1"),
        (nn.cross_entropy, [Value(1), Value(2)], [0.5, 0.5], "only 0 and 1"),
        (nn.cross_entropy, [Value(1), Value(2)], [0, 0, 1], "one-hot row of 2"),
        (nn.cross_entropy, ag.array([[1, 2], [3, 4]]), [0], "2 rows, but there are 1"),
        (nn.squared_error, ag.array([[1, 2], [3, 4]]), [0, 1], "each output needs one target"),
        (nn.cross_entropy, Value(1), 0, "binary_cross_entropy"),
        (nn.cross_entropy, ag.softmax([Value(1), Value(2)]), 0, "output of softmax"),
        (nn.cross_entropy, [Value(1).sigmoid(), Value(2).sigmoid()], 0, "output of sigmoid"),
        (nn.binary_cross_entropy, Value(1).sigmoid(), 1, "output of sigmoid"),
        (nn.binary_cross_entropy, Value(1), -1, "from 0 to 1, but got -1"),
        (nn.hinge, Value(1), 0, r"-1 and \+1, but got 0"),
    ],
)
def test_slips_are_explained(loss, output, target, message):
    with pytest.raises(ValueError, match=message):
        loss(output, target)
