import re

import pytest

import autograd_lite as ag
from autograd_lite.cli import main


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


@pytest.mark.parametrize("kind", ["chain", "fan-out", "neuron", "dnn"])
def test_each_sheet_prints_on_one_page(tmp_path, browser, kind):
    assert write(tmp_path, "--kind", kind, "--count", "4", "--together") == 0
    page = browser.new_page()
    page.goto((tmp_path / "sheets.html").as_uri())
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 4
    page.close()


def test_keep_holds_an_input_fixed(tmp_path, capsys):
    formula = ["(w*x - y)^2", "w=2", "x=3", "y=1.2345", "--count", "3"]
    assert write(tmp_path, *formula, "--keep", "x, y") == 0
    assert all("1.234" in page for page in contents(tmp_path).values())
    assert write(tmp_path, *formula, "--keep", "t") == 1
    assert "to keep t fixed" in capsys.readouterr().err
