"""A worksheet's folder: a page for each student, the key, and the files that marking needs."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from autograd_lite.files import PathLike, write_whole
from autograd_lite.practice import assignment
from autograd_lite.practice.key import key_html
from autograd_lite.practice.sheets import Sheet, sheet_html
from autograd_lite.practice.spreadsheets import as_csv
from autograd_lite.typeset.blocks import STYLE
from autograd_lite.typeset.text import escape_html

TITLE = "Backprop by hand"


def write_worksheets(
    sheets: Sequence[Sheet],
    folder: PathLike,
    title: str = TITLE,
    together: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write sheet-01.html, ... (or `together`, sheets.html) and key.html, and return the paths.

    Sheets with IDs also get answers.csv and assignment.json. If any of the files exists and
    `overwrite` is false, nothing is written.
    """
    digits = max(2, len(str(len(sheets))))
    stems = [
        "-".join(["sheet", f"{k:0{digits}}", *re.findall(r"\w+", sheet.student[:40], re.ASCII)])
        for k, sheet in enumerate(sheets, 1)
    ]
    pages = [*(["sheets"] if together else stems), "key"]
    problems = {sheet.student: sheet.problem for sheet in sheets if sheet.student}
    names = [f"{stem}.html" for stem in pages]
    names += ["answers.csv", assignment.FILE_NAME] if problems else []
    paths = [Path(folder).expanduser() / name for name in names]
    if not overwrite and (taken := [path for path in paths if path.exists()]):
        raise FileExistsError(
            f"{taken[0]} exists: choose another folder, or replace it with --force"
        )
    bodies = [sheet_html(sheet, f"{title}: sheet {k}") for k, sheet in enumerate(sheets, 1)]
    bodies = [*(["".join(bodies)] if together else bodies), key_html(sheets, title)]
    page = Template(files(__package__).joinpath("worksheet.html").read_text(encoding="utf-8"))
    contents = [
        page.substitute(title=escape_html(f"{title}: {stem}"), style=STYLE, body=body)
        for stem, body in zip(pages, bodies, strict=True)
    ]
    if problems:
        asked = sheets[0].problem.asked
        form = [["id", *asked], *([student, *[""] * len(asked)] for student in problems)]
        contents += [as_csv(form), assignment.as_json(problems, title)]
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    return [write_whole(path, content) for path, content in zip(paths, contents, strict=True)]
