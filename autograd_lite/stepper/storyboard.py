"""What each moment does to a picture, whose boxes and arrows stay put."""

from typing import NamedTuple

from autograd_lite.backprop.steps import Step
from autograd_lite.diagram.figure import Diagram, Fill
from autograd_lite.stepper.timeline import BY_LINE, Moment


class Cue(NamedTuple):
    """The slots that a moment `fills`, the parts that are `lit`, and where its result is."""

    fills: dict[str, Fill]
    lit: list[str]
    home: list[str]


def cue(diagram: Diagram, moment: Moment, by_line: bool) -> Cue:
    """This moment, on this picture. Any kind of step can be shown at any level."""
    step = moment.step
    fills = diagram.values(moment.computed)
    fills |= diagram.gradients(moment.gradients, final=step is None or step.final)
    position = None
    if isinstance(step, Step):
        position = step.position
        fills |= diagram.slopes([(step.node, position)])
    elif step and diagram.level in BY_LINE:
        # A named transpose or slice shares its nodes with another array, but not its gradient.
        own = {slot.id for box in diagram.boxes if box.name == moment.target for slot in box.slots}
        fills = {key: fill for key, fill in fills.items() if key in own or not own}
    home = diagram.showing(moment.gradients or moment.nodes)
    lit = diagram.between(moment.nodes, moment.parents, position) or home
    if by_line:  # an outline on every entry of a matrix would hide its numbers
        cells = {slot.id for slot in diagram.slots}
        lit = [key for key in lit if key not in cells]
    return Cue(fills, lit, home)
