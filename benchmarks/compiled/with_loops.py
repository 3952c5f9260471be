"""The three models of `sequences`, for one row, written with plain loops over single `Value`s."""

import autograd_lite as ag
from benchmarks.compiled.sequences import EPSILON


def inner(xs, ys):
    return sum(x * y for x, y in zip(xs, ys, strict=True))


def linear(matrix, xs):
    return [inner(row, xs) for row in matrix.rows()]


def added(*vectors):
    return [sum(rest, first) for first, *rest in zip(*vectors, strict=True)]


def recurrent(size, w, row):
    h = [0.0] * size.units
    for t in range(0, len(row), size.inputs):
        zs = added(linear(w["W"], row[t : t + size.inputs]), linear(w["U"], h), w["b"])
        h = [z.tanh() for z in zs]
    return linear(w["V"], h)


def convolutional(size, w, row):
    side, pooled = size.side, []
    for kernel, bias in zip(w["K"].rows(), w["b"], strict=True):
        h = {}
        for i in range(side - 2):
            for j in range(side - 2):
                window = [row[(i + a) * side + j + b] for a in range(3) for b in range(3)]
                h[i, j] = (inner(kernel, window) + bias).relu()
        for i in range(0, side - 2, 2):
            for j in range(0, side - 2, 2):
                top, bottom = (ag.maximum(h[r, j], h[r, j + 1]) for r in (i, i + 1))
                pooled.append(ag.maximum(top, bottom))
    return linear(w["V"], pooled)


def transformer(size, w, row):
    def normalised(xs):
        scale = (inner(xs, xs) / size.width + EPSILON) ** -0.5
        return [x * scale for x in xs]

    part, keys, values, logits = size.width // size.heads, [], [], []
    for token, place in zip(row, w["P"].rows(), strict=True):
        x = added(w["E"][token], place)
        n = normalised(x)
        query, mixed = linear(w["Q"], n), []
        keys.append(linear(w["K"], n))
        values.append(linear(w["V"], n))
        for start in range(0, size.width, part):
            head = slice(start, start + part)
            attention = ag.softmax([inner(query[head], key[head]) / part**0.5 for key in keys])
            mixed += [inner(attention, [v[j] for v in values]) for j in range(start, start + part)]
        x = added(x, linear(w["O"], mixed))
        x = added(x, linear(w["down"], [z.relu() for z in linear(w["up"], normalised(x))]))
        logits.append(linear(w["H"], x))
    return logits
