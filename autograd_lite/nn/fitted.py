"""What a model remembers of its last `fit`, such as the order of a data frame's columns."""

from types import MethodType
from typing import Any, NamedTuple


class Fitted(NamedTuple):
    """What a model remembers of its last `fit`."""

    columns: tuple[Any, ...] = ()  # the names in X, if it was a data frame
    threshold: float | None = None  # the output between two classes, if the loss showed it


def unwrapped(model: Any) -> Any:
    """The model itself, given it, its `jit`, or one of its methods."""
    model = model if isinstance(model, MethodType) else getattr(model, "__wrapped__", model)
    return model.__self__ if isinstance(model, MethodType) else model


def fitted(model: object) -> Fitted:
    """What the model remembers. Before any `fit`, that is nothing."""
    return getattr(unwrapped(model), "_fitted", Fitted())


def remember(model: Any, facts: Fitted) -> None:
    """Keep these facts with the model, which may also be a plain function."""
    attributes = getattr(unwrapped(model), "__dict__", None)
    if isinstance(attributes, dict) and facts != fitted(model):
        attributes["_fitted"] = facts


def column_names(X: Any) -> tuple[Any, ...]:
    """A data frame's columns. Other tables have none."""
    return tuple(getattr(X, "columns", ()))


def in_fitted_order(model: object, X: Any, strict: bool = True) -> Any:
    """A data frame with the columns that the model was fitted on, in that order.

    Unless `strict`, a frame with other names is left as it is.
    """
    return with_columns(fitted(model).columns, X, strict)


def with_columns(wanted: tuple[Any, ...], X: Any, strict: bool = True) -> Any:
    """X with the wanted columns, where both sides have names to go by."""
    given = column_names(X)
    if not wanted or not given or given == wanted:
        return X
    if set(given) == set(wanted) and len(given) == len(wanted) == len(set(wanted)):
        return X[list(wanted)]
    if strict and all(any(isinstance(name, str) for name in names) for names in (wanted, given)):
        raise ValueError(
            f"the model is fitted on the columns {list(wanted)}, but got {list(given)}. "
            "Select or rename those, or pass .to_numpy() to take the columns by position"
        )
    return X
