"""`jit`: trace a scalar function once, and run it and its gradient as native vector code.

The `frontend` turns a function into a `graph`, the `passes` turn that into `loops`, and the
`backend` turns those into native code. `programs` strings the three together.
"""

from importlib import import_module
from importlib.util import find_spec

OLDEST_LLVMLITE = (0, 45)

if not (find_spec("llvmlite") and find_spec("numpy")):
    raise ImportError(
        "compiling needs the jit extra (llvmlite and NumPy). In the project's folder, run: "
        'pip install ".[jit]"'
    )

_version = import_module("llvmlite").__version__
if tuple(map(int, _version.split(".")[:2])) < OLDEST_LLVMLITE:
    raise ImportError(
        f"compiling needs llvmlite 0.45 or later, but this is {_version}. Each numba needs its own "
        "llvmlite, so where there is one, as in Colab, upgrade both and then restart Python: "
        'pip install --upgrade numba "llvmlite>=0.45"'
    )
