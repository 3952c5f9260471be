"""Finding what a user means by a label."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import TypeVar

from autograd_lite.formula import read_name

Named = TypeVar("Named")
MOST_HINTS = 12


def look_up(label: str, named: Mapping[str, Named]) -> Named | None:
    """What has this label, as it was typed or as a formula would read it."""
    return named[label] if label in named else named.get(read_name(label))


def unknown_label(label: str, names: Collection[str]) -> ValueError:
    """The error for a label that nothing has, with the names that may have been meant."""
    if twins := [name for name in names if name.startswith(f"{label}#")]:
        return ValueError(f"several nodes are labelled {label!r}: say which, {_listed(twins)}")
    near = [name for name in names if name.lower() == label.lower()]
    near = near or get_close_matches(label, names, 5, cutoff=0.5)
    hint = f"did you mean {_listed(near)}?" if near else f"use {_listed([*names])}"
    return ValueError(f"no node is labelled {label!r}: {hint}")


def _listed(names: list[str]) -> str:
    listed = " or ".join(map(repr, names[:MOST_HINTS]))
    return f"{listed} or ..." if len(names) > MOST_HINTS else listed
