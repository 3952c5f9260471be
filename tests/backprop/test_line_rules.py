"""Every formula and rule that is shown by line, evaluated with NumPy, gives the graph's numbers."""

import json
import random
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import autograd_lite as ag
from autograd_lite import nn, textbook
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.typeset.maths import as_text

DATA = json.loads((Path(__file__).parents[1] / "data/matrices.json").read_text(encoding="utf-8"))
[PROBLEMS] = [part for part in DATA.values() if isinstance(part, list)]


def softmax(z):
    return np.exp(z) / np.exp(z).sum(axis=-1, keepdims=True)


def conv(x, kernel):
    return np.tensordot(sliding_window_view(x, kernel.shape), kernel, kernel.ndim)


def cross_entropy(z, y):
    one_hot = y if np.shape(y) == z.shape else np.eye(z.shape[-1])[np.int_(y)]
    return -(one_hot * np.log(softmax(z))).sum(axis=-1).mean()


def multiply(a, b):
    return np.outer(a, b) if a.ndim == 1 else a @ b


def transpose(a):
    return a[None] if a.ndim == 1 else a.T


FUNCTIONS = {f.__name__: f for f in (np.exp, np.log, np.sin, np.cos, np.tanh, np.sign)}
FUNCTIONS |= {"sum": np.sum, "mean": np.mean, "flip": np.flip}
FUNCTIONS |= {
    "σ": lambda z: 1 / (1 + np.exp(-z)),
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z, slope: np.where(z > 0, z, slope * z),
    "softplus": lambda z: np.log1p(np.exp(z)),
    "max": lambda *arrays: reduce(np.maximum, arrays),
    "detach": lambda z: z,
    "softmax": softmax,
    "logsumexp": lambda *zs: np.log(np.exp(zs).sum()),
    "cross_entropy": cross_entropy,
    "column_sums": lambda a: a.sum(axis=0),
    "row_sums": lambda a: a.sum(axis=1, keepdims=True),
    "conv": conv,
}
KINDS = {
    "add": np.add,
    "sub": np.subtract,
    "neg": np.negative,
    "mul": lambda a, b: float(a) * float(b),  # · is only ever between two numbers
    "times": lambda a, b: float(a) * float(b),
    "scaled": lambda a, b: float(a) * b,
    "div": np.divide,
    "power": np.power,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "norm": np.linalg.norm,
    "inner": np.vdot,
    "greater": np.greater,
    "same": np.equal,
    "differs": np.not_equal,
    "if": lambda then, condition, otherwise: np.where(condition, then, otherwise),
    "transpose": transpose,
    "list": lambda *items: items,
    "vector": np.array,
}


def as_vector(a):
    """A vector is a column, so the two are not told apart. The programs have no axis of 1."""
    return a[:, 0] if a.ndim == 2 and a.shape[1] == 1 else a


def python_index(index):
    return eval(f"np.s_{as_text(index)}")


