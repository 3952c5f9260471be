"""Seeded random programs over every public operation, for tests in which two routes must agree."""

import random

import autograd_lite as ag
from autograd_lite import nn

# Each takes three operands and stays inside its domain, so a program's slopes are finite.
STATEMENTS = {
    "add": lambda a, b, c: a + b,
    "sub": lambda a, b, c: a - b,
    "mul": lambda a, b, c: a * b,
    "div": lambda a, b, c: a / (1 + b * b),
    "neg": lambda a, b, c: -a,
    "identity": lambda a, b, c: +a,
    "constants": lambda a, b, c: 0.5 - 2 * a + 1 / (2 + b * b),
    "power": lambda a, b, c: 0.1 * a**3 + b**2 + (1 + c * c) ** -0.5,
    "pow": lambda a, b, c: (1 + a * a) ** ag.tanh(b) + 1.5 ** ag.sin(c),
    "abs": lambda a, b, c: abs(a - 0.137),
    "exp": lambda a, b, c: ag.exp(ag.sin(a)),
    "log": lambda a, b, c: ag.log(0.5 + a * a),
    "log1p": lambda a, b, c: ag.log1p(a * a),
    "sqrt": lambda a, b, c: ag.sqrt(0.5 + a * a),
    "sin": lambda a, b, c: ag.sin(a),
    "cos": lambda a, b, c: ag.cos(a),
    "tan": lambda a, b, c: ag.tan(ag.tanh(a)),
    "tanh": lambda a, b, c: ag.tanh(a),
    "sigmoid": lambda a, b, c: ag.sigmoid(a),
    "softplus": lambda a, b, c: ag.softplus(a),
    "relu": lambda a, b, c: ag.relu(a - 0.137),
    "leaky_relu": lambda a, b, c: ag.leaky_relu(a - 0.137, 0.1),
    "maximum": lambda a, b, c: ag.maximum(a, b + 0.137),
    "minimum": lambda a, b, c: ag.minimum(a, b + 0.137),
    "where": lambda a, b, c: ag.where(a > 0.137, b, c),
    "guarded": lambda a, b, c: ag.where(a > 0.137, ag.log(ag.maximum(a, 0.1)), b),
    "dot": lambda a, b, c: ag.dot([a, 0.5, c], [b, a, -0.3], bias=c),
    "total": lambda a, b, c: ag.total([a, b, c]),
    "mean": lambda a, b, c: ag.mean([a, b, c]),
    "logsumexp": lambda a, b, c: ag.logsumexp([a, b, c]),
    "softmax": lambda a, b, c: ag.softmax([a, b, c])[1],
    "cross_entropy": lambda a, b, c: nn.cross_entropy([a + 0, b, c], 2),
}


def random_program(seed, inputs=3, length=12):
    """A function of one list of `inputs` numbers or Values, and a point to try it at."""
    rng = random.Random(seed)
    lines = [
        (rng.choice(list(STATEMENTS.values())), rng.choices(range(inputs + k), k=3))
        for k in range(length)
    ]

    def program(xs):
        values = list(xs)
        for statement, operands in lines:
            values.append(statement(*(values[i] for i in operands)))
        return ag.total(values[inputs:])

    return program, [rng.uniform(-1.5, 1.5) for _ in range(inputs)]
