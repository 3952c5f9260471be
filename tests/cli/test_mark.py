import csv
import json
import random
import shutil
from pathlib import Path

import pytest

from autograd_lite.cli import main
from autograd_lite.practice.assignment import read_assignment
from tests.practice.students import Student

FIXTURE = Path(__file__).parents[1] / "data/assignment-v1.json"
CLEAN = 'id,w,b\ns001,3.125,1.25\nS002,10.5,3.5\n007,"[24 8; 6 2]","[8; 3]"\n-4,0.5,\n'
MARKS = [("s001", "1", ""), ("S002", "0", "lost-exponent"), ("007", "0.5", ""), ("'-4", "0.5", "")]


@pytest.fixture
def mark(tmp_path, capsys):
    """Marks responses to the stored assignment, and gives the rows and what was printed."""
    shutil.copy(FIXTURE, tmp_path / "assignment.json")

    def mark(responses, *options, status=0):
        file, marks = tmp_path / "responses.csv", tmp_path / "marks.csv"
        file.write_bytes(responses.encode() if isinstance(responses, str) else responses)
        assert main(["mark", str(tmp_path), str(file), "-o", str(marks), *options]) == status
        printed = " ".join("".join(capsys.readouterr()).split())
        text = "" if status else marks.read_text("utf-8-sig")
        return list(csv.DictReader(text.splitlines(keepends=True))), printed

    return mark


def brief(rows):
    return [(row["id"], row["score"], row["mistake"]) for row in rows]


def test_a_version_1_assignment_is_marked(mark):
    rows, printed = mark(CLEAN)
    assert brief(rows) == MARKS
    assert "dL/db: This may come from leaving the exponent out" in rows[1]["feedback"]
    assert "Entry 2 is wrong" in rows[2]["feedback"]
    assert "Marked 4 of 4 students. Their mean score is 0.50" in printed
    assert "lost-exponent 1 leaving the exponent out" in printed


SEMICOLONS = 'id;w;b\ns001;3,125;1,25\nS002;10,5;3,5\n007;"[24 8; 6 2]";"[8,0; 3,0]"\n-4;0,5;\n'
FORM = (
    "ID,Start time,Student ID,What is ∂L/∂b?,dL/dw,Comment\n"
    '1,9:00,S001 ,1.25,"3,125","two\nlines"\n2,9:01,s002,3.5,x = 10 1/2,\n'
    '3,9:02,007,"8, 3","[[24, 8], [6, 2]]",\n4,9:03,\'-4,N/A,1/2,\n'
).replace("1.25", '"1,25"')


@pytest.mark.parametrize(
    "responses",
    [
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("id,w,b", " ID , W , B ,Name").replace("1.25", "1.25,Zoë").encode("cp1252"),
        "Week 3\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace(",", ", "),
        CLEAN + "s001,,\n",
        FORM,
    ],
    ids=range(9),
)
def test_responses_as_they_are_exported(mark, responses):
    assert brief(mark(responses)[0]) == MARKS


@pytest.mark.parametrize(
    "cell",
    [
        "=HYPERLINK(1)",
        "1,500",
        "(" * 5000,
        "9" * 200_000,
        "\0",
        "1e999",
        "9^9^9^9",
        "\x1b[2J",
        "[1",
    ],
    ids=range(9),
)
def test_no_cell_stops_the_run(mark, cell):
    rows, printed = mark(f'id,w,b\ns001,"{cell}",1.25\n007,"{cell}",8 2\n"{cell}",1,1\n')
    assert [row["score"] for row in rows] == ["0.5", "0", "0.5", "0"]
    assert "\x1b" not in printed
    assert not any(text.startswith(tuple("=+-@")) for row in rows for text in row.values())


