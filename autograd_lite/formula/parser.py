"""The older home of these names. Import them from `autograd_lite.formula`."""

from autograd_lite.formula import CONSTANTS, Formula, from_formula, read_number

__all__ = ["CONSTANTS", "from_formula", "input_names", "read_number"]


def input_names(formula: str) -> list[str]:
    """The names that need a value, in order of appearance."""
    return list(Formula(formula).inputs())
