"""Simulated students. They read a problem's structure and numbers, and do all the working here.

Nothing below uses the library's derivatives, its replay or its table of mistakes.
"""

import math
from decimal import ROUND_HALF_UP, Decimal

import numpy as np

MISTAKES = [
    "overwrite",
    "missing-path",
    "no-upstream",
    "add-not-multiply",
    "unswapped-product",
    "lost-sign",
    "skipped-activation",
    "activation-at-output",
    "lost-exponent",
    "wrong-sign",
    "softmax-no-target",
    "missing-transpose",
    "lost-fraction",
    "input-for-output",
]
HABITS = ["everything", "forward only", "results only", "all but the last", "now and then"]


class Student:
    """Rounds to `decimals` by a `habit`, and may make one `mistake`, always or just `once`."""

    def __init__(self, rng, decimals=None, habit="everything", mistake=None, once=False):
        self.rng, self.decimals, self.habit = rng, decimals, habit
        self.mistake, self.once = mistake, once
        self.chances, self.chosen = 0, None

    def write(self, number, stage):
        """A number as it goes on paper: a "value", "result", "detail", "gradient" or "answer"."""
        if isinstance(number, np.ndarray):
            return np.vectorize(lambda x: self.write(float(x), stage), otypes=[float])(number)
        rounds = {
            "everything": True,
            "forward only": stage == "value",
            "results only": stage != "detail" and stage != "gradient",
            "all but the last": stage != "answer",
            "now and then": stage == "answer" or self.rng.random() < 0.5,
        }[self.habit]
        if self.decimals is None or not rounds:
            return number
        unit = Decimal(10) ** -self.decimals
        return float(Decimal(f"{number:.12f}").quantize(unit, ROUND_HALF_UP))

    def slips(self, mistake):
        """Whether this chance to make the mistake is taken."""
        if mistake != self.mistake:
            return False
        self.chances += 1
        return self.chosen in (None, self.chances)

    def sit(self, problem, labels=None):
        work = _by_line if problem.formula else _by_operation
        if self.once:
            work(self, problem)  # to count the chances
            self.chosen, self.chances = self.rng.randint(1, max(self.chances, 1)), 0
        gradients = work(self, problem)
        sign = -1 if self.mistake == "wrong-sign" else 1
        return {
            label: np.asarray(self.write(sign * gradients[label], "answer")).tolist()
            for label in labels or problem.asked
        }


def _by_operation(student, problem):
    write, order, values = student.write, [], {}

    def forward(node):
        if node not in values:
            xs = [forward(parent) for parent in node.parents]
            values[node] = write(_value(student, node.op.name, xs), "value") if xs else node.data
            order.append(node)
        return values[node]

    forward(problem.root)  # depth first, which is not the library's order
    arrived = {problem.root: [1.0]}
    gradients = {}
    for node in reversed(order):
        if node.op.name == "constant":
            continue
        terms = arrived[node]
        if len(terms) > 1 and student.slips("overwrite"):
            terms = terms[-1:]
        if len(terms) > 1 and student.slips("missing-path"):
            terms = terms[:1]
        upstream = gradients[node.label] = sum(terms)
        if node.parents:
            upstream = gradients[node.label] = write(upstream, "result")
        xs = [values[parent] for parent in node.parents]
        slopes = _slopes(student, node, xs, values[node]) if xs else []
        alone, added = (bool(xs) and student.slips(m) for m in ("no-upstream", "add-not-multiply"))
        for parent, slope in zip(node.parents, slopes, strict=True):
            term = slope if alone else upstream + slope if added else upstream * slope
            stage = "gradient" if parent.parents else "answer"
            arrived.setdefault(parent, []).append(write(term, stage))
    return gradients


def _sigmoid(student, z):
    return 1 / (1 + student.write(math.exp(-z), "detail"))


def _value(student, operation, xs):
    if operation == "dot":
        n = len(xs) // 2
        products = (student.write(xs[k] * xs[n + k], "detail") for k in range(n))
        return sum(products) + sum(xs[2 * n :])
    return {
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "mul": lambda a, b: a * b,
        "div": lambda a, b: a / b,
        "power": lambda a, n: a**n,
        "tanh": math.tanh,
        "sigmoid": lambda z: _sigmoid(student, z),
    }[operation](*xs)


