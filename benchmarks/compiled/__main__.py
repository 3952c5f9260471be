"""Time some rows only: `python -m benchmarks.compiled RNN pendulum`. "other" gives other sizes."""

import sys

from benchmarks.compiled import main

main(sys.argv[1:])
