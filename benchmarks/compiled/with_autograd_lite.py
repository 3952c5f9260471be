"""This library's side, through its public names."""

from functools import partial

import autograd_lite as ag
import autograd_lite.train.compiled  # loaded before the clock starts, as the peers are
from autograd_lite import nn, textbook
from benchmarks.compiled import sequences, with_arrays, with_loops, workloads


def train(name):
    net = workloads.NETWORKS[name]
    X, y = (array.reshape(net.batches * net.batch, -1) for array in net.data())
    nin, *nouts = net.widths
    if net.bias:
        model = nn.MLP(nin, nouts, net.activation)
    else:
        model = textbook.ThreeLayerDNN(nin, nouts[0], net.activation)
    arrays = [array.T for layer in net.layers() for array in layer]
    model.load_state_dict(dict(zip(model.state_dict(), arrays, strict=True)))
    options = {
        "loss": nn.cross_entropy if net.classifies else nn.squared_error,
        "optimizer": (nn.Adam if net.adam else nn.SGD)(model.parameters(), net.lr),
        "batch_size": net.batch,
        "shuffle": False,
        "progress": False,
        "jit": True,
    }

    def run(epochs):
        ag.fit(model, X, y, epochs=epochs, **options)

    def first_layer():
        return list(zip(*model.state_dict()["0.weight"], strict=True))

    return workloads.time_training(net, run, first_layer, whole_runs=True)


def pendulum(backward=False):
    inputs = [ag.Value(x) for x in workloads.PENDULUM_START]
    fast = ag.jit(lambda *xs: workloads.pendulum(*xs, ag.sin))

    def call():
        result = fast(*inputs)
        if backward:
            result.backward()
        return result.data, result.local_grads

    def as_floats(returned):
        value, slopes = returned
        return [value, *([x.grad for x in inputs] if backward else slopes)]

    return workloads.time_calls(call, as_floats)


def train_sequences(name, batch, style):
    size, numbers, X, y = sequences.problem(name, batch)
    weights = {key: ag.array(matrix) for key, matrix in numbers.items()}
    module = with_arrays if style == "arrays" else with_loops
    model = partial(getattr(module, type(size).__name__.lower()), size, weights)
    parameters = [entry for matrix in weights.values() for entry in matrix.entries]
    options = {
        "loss": nn.cross_entropy,
        "optimizer": nn.SGD(parameters, sequences.LEARNING_RATE),
        "batch_size": batch,
        "shuffle": False,
        "progress": False,
        "jit": True,
    }
    rows = [part.reshape(len(X) * batch, -1) for part in (X, y)]

    def run(epochs):
        ag.fit(model, *rows, epochs=epochs, **options)

    return workloads.time_steps(run, len(X), lambda: weights["V"].data)
