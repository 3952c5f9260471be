"""Joins the files in this folder, and some data, into one document that needs no network."""

import json
import re
from collections.abc import Iterable
from importlib.resources import files
from importlib.resources.abc import Traversable
from string import Template

from autograd_lite.diagram.svg import stylesheet
from autograd_lite.typeset.text import escape_html

FOLDER = files(__name__)
_MODULES = ("dom", "maths", "viewport", "stage", "working", "paths", "controls", "stepper")
PAGE_SCRIPTS = tuple(FOLDER / f"{name}.js" for name in _MODULES)
SCRIPTS = (*PAGE_SCRIPTS, FOLDER / "answers.js", FOLDER / "quiz.js")  # with the quiz
STYLES = tuple(
    FOLDER / f"{name}.css" for name in ("theme", "stepper", "screens", "working", "quiz")
)

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:"


def assemble(
    title: str,
    data: object,
    scripts: Iterable[Traversable] = SCRIPTS,
    styles: Iterable[Traversable] = STYLES,
    body: str = "",
    policy: str = "",
) -> str:
    """The stepper's markup with `body` after it, and `data` as JSON in the element "data".

    The `scripts` are modules, which are joined into one in this order, so their top-level names
    must differ. A directive in `policy` replaces the page's own directive of that name.
    """
    directives = {
        part.split()[0]: part.strip() for part in re.findall(r"\w[^;]*", f"{_POLICY};{policy}")
    }
    script = "\n".join(map(read, scripts))
    return Template(read(FOLDER / "stepper.html")).substitute(
        policy="; ".join(directives.values()),
        title=escape_html(title),
        style="\n".join([stylesheet(), *map(read, styles)]),
        body=body,
        # So that no label can end the script element, or open a comment in it.
        data=re.sub("(?i)<(?=!|/script)", r"\\u003c", as_json(data)),
        script=re.sub(r'(?m)^import \{[^}]*\} from "\.[^"]*";\n|^export ', "", script),
    )


def as_json(data: object) -> str:
    """JSON with no spaces in it."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def read(file: Traversable) -> str:
    """A file's text, without its indentation."""
    return re.sub(r"(?m)^ +", "", file.read_text(encoding="utf-8"))