def test_unknown_repeated_and_missing_ids_are_reported_and_never_guessed(mark):
    responses = (
        "id,w,b\ns001,0,0\n7,1,1\nS001,3.125,1.25\n,1,1\ns002,21,7\ns002,21,7\n-4,0,5,0,25\n"
    )
    rows, printed = mark(responses)
    assert [row["score"] for row in rows] == ["", "1", "0", ""]
    assert "repeated, with different answers on lines 2, 4" in rows[0]["feedback"]
    assert rows[2]["feedback"] == "No response."
    assert "more cells than the header" in rows[3]["feedback"]
    assert "not on the roster: 7 (line 3), (no ID) (line 5)." in printed
    assert "Repeated IDs: s001 (lines 2, 4), S002 (lines 6, 7)." in printed
    assert "score of 0: 007." in printed
    assert [mark(responses, "--repeats", k)[0][0]["score"] for k in ("first", "last")] == ["0", "1"]


@pytest.mark.parametrize(
    ("responses", "message"),
    [
        ("", "no column headed id"),
        ("id,w\ns001,1\n", "no columns for the answer 'b'"),
        ("id,w,b,b\ns001,1,1,1\n", "2 columns for the answer 'b'"),
        ("id,Student ID,w,b\ns001,s002,1,1\n", "IDs under both"),
        ('id,w,b\ns001,"1,1\ns002,21,7\n', "quote"),
        (b"PK\x03\x04\xff\x00", "save the file as CSV"),
    ],
)
def test_a_file_that_cannot_be_marked(mark, responses, message):
    assert message in mark(responses, status=1)[1]


def test_only_earlier_marks_are_replaced(mark, tmp_path):
    assert mark(CLEAN) == mark(CLEAN)
    (tmp_path / "marks.csv").write_text("id,exam\ns001,80\n")
    assert "not a file of marks" in mark(CLEAN, status=1)[1]
    assert (tmp_path / "marks.csv").read_text() == "id,exam\ns001,80\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "upgrade autograd_lite"),
        ('"x": 2.5', '"x": 2.6', "'s001' no longer gives its stored answers"),
        ('"asked"', '"other"', "it lacks 'asked'"),
        ("]}", "", "cannot be read as an assignment"),
    ],
)
def test_a_changed_assignment_is_refused(mark, tmp_path, old, new, message):
    text = FIXTURE.read_text("utf-8").replace(old, new)
    (tmp_path / "assignment.json").write_text(text, "utf-8")
    assert message in mark(CLEAN, status=1)[1]


@pytest.mark.parametrize("kind", ["fan-out", "neuron", "dnn", "rnn"])
def test_a_homework_from_the_roster_to_the_marks(mark, tmp_path, kind):
    (tmp_path / "class.csv").write_text("id\ns001\ns002\ns003\n")
    arguments = ["--kind", kind, "--roster", str(tmp_path / "class.csv"), "-o", str(tmp_path)]
    assert main(["worksheet", *arguments, "--force"]) == 0
    header = (tmp_path / "answers.csv").read_text().splitlines()[0]
    mistake = "no-upstream" if kind == "fan-out" else "skipped-activation"
    students = [Student(random.Random(0), 3), Student(random.Random(0), 3, mistake=mistake)]
    lines = [
        ",".join([student_id, *(f'"{json.dumps(x)}"' for x in student.sit(problem).values())])
        for (student_id, problem), student in zip(read_assignment(tmp_path).items(), students)  # noqa: B905
    ]
    rows, _ = mark("\n".join([header, *lines]))
    assert [row["mistake"] for row in rows] == ["", mistake, ""]
    assert (rows[0]["score"], rows[2]["score"]) == ("1", "0")


def test_ids_that_a_spreadsheet_took_for_numbers_are_explained_but_not_guessed(mark):
    rows, printed = mark(CLEAN.replace("007", "7"))
    assert brief(rows)[2] == ("007", "0", "")
    assert "with zeros in front" in printed
    assert "with zeros in front" not in mark(CLEAN.replace("007", "8"))[1]


def test_an_answer_of_the_wrong_shape_is_listed_for_the_teacher(mark):
    rows, printed = mark(CLEAN.replace("[24 8; 6 2]", "[24, 8, 6, 2]"))
    assert "a 2x2 matrix, but this is a vector of 4" in rows[2]["feedback"]
    assert "may only be mistyped: 007 (w)" in printed
