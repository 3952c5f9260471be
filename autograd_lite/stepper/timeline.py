"""The forward pass and then the backward pass, as the moments that every stepper shows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from autograd_lite.backprop.expressions import Expr, equal
from autograd_lite.backprop.lines import Account
from autograd_lite.backprop.numbers import number_text
from autograd_lite.backprop.steps import LineStep, Step
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine.arrays import Array
from autograd_lite.engine.rows import flatten
from autograd_lite.engine.value import Value
from autograd_lite.typeset.maths import as_text
from autograd_lite.typeset.text import visible

BY_LINE = ("line", "layer")
_OPENING = (
    "Only the inputs and the weights have values so far. The forward pass works out the others, "
    "and the backward pass then finds each gradient by the chain rule."
)

Key = Value | Array | str  # a node, an array, or the name of either


class Moment(NamedTuple):
    """One thing that happens, and its `working` under headings.

    `phase` is "start", "forward" (`source` gets its value), "seed" (the root gets the gradient 1)
    or "backward" (`source` adds to the gradient of `target`, which then stands at `gradients`).
    `nodes` are the scalar nodes of `source`, and `parents` those that it reads or adds to.
    `computed` are all the nodes that get their values.
    """

    phase: str
    working: Mapping[str, Expr]
    source: str = ""
    target: str = ""
    nodes: Sequence[Value] = ()
    parents: Sequence[Value] = ()
    computed: Sequence[Value] = ()
    gradients: Mapping[Value, float] = {}
    step: Step | LineStep | None = None
    remark: str = ""

    def sentences(self, pretty: bool = False) -> list[str]:
        """The working as plain text, a line for each heading."""
        lines = [f"{heading}: {as_text(maths, pretty)}" for heading, maths in self.working.items()]
        return [*lines, self.remark] if self.remark else lines


class Timeline:
    """The `steps` and `moments` of a walkthrough, by operation or by line.

    With `wrt`, the backward pass has only the steps that this gradient needs.
    """

    def __init__(self, walk: Walkthrough, level: str, wrt: Key | None = None) -> None:
        self.walk, self.by_line = walk, level in BY_LINE
        self._level = level
        self.steps: Sequence[Step] | Sequence[LineStep]
        if self.by_line:
            account = self.account
            self.steps = account.steps if wrt is None else account.steps_for(wrt)
        else:
            self.steps = walk.steps if wrt is None else walk.steps_for(wrt)

    @property
    def account(self) -> Account:
        """The lines that the steps belong to."""
        return self.walk.account(self._level if self.by_line else "line")

    @cached_property
    def moments(self) -> list[Moment]:
        """The start, the forward pass, the seed, and a moment for each step."""
        walk = self.walk
        seed = {"Seed": equal(walk.equations.gradient(walk.root), 1.0)}
        return [
            Moment("start", {}, remark=_OPENING),
            *self._forward(),
            Moment("seed", seed, target=walk.names[walk.root], gradients={walk.root: 1.0}),
            *map(self.backward, self.steps),
        ]

    @property
    def seed(self) -> int:
        """The index of the last moment before the first step."""
        return len(self.moments) - len(self.steps) - 1

    def backward(self, step: Step | LineStep) -> Moment:
        """The moment of one step."""
        if isinstance(step, Step):
            names = self.walk.names
            return Moment(
                "backward",
                self.walk.equations.working(step),
                source=names[step.node],
                target=names[step.parent],
                nodes=[step.node],
                parents=[step.parent],
                gradients={step.parent: step.after},
                step=step,
            )
        totals = zip(step.parent.entries, flatten(step.after), strict=True)
        return Moment(
            "backward",
            self.account.working(step),
            source=step.node.label,
            target=step.parent.label,
            nodes=step.node.nodes,
            parents=step.parent.nodes,
            gradients={entry: total for entry, total in totals if entry is not None},
            step=step,
        )

    def is_into_view(self, moment: Moment) -> bool:
        """Whether it adds to a named transpose or slice, whose nodes are another array's."""
        step = moment.step
        if not isinstance(step, LineStep):
            return False
        places = filter(None, map(self.account.place, moment.parents))
        return any(owner is not step.parent for owner, _ in places)

    def titles(self) -> list[str]:
        """A title for each moment, as plain text."""
        forward = self.moments[1 : self.seed]
        return [
            "Before the forward pass",
            *(
                visible(f"Forward {k} of {len(forward)}: {moment.source}")
                for k, moment in enumerate(forward, 1)
            ),
            "The backward pass starts at the output",
            *(self.step_title(k, moment) for k, moment in enumerate(self.moments[self.seed + 1 :])),
        ]

    def step_title(self, index: int, moment: Moment) -> str:
        """Such as "Backward 2 of 5: from z to W"."""
        ends = f"from {moment.source} to {moment.target}"
        return visible(f"Backward {index + 1} of {len(self.steps)}: {ends}")

    def _trouble(self, nodes: Sequence[Value]) -> str:
        """A remark if a nan or an infinity begins at one of these nodes."""
        for what, number in filter(None, map(self.walk.trouble.get, nodes)):
            thing = "a local derivative of " if what == "slope" else ""
            return f"This is where {thing}{number_text(number)} begins."
        return ""

    def _forward(self) -> list[Moment]:
        walk = self.walk
        if not self.by_line:
            return [
                Moment(
                    "forward",
                    {"Value": walk.equations.evaluation(node)},
                    source=walk.names[node],
                    nodes=[node],
                    parents=walk.parents(node),
                    computed=[node],
                    remark=self._trouble([node]),
                )
                for node in walk.inner
            ]
        account = self.account
        return [
            Moment(
                "forward",
                {"Value": account.evaluation(line)},
                source=line.label,
                nodes=line.nodes,
                parents=[entry for operand in line.operands for entry in operand.nodes],
                computed=(members := account.members(line)),
                remark=self._trouble(members),
            )
            for line in account.lines
        ]
