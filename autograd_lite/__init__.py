"""A scalar reverse-mode autodiff engine for teaching.

>>> import autograd_lite as ag
>>> x = ag.Value(2, "x")
>>> f = x**3 + ag.relu(x)
>>> f.backward()
>>> x.grad
13.0
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autograd_lite.engine.arrays import Array, array
from autograd_lite.engine.functions import (
    acos,
    asin,
    atan,
    conv,
    cos,
    cosh,
    detach,
    dot,
    erf,
    exp,
    leaky_relu,
    log,
    log1p,
    log2,
    log10,
    logsumexp,
    maximum,
    mean,
    minimum,
    relu,
    sigmoid,
    sin,
    sinh,
    softmax,
    softplus,
    sqrt,
    tan,
    tanh,
    total,
    where,
)
from autograd_lite.engine.naming import name_values
from autograd_lite.engine.value import Value, topological_order

if TYPE_CHECKING:
    from autograd_lite import nn, plots, textbook
    from autograd_lite.backprop.walkthrough import backprop_steps, paths
    from autograd_lite.calculus.custom import primitive
    from autograd_lite.calculus.gradcheck import gradcheck
    from autograd_lite.calculus.sweeps import gradients
    from autograd_lite.calculus.transforms import grad, hessian, jacobian, jvp, value_and_grad
    from autograd_lite.compiler.jit import jit
    from autograd_lite.diagram.drawing import draw
    from autograd_lite.formula import from_formula
    from autograd_lite.practice.checking import check
    from autograd_lite.practice.exercises import exercise
    from autograd_lite.stepper.stepper import Stepper
    from autograd_lite.train.fit import fit
    from autograd_lite.typeset.explanation import explain

__version__ = "0.2.0"

# Only the engine loads with the package. Each of these loads its module on first use.
_MODULES = {"nn": "nn", "textbook": "textbook", "plots": "plots"}
_HOMES = {
    "primitive": "calculus.custom",
    "gradcheck": "calculus.gradcheck",
    "gradients": "calculus.sweeps",
    "grad": "calculus.transforms",
    "hessian": "calculus.transforms",
    "jacobian": "calculus.transforms",
    "jvp": "calculus.transforms",
    "value_and_grad": "calculus.transforms",
    "jit": "compiler.jit",
    "check": "practice.checking",
    "exercise": "practice.exercises",
    "draw": "diagram.drawing",
    "explain": "typeset.explanation",
    "Stepper": "stepper.stepper",
    "from_formula": "formula",
    "paths": "backprop.walkthrough",
    "backprop_steps": "backprop.walkthrough",
    "fit": "train.fit",
}

# fmt: off
__all__ = [
    "Array",
    "Stepper",
    "Value",
    "acos",
    "array",
    "asin",
    "atan",
    "backprop_steps",
    "check",
    "conv",
    "cos",
    "cosh",
    "detach",
    "dot",
    "draw",
    "erf",
    "exercise",
    "exp",
    "explain",
    "fit",
    "from_formula",
    "grad",
    "gradcheck",
    "gradients",
    "hessian",
    "jacobian",
    "jit",
    "jvp",
    "leaky_relu",
    "log",
    "log1p",
    "log2",
    "log10",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "name_values",
    "nn",
    "paths",
    "plots",
    "primitive",
    "relu",
    "sigmoid",
    "sin",
    "sinh",
    "softmax",
    "softplus",
    "sqrt",
    "tan",
    "tanh",
    "textbook",
    "topological_order",
    "total",
    "value_and_grad",
    "where",
]
# fmt: on


def _load(name: str) -> Any:
    if name in _MODULES:
        found: Any = import_module(f"{__name__}.{_MODULES[name]}")
    elif name in _HOMES:
        found = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found
    return found


if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return __all__
