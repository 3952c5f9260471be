"""Graphs to draw, and ways to read a picture back."""

import json
import random
import xml.etree.ElementTree as ET
from pathlib import Path

import autograd_lite as ag
from autograd_lite import Value, nn, textbook

SVG = "{http://www.w3.org/2000/svg}"
CASES = json.loads((Path(__file__).parents[1] / "data" / "matrices.json").read_text("utf-8"))
CASES = {case["name"]: case for case in CASES["cases"]}
ROWS = [[2, 3, -1], [3, -1, 0.5], [0.5, 1, 1], [1, 1, -1]]
TARGETS = [1, -1, -1, 1]


def after_backward(root):
    root.backward()
    return root


def circuit():
    return ag.from_formula("q = x + y; f = q*z", x=-2, y=5, z=-4)


def dnn():
    return textbook.ThreeLayerDNN(2, 3, seed=0).loss([0.5, -1], 0)


def case(name):
    return ag.from_formula(CASES[name]["formula"], **CASES[name]["values"])


def batch(model=None):
    """A lecture's usual example: a 3-4-4-1 network over four rows."""
    model = model or nn.MLP(3, [4, 4, 1], "tanh", seed=0)
    return sum((model(x) - y) ** 2 for x, y in zip(ROWS, TARGETS, strict=True))


def students_network(node=Value):
    source = random.Random(1)
    layers = [
        [[node(source.uniform(-1, 1)) for _ in range(inputs + 1)] for _ in range(units)]
        for inputs, units in [(3, 4), (4, 4), (4, 1)]
    ]

    def model(x):
        for layer in layers:
            x = [sum((a * c for a, c in zip(w, x, strict=True)), b).tanh() for *w, b in layer]
        return x[0]

    return model


def groups(picture, kind):
    """The SVG groups of this class: "box", "arrow", "slot" and so on."""
    svg = picture if isinstance(picture, str) else picture.svg()
    return [g for g in ET.fromstring(svg).iter(f"{SVG}g") if kind in g.get("class", "").split()]


def said(group):
    return ["".join(text.itertext()) for text in group.iter(f"{SVG}text")]


def texts(picture, kind="box"):
    return [said(group) for group in groups(picture, kind)]


def words(picture):
    return "\n".join(texts(picture, "graph")[0])


def numbers(group, kind):
    """The values or the gradients in a box."""
    slots = (g for g in group.iter(f"{SVG}g") if g.get("class", "").startswith(f"slot {kind}"))
    return [float(said(slot)[0].replace("−", "-")) for slot in slots]


def box(picture, name):
    [found] = [g for g in groups(picture, "box") if said(g)[0].split(" =")[0] == name]
    return found


def place(group):
    """Where its first text is."""
    text = next(group.iter(f"{SVG}text"))
    return float(text.get("x")), float(text.get("y"))


def in_bold(picture):
    bold = (g for g in groups(picture, "box") if g[0].get("stroke-width") == "2.5")
    return {said(group)[0].split(" =")[0] for group in bold}