class Reader:
    """Works an expression out from the names' values alone."""

    def __init__(self, account):
        self.known, self.notes, self.is_softmax = {}, {}, False
        for quantity in account.quantities:
            data = self.known[quantity.label] = np.array(quantity.data)
            self.known[as_text(account.gradient(quantity))] = np.array(quantity.grad)
            for place in np.ndindex(quantity.shape) if quantity.shape else ():
                label = f"{quantity.label}_{','.join(str(k + 1) for k in place)}"
                self.known.setdefault(label, data[place])

    def learn(self, notes):
        self.notes = {}
        self.is_softmax = any("every entry of its row" in as_text(note) for note in notes)
        for note in notes:
            equation = note.parts[0] if note.kind == "remark" else note
            if equation.kind == "equal":
                self.notes[equation.parts[0]] = equation.parts[1]

    def __call__(self, e):
        if e in self.notes:
            return self(self.notes[e])
        return as_vector(np.array(self.read(e), dtype=float))

    def read(self, e):
        kind, parts = e
        match kind:
            case "number":
                return parts[0]
            case "name" | "derivative":
                return self.known[as_text(e)]
            case "ones":
                return np.ones(parts[0])
            case "matrix":
                return np.block([[self(cell) for cell in row.parts] for row in parts])
            case "entry":
                return self(parts[0])[tuple(int(k) - 1 for k in parts[1].parts[0].split(","))]
            case "index of":
                return self(parts[0])[python_index(parts[1])]
            case "hadamard" | "product":
                result, *others = map(self, parts)
                for other in others:
                    result = result * other if kind == "hadamard" else multiply(result, other)
                return result[0] if result.shape == (1,) else result
            case "sub" if as_text(parts[1]).startswith("row_sums(") and self.is_softmax:
                return self(parts[0]) - self(parts[1])[:, None]
            case "call":
                return self.call(parts[0].parts[0], parts[1].parts)
        return KINDS[kind](*map(self, parts))

    def call(self, function, operands):
        if function == "scatter":
            source, index = operands[1].parts[0], python_index(operands[1].parts[1])
            result = np.zeros_like(self(source))
            np.add.at(result, index, self(operands[0]))
            return result
        if function == "conv" and as_text(operands[0]).startswith("pad("):
            kernel = self(operands[1])
            border = [(size - 1, size - 1) for size in kernel.shape]
            return conv(np.pad(self(operands[0].parts[1].parts[0]), border), kernel)
        return FUNCTIONS[function](*map(self, operands))


def same(shown, true):
    assert np.shape(shown) == np.shape(true)
    np.testing.assert_allclose(shown, true, rtol=1e-7, atol=1e-10)


def check_all_that_is_shown(root, level="line"):
    account = Walkthrough(root).account(level)
    root.backward()
    read = Reader(account)
    for line in account.lines:
        for side in account.evaluation(line).parts:
            same(read(side), line.data)
    for step in account.steps:
        read.learn(notes := account.notes(step))
        same(read(account.rule(step)), step.contribution)
        for note in notes:
            for side in note.parts[1:] if note.kind == "equal" else ():
                same(read(side), read(note.parts[0]))
        added = account.added(step)
        for side in (added.parts[0] if added.kind == "remark" else added).parts:
            same(read(side), step.contribution)
        numbers = account.working(step)["In numbers"]
        for side in (numbers.parts[0] if numbers.kind == "remark" else numbers).parts[1:]:
            same(read(side), step.after)
        if step.final:
            assert step.after == step.parent.grad or np.allclose(step.after, step.parent.grad)
    for leaf in account.leaves:
        if leaf.kind != "constant":
            same(leaf.gradients, [0 if node is None else node.grad for node in leaf.entries])
            added = [step.contribution for step in account.steps_into[leaf]]
            same(np.sum(added or [np.zeros(leaf.shape)], axis=0), leaf.grad)
    return account


@pytest.mark.parametrize(
    ("problem", "steps"), [*zip(PROBLEMS, [10, 10, 7, 7, 13, 4, 7, 4], strict=True)]
)
def test_problems_in_matrix_form(problem, steps):
    account = check_all_that_is_shown(ag.from_formula(problem["formula"], **problem["values"]))
    assert len(account.steps) == steps
    for label, gradient in problem["gradients"].items():
        same(account.steps_into[account.find(label)][-1].after, gradient)


