"""What the first compiled gradient of a scalar program costs, counted in eager ones."""

import random
import time
from itertools import pairwise

import autograd_lite as ag
import autograd_lite.compiler.jit  # loaded before the clock starts
from benchmarks.compiled.with_loops import inner
from benchmarks.harness import seconds_per_call


def numbers(rng, *shape):
    return [numbers(rng, *shape[1:]) for _ in range(shape[0])] if shape else rng.gauss(0, 0.3)


def values(nested, found):
    if isinstance(nested, list):
        return [values(part, found) for part in nested]
    found.append(ag.Value(nested))
    return found[-1]


def mixture(rng, leaves, points=200, dimensions=6, components=5):
    """The log-likelihood of a Gaussian mixture, with a triangular factor for each precision."""
    data = numbers(rng, points, dimensions)
    shares = values(numbers(rng, components), leaves)
    means, log_scales = values(numbers(rng, 2, components, dimensions), leaves)
    lower = values([[numbers(rng, i) for i in range(dimensions)] for _ in shares], leaves)

    def log_density(x, k):
        centred = [a - b for a, b in zip(x, means[k], strict=True)]
        scaled = [
            ag.exp(log_scales[k][i]) * centred[i] + inner(row, centred[:i])
            for i, row in enumerate(lower[k])
        ]
        return shares[k] + sum(log_scales[k]) - 0.5 * sum(z**2 for z in scaled)

    def likelihood():
        each = (ag.logsumexp([log_density(x, k) for k in range(components)]) for x in data)
        return sum(each) - points * ag.logsumexp(shares)

    return likelihood


def lstm(rng, leaves, steps=30, inputs=6, units=12):
    """The squared error of an LSTM that predicts the next item of one sequence."""
    sequence = numbers(rng, steps + 1, inputs)
    gates = values(numbers(rng, 4, units, inputs + units), leaves)
    biases, head = values([numbers(rng, 4, units), numbers(rng, inputs, units)], leaves)

    def error():
        h, c, total = [0.0] * units, [0.0] * units, 0.0
        for x, following in pairwise(sequence):
            keep, write, show, new = (
                [inner(row, x + h) + b for row, b in zip(matrix, bias, strict=True)]
                for matrix, bias in zip(gates, biases, strict=True)
            )
            c = [
                keep[j].sigmoid() * c[j] + write[j].sigmoid() * new[j].tanh() for j in range(units)
            ]
            h = [show[j].sigmoid() * c[j].tanh() for j in range(units)]
            total += sum((inner(row, h) - y) ** 2 for row, y in zip(head, following, strict=True))
        return total / steps

    return error


PROGRAMS = {"Gaussian mixture": mixture, "LSTM": lstm}


def measure(name, compiled):
    leaves = []
    f = PROGRAMS[name](random.Random(0), leaves)
    f = ag.jit(f) if compiled else f
    began = time.perf_counter()
    f().backward()
    first = time.perf_counter() - began
    result = [leaf.grad for leaf in leaves]
    return {"first": first, "each": seconds_per_call(lambda: f().backward()), "result": result}
