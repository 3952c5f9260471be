import base64
import os
import re
import subprocess
import sys
import sysconfig
import xml.etree.ElementTree as ET
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import graphviz
import pytest

import autograd_lite as ag
from autograd_lite.diagram import layout
from tests.diagram.graphs import SVG, after_backward, case, circuit, dnn, said, words

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def fresh_child():
    layout.stop()
    yield
    layout.stop()


@pytest.mark.parametrize("build", [circuit, dnn])
@pytest.mark.parametrize(
    ("name", "start"),
    [("a.svg", b"<svg"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")],
)
def test_saving(tmp_path, build, name, start, capfd):
    assert ag.draw(build()).save(tmp_path / name).read_bytes().startswith(start)
    assert capfd.readouterr() == ("", "")


def test_another_format_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"\.svg, \.png, \.pdf or \.dot, not 'jpg'"):
        ag.draw(circuit()).save(tmp_path / "a.jpg")
    assert not list(tmp_path.iterdir())


def test_a_pdf_has_the_same_numbers(tmp_path, program):
    file = ag.draw(after_backward(case("a classifier"))).save(tmp_path / "a.pdf")
    text = subprocess.check_output([program("pdftotext"), file, "-"]).decode()
    assert {"3.049", "−0.953", "4.76"} <= set(text.split())


@pytest.mark.parametrize("build", [circuit, dnn])
def test_a_notebook_gets_an_image_that_follows_edits_to_the_graph(build):
    picture = ag.draw(after_backward(build()))
    assert isinstance(picture.dot, graphviz.Digraph)
    assert "ivory" not in picture.svg()
    picture.dot.attr(bgcolor="ivory")
    picture.dot.node("note", "Look here")
    picture.dot.body = [line.replace(">grad<", ">slope<") for line in picture.dot.body]
    data = re.match(r'<img src="data:image/svg\+xml;base64,(.*?)"', picture._repr_html_())[1]
    assert 'fill="ivory"' in base64.b64decode(data).decode()
    assert {"Look here", "slope"} <= set(words(picture).splitlines())


def test_another_process_draws_the_same_picture_whatever_it_drew_before():
    script = (
        "import sys, autograd_lite as ag; m = ag.nn.MLP(2, [3, 1], seed=0); rows = sys.argv[1:];"
        "roots = {n: sum(m([k, 1]) for k in range(int(n))) for n in rows};"
        "print(ascii(sorted(ag.draw(r, v).svg() for r in roots.values() for v in ('auto', 'op'))))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script, *n]) for n in ("13", "31")
    )
    assert first == second


def test_the_pictures_in_the_docs_are_current():
    for name, picture in [
        ("circuit", ag.draw(after_backward(circuit()))),
        ("classifier", ag.draw(after_backward(case("a classifier")))),
        ("dnn", ag.draw(after_backward(dnn()), highlight="w_1,1")),
    ]:
        saved = ET.parse(PROJECT / "docs" / "images" / f"{name}.svg").find(f"{SVG}g")
        assert "\n".join(said(saved)) == words(picture)


def test_a_failed_or_slow_layout_is_an_error_and_the_next_one_works(monkeypatch, fresh_child):
    with pytest.raises(RuntimeError, match="Graphviz failed"):
        layout.run_graphviz(["digraph {"], "svg")
    with monkeypatch.context() as patch:
        patch.setattr(layout, "SECONDS", 1e-4)
        with pytest.raises(RuntimeError, match="the layout took more than"):
            layout.run_graphviz(["digraph { late }"], "svg")
    assert b"next" in layout.run_graphviz(["digraph { next }"], "svg")[0]


def test_threads_get_their_own_pictures():
    with ThreadPoolExecutor(4) as pool:
        drawn = pool.map(lambda k: layout.run_graphviz([f"digraph {{ n{k} }}"], "svg"), range(20))
    assert all(b">n%d<" % k in svg for k, [svg] in enumerate(drawn))


def run_script(script):
    """The words that it prints."""
    start = "import os, signal; from autograd_lite.diagram import layout\n"
    start += "def draw(name): return layout.run_graphviz([f'digraph {{ {name} }}'], 'svg')[0]\n"
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", start + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_draws_even_if_a_thread_was_drawing_and_no_child_outlives_its_parent():
    script = """
draw("first")
with layout._locks[os.getpid()]:
    if not os.fork():
        signal.alarm(30)
        print(b">forked<" in draw("forked"), layout._child().pid)
        raise SystemExit
os.wait()
print(b">again<" in draw("again"), layout._child().pid)
"""
    forked, first, again, second = run_script(script)
    assert forked == again == "True" and first != second
    for child in (first, second):
        with pytest.raises(ProcessLookupError):
            os.kill(int(child), 0)


def test_after_ctrl_c_or_a_crash_the_next_picture_is_the_right_one(monkeypatch, fresh_child):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(layout.pickle, "load", interrupt)
        layout.run_graphviz(["digraph { late }"], "svg")
    assert b">next<" in layout.run_graphviz(["digraph { next }"], "svg")[0]
    child = layout._child()
    child.kill()
    child.wait()
    assert b">last<" in layout.run_graphviz(["digraph { last }"], "svg")[0]


def test_missing_system_libraries_are_named(tmp_path, monkeypatch, fresh_child):
    (tmp_path / "pygraphviz.py").write_text("raise ImportError('libX11.so.6: cannot open')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"libX11\.so\.6.*apt install libglib2"):
        layout.run_graphviz(["digraph {}"], "svg")


def test_where_pygraphviz_has_no_wheel_a_dot_file_still_saves(tmp_path, monkeypatch, fresh_child):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    picture = ag.draw(circuit())
    assert picture.save(tmp_path / "a.dot").exists()
    with pytest.raises(ImportError, match=r"pip install.*Windows on ARM.*\.dot file"):
        picture.save(tmp_path / "a.png")


def test_pygraphviz_is_found_through_sys_path_alone(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = next(tmp_path.glob("[bS]*/python*"))
    folders = [str(PROJECT), sysconfig.get_path("platlib"), sysconfig.get_path("purelib")]
    script = (
        f"import sys; sys.path += {folders!r}; import autograd_lite as ag;"
        "print(ag.draw(ag.Value(1) * 2).svg()[:4])"
    )
    assert subprocess.check_output([python, "-I", "-c", script], text=True).strip() == "<svg"
