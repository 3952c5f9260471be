"""Mark a class's answers to the sheets that `worksheet --roster` wrote.

example:
  autograd-lite mark week3 responses.csv -o marks.csv

The responses need an id column and a column for each answer, as the folder's answers.csv has.
"""

import argparse
from pathlib import Path

from autograd_lite.files import write_whole
from autograd_lite.practice.assignment import read_assignment
from autograd_lite.practice.grading import HEADER, ClassMarks
from autograd_lite.practice.spreadsheets import read_spreadsheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", metavar="FOLDER", help="the folder that holds assignment.json")
    parser.add_argument(
        "responses", metavar="RESPONSES.csv", help="a form's or spreadsheet's export"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write each student's mark")
    parser.add_argument(
        "--repeats",
        choices=("first", "last"),
        help="which of a student's several responses to mark",
    )


def run(options: argparse.Namespace) -> int:
    """Write the marks, and print the class's summary."""
    output = Path(options.output).expanduser() if options.output else None
    if output and output.is_file() and not _holds_marks(output):
        raise FileExistsError(f"{output} exists, and is not a file of marks: choose another name")
    responses = read_spreadsheet(options.responses)
    marks = ClassMarks(read_assignment(options.folder), responses, options.repeats)
    if output:
        write_whole(output, marks.csv())
    print(marks.summary())
    if marks.repeated and marks.unmarked and not options.repeats:
        print("\nDelete the responses that should not count, or add --repeats first or last.")
    print(f"\nWrote {output}" if output else "\nAdd -o marks.csv to write each student's mark.")
    return 0


def _holds_marks(path: Path) -> bool:
    first_line = path.read_text("utf-8-sig", errors="replace").partition("\n")[0]
    return first_line in ("", ",".join(HEADER))
