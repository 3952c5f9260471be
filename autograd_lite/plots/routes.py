"""Optimisers' routes over the contours of a function of two numbers."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from autograd_lite.engine.floats import quietly
from autograd_lite.engine.rows import as_floats
from autograd_lite.engine.value import Scalar, Value, lift
from autograd_lite.nn.optimizers import Optimizer
from autograd_lite.nn.options import positive_count
from autograd_lite.plots.style import legend, line_style, new_axes

MOST_MARKS = 200

Surface = Callable[[Value, Value], Scalar]
Recipe = Optimizer | Callable[[list[Value]], Optimizer]


def descent(
    f: Surface,
    start: Iterable[Scalar],
    optimizers: Mapping[str, Recipe] | Iterable[Recipe] | Recipe,
    steps: int = 100,
    ax: Any = None,
    resolution: int = 80,
) -> Any:
    """The route that each optimiser takes down `f(x, y)` from `start`, step by step.

    `optimizers` is a list, or a dict from a name to each. Give a function that makes one, as in
    `lambda params: nn.SGD(params, lr=0.1)`, or an optimiser of two `Value`s, which is not changed.
    """
    origin, steps = as_floats(start), positive_count("steps", steps)
    if len(origin) != 2:
        raise ValueError(f"start is a point of 2 numbers, but got {len(origin)}")
    recipes = optimizers if isinstance(optimizers, Iterable) else [optimizers]
    made = list(map(_make, recipes.values() if isinstance(recipes, Mapping) else recipes))
    names = list(recipes if isinstance(recipes, Mapping) else _names(made))
    if not made:
        raise ValueError("descent needs at least one optimiser")
    with quietly():
        routes = [_route(f, origin, optimizer, steps) for optimizer in made]
        across, up = np.linspace(*_corners(routes), resolution).T
        heights = np.ma.masked_invalid([[_height(f, x, y) for x in across] for y in up])
    ax = ax or new_axes()
    if heights.count():
        # The levels crowd towards the bottom, where the routes end.
        levels = np.unique(np.quantile(heights.compressed(), np.linspace(0.04, 0.98, 14) ** 2))
        ax.contour(across, up, heights, levels, colors="0.7", linewidths=0.7, linestyles="-")
    for k, (name, route) in enumerate(zip(names, routes, strict=True)):
        label = f"{name} (diverges)" if _diverges(route) else str(name)
        style = line_style(k, marked=steps <= MOST_MARKS)
        ax.plot(*route[:, :2].T, label=label, markersize=2.5, linewidth=1.2, **style)
    ax.scatter(*origin, c="black", marker="*", s=90, zorder=3, label="start")
    ax.set(xlim=across[[0, -1]], ylim=up[[0, -1]], xlabel="x", ylabel="y")
    columns = 4 if max(len(str(name)) for name in names) < 12 else 2
    legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, frameon=False)
    return ax


def _make(recipe: Recipe) -> Optimizer:
    made = recipe([Value(0, "x"), Value(0, "y")]) if callable(recipe) else copy.deepcopy(recipe)
    if len(getattr(made, "params", ())) != 2:
        raise TypeError(
            "each optimiser must move two Values: pass lambda params: nn.SGD(params, lr=0.1)"
        )
    return made


def _route(f: Surface, origin: list[float], optimizer: Optimizer, steps: int) -> Any:
    """A row of x, y and f(x, y) for each point. It ends early if it flies off."""
    x, y = optimizer.params
    x.data, y.data = origin
    route = []
    for _ in range(steps + 1):
        height = lift(f(x, y))
        route.append([x.data, y.data, height.data])
        optimizer.zero_grad()
        height.backward()
        optimizer.step()
        if not abs(x.data) + abs(y.data) < 1e6 * (1 + sum(map(abs, origin))):
            route.append([x.data, y.data, np.inf])
            break
    return np.array(route)


def _height(f: Surface, x: float, y: float) -> float:
    return lift(f(Value(x), Value(y))).data


def _names(optimizers: list[Optimizer]) -> list[str]:
    """Each one's kind, with its settings if there is another of that kind."""
    kinds = [type(optimizer).__name__ for optimizer in optimizers]
    pairs = zip(kinds, optimizers, strict=True)
    return [kind if kinds.count(kind) == 1 else repr(optimizer) for kind, optimizer in pairs]


def _strides(route: Any) -> Any:
    return np.hypot(*np.diff(route[:, :2], axis=0).T)


def _diverges(route: Any) -> bool:
    """Whether it ends far higher than it began, or in strides that have grown out of all bounds."""
    first, second, last = route[[0, 1, -1], 2]
    strides = _strides(route)
    has_fled = strides[-1] > 10 * (1 + strides[0] + np.hypot(*route[0, :2]))
    return has_fled or not (np.isfinite(last) and last - first <= 10 * abs(second - first))


def _corners(routes: list[Any]) -> tuple[Any, Any]:
    """The corners of a view of the routes. One that diverges is followed until it speeds up."""
    shown = []
    for route in routes:
        too_long = np.flatnonzero(_strides(route) > 3 * _strides(route)[0])
        shown.append(route[: too_long[0] + 1] if _diverges(route) and too_long.size else route)
    points = np.concatenate(shown)[:, :2]
    points = points[np.isfinite(points).all(axis=1)]
    span = np.ptp(points, axis=0)
    margin = 0.15 * np.maximum(span, 0.5 * span.max() or 5)
    return points.min(axis=0) - margin, points.max(axis=0) + margin