ANY = [
    ag.tanh,
    ag.sigmoid,
    ag.relu,
    ag.leaky_relu,
    ag.sin,
    ag.softplus,
    abs,
    lambda a: -a,
    lambda a: +a,
    lambda a: a**2,
    lambda a: a * a,
    lambda a: 3 * a / 2,
    lambda a: 1 - a,
    lambda a: ag.log(1 + a**2),
    lambda a: ag.sqrt(2 + ag.cos(a)),
    lambda a: 2 ** ag.tanh(a),
    lambda a: a - ag.detach(a) / 2,
]
PAIRS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: a * b,
    lambda a, b: a / (2 + ag.sin(b)),
    lambda a, b: ag.maximum(a, b + 0.01),
    lambda a, b: a + b + a,
]
ARRAYS = [
    lambda a, b: a @ b,
    lambda a, b: a.T @ b,
    lambda a, b: a @ b.T,
    lambda a, b: a @ np.array(b.data),
    lambda a, b: ag.conv(a, b),
    lambda a, b: ag.softmax(a),
    lambda a, b: ag.mean(a),
    lambda a, b: ag.total(a),
    lambda a, b: ag.logsumexp(a),
    lambda a, b: sum(a),
    lambda a, b: a @ ([1] * a.shape[-1]),
    lambda a, b: a.T,
    lambda a, b: a[1],
    lambda a, b: a[-1, 0],
    lambda a, b: a[:, 1],
    lambda a, b: a[[1, 0, 1]],
    lambda a, b: ag.array([a, b]),
    lambda a, b: ag.array([a[0], b[1] * 2, a[0]]),
    lambda a, b: ag.softmax(list(a))[0],
    lambda a, b: nn.cross_entropy(a, 1 if a.ndim == 1 else [1] * len(a)),
    lambda a, b: ag.where(a > 0, a, b),
]


def random_program(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    shapes = [(2,), (3,), (3,), (3, 2), (2, 2), (3, 3)]
    made = [
        ag.array(numbers.uniform(-1, 1, shape).tolist(), f"a{k}") for k, shape in enumerate(shapes)
    ]
    made += [ag.Value(0.7, "s"), ag.Value(-0.4, "t")]
    while len(made) < 20:
        a, b = rng.choice(made[-4:]), rng.choice(made)
        kind = rng.choice([ANY, PAIRS, ARRAYS, ARRAYS])
        try:
            result = rng.choice(kind)(*[a, b][: 1 if kind is ANY else 2])
        except (TypeError, ValueError, IndexError, AttributeError):  # the shapes do not fit
            continue
        if 1 not in getattr(result, "shape", ()):
            label = rng.choice([None, None, "h", f"q{len(made)}", f"q{len(made)}"])
            made.append(result.named(label) if label and not result.label else result)
    ends = [ag.total(ag.sin(end)) if hasattr(end, "shape") else end for end in made[-3:]]
    return sum(ends).named("L")


@pytest.mark.parametrize("seed", range(300))
def test_random_array_programs(seed):
    check_all_that_is_shown(random_program(seed), "layer" if seed % 5 == 0 else "line")


ROWS = [[2, 3, -1], [3, -1, 0.5], [0.5, 1, 1], [1, 1, -1]]


def squared_errors():
    model = nn.MLP(3, [4, 4, 1], activation="tanh", seed=0)
    return sum((model(x) - y) ** 2 for x, y in zip(ROWS, [1, -1, -1, 1], strict=True))


def cross_entropies_and_a_penalty():
    model = nn.MLP(3, [4, 2], seed=0)
    losses = [nn.cross_entropy(model(x), k % 2) for k, x in enumerate(ROWS)]
    return ag.mean(losses) + 0.01 * sum(p * p for p in model.parameters())


def two_outputs_unfused():
    model = nn.MLP(3, [4, 2], seed=0, fused=False)
    return ag.mean([nn.squared_error(model(x), [1, 0]) for x in ROWS])


def a_model_called_on_an_array():
    return ag.total(nn.MLP(3, [4, 2], "tanh", seed=0)(ag.array(ROWS, "X")) ** 2)


def sums_of_sums():
    model = nn.MLP(3, [4, 2], seed=0)
    return sum(sum((out - y) ** 2 for out, y in zip(model(x), [1, 0], strict=True)) for x in ROWS)


def roots_of_each_rows_error():
    model = nn.MLP(3, [4, 2], seed=0)
    return sum(nn.squared_error(model(x), [1, 0]).sqrt() for x in ROWS)


def the_log_of_each_rows_probability():
    model = nn.MLP(3, [4, 2], seed=0)
    return sum(-ag.softmax(model(x))[k % 2].log() for k, x in enumerate(ROWS)) / len(ROWS)


def separate_layers_with_dropout():
    first, last = nn.Layer(3, 4, seed=0), nn.Layer(4, 1, "sigmoid", seed=0)
    return (last(nn.Dropout(0.5, seed=1)(first(ROWS[0]))) - 1) ** 2


def made_with_numpy():
    numbers = np.random.default_rng(0)
    W, V = (np.vectorize(ag.Value)(numbers.normal(size=shape)) for shape in [(4, 2), (2, 4)])
    return ((V @ np.tanh(W @ np.array([0.5, -1])) - np.array([1, 0])) ** 2).sum()


NETWORKS = [
    squared_errors,
    cross_entropies_and_a_penalty,
    two_outputs_unfused,
    a_model_called_on_an_array,
    sums_of_sums,
    roots_of_each_rows_error,
    the_log_of_each_rows_probability,
    separate_layers_with_dropout,
    made_with_numpy,
    lambda: textbook.TwoLayerNet(3, 4, 2, seed=0).loss(ROWS[0], [1, 0]),
    lambda: textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 1),
]


