import statistics

import pytest

from autograd_lite import nn


def weights(model):
    return [w.data for layer in model.layers for neuron in layer.neurons for w in neuron.w]


def test_a_layer_calls_a_neuron_of_a_subclass():
    class Doubled(nn.Neuron):
        def __call__(self, x):
            return 2 * super().__call__(x)

    layer = nn.Layer(1, 2, activation=None, init=lambda: 3)
    layer.neurons[1] = Doubled(1, activation=None, init=lambda: 3)
    assert [output.data for output in layer([1])] == [3, 6]


def test_normal_weights_have_mean_0_and_deviation_1():
    drawn = weights(nn.MLP(50, [100], init="normal", seed=0))
    assert (statistics.mean(drawn), statistics.stdev(drawn)) == pytest.approx((0, 1), abs=0.05)
    assert drawn == weights(nn.MLP(50, [100], init="normal", seed=0))


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ("zeros", [0, 0, 0]),
        (lambda: 0.5, [0.5, 0.5, 0.5]),
        (lambda nin: 1 / nin, [1, 1, 0.5]),
        (lambda nin, nout: 10 * nin + nout, [12, 12, 21]),
    ],
)
def test_other_ways_to_start(init, expected):
    assert weights(nn.MLP(1, [2, 1], init=init))[:3] == expected
