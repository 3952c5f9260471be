"""Reading a typed formula, and building its graph. Nothing in it is ever run as code.

The text goes through `spelling`, `tokens`, `statements` and `grammar` to trees. `meaning` plans
each as `terms`, which have shapes but no numbers yet, and `building` works them out.
"""

from autograd_lite.formula.building import Formula, FormulaGraph, from_formula
from autograd_lite.formula.errors import FormulaError
from autograd_lite.formula.functions import CONSTANTS
from autograd_lite.formula.terms import MOST_WORK
from autograd_lite.formula.tokens import read_name
from autograd_lite.formula.values import read_number, read_value

__all__ = [
    "CONSTANTS",
    "MOST_WORK",
    "Formula",
    "FormulaError",
    "FormulaGraph",
    "from_formula",
    "read_name",
    "read_number",
    "read_value",
]
