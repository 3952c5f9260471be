"""Fair timing: each side in its own process, the sides in turn, and medians."""

import json
import math
import platform
import statistics
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

ROUNDS = 5


def in_own_process(function, *arguments):
    """Call a module-level function in a new interpreter. Arguments and result travel as JSON."""
    call = json.dumps([function.__module__, function.__name__, arguments])
    command = [sys.executable, "-m", "benchmarks.harness", call]
    top = Path(__file__).parents[1]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=top).stdout
    return json.loads(output.splitlines()[-1])


def race(sides, rounds=ROUNDS, tolerance=1e-9):
    """Run the sides, `{name: (function, *arguments)}`, in turn and return each one's medians.

    A side returns a dict of measurements, with the numbers that it computed under "result".
    These must be the same for all sides.
    """
    runs = {name: [] for name in sides}
    for _ in range(rounds):
        for name, call in sides.items():
            runs[name].append(in_own_process(*call))
        expected = next(iter(runs.values()))[0]["result"]
        for name, measured in runs.items():
            pairs = zip(expected, measured[-1]["result"], strict=True)
            if not all(math.isclose(a, b, rel_tol=tolerance, abs_tol=1e-12) for a, b in pairs):
                raise SystemExit(f"{name} computes different numbers: {measured[-1]['result'][:4]}")
    return {
        name: {
            key: statistics.median(run[key] for run in measured)
            for key in measured[0]
            if key != "result"
        }
        for name, measured in runs.items()
    }


def seconds_per_call(work, at_least=0.5):
    """The mean time of `work()`, repeated for `at_least` seconds."""
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < at_least or not calls:
        work()
        calls += 1
    return elapsed / calls


def show_time(seconds):
    """A time to three digits, in the unit that suits it."""
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= size * 0.9995 or unit == "ns":
            return f"{seconds / size:.3g} {unit}"


def print_table(title, headings, rows):
    """Print a Markdown table that also lines up in a terminal."""
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    print(f"\n{title}\n")
    for row in (headings, ["-" * width for width in widths], *rows):
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print(f"| {' | '.join(cells)} |", flush=True)


def describe_machine():
    """The interpreter and the platform, to quote beside the figures."""
    return f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"


if __name__ == "__main__":
    module, name, arguments = json.loads(sys.argv[1])
    print(json.dumps(getattr(import_module(module), name)(*arguments)))
