"""Every other feature, through each interface, on a small input and a large one."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import autograd_lite as ag
from autograd_lite import nn, textbook
from benchmarks.harness import print_table, show_time

BARE_LAYOUT = """
import sys, pygraphviz
pygraphviz.AGraph(string=sys.stdin.read()).draw(format="svg", prog="dot")
"""
CIRCUIT = ["q = x+y; f = q*z", "x=-2", "y=5", "z=-4"]


def median_time(work, runs=5):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def python(*words, source=""):
    command = [sys.executable, *map(str, words)]
    subprocess.run(command, input=source.encode(), capture_output=True, check=True)


def dnn_loss(n=2, m=3):
    return textbook.ThreeLayerDNN(n, m, seed=1).loss([0.5 - j / n for j in range(n)], 1)


def batch_loss(rows):
    model = nn.MLP(2, [16, 16, 1], seed=0)
    return ag.mean(nn.hinge(model([i / rows, 1 - i % 7]), (-1) ** i) for i in range(rows))


def chain(nodes):
    x = top = ag.Value(0.5, "x")
    for _ in range(nodes // 2):
        top = ag.sin(top + x)
    return top


def rosenbrock(v):
    return ag.total(100 * (v[i + 1] - v[i] ** 2) ** 2 + (1 - v[i]) ** 2 for i in range(len(v) - 1))


def long_sum(terms):
    return "+".join(f"{k}x^2" for k in range(1, terms + 1))


def against_floors():
    """Work that has a natural floor, and how far above it we are."""
    loss, batch = dnn_loss(), batch_loss(100)
    loss.backward()
    layout = median_time(partial(python, "-c", BARE_LAYOUT, source=ag.draw(loss).dot.source), 9)
    start_up = median_time(partial(python, "-c", "pass"), 21)

    def row(name, work, floor=layout, floor_name="a bare layout"):
        seconds = median_time(work, 15)
        return [
            name,
            show_time(seconds),
            f"{seconds / floor:.1f}× {floor_name} ({show_time(floor)})",
        ]

    return [
        row("import", partial(python, "-c", "import autograd_lite"), start_up, "bare Python"),
        row("draw, the DNN", lambda: ag.draw(loss).svg()),
        row("Stepper in a notebook, the DNN", lambda: ag.Stepper(loss)._repr_html_()),
        row("explain, the DNN", lambda: ag.explain(loss).markdown()),
        row("draw, a batch of 100", lambda: ag.draw(batch).svg()),
    ]


def small_and_large(folder):
    """For each feature: the work, and a small and a large input, each with its description."""

    def command(*words):
        return lambda more: python("-m", "autograd_lite", *words, *more)

    def compare(m):
        textbook.ThreeLayerDNN(2, m, seed=1).compare([0.5, -1], 1)

    def round_trip(model):
        nn.save(model, folder / "model.json")
        nn.load(folder / "model.json")

    chains = [(f"{nodes:,} nodes", chain(nodes)) for nodes in (10_000, 100_000)]
    networks = [("2-3-3-1", dnn_loss()), ("8-16-16-1", dnn_loss(8, 16))]
    points = [(f"{n} variables", [i / n for i in range(n)]) for n in (10, 100)]
    sums = [(f"{n} terms", long_sum(n)) for n in (5, 500)]
    models = [("2-16-1", nn.MLP(2, [16, 1])), ("784-50-10", nn.MLP(784, [50, 10]))]
    formulas = [("3 inputs", CIRCUIT), ("100 terms", [long_sum(100), "x=2"])]
    return [
        ("backprop_steps", ag.backprop_steps, chains),
        ("paths(...).count", lambda root: ag.paths(root, "x").count, chains),
        ("draw", lambda root: ag.draw(root).svg(), chains),
        ("explain", lambda root: str(ag.explain(root)), chains),
        ("Stepper.save", lambda root: ag.Stepper(root).save(folder / "page.html"), networks),
        ("check", lambda root: ag.check(root, {"w_1,1": 0.123}), networks),
        ("compare", compare, [(f"2-{m}-{m}-1", m) for m in (3, 30)]),
        ("grad", ag.grad(rosenbrock), points),
        ("hessian", ag.hessian(rosenbrock), points),
        ("gradcheck", partial(ag.gradcheck, rosenbrock), points),
        ("from_formula", partial(ag.from_formula, x=2), sums),
        ("exercise", partial(ag.exercise, seed=3), [(kind, kind) for kind in ("chain", "dnn")]),
        ("save and load", round_trip, models),
        ("command: dnn", command("dnn"), [("m = 3", []), ("m = 100", ["-m", 100])]),
        ("command: explain", command("explain"), formulas),
        ("command: draw", command("draw", "-o", folder / "graph.svg"), formulas),
        ("command: step", command("step", "-o", folder / "page.html"), formulas),
        ("command: worksheet", command("worksheet", "--kind", "fan-out", "--force", "-o", folder),
         [(f"{n} sheets", ["--count", n]) for n in (3, 100)]),
    ]  # fmt: skip


def main():
    print_table("Against a floor", ["Work", "Time", "Ratio"], against_floors())
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [name]
            + [
                f"{show_time(median_time(partial(work, given), 3))} ({size})"
                for size, given in inputs
            ]
            for name, work, inputs in small_and_large(Path(folder))
        ]
    print_table("Small and large", ["Feature", "Small", "Large"], rows)
