"""`jit`: trace a scalar function once, and run it and its gradient as native vector code.

The passes, in order: `trace`, `gradient`, `batch`, `simplify`, `group`, `layout`, `kernels`.
`programs` strings them together, and `native` hands the result to LLVM.
"""

from importlib.util import find_spec

if not (find_spec("llvmlite") and find_spec("numpy")):
    raise ImportError(
        "compiling needs the jit extra (llvmlite and NumPy). In the project's folder, run: "
        'pip install ".[jit]"'
    )
