"""Compiled training and gradients, beside JAX, PyTorch, hand-written NumPy and CasADi."""

import sys
from importlib import import_module
from importlib.util import find_spec
from itertools import product

from benchmarks.compiled.sequences import MODELS, OTHER_SIZES
from benchmarks.compiled.workloads import NETWORKS
from benchmarks.harness import print_table, race, show_time

OURS, SCAN = "autograd_lite", "JAX scan"
PENDULUM, BACKWARD = "pendulum, one call", "pendulum, and then backward()"
SIDES = {
    OURS: ["with_autograd_lite"],
    SCAN: ["with_jax", True],
    "JAX jit": ["with_jax", False],
    "PyTorch": ["with_torch"],
    "NumPy": ["with_numpy"],
    "CasADi": ["with_casadi"],
}
COMPILERS = [OURS, SCAN, "JAX jit", "CasADi"]
STYLES = ["arrays", "loops"]
SCALAR_PROGRAMS = ["Gaussian mixture", "LSTM"]
ROUNDS = 3


def measure(module, function, *arguments):
    return getattr(import_module(f"{__name__}.{module}"), function)(*arguments)


def announced(workloads):
    for workload in workloads:
        print(f"timing {workload}", file=sys.stderr)
        yield workload


def cells(medians, names, key):
    return [show_time(medians[name][key]) if name in medians else "" for name in names]


def race_network(workload):
    """Every side runs once. Then this library and the fastest peer take turns."""
    work = ["pendulum"] if workload == PENDULUM else ["train", workload]
    sides = {
        name: (measure, module, *work, *options)
        for name, (module, *options) in SIDES.items()
        if find_spec(module.removeprefix("with_"))
    }
    if workload == PENDULUM:
        del sides["JAX jit"]  # with the 200 steps unrolled, it gives no result in 10 minutes
    once = race(sides, rounds=1)
    best = min(once.keys() - {OURS}, key=lambda name: once[name]["each"])
    final = {name: sides[name] for name in (OURS, best)}
    if workload == PENDULUM:
        final[BACKWARD] = (*sides[OURS], True)
    return once | race(final, ROUNDS), best


def networks(workloads):
    each, first = [], []
    for workload in announced(workloads):
        medians, best = race_network(workload)
        rows = {workload: medians}
        if workload == PENDULUM:
            rows[BACKWARD] = medians | {OURS: medians[BACKWARD]}
        for name, row in rows.items():
            ratio = row[best]["each"] / row[OURS]["each"]
            each.append([name, *cells(row, SIDES, "each"), f"{ratio:.2f}×"])
        first.append([workload, *cells(medians, COMPILERS, "first")])
    print_table("Compiled: time per step", ["Workload", *SIDES, "Against the fastest peer"], each)
    print_table("Compiled: time to the first epoch or result", ["Workload", *COMPILERS], first)


def repeating_models(models):
    each, first = [], []
    for name, batch in announced(product(models, (32, 1))):
        work = "train_sequences", name, batch
        sides = {style: (measure, "with_autograd_lite", *work, style) for style in STYLES}
        medians = race(sides | {SCAN: (measure, "with_jax", *work)}, ROUNDS)
        label, peer = f"{name}, {batch} row{'s' if batch > 1 else ''}", medians[SCAN]
        faster = [f"{peer['each'] / medians[style]['each']:.2f}×" for style in STYLES]
        longer = [f"{medians[style]['first'] / peer['first']:.2f}×" for style in STYLES]
        each.append([label, *cells(medians, medians, "each"), *faster])
        first.append(
            [label, *cells(medians, medians, "first"), *longer, *cells(medians, STYLES, "again")]
        )
    headings = ["Model", "With arrays", "With loops", SCAN]
    ratios = [f"{style.title()}: times faster" for style in STYLES]
    print_table("Models that repeat themselves: time per step", headings + ratios, each)
    ratios = [
        f"{style.title()}: {what}" for what in ("times as long", "a later fit") for style in STYLES
    ]
    print_table("Models that repeat themselves: time to the first epoch", headings + ratios, first)


def scalar_programs(programs):
    rows = []
    for name in announced(programs):
        sides = {jit: (measure, "first_gradient", "measure", name, jit) for jit in (False, True)}
        eager, compiled = race(sides, ROUNDS).values()
        times = map(show_time, (eager["each"], compiled["first"], compiled["each"]))
        rows.append([name, *times, f"{compiled['first'] / eager['each']:.1f}"])
    headings = ["Program", "Eager", "Compiled, first", "Compiled, later", "First, in eager ones"]
    print_table("The gradient of a scalar program", headings, rows)


def main(words=()):
    """Print the rows whose names have one of these words, or with none, the usual rows."""
    for table, names in (
        (networks, [*NETWORKS, PENDULUM]),
        (repeating_models, [*MODELS, *(OTHER_SIZES if "other" in words else ())]),
        (scalar_programs, SCALAR_PROGRAMS),
    ):
        if chosen := [name for name in names if not words or any(word in name for word in words)]:
            table(chosen)
