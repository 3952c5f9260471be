"""Print the speed tables: all of them, or the one named."""

import argparse
from importlib import import_module

from benchmarks.harness import describe_machine

TABLES = ["eager", "compiled", "playground", "features"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("table", nargs="?", choices=TABLES, help="one table (default: all)")
chosen = parser.parse_args().table
print(describe_machine())
for table in [chosen] if chosen else TABLES:
    import_module(f"benchmarks.{table}").main()
