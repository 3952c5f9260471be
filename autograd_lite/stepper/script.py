"""What the page says at each moment, whatever picture it shows."""

from typing import Any

from autograd_lite.backprop.steps import Step
from autograd_lite.stepper.timeline import Moment, Timeline
from autograd_lite.typeset.maths import as_mathml, as_text
from autograd_lite.typeset.names import as_unicode

MOST_FOLLOWED = 200  # in the menu of gradients to follow. The table has the others.


def script_data(timeline: Timeline) -> dict[str, Any]:
    """The lines, the moments and the gradients that can be followed."""
    walk, account = timeline.walk, timeline.account
    line_of = {node: line.label for line in account.lines for node in account.members(line)}
    place = {node: k for k, node in enumerate(walk.order, 1)}

    def described(moment: Moment, title: str) -> dict[str, Any]:
        last = max(moment.nodes, key=lambda node: place.get(node, 0), default=walk.root)
        # How far through the two passes it is, on a scale that every level shares.
        at = {"start": 0, "forward": place[last], "seed": len(place) + 1}
        holder = account.place(moment.parents[0]) if isinstance(moment.step, Step) else None
        return {
            "phase": moment.phase,
            "at": at.get(moment.phase, 2 * len(place) + 2 - place[last]),
            "line": line_of.get(last) if moment.nodes else None,
            "from": moment.source if moment.step else None,
            "to": moment.target or None,
            "array": holder[0].label if holder and holder[0].shape else None,  # of an entry "to"
            "source": as_unicode(moment.source),
            "target": as_unicode(moment.target),
            "title": None if moment.step else title,
            "remark": moment.remark,
            "working": [(what, as_mathml(maths)) for what, maths in moment.working.items()],
            "spoken": ". ".join(moment.sentences()),
        }

    moments = list(map(described, timeline.moments, timeline.titles()))
    reached = {moment[key] for moment in moments for key in ("to", "array")}
    followed = [leaf.label for leaf in account.leaves if leaf.label in reached]
    for node in walk.leaves[:MOST_FOLLOWED]:
        holder = account.place(node)
        if walk.names[node] in reached or (holder and holder[0].label in followed):
            followed.append(walk.names[node])
    definitions = {line.label: account.definition(line) for line in account.lines}
    return {
        "root": as_unicode(walk.names[walk.root]),
        "by_line": timeline.by_line,
        "moments": moments,
        "lines": [
            {"name": name, "maths": as_mathml(maths), "spoken": as_text(maths)}
            for name, maths in definitions.items()
        ],
        "gradients": [(name, as_unicode(name)) for name in followed[:MOST_FOLLOWED]],
    }
