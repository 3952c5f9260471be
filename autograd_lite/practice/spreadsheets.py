"""Reading rosters and responses as forms and spreadsheets export them, and writing for them."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from autograd_lite.files import PathLike

_ID_HEADING = re.compile(r"(.{0,30}[^a-z0-9]|student|user)?id(\d| number| no\.?)?\W*")
_SEPARATORS = ",;\t|"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Spreadsheet(NamedTuple):
    """A file's `header`, and the rows below it that are not empty, by their line numbers."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]
    separator: str

    @property
    def id_columns(self) -> list[int]:
        """The columns that are headed id, Student ID or the like."""
        return [k for k, cell in enumerate(self.header) if _ID_HEADING.fullmatch(id_key(cell))]


def read_spreadsheet(path: PathLike) -> Spreadsheet:
    """The table in a CSV file. Its header is the first row that has an ID column."""
    path = Path(path).expanduser()
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data), errors="replace").replace("\0", "")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # no cell is too long
    tables = filter(None, (_table(path, text, separator) for separator in _SEPARATORS))
    sheet = max(tables, key=lambda table: len(table.header), default=None)
    if sheet is None:
        raise ValueError(f"{path} has no column headed id: add one, and save the file as CSV")
    return sheet


def _table(path: Path, text: str, separator: str) -> Spreadsheet | None:
    # A last empty line is a row of its own, unless a quote that is never closed swallows it.
    reader = csv.reader(
        io.StringIO(text + "\n\n", newline=""), delimiter=separator, skipinitialspace=True
    )
    rows, line = {}, 1
    for row in reader:
        rows[line], line = row, reader.line_num + 1
    for line, header in rows.items():
        sheet = Spreadsheet(path, header, {}, separator)
        # Under the wrong separator, a whole header is one cell.
        if any(set(header[k]).isdisjoint(_SEPARATORS) for k in sheet.id_columns):
            if rows[max(rows)]:
                raise ValueError(f"line {max(rows)} of {path} opens a quote that is never closed")
            below = ((k, row) for k, row in rows.items() if k > line and any(map(str.strip, row)))
            return sheet._replace(
                rows={k: row + [""] * (len(header) - len(row)) for k, row in below}
            )
    return None


def read_roster(path: PathLike) -> list[str]:
    """The IDs in a roster, in its order and its spelling."""
    sheet = read_spreadsheet(path)
    columns = [k for k in sheet.id_columns if id_key(sheet.header[k]) == "id"] or sheet.id_columns
    if len(columns) > 1:
        headings = " and ".join(repr(sheet.header[k]) for k in columns)
        raise ValueError(f"{sheet.path} has the columns {headings}: head just one of them id")
    ids: dict[str, str] = {}
    for line, row in sheet.rows.items():
        student, where = row[columns[0]].strip(), f"line {line} of {sheet.path}"
        if not id_key(student):
            raise ValueError(f"{where} has no ID: fill it in, or delete the row")
        if "\ufffd" in student:
            raise ValueError(f"the ID on {where} is not UTF-8: save the file as CSV UTF-8")
        if "\n" in student or any(map(str.strip, row[len(sheet.header) :])):
            raise ValueError(
                f"{where} does not fit the header: look for a stray separator or quote"
            )
        if id_key(student) in ids:
            raise ValueError(f"{where} repeats the ID {ids[id_key(student)]!r}: each needs its own")
        ids[id_key(student)] = student
    if not ids:
        raise ValueError(f"{sheet.path} has no IDs under its header")
    return list(ids.values())


def id_key(text: str) -> str:
    """What two spellings of one ID share: case, outer spaces and invisible marks do not count."""
    shown = "".join(
        c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf"
    )
    return shown.strip().removeprefix("'").casefold()


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    """The rows as a file in which no cell can run as a formula."""
    out = io.StringIO()
    csv.writer(out).writerows(
        [f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell for cell in row] for row in rows
    )
    text = out.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Excel needs the mark to read UTF-8
