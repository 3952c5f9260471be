import pytest

import autograd_lite as ag
from autograd_lite import Value, nn

# Where PyTorch 2.13, in float64, ends after the same 25 steps.
PYTORCH = [
    ("SGD", {"lr": 0.05}, [0.5686688175077547, -0.5497049747099656]),
    (
        "SGD",
        {"lr": 0.05, "momentum": 0.9, "weight_decay": 0.1},
        [-0.13754666408139377, -1.4678769529622986],
    ),
    ("Adam", {}, [1.4751357932492157, -0.4752854984882031]),
    (
        "Adam",
        {"lr": 0.1, "betas": [0.8, 0.9], "eps": 0.001, "weight_decay": 0.1},
        [-0.30805458975065536, -1.7685619686073364],
    ),
]


@pytest.mark.parametrize(("kind", "settings", "expected"), PYTORCH)
def test_updates_match_pytorch(kind, settings, expected):
    a, b = Value(1.5), Value(-0.5)
    optimizer = getattr(nn, kind)([a, b], **settings)
    for _ in range(25):
        optimizer.zero_grad()
        (a**2 * b**2 + ag.sin(a) + b).backward()
        optimizer.step()
    assert [a.data, b.data] == pytest.approx(expected, rel=1e-12)


def test_a_parameter_listed_twice_moves_once():
    x = Value(1)
    x.grad = 1
    nn.SGD([x, x], lr=0.25).step()
    assert x.data == 0.75


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: nn.SGD([], 0.1), "no parameters"),
        (lambda: nn.SGD(nn.MLP(1, [1]), 0.1), r"model\.parameters\(\)"),
        (lambda: nn.SGD([Value(1) * 2], 0.1), "leaves only"),
        (lambda: nn.SGD([Value(1)], -0.1), "lr must be"),
        (lambda: nn.SGD([Value(1)], "0.1"), "lr must be"),
        (lambda: nn.Adam([Value(1)], betas=(0.9, 1)), "below 1"),
    ],
)
def test_mistakes_are_named(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


def test_arrays_may_stand_in_the_list():
    W, b = ag.array([[1, 2], [3, 4]]), Value(5)
    (ag.total(W * W) + b).backward()
    nn.SGD([W, b, W[0]], lr=0.25).step()
    assert (W.data, b.data) == ([[0.5, 1], [1.5, 2]], 4.75)
    with pytest.raises(TypeError, match="leaves only"):
        nn.SGD([W * 2], lr=0.25)
