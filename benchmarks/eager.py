"""The eager engine beside micrograd. Both sides run the same code, with the collector on."""

import gc
import random
import sys
import time
import tracemalloc
from itertools import pairwise

from benchmarks.harness import in_own_process, print_table, race, seconds_per_call, show_time

OURS, PEER = "autograd_lite", "micrograd"


def load(side):
    """That side's Value and a maker of the moons demo's network."""
    if side == OURS:
        from autograd_lite import Value, nn

        return Value, lambda: nn.MLP(2, [16, 16, 1], init="uniform")
    from micrograd import engine, nn

    sys.setrecursionlimit(100_000)  # its topological sort recurses
    return engine.Value, lambda: nn.MLP(2, [16, 16, 1])


def expression(Value, _):
    """30 nodes as typed: 3 inputs, 6 constants and 21 operations."""

    def work():
        a, b, c = Value(1.5), Value(-2.0), Value(0.5)
        d = a * b + c**3
        e = (d - a).relu() + 2 * (a + b) * c
        f = (e + 1) / (b * b + 3) - d * c
        g = (f * a - 4).relu() + f**2
        g.backward()
        return [g.data, a.grad, b.grad, c.grad]

    return work


def rosenbrock(Value, _, variables=2000):
    def work():
        xs = [Value(i / variables) for i in range(variables)]
        f = sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(xs))
        f.backward()
        return [f.data, xs[0].grad, xs[-1].grad]

    return work


def make_moons():
    import numpy as np
    from sklearn.datasets import make_moons

    np.random.seed(1337)
    X, y = make_moons(100, noise=0.1)
    return X.tolist(), (2 * y - 1).tolist()


def moons(Value, make_model, X, y):
    random.seed(1337)
    model = make_model()

    def work():
        scores = [model([Value(a), Value(b)]) for a, b in X]
        hinges = [(1 - sign * score).relu() for sign, score in zip(y, scores, strict=True)]
        loss = sum(hinges) * (1 / len(X)) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 0.1 * p.grad
        return [loss.data, model.parameters()[0].data]

    return work


def time_workload(side, name, *data):
    work = globals()[name](*load(side), *data)
    result = work()
    return {"result": result, "seconds": seconds_per_call(work, at_least=1.0)}


def chain(Value, nodes):
    x, total = Value(0.5), Value(1.0)
    for _ in range(nodes // 2):
        total = total * x + x
    return total


def memory_per_node(side, nodes=100_000):
    Value, _ = load(side)
    tracemalloc.start()
    root = chain(Value, nodes)
    return {"result": [root.data], "bytes": tracemalloc.get_traced_memory()[0] / nodes}


def time_per_node(nodes):
    Value, _ = load(OURS)
    start = time.perf_counter()
    for _ in range(1_000_000 // nodes):
        chain(Value, nodes).backward()
    gc.collect()
    return {"result": [], "seconds": (time.perf_counter() - start) / 1_000_000}


def row(name, ours, peer, ratio, target, met):
    return [name, ours, peer, ratio, target, "met" if met else "MISSED"]


def main():
    rows = []
    for title, target, call in (
        ("30-node expression", 1.7, ["expression"]),
        ("Rosenbrock, 2,000 variables", 7, ["rosenbrock"]),
        ("Moons, one step", 40, ["moons", *in_own_process(make_moons)]),
    ):
        times = race({side: (time_workload, side, *call) for side in (OURS, PEER)})
        ours, peer = times[OURS]["seconds"], times[PEER]["seconds"]
        cells = show_time(ours), show_time(peer), f"{peer / ours:.1f}× faster", f"{target}×"
        rows.append(row(title, *cells, peer / ours >= target))

    sizes = race({side: (memory_per_node, side) for side in (OURS, PEER)}, rounds=1)
    ours, peer = sizes[OURS]["bytes"], sizes[PEER]["bytes"]
    cells = f"{ours:.0f} B", f"{peer:.0f} B", f"{ours / peer:.2f}×", "≤ 0.4×"
    rows.append(row("Memory per node", *cells, ours / peer <= 0.4))

    times = race({nodes: (time_per_node, nodes) for nodes in (100_000, 1_000_000)}, rounds=3)
    small, large = times[100_000]["seconds"], times[1_000_000]["seconds"]
    cells = f"{show_time(large)} / {show_time(small)}", "", f"{large / small:.2f}×", "≤ 2.5×"
    rows.append(row("Per node, 1,000,000 / 100,000", *cells, large / small <= 2.5))
    print_table("Eager", ["Workload", OURS, PEER, "Ratio", "Floor", ""], rows)
