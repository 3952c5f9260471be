"""Every other feature, through each interface, on a small input and a large one."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count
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


LAYER = "z = W x + b; h = tanh(z); L = cross_entropy(h, y)"


def layer_loss(n):
    W = [[(i * j % 7 - 3) / n for j in range(n)] for i in range(n)]
    return ag.from_formula(LAYER, W=W, x=[1 / (j + 1) for j in range(n)], b=[0.1] * n, y=0)


def set_homework(folder, students):
    """A class in which every other student has every sign wrong."""
    roster, homework = folder / "roster.csv", folder / f"homework-{students}"
    roster.write_text("id\n" + "".join(f"s{k}\n" for k in range(students)))
    python(
        "-m", "autograd_lite", "worksheet", "--kind", "neuron", "--roster", roster, "-o", homework
    )
    problems = json.loads((homework / "assignment.json").read_text(encoding="utf-8"))["students"]
    lines = [",".join(["id", *problems[0]["answers"]])]
    for k, problem in enumerate(problems):
        answers = [f"{(-1) ** k * answer:.3f}" for answer in problem["answers"].values()]
        lines.append(",".join([problem["id"], *answers]))
    (homework / "responses.csv").write_text("\n".join(lines), encoding="utf-8")
    return [homework, homework / "responses.csv"]


def long_sum(terms):
    return "+".join(f"{k}x^2" for k in range(1, terms + 1))


def against_floors():
    """Work that has a natural floor, and how far above it we are."""
    loss, batch = dnn_loss(), batch_loss(100)
    loss.backward()
    layout = median_time(partial(python, "-c", BARE_LAYOUT, source=ag.draw(loss).dot.source), 9)
    start_up = median_time(partial(python, "-c", "pass"), 21)

    runs = count()

    def fresh_loss():
        # Layouts are kept, so each run has another name for the loss.
        return dnn_loss().named(f"Loss{next(runs)}")

    def draw_anew(level):
        ag.draw(fresh_loss(), level, show="gradients").svg()

    A = ag.array([[i - j for j in range(40)] for i in range(40)])
    rows, columns = A.rows(), A.T.rows()
    by_hand = median_time(lambda: [ag.dot(row, column) for row in rows for column in columns], 15)

    def row(name, work, floor=layout, floor_name="a bare layout"):
        seconds = median_time(work, 15)
        return [
            name,
            show_time(seconds),
            f"{seconds / floor:.1f}× {floor_name} ({show_time(floor)})",
        ]

    return [
        row("import", partial(python, "-c", "import autograd_lite"), start_up, "bare Python"),
        *(
            row(f"draw, the DNN by {level}", partial(draw_anew, level))
            for level in ("op", "line", "neuron")
        ),
        row("Stepper in a notebook, the DNN", lambda: ag.Stepper(fresh_loss())._repr_html_()),
        row("explain, the DNN", lambda: ag.explain(loss).markdown()),
        row("draw, a batch of 100", lambda: ag.draw(batch).svg()),
        row("A @ A, 40 × 40", lambda: A @ A, by_hand, "the same dots by hand"),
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

    def rows_for(model):
        return [[0.5] * len(model.layers[0].neurons[0].w)] * 100

    chains = [(f"{nodes:,} nodes", chain(nodes)) for nodes in (10_000, 100_000)]
    networks = [("2-3-3-1", dnn_loss()), ("8-16-16-1", dnn_loss(8, 16))]
    points = [(f"{n} variables", [i / n for i in range(n)]) for n in (10, 100)]
    sums = [(f"{n} terms", long_sum(n)) for n in (5, 500)]
    models = [("2-16-1", nn.MLP(2, [16, 1])), ("784-50-10", nn.MLP(784, [50, 10]))]
    formulas = [("3 inputs", CIRCUIT), ("100 terms", [long_sum(100), "x=2"])]
    sizes = [(f"{n} × {n}", n) for n in (3, 100)]
    layers = [(size, layer_loss(n)) for size, n in sizes]
    classes = [(f"{n:,} students", set_homework(folder, n)) for n in (100, 1000)]
    return [
        ("from_formula, a layer", layer_loss, sizes),
        ("explain, a layer", lambda root: str(ag.explain(root)), layers),
        ("draw, a layer", lambda root: ag.draw(root, show="gradients").svg(), layers),
        ("Stepper.html, a layer", lambda root: ag.Stepper(root).html(), layers),
        ("predict, 100 rows", lambda model: model.predict(rows_for(model)), models),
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
        ("command: mark", command("mark", "-o", folder / "marks.csv"), classes),
        ("command: play -o", command("play", "-o", folder / "play.html"),
         [("3 inputs", CIRCUIT), ("the DNN", [])]),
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
