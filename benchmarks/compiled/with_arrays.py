"""The three models of `sequences`, for one row, written with this library's arrays."""

import autograd_lite as ag
from benchmarks.compiled.sequences import EPSILON


def recurrent(size, w, row):
    h = [0.0] * size.units
    for t in range(0, len(row), size.inputs):
        h = ag.tanh(w["W"] @ ag.array(row[t : t + size.inputs]) + w["U"] @ h + w["b"])
    return w["V"] @ h


def convolutional(size, w, row):
    image, pooled = ag.array([row[i : i + size.side] for i in range(0, len(row), size.side)]), []
    for kernel, bias in zip(w["K"], w["b"], strict=True):
        h = ag.relu(ag.conv(image, [kernel[i : i + 3] for i in (0, 3, 6)]) + bias)
        pooled += ag.maximum(h[::2, ::2], h[::2, 1::2], h[1::2, ::2], h[1::2, 1::2]).entries
    return w["V"] @ ag.array(pooled)


def transformer(size, w, row):
    def normalised(X):
        return ag.array([x * (x @ x / size.width + EPSILON) ** -0.5 for x in X])

    places, part = range(size.length), size.width // size.heads
    mask = [[0.0 if s <= t else -1e30 for s in places] for t in places]
    X = w["E"][row] + w["P"]
    N = normalised(X)
    Q, K, V = (N @ w[key].T for key in "QKV")
    columns = []
    for head in (slice(start, start + part) for start in range(0, size.width, part)):
        attention = ag.softmax(Q[:, head] @ K[:, head].T / part**0.5 + mask)
        columns.extend((attention @ V[:, head]).T)
    X = X + ag.array(columns).T @ w["O"].T
    X = X + ag.relu(normalised(X) @ w["up"].T) @ w["down"].T
    return X @ w["H"].T