def _slopes(student, node, xs, out):
    operation, slips = node.op.name, student.slips
    if operation in ("dot", "mul"):
        n = len(xs) // 2
        has_number = any(parent.op.name == "constant" for parent in node.parents)
        if has_number and n == 1 and 0.5 in xs and slips("lost-fraction"):
            return [1, 1]
        own = not has_number and slips("unswapped-product")
        return (xs[: 2 * n] if own else xs[n : 2 * n] + xs[:n]) + [1] * (len(xs) % 2)
    if operation == "add":
        return [1, 1]
    if operation == "power":
        return [(1 if slips("lost-exponent") else xs[1]) * xs[0] ** (xs[1] - 1), 0]
    if operation == "div" and node.parents[1].op.name == "constant" and slips("lost-fraction"):
        return [math.copysign(1, xs[1]), 0]
    if operation in ("sub", "div"):
        minus = 1 if node.parents[1].op.name != "constant" and slips("lost-sign") else -1
        return [1, minus] if operation == "sub" else [1 / xs[1], minus * xs[0] / xs[1] ** 2]
    if slips("skipped-activation"):
        return [1]
    if slips("activation-at-output"):
        out = student.write(_value(student, operation, [out]), "value")
    if slips("input-for-output"):
        out = xs[0]
    return [student.write(out * (1 - out) if operation == "sigmoid" else 1 - out**2, "detail")]


def _by_line(student, problem):
    """The three kinds in matrix form, each worked as a course would."""
    given = {name: np.array(value, float) for name, value in problem.values.items()}
    text, write, slips = problem.formula.text, student.write, student.slips

    def back_through(matrix, delta):
        is_square = matrix.shape[0] == matrix.shape[1]
        return (matrix if is_square and slips("missing-transpose") else matrix.T) @ delta

    def through_relu(delta, z):
        return delta if slips("skipped-activation") else delta * (z > 0)

    def through_loss(output):
        is_reversed = "y -" in text
        error = given["y"] - output if is_reversed else output - given["y"]
        half = 0.5 if "/ 2" in text and not slips("lost-fraction") else 1
        delta = error * (1 if slips("lost-exponent") else 2) * half
        return -delta if is_reversed and not slips("lost-sign") else delta

    if "cross_entropy" in text:
        z = given["W"] @ given["x"] + given["b"]
        exponentials = write(np.exp(z), "detail")
        p = write(exponentials / exponentials.sum(), "value")
        delta = p if slips("softmax-no-target") else p - given["y"]
        weights = np.outer(delta, given["x"])
        weights = weights.T if slips("missing-transpose") else weights
        return {"z": delta, "W": weights, "b": delta, "x": back_through(given["W"], delta)}
    if "V" in given:
        z = given["W"] @ given["x"] + given["b"]
        h = np.maximum(z, 0)
        at_output = through_loss(given["V"] @ h)
        at_h = back_through(given["V"], at_output)
        delta = through_relu(at_h, z)
        found = {"W": np.outer(delta, given["x"]), "b": delta, "V": np.outer(at_output, h)}
        return found | {"h": at_h, "z": delta}
    W, U, h0, x1, x2 = (given[name] for name in ("W", "U", "h0", "x1", "x2"))
    z1 = W @ h0 + U @ x1
    h1 = np.maximum(z1, 0)
    z2 = W @ h1 + U @ x2
    h2 = np.maximum(z2, 0)
    at_output = through_loss(given["v"] @ h2)
    delta2 = through_relu(at_output * given["v"], z2)
    delta1 = through_relu(back_through(W, delta2), z1)

    def over_time(late, early):
        return early if slips("overwrite") else late if slips("missing-path") else late + early

    return {
        "W": over_time(np.outer(delta2, h1), np.outer(delta1, h0)),
        "U": over_time(np.outer(delta2, x2), np.outer(delta1, x1)),
        "v": at_output * h2,
        "z1": delta1,
        "z2": delta2,
    }


def guess(rng, style, right):
    """Answers of the right shapes, with no working behind them."""
    draw = {
        "whole numbers": lambda true: rng.randint(-20, 20),
        "small whole numbers": lambda true: rng.randint(-9, 9),
        "two decimals": lambda true: round(rng.uniform(-1, 1), 2),
        "three decimals": lambda true: round(rng.gauss(0, 1), 3),
        "about the right size": lambda true: float(f"{(true or 1) * rng.uniform(-3, 3):.3g}"),
    }[style]
    return {label: np.vectorize(draw, otypes=[float])(x).tolist() for label, x in right.items()}


GUESSES = [
    "whole numbers",
    "small whole numbers",
    "two decimals",
    "three decimals",
    "about the right size",
]
