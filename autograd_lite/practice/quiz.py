"""The quiz's questions, with the diagnosis worked out beforehand: the page only tests intervals."""

from math import isfinite
from typing import Any

from autograd_lite.engine.value import Value
from autograd_lite.practice.diagnosis import MOST_STEPS, UNKNOWN, BackwardPass, sentences
from autograd_lite.practice.marking import accepted

__all__ = ["UNKNOWN", "questions"]


def questions(root: Value) -> list[dict[str, Any]]:
    """A question for each finite gradient but the root's, in backward order, ready for JSON.

    `step` is the index in `backprop_steps(root)` of the step that completes the gradient. A number
    in one of the `accept` intervals is right. Otherwise each of `mistakes` whose intervals hold it
    explains it, and if none does, `UNKNOWN` is the thing to say. Names and messages are plain text.

    >>> x = Value(3, "x")
    >>> [question] = questions(x * x)
    >>> question["step"], question["name"], question["answer"], question["mistakes"][0]["name"]
    (1, 'x', 6.0, 'overwrite')
    """
    backward = BackwardPass(root)
    if len(backward.steps) > MOST_STEPS:
        raise ValueError(
            f"a quiz has at most {MOST_STEPS} backward steps, but this graph has "
            f"{len(backward.steps):,}: use a smaller graph, or step through it without the quiz"
        )
    return [
        {
            "step": index,
            "name": backward.names[step.parent],
            "answer": step.after,
            "accept": backward.right_answers(step.parent),
            "mistakes": [
                {"name": name, "accept": accepted(number), "message": sentences([cause])}
                for name, number, cause in backward.suspects(
                    step.parent, backward.steps_for(step.parent) or []
                )
                if _fits_json(number)
            ],
        }
        for index, step in enumerate(backward.steps)
        if step.final and _fits_json(step.after)
    ]


def _fits_json(number: float) -> bool:
    return all(isfinite(end) for interval in accepted(number) for end in interval)
