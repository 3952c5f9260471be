"""The public `Stepper`: the page of `render.stepper`, which can also be a quiz."""

from autograd_lite.engine.value import Value
from autograd_lite.render import stepper
from autograd_lite.render.text import visible


class Stepper(stepper.Stepper):
    """Step through the backward pass of `root`. It changes no `.data`, `.grad` or `.label`.

    In a notebook it shows itself as an interactive page, which `save` writes as a file. `level`
    folds the picture as in `draw`. With `quiz`, the page asks for each gradient before it shows
    it, names the mistake behind a wrong answer, and keeps the score.

    >>> x = Value(3, "x")
    >>> stepper = Stepper(x * x)
    >>> stepper.next().after, stepper.next().after, stepper.next()
    (3.0, 6.0, None)
    """

    def __init__(self, root: Value, level: str = "auto", *, quiz: bool = False) -> None:
        super().__init__(root, level)
        if quiz:
            from autograd_lite.practice.quiz import UNKNOWN, questions

            name = visible(self.equations.names[root])
            self._quiz = {"questions": questions(root), "unknown": UNKNOWN, "root": name}
