"""Compiled training and gradients, beside JAX, PyTorch, hand-written NumPy and CasADi."""

from importlib import import_module

from benchmarks.compiled.workloads import NETWORKS
from benchmarks.harness import print_table, race, show_time

OURS = "autograd_lite"
PENDULUM = "pendulum, value and gradient"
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
    return side.pendulum(*options) if workload == PENDULUM else side.train(workload, *options)


def main():
    each, first = [], []
    for workload in [*NETWORKS, PENDULUM]:
        medians = race({name: (measure, workload, *side) for name, side in SIDES.items()})
        times = {name: medians[name]["each"] for name in SIDES}
        ratio = min(time for name, time in times.items() if name != OURS) / times[OURS]
        each.append([workload, *map(show_time, times.values()), f"{ratio:.2f}×"])
        first.append([workload, *(show_time(medians[name]["first"]) for name in COMPILERS)])
    print_table("Compiled: time per step", ["Workload", *SIDES, "Against the fastest peer"], each)
    print_table("Compiled: time to the first epoch or result", ["Workload", *COMPILERS], first)
