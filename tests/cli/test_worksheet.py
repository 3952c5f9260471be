import json
import math
import re

import pytest

import autograd_lite as ag
from autograd_lite.cli import main
from autograd_lite.practice.exercises import KINDS


def write(folder, *arguments):
    return main(["worksheet", *arguments, "-o", str(folder)])


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(folder.iterdir())}


def test_sheets_hold_no_answer_and_the_key_holds_them_all(tmp_path):
    assert write(tmp_path, "--kind", "neuron", "--count", "3", "--seed", "7") == 0
    pages = {name: page.replace("−", "-") for name, page in contents(tmp_path).items()}
    assert list(pages) == ["key.html", "sheet-01.html", "sheet-02.html", "sheet-03.html"]
    for k in (1, 2, 3):
        sheet, root = pages[f"sheet-0{k}.html"], ag.exercise("neuron", f"7-{k}").root
        assert f"&quot;7-{k}&quot;" in pages["key.html"]
        assert "base64" not in sheet
        root.backward()
        numbers = [node.grad for node in ag.topological_order(root) if node.label in ("w_1", "z")]
        for number in (root.data, *numbers):
            assert f"{number:.4g}" in pages["key.html"]
            assert not re.search(rf"(?<!\d){abs(number):.4g}", sheet)


def test_a_formula_gives_different_sheets_and_the_same_ones_again(tmp_path):
    arguments = ["q = x+y; f = q*z", "x=-2", "y=5", "z=-4", "--count", "2", "--title", "<b>&$x"]
    assert write(tmp_path / "a", *arguments) == write(tmp_path / "new" / "b", *arguments) == 0
    pages = contents(tmp_path / "a")
    assert pages == contents(tmp_path / "new" / "b")
    assert len({pages[f"sheet-0{k}.html"].split("</header>")[1] for k in (1, 2)}) == 2
    assert "<h1>&lt;b&gt;&amp;$x: sheet 1</h1>" in pages["sheet-01.html"]


def test_nothing_is_replaced_unless_asked(tmp_path, capsys):
    (tmp_path / "key.html").write_text("mine")
    (tmp_path / "sheet-02.html").write_text("older")
    assert write(tmp_path, "--kind", "chain", "--count", "1") == 1
    assert "--force" in capsys.readouterr().err
    assert contents(tmp_path) == {"key.html": "mine", "sheet-02.html": "older"}
    assert write(tmp_path, "--kind", "chain", "--count", "1", "--force") == 0
    assert "sheet-02.html" in capsys.readouterr().out
    assert "Backward pass" in contents(tmp_path)["key.html"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either a formula or --kind"),
        (["x*y", "--kind", "dnn"], "either a formula or --kind"),
        (["--kind", "dnn", "--count", "0"], "from 1 to 2000"),
        (["x*"], "▶"),
    ],
)
def test_mistakes_write_nothing(tmp_path, capsys, arguments, message):
    assert write(tmp_path / "out", *arguments) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("kind", KINDS)
def test_each_sheet_prints_on_one_page_and_can_be_filled_in(tmp_path, browser, kind):
    assert write(tmp_path, "--kind", kind, "--count", "4", "--together") == 0
    page = browser.new_page()
    page.goto((tmp_path / "sheets.html").as_uri())
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 4
    sizes = page.eval_on_selector_all(
        "svg text, td",
        """(all) => all.map((element) => element.getScreenCTM
            ? [parseFloat(getComputedStyle(element).fontSize) * element.getScreenCTM().a / 12]
            : [element.offsetWidth / 60, element.offsetHeight / 28])""",
    )
    assert min(map(min, sizes)) >= 1  # 9 points of text, and boxes of 16 by 7 mm
    page.close()


def test_keep_holds_an_input_fixed(tmp_path, capsys):
    formula = ["(w*x - y)^2", "w=2", "x=3", "y=1.2345", "--count", "3"]
    assert write(tmp_path, *formula, "--keep", "x, y") == 0
    assert all("1.234" in page for page in contents(tmp_path).values())
    assert write(tmp_path, *formula, "--keep", "t") == 1
    assert "to keep t fixed" in capsys.readouterr().err


def words_of(page):
    return " ".join(re.sub(r"<style.*?</style>|<[^>]+>", " ", page, flags=re.S).split())


def test_a_roster_gets_sheets_a_form_and_a_key_that_opens_with_the_answers(tmp_path):
    roster = tmp_path / "class.csv"
    roster.write_text("Name;ID\nA;s001\nB; ../<b> \nC;=1+1\n")
    formula = ["p = σ(w*x); L = -(y*ln(p) + (1-y)*ln(1-p))", "w=0.5", "x=2", "y=1", "--ask", "w"]
    assert write(tmp_path / "out", *formula, "--roster", str(roster)) == 0
    files = contents(tmp_path / "out")
    sheets = ["sheet-01-s001.html", "sheet-02-b.html", "sheet-03-1-1.html"]
    assert list(files) == ["answers.csv", "assignment.json", "key.html", *sheets]
    assert files["answers.csv"].split() == ["id,w", "s001,", "../<b>,", "'=1+1,"]
    assert "ID: ../&lt;b&gt;" in files[sheets[1]]
    sheet = words_of(files[sheets[0]])
    assert "ln is the natural logarithm" in sheet
    assert not re.search(r"\blog\b|\bv ?\d|∂ [xy]", sheet)
    opening = words_of(files["key.html"].split("</section>")[0]).replace("−", "-")
    for student in json.loads(files["assignment.json"])["students"]:
        w, x = student["values"]["w"], student["values"]["x"]
        assert f"{(1 / (1 + math.exp(-w * x)) - 1) * x:.4g}" in opening.replace("- ", "-")
    assert "lost-sign dropping a minus sign" in opening


def test_ask_takes_entries_and_inner_lines(tmp_path, capsys):
    (tmp_path / "class.csv").write_text("id\ns001\n")
    kind = ["--kind", "dnn", "--roster", str(tmp_path / "class.csv")]
    assert write(tmp_path / "out", *kind, "--ask", "w_1,2,z_1", "--ask", "p_2") == 0
    assert contents(tmp_path / "out")["answers.csv"].startswith('id,"w_1,2",z_1,p_2')
    assert write(tmp_path / "other", *kind, "--ask", "k") == 1
    assert "'k'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"name\nA\n", "no column headed id"),
        (b"id\n", "no IDs"),
        (b"id\ns1\nS1 \n", "line 3 .* repeats the ID 's1'"),
        (b"id,name\n,A\n", "line 2 .* has no ID"),
        (b"id\ns\xe91\n", "not UTF-8"),
        (b"Student ID,Course ID\n1,2\n", "head just one of them id"),
    ],
)
def test_a_bad_roster_writes_nothing(tmp_path, capsys, text, message):
    (tmp_path / "class.csv").write_bytes(text)
    assert write(tmp_path / "out", "--kind", "chain", "--roster", str(tmp_path / "class.csv")) == 1
    assert re.search(message, capsys.readouterr().err)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("problem", [["--kind", "neuron"], ["x*y*z"]])
def test_replacing_an_assignment_says_if_a_problem_changed(tmp_path, capsys, problem):
    roster = tmp_path / "class.csv"
    for ids, seed, has_changed in [("a", "0", False), ("a\nb", "0", False), ("a", "1", True)]:
        roster.write_text(f"id\n{ids}\n")
        assert write(tmp_path, *problem, "--roster", str(roster), "--seed", seed, "--force") == 0
        assert ("now have a different problem" in capsys.readouterr().out) == has_changed