@pytest.mark.parametrize("level", ["line", "layer"])
@pytest.mark.parametrize("network", NETWORKS)
def test_networks_of_scalars(network, level):
    account = check_all_that_is_shown(network(), level)
    assert any(len(leaf.shape) == 2 for leaf in account.leaves)
    assert len(account.steps) <= 13


def sample(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).tolist()


LECTURES = {
    "logistic regression": "p = σ(X v + b); L = -mean(y ⊙ log(p) + (1 - y) ⊙ log(1 - p))",
    "the log of one probability": "p = softmax(W x); L = -log(p[1])",
    "the same in one line": "L = -log(softmax(W x)[1])",
    "a one-hot target": "p = softmax(W x); L = -sum(y ⊙ log(p))",
    "a mean over rows": "P = softmax(X W); L = -sum(Y ⊙ log(P)) / 3",
    "a sum over rows": "P = softmax(X W); L = -sum(Y ⊙ log(P))",
    "weights that do not add up to 1": "p = softmax(W x); L = -sum(v ⊙ log(p))",
    "weight decay": "L = cross_entropy(W x, y) + b/2 * sum(W ⊙ W)",
    "layer norm": "μ = mean(x); d = x - μ; s = mean(d^2); n = d / sqrt(s + 0.001); L = n·v",
    "attention": "Q = X W; K = X Y; A = softmax(Q Kᵀ / sqrt(2)); L = sum(tanh(A X))",
    "tied weights": "h = σ(W x); r = Wᵀ h; L = ‖r - x‖²",
}


def lecture(title):
    given = {"W": sample(3, 3), "X": np.cos(sample(3, 3)).tolist(), "Y": np.eye(3).tolist()}
    given |= {"x": sample(3), "v": [0.5, -1, 2], "y": [0, 1, 0], "b": 0.1}
    return ag.from_formula(LECTURES[title], **given)


@pytest.mark.parametrize("title", LECTURES)
def test_lecture_examples(title):
    check_all_that_is_shown(lecture(title))


@pytest.mark.parametrize(
    ("title", "rule"),
    [
        ("the log of one probability", "p - y"),
        ("the same in one line", "softmax(W x) - y"),
        ("a one-hot target", "p - y"),
        ("a mean over rows", "(1 / 3) (P - Y)"),
        ("a sum over rows", "P - Y"),
    ],
)
def test_a_cross_entropy_that_is_written_out_gives_p_minus_y(title, rule):
    account = Walkthrough(lecture(title)).by_line
    [step] = account.steps_into[account.find("W")]
    delta = account.notes(step)[0]
    assert as_text(delta.parts[1]) == rule


def test_numbers_that_only_happen_to_be_p_minus_y_keep_the_general_rule():
    account = Walkthrough(ag.from_formula("p = softmax(z); L = -2 p[0]", z=[0, 0])).by_line
    assert as_text(account.rule(account.steps[-1])) == "p ⊙ (∂L/∂p - p · ∂L/∂p)"


def test_an_array_under_a_second_name():
    A = ag.array(sample(2, 2), "A")
    account = check_all_that_is_shown(ag.total(ag.tanh(ag.array(A, "B"))))
    assert as_text(account.definition(account.find("B"))) == "B = A"
