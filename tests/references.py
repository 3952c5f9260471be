"""Independent answers: each operation in mpmath, and the published examples."""

import json
from pathlib import Path

import mpmath as mp

DATA = Path(__file__).parent / "data"
NETWORKS = json.loads((DATA / "networks.json").read_text())
PUBLISHED = {e["name"]: e for e in json.loads((DATA / "published.json").read_text())["examples"]}

ANYWHERE = [(-2.3,), (-0.4,), (0.7,), (3.1,)]
POSITIVE = [(0.03,), (0.7,), (12.5,)]
WITHIN_ONE = [(-0.8,), (0.1,), (0.6,)]
PAIRS = [(1.3, -0.7), (-2.1, 0.4), (0.6, 2.5)]
TRIPLES = [(1.3, -0.7, 0.2), (-2.1, 0.4, 3.0)]


def _logsumexp(*xs):
    return mp.log(mp.fsum(map(mp.exp, xs)))


# name: (the operation in mpmath, points to try, the operands that are not differentiated)
OPERATIONS = {
    "add": (lambda a, b: a + b, PAIRS, ()),
    "sub": (lambda a, b: a - b, PAIRS, ()),
    "mul": (lambda a, b: a * b, PAIRS, ()),
    "div": (lambda a, b: a / b, PAIRS, ()),
    "neg": (lambda x: -x, ANYWHERE, ()),
    "power": (mp.power, [(1.3, 2.5), (-2.0, 3.0), (0.4, -1.0), (3.0, 2.0), (2.0, 1.0)], (1,)),
    "pow": (mp.power, [(1.3, -0.7), (0.6, 2.5), (2.0, 0.0), (2.0, 1.0)], ()),
    "abs": (abs, ANYWHERE, ()),
    "exp": (mp.exp, ANYWHERE, ()),
    "log": (mp.log, POSITIVE, ()),
    "log1p": (mp.log1p, [*POSITIVE, (-0.5,), (1e-12,)], ()),
    "log2": (lambda x: mp.log(x, 2), POSITIVE, ()),
    "log10": (mp.log10, POSITIVE, ()),
    "asin": (mp.asin, WITHIN_ONE, ()),
    "acos": (mp.acos, WITHIN_ONE, ()),
    "atan": (mp.atan, ANYWHERE, ()),
    "sinh": (mp.sinh, ANYWHERE, ()),
    "cosh": (mp.cosh, ANYWHERE, ()),
    "erf": (mp.erf, ANYWHERE, ()),
    "detach": (lambda x: x, ANYWHERE, (0,)),
    "pow_log": (lambda a, b, k: a**b * mp.log(a) ** k, [(1.3, -0.7, 1.0), (0.6, 2.5, 3.0)], (2,)),
    "largest": (max, TRIPLES, ()),
    "smallest": (min, TRIPLES, ()),
    "sqrt": (mp.sqrt, POSITIVE, ()),
    "sin": (mp.sin, ANYWHERE, ()),
    "cos": (mp.cos, ANYWHERE, ()),
    "tan": (mp.tan, ANYWHERE, ()),
    "tanh": (mp.tanh, ANYWHERE, ()),
    "sigmoid": (lambda x: 1 / (1 + mp.exp(-x)), ANYWHERE, ()),
    "softplus": (lambda x: mp.log(1 + mp.exp(x)), ANYWHERE, ()),
    "relu": (lambda x: max(x, 0), ANYWHERE, ()),
    "leaky_relu": (lambda x, s: x if x > 0 else s * x, PAIRS, ()),
    "maximum": (max, PAIRS, ()),
    "minimum": (min, PAIRS, ()),
    "where": (lambda c, a, b: a if c else b, [(1.0, 2.0, 3.0), (0.0, 2.0, 3.0)], (0,)),
    "dot": (
        lambda w1, w2, x1, x2, b=0: w1 * x1 + w2 * x2 + b,
        [(1.3, -0.7, 0.2, 4.0), (1.3, -0.7, 0.2, 4.0, -1.5)],
        (),
    ),
    "total": (lambda *xs: mp.fsum(xs), TRIPLES, ()),
    "logsumexp": (_logsumexp, [*TRIPLES, (700.0, 701.0, 699.5)], ()),
    "cross_entropy": (
        lambda k, *xs: _logsumexp(*xs) - xs[int(k)],
        [(0.0, 1.3, -0.7, 0.2), (2.0, -2.1, 0.4, 3.0)],
        (0,),
    ),
    "softmax": (lambda a, b: a / b, PAIRS, ()),
    "identity": (lambda x: x, ANYWHERE, ()),
    "times": (lambda a, b: a * b, PAIRS, ()),
    "step": (lambda x: mp.mpf(x > 0), ANYWHERE, ()),
    "sign": (mp.sign, ANYWHERE, ()),
    "wins": (lambda a, b: mp.mpf(a > b), PAIRS, ()),
    "equal": (lambda a, b: mp.mpf(a == b), [(1.0, 1.0), (1.0, 2.0)], (0, 1)),
    "peak": (lambda *xs: max(xs), TRIPLES, (0, 1, 2)),
}


def true_derivative(function, point, along):
    """The mixed partial derivative along the operands listed in `along`, to 50 digits."""
    with mp.workdps(50):
        orders = [along.count(i) for i in range(len(point))]
        return float(mp.diff(function, [mp.mpf(x) for x in point], orders))
