"""Compiled training and gradients, beside JAX, PyTorch, hand-written NumPy and CasADi."""

import sys
from importlib import import_module

from benchmarks.compiled.workloads import NETWORKS
from benchmarks.harness import print_table, race, show_time

OURS = "autograd_lite"
PENDULUMS = {"pendulum, one call": False, "pendulum, and then backward()": True}
SIDES = {
    OURS: ["with_autograd_lite"],
    "JAX scan": ["with_jax", True],
    "JAX jit": ["with_jax", False],
    "PyTorch": ["with_torch"],
    "NumPy": ["with_numpy"],
    "CasADi": ["with_casadi"],
}
COMPILERS = [OURS, "JAX scan", "JAX jit", "CasADi"]


def measure(workload, module, *options):
    side = import_module(f"{__name__}.{module}")
    return side.pendulum(*options) if workload in PENDULUMS else side.train(workload, *options)


def cells(medians, names, key):
    return [show_time(medians[name][key]) if name in medians else "" for name in names]


def main():
    each, first = [], []
    for workload in [*NETWORKS, *PENDULUMS]:
        print(f"timing {workload}", file=sys.stderr)
        sides = {name: (measure, workload, *side) for name, side in SIDES.items()}
        if workload in PENDULUMS:
            sides[OURS] += (PENDULUMS[workload],)
            del sides["JAX jit"]  # with the 200 steps unrolled, it gives no result in 10 minutes
        medians = race(sides, rounds=3)
        ours, *peers = (measured["each"] for measured in medians.values())
        each.append([workload, *cells(medians, SIDES, "each"), f"{min(peers) / ours:.2f}×"])
        first.append([workload, *cells(medians, COMPILERS, "first")])
    print_table("Compiled: time per step", ["Workload", *SIDES, "Against the fastest peer"], each)
    print_table("Compiled: time to the first epoch or result", ["Workload", *COMPILERS], first)
