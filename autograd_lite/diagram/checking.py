"""Whether the gradients that nodes hold are right, be they computed or worked out by hand."""

from math import isclose, isnan

from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.value import Value

BY_HAND, BY_CODE = 1e-2, 1e-4  # how far off a gradient may be, if it was typed or was computed


def wrong_gradients(walk: Walkthrough) -> set[Value]:
    """The nodes whose `.grad` is wrong. None is, before any is set or if the graph is stale."""
    if walk.outdated or not any(node.grad for node in walk.gradients):
        return set()
    return {node for node, right in walk.gradients.items() if _is_wrong(node.grad, right)}


def _is_wrong(stored: float, right: float) -> bool:
    """Whether it is neither the right gradient nor that rounded. A nan cannot be judged."""
    if isnan(right) or (stored and any(stored == round(right, places) for places in (2, 3, 4))):
        return False
    tolerance = BY_HAND if is_typed(stored) else BY_CODE
    return not isclose(stored, right, rel_tol=tolerance, abs_tol=1e-12)


def is_typed(number: float) -> bool:
    """Whether the number has as few digits as one that somebody typed."""
    return round(number, 6) == number


def agree(a: float, b: float) -> bool:
    """Whether two numbers are the same but for rounding in the last few digits."""
    return isclose(a, b, rel_tol=1e-9, abs_tol=1e-15) or (isnan(a) and isnan(b))
