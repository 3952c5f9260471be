"""The teacher's key: every sheet's answers, the wrong answers to expect, and the working."""

from collections.abc import Iterable, Sequence

from autograd_lite.backprop.expressions import matrix
from autograd_lite.engine.shapes import rows_and_columns
from autograd_lite.practice.diagnosis import Marker
from autograd_lite.practice.exercises import Exercise
from autograd_lite.practice.mistakes import MISTAKES
from autograd_lite.practice.replay import Method, slips
from autograd_lite.practice.sheets import Sheet, figure, section, spelt_as_typed
from autograd_lite.practice.targets import Target
from autograd_lite.practice.tolerance import passes
from autograd_lite.typeset.blocks import Block, Heading, Paragraph, Piece, Table
from autograd_lite.typeset.document import Document
from autograd_lite.typeset.text import escape_html

_MOST_COLUMNS = 10  # of numbers, across the page


def key_html(sheets: Sequence[Sheet], title: str) -> str:
    """Every sheet's answers first, and then each one's working."""
    groups: dict[tuple[str, ...], list[tuple[int, Sheet]]] = {}
    for k, sheet in enumerate(sheets, 1):
        groups.setdefault(tuple(sheet.problem.asked), []).append((k, sheet))
    tables = [table for group in groups.values() for table in _answer_tables(group)]
    wrong = [_wrong_answers(sheet.problem) for sheet in sheets]
    legend = [[m.name, m.summary] for m in MISTAKES if any(m.name in found for found in wrong)]
    rest: list[Block] = [
        Heading("The rest of this key"),
        Paragraph("Each sheet follows by its number, with its working and with these mistakes:"),
        Table(["Name", "The mistake"], legend),
    ]
    sections = [
        section("summary", f"{title}: all the answers", "", [Document([*tables, *rest]).html()])
    ]
    for k, (problem, student, note) in enumerate(sheets, 1):
        parts = [
            figure(problem, "gradients"),
            _wrong_tables(problem, wrong[k - 1]).html(),
            problem.solution().html(),
        ]
        beside = escape_html(" · ".join(filter(None, [student, note])))
        sections.append(
            section("solution", f"Key to sheet {k}", beside, spelt_as_typed(problem, parts))
        )
    return "".join(sections)


def _answer_tables(numbered: Sequence[tuple[int, Sheet]]) -> Iterable[Table]:
    """A row for each of these sheets, which ask the same. Too wide a table is split."""
    first = numbered[0][1]
    for columns in _across(first.problem.targets):
        who = ["Sheet", "ID"] if first.student else ["Sheet"]
        header: list[Piece] = [
            *who,
            *(first.problem.targets[k].symbol(first.problem.walk) for k in columns),
        ]
        rows: list[list[Piece]] = []
        for number, (problem, student, _) in numbered:
            targets = problem.targets
            gradients = (targets[k].gradient(problem.walk) for k in columns)
            rows.append([*[str(number), student][: len(who)], *gradients])
        yield Table(header, rows)


def _across(targets: Sequence[Target]) -> list[list[int]]:
    """The targets' positions, in runs that each fit across the page."""
    runs: list[list[int]] = [[]]
    used = 0
    for k, target in enumerate(targets):
        _, width = rows_and_columns(target.shape)
        if used + width > _MOST_COLUMNS:
            runs, used = [*runs, []], 0
        runs[-1].append(k)
        used += width
    return runs


def _wrong_answers(problem: Exercise) -> dict[str, list[Piece]]:
    """What each mistake gives at the widest place where it shows. Right answers are left out."""
    walk, targets = problem.walk, problem.targets
    marker = Marker(walk)
    steps = marker.index.needed(entry for target in targets for entry in target.entries)
    found: dict[str, list[Piece]] = {}
    for mistake in MISTAKES:
        for slip in reversed(list(slips(mistake, steps, marker.names))):
            gradients = Method(steps, {walk.root: 1.0}, slip).replay()
            cells: list[Piece] = []
            for _, shape, entries in targets:
                numbers = [round(gradients.get(entry, 0.0), 12) for entry in entries]
                is_right = all(map(passes, numbers, map(marker.right, entries)))
                cells.append(
                    "" if is_right else matrix([float(f"{x:.3g}") for x in numbers], shape)
                )
            if any(cells):
                found[mistake.name] = cells
                break
    return found


def _wrong_tables(problem: Exercise, found: dict[str, list[Piece]]) -> Document:
    walk, targets = problem.walk, problem.targets
    tables = [
        Table(
            ["The mistake", *(targets[k].symbol(walk) for k in columns)],
            [[label, *(cells[k] for k in columns)] for label, cells in found.items()],
        )
        for columns in _across(targets)
    ]
    note = Paragraph(
        "Each mistake is made as widely as it can be. An empty cell is a right answer."
    )
    return Document([Heading("Wrong answers to expect"), note, *tables])
