"""CasADi, called through its buffers so that no argument is converted.

Like this library, it runs without a C compiler here: scalar graphs on its own interpreter, and
matrix graphs for the networks whose scalar graphs would be too large.
"""

import casadi
import numpy as np

from benchmarks.compiled import workloads

LARGEST_SCALAR_GRAPH = 200_000
ACTIVATIONS = {
    "relu": lambda z: casadi.fmax(z, 0),
    "tanh": casadi.tanh,
    "sigmoid": lambda z: 1 / (1 + casadi.exp(-z)),
}


def bind(function, inputs, outputs):
    """A call of `function` that reads and writes these arrays."""
    buffer, call = function.buffer()
    for i, array in enumerate(inputs):
        buffer.set_arg(i, memoryview(array))
    for i, array in enumerate(outputs):
        buffer.set_res(i, memoryview(array))
    return buffer, call


def step_function(net, weights):
    """From the weights, running means and step count, and a batch, to the next of the former."""
    state = casadi.MX.sym("state", (3 if net.adam else 1) * weights + 1)
    inputs = casadi.MX.sym("x", net.widths[0], net.batch)
    targets = casadi.MX.sym("y", net.widths[-1], net.batch)
    theta, *moments, count = casadi.vertsplit(state, weights)
    x, used = inputs, 0
    for k, (W, *b) in enumerate(net.layers()):
        x = ACTIVATIONS[net.activation](x) if k else x
        x = casadi.reshape(theta[used : used + W.size], W.shape[::-1]) @ x
        used += W.size
        for bias in b:
            x += theta[used : used + bias.size]
            used += bias.size
    if net.classifies:
        loss = casadi.sum2(casadi.log(casadi.sum1(casadi.exp(x)))) - casadi.dot(x, targets)
    else:
        loss = 0.5 * casadi.sumsqr(x - targets)
    slope = casadi.gradient(loss / net.batch, state)[:weights]
    moved = workloads.optimise(net, theta, slope, *(moments or [0, 0]), count + 1, casadi.sqrt)
    following = casadi.vertcat(*moved[: 1 + len(moments)], count + 1)
    step = casadi.Function("step", [state, inputs, targets], [following])
    return step.expand() if weights * net.batch < LARGEST_SCALAR_GRAPH else step


def train(name):
    net = workloads.NETWORKS[name]
    X, y = net.data()
    y = np.eye(net.widths[-1])[y] if net.classifies else y
    theta = np.concatenate([array.ravel() for layer in net.layers() for array in layer])
    state = np.concatenate([theta, np.zeros(2 * len(theta) * net.adam + 1)])
    following, bound = state.copy(), []

    def run(epochs):
        if not bound:
            epoch = step_function(net, len(theta)).fold(net.batches)
            bound.extend(bind(epoch, [state, X, y], [following]))
        for _ in range(epochs):
            bound[1]()
            state[:] = following

    return workloads.time_training(net, run, lambda: state[: net.widths[0] * net.widths[1]])


def pendulum():
    start, results, bound = np.zeros(4), np.zeros(5), []

    def call():
        if not bound:
            xs = casadi.SX.sym("x", 4)
            value = workloads.pendulum(*casadi.vertsplit(xs), casadi.sin)
            both = casadi.vertcat(value, casadi.gradient(value, xs))
            bound.extend(bind(casadi.Function("f", [xs], [both]), [start], [results]))
        start[:] = workloads.PENDULUM_START
        bound[1]()
        return results.tolist()

    return workloads.time_calls(call, list)
