"""The names that a formula reads: which need values, and what an unknown one may have meant."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from autograd_lite.formula.errors import FormulaError
from autograd_lite.formula.functions import CONSTANTS, function_name, is_reserved
from autograd_lite.formula.terms import Term
from autograd_lite.formula.tokens import Token
from autograd_lite.formula.trees import Statement, Tree

_TAKE_ARRAYS = ("softmax", "cross_entropy", "sum", "mean", "norm", "dot", "outer", "conv")


def free_names(statements: Sequence[Statement]) -> dict[str, Tree]:
    """The names that are read before any line gives them, each with its first use."""
    found: dict[str, Tree] = {}
    defined = set()
    for statement in statements:
        for tree in statement.expression.walk():
            if tree.kind in ("name", "name before brackets") and tree.token.text not in defined:
                found.setdefault(tree.token.text, tree)
        defined.add(statement.name)
    return found


def needed_inputs(statements: Sequence[Statement], given: Collection[str]) -> dict[str, str]:
    """The names to give values to, with their roles. Those that look like slips are left out."""
    free, roles = free_names(statements), _roles(statements)
    known = {*free, *given, *(statement.name or "" for statement in statements)}

    def is_needed(name: str, tree: Tree) -> bool:
        if name in CONSTANTS or is_reserved(name) or roles.get(name) == "transpose":
            return False
        if tree.kind == "name before brackets" and roles.get(name) != "matrix":
            return False
        return not _factors(tree.token, known)

    needed = [name for name, tree in free.items() if name in given or is_needed(name, tree)]
    return {name: roles.get(name, "").replace("transpose", "") or "number" for name in needed}


def _roles(statements: Sequence[Statement]) -> dict[str, str]:
    """A guess at what each name holds, from its use. By custom a matrix has a capital letter."""
    roles: dict[str, str] = {}
    parts = [tree for statement in statements for tree in statement.expression.walk()]
    transposes = [factor for tree in parts for factor in _transposed_factors(tree)]

    def note(trees: Iterable[Tree], role: str | None = None) -> None:
        for name in (tree.token.text for tree in trees if tree.kind.startswith("name")):
            roles.setdefault(name, role or ("matrix" if name[0].isupper() else "vector"))

    note(power.operands[0] for power in transposes)
    for tree in parts:
        sign, operands = tree.token.text, tree.operands
        called = function_name(sign) if tree.kind == "call" else None
        if tree.kind == "index" or called == "cross_entropy":
            note(operands[1:], "class")
        takes_arrays = tree.kind in ("index", "transpose", "norm") or called in _TAKE_ARRAYS
        if (
            takes_arrays
            or sign in ("@", "⊙")
            or (not sign and operands[0].token.text[:1].isupper())
        ):
            note(operands)
    if sum(tree.token.text == "T" and not tree.operands for tree in parts) == len(transposes):
        roles["T"] = "transpose"
    return roles


def _transposed_factors(tree: Tree) -> list[Tree]:
    """In x^T y the T is likely to transpose, and in P*r^T to be a number."""
    if tree.kind != "product" or tree.token.text not in ("", "@"):
        return []
    powers = [factor for factor in tree.operands if factor.is_raised_to_t()]
    return [power for power in powers if power.operands[0].token.text not in CONSTANTS]


def _factors(token: Token, known: Collection[str]) -> list[str]:
    """Known names that spell this one when they are run together, as W and x spell Wx."""
    name = token.text
    spellings: dict[int, list[str]] = {0: []}  # for each start of the name, by its length
    if name[0] == "T" and token.span.follows("^"):  # w^Tx
        spellings[1] = ["T"]
    for end in range(1, min(len(name), 40) + 1):
        for start in list(spellings):
            if name[start:end] in known and name[start:end] not in (name, ""):
                spellings.setdefault(end, [*spellings[start], name[start:end]])
    return spellings.get(len(name), []) if len(name) > 1 else []


def no_value(token: Token, known: Mapping[str, Term]) -> FormulaError:
    """The error for a name that has no value, with the likeliest way out."""
    name, span = token.text, token.span
    cause = f"{name} has no value"
    if is_reserved(name):
        return span.error(f"a function needs brackets, as in {name}(x)")
    if factors := _factors(token, [*known, *CONSTANTS]):
        spaced = " ".join(factors)
        are_numbers = all(f in CONSTANTS or (f in known and not known[f].shape) for f in factors)
        spellings = f"{'*'.join(factors)} or {spaced}" if are_numbers else spaced
        return span.error(f"{cause} (for a product, write {spellings})").offering(spaced)
    base, _, layer = name.partition("^")
    if layer:
        return span.error(f"{cause} (give it one); for a power", f"{base}^({layer[1:-1]})")
    if "ˆ" in name:
        power, hat = name.replace("ˆ", "^"), rf"\hat{{{name.replace('ˆ', '')}}}"
        return span.error(f"{cause}, and its ˆ is a power or a hat", power, hat)
    if name.endswith("'") and name[:-1] in known and known[name[:-1]].shape:
        return span.error(f"{cause}; for the transpose", f"{name[:-1]}.T")
    for cut in range(min(len(name), 10) - 1, 1, -1):
        if is_reserved(name[:cut]) and name[cut:] in known:
            return span.error("a function needs brackets", f"{name[:cut]}({name[cut:]})")
    if near := [other for other in known if other.lower() == name.lower()]:
        return span.error(f"{cause} (did you mean {near[0]}?)").offering(near[0])
    return span.error(f"{cause} (give it one, as in {name}=2)")
