"""Optimisers: rules that turn gradients into new weights, the same rules as PyTorch's."""

import math
from collections.abc import Iterable
from typing import Any

from autograd_lite.engine import ops
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.floats import as_float
from autograd_lite.engine.value import Value

Parameters = Iterable[Value | Array]
State = tuple[Any, ...]


class Optimizer:
    """The base of `SGD` and `Adam`. A subclass sets `state_size` and writes `update`.

    >>> class SignDescent(Optimizer):
    ...     def update(self, weight, gradient, state, step):
    ...         return weight - self.lr * gradient / (abs(gradient) + 1e-12), state
    """

    state_size = 0

    def __init__(self, params: Parameters, lr: float) -> None:
        if not isinstance(params, Iterable):
            raise TypeError("an optimiser takes a list, such as model.parameters()")
        self.params = leaves(params)
        if not self.params:
            raise ValueError("the optimiser got no parameters")
        self.lr = _setting("lr", lr)
        self.steps = 0
        self.state: list[State] = [(0.0,) * self.state_size] * len(self.params)

    def update(self, weight: Any, gradient: Any, state: State, step: Any) -> tuple[Any, State]:
        """One parameter's next weight and state; `step` counts from 1.

        Written in this library's operations, it runs on floats here and can also be compiled.
        """
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def step(self) -> None:
        """Move every parameter once, by its current `.grad`."""
        step = self.steps + 1.0
        moves = [
            self.update(parameter.data, parameter.grad, state, step)
            for parameter, state in zip(self.params, self.state, strict=True)
        ]
        for parameter, (weight, _) in zip(self.params, moves, strict=True):
            parameter.data = weight
        self.state = [state for _, state in moves]
        self.steps += 1

    def zero_grad(self) -> None:
        """Set every parameter's gradient to 0, ready for the next `backward`."""
        for parameter in self.params:
            parameter.grad = 0.0

    def __repr__(self) -> str:
        numbers = {name: x for name, x in vars(self).items() if isinstance(x, float)}
        settings = [f"{name}={x:g}" for name, x in numbers.items() if x or name == "lr"]
        return f"{type(self).__name__}({', '.join(settings)})"


class SGD(Optimizer):
    """Gradient descent, θ ← θ − lr × gradient, with optional momentum and weight decay.

    >>> x = Value(3)
    >>> (x * x).backward()
    >>> SGD([x], lr=0.25).step()
    >>> x.data
    1.5
    """

    state_size = 1

    def __init__(
        self, params: Parameters, lr: float, momentum: float = 0, weight_decay: float = 0
    ) -> None:
        super().__init__(params, lr)
        self.momentum = _setting("momentum", momentum)
        self.weight_decay = _setting("weight_decay", weight_decay)

    def update(self, weight: Any, gradient: Any, state: State, step: Any) -> tuple[Any, State]:
        """The state is the velocity, which only momentum needs."""
        if self.weight_decay:
            gradient = gradient + self.weight_decay * weight
        if self.momentum:
            gradient = self.momentum * state[0] + gradient
            state = (gradient,)
        return weight - self.lr * gradient, state


class Adam(Optimizer):
    """Adam (Kingma and Ba, 2015): steps scaled by running means of the gradient and its square."""

    state_size = 2

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr)
        self.beta1, self.beta2 = (_setting("each of betas", beta, below=1) for beta in betas)
        self.eps = _setting("eps", eps)
        self.weight_decay = _setting("weight_decay", weight_decay)

    def update(self, weight: Any, gradient: Any, state: State, step: Any) -> tuple[Any, State]:
        """The state is the two running means. Both start at 0, which the corrections undo."""
        if self.weight_decay:
            gradient = gradient + self.weight_decay * weight
        mean = self.beta1 * state[0] + (1 - self.beta1) * gradient
        square = self.beta2 * state[1] + (1 - self.beta2) * gradient * gradient
        rate = self.lr / (1 - self.beta1**step)
        size = ops.sqrt(square * (1 / (1 - self.beta2**step)))
        return weight - ops.div(rate * mean, size + self.eps), (mean, square)


def leaves(params: Parameters) -> list[Value]:
    """Each `Value` once, with an array's entries in its place."""
    found = [x for p in params for x in (p.entries if isinstance(p, Array) else [p])]
    if not all(isinstance(p, Value) and not p.parents for p in found):
        raise TypeError(
            "an optimiser changes leaves only: Values and arrays that no operation made"
        )
    return list(dict.fromkeys(found))


def _setting(name: str, given: float, below: float = math.inf) -> float:
    number = as_float(given)
    if number is None or not 0 <= number < below:
        limit = "" if below == math.inf else f" and below {below}"
        raise ValueError(f"{name} must be a number, 0 or more{limit}, but got {given!r}")
    return number
