"""What `jit` takes, what it gives back, and what it refuses."""

import copy
import functools
import itertools
import pickle
import subprocess
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import autograd_lite as ag
from autograd_lite import nn
from autograd_lite.calculus.graph import is_stale
from autograd_lite.compiler.passes import group


def test_the_parents_are_the_value_arguments_and_then_what_is_closed_over():
    w, x = ag.Value(2), ag.Value(3)
    result = ag.jit(lambda a, bs: w * a * bs[0] + bs[1] + ag.Value(1))(5, [x, 1])
    assert list(map(id, result.parents)) == [id(x), id(w)]
    assert (result.data, result.local_grads) == (32, (10, 15))


def test_a_result_takes_part_in_a_larger_graph():
    x, fast = ag.Value(3), ag.jit(lambda a, b: a * b)
    (2 * fast(x * x, x) + fast(x, x)).backward()
    assert x.grad == 6 * 3**2 + 2 * 3


def test_an_optimiser_trains_through_mean():
    model, X = nn.MLP(1, [1], seed=0), np.linspace(-1, 1, 50)
    fast = ag.jit(lambda x, y: nn.squared_error(model(x), y))
    optimizer = nn.SGD(model.parameters(), lr=0.9)
    for _ in range(100):
        optimizer.zero_grad()
        fast.mean(X, 3 * X - 2).backward()
        optimizer.step()
    assert_allclose([p.data for p in model.parameters()], [3, -2])


def test_derivatives_of_any_order():
    fast, w = ag.jit(lambda x: x**4), ag.Value(2)
    assert [ag.grad(fast)(2), ag.grad(ag.grad(fast))(2)] == [32, 48]
    assert ag.hessian(ag.jit(lambda v: v[0] ** 2 * v[1]))([2, 3]) == [[6, 4], [4, 0]]
    assert ag.grad(ag.grad(lambda x: ag.jit(lambda a, b: a * a * b)(x, x)))(2) == 12
    [slope] = ag.gradients(ag.jit(lambda x: x * w**3).mean([1, 3]), [w], create_graph=True)
    assert (slope.data, ag.gradients(slope, [w])) == (24, [24])


def test_a_result_knows_when_it_is_out_of_date_and_can_be_drawn():
    w, rows = ag.Value(2, "w"), np.array([1.0, 2.0])
    fast = ag.jit(lambda x: ag.tanh(w * x))
    results = [fast(0.3), fast(ag.Value(0.1)), fast.mean(rows)]
    rows[0] = 7
    assert not any(map(is_stale, results))
    assert all("jit(" in ag.draw(result).svg() for result in results)
    w.data = 3
    assert all(map(is_stale, results))


def test_compiled_functions_nest(compilations):
    inner = ag.jit(lambda x: x * x)
    assert ag.jit(lambda x: inner(x + 1) + inner.mean([x, 2 * x]))(2).data == 19
    assert len(compilations) == 1


def test_each_form_of_argument():
    Point = namedtuple("Point", "x y")
    assert ag.jit(lambda p: p.x - p.y)(Point(5, 2)).data == 3
    assert ag.jit(lambda A, x: (A @ x).sum())(np.eye(2), np.array([ag.Value(1), 2])).data == 3
    assert ag.jit(lambda a, b=2, c=3: a * b - c)(1, c=5).data == -3
    assert ag.jit(lambda: 2.5)().data == 2.5
    add_up = ag.jit(ag.total)
    for numbers in ([1, 2], (True, Fraction(2)), range(3), iter([3]), np.float32([1, 1, 1])):
        assert add_up(numbers).data == 3
    for bad in ("12", None, {"a": 1}, [1j]):
        with pytest.raises(TypeError, match="takes numbers, Values"):
            add_up(bad)


def test_each_kind_of_column():
    fast, base = ag.jit(lambda row: row[0] - 2 * row[1]), np.arange(80.0).reshape(20, 4)
    read_only = base[:, :2].copy()
    read_only.flags.writeable = False
    for table in (base[::-2, ::3], base.T[:2].T, read_only, np.asfortranarray(read_only)):
        for kind in (float, np.float32, np.uint8, ">i4", object):
            assert fast.map(table.astype(kind, copy=False)).tolist() == [
                a - 2 * b for a, b in table
            ]
    assert fast.map(pd.DataFrame({"a": [1, 2], "b": [True, False]})).tolist() == [-1, 2]
    assert ag.jit(lambda image: image[1][0]).map(base.reshape(20, 2, 2))[:2].tolist() == [2, 6]


def test_map_gives_a_row_for_a_list():
    w = ag.Value(2)
    results = ag.jit(lambda x: [x * w, w, 1, x]).map(range(40))
    assert results.tolist() == [[2 * x, 2, 1, x] for x in range(40)]
    assert ag.jit(lambda x: w * w).map(range(40)).tolist() == [4] * 40
    with pytest.raises(TypeError, match=r"only \.map"):
        ag.jit(lambda x: [x, x])(1)


@pytest.mark.parametrize(
    ("columns", "error", "message"),
    [
        ((), TypeError, "pass a column"),
        (([1, 2], [1]), ValueError, r"\[2, 1\]"),
        (([], []), ValueError, "empty"),
        (([[1, 2], [3]], [1, 2]), ValueError, "column 1 differ in length"),
        (([1], 2), TypeError, "column 2 must have an entry for each row"),
        (([1, None], [1, 2]), TypeError, "row 1 of column 1 has a NoneType"),
        (([1], ["2"]), TypeError, "column 2 has a str"),
        (([1j], [2]), TypeError, "complex"),
        (([ag.Value(1)], [2]), TypeError, "has a Value"),
    ],
)
def test_bad_columns(columns, error, message):
    with pytest.raises(error, match=message):
        ag.jit(lambda a, b: a * b).mean(*columns)


@pytest.mark.parametrize("index", [3, -1, 0.5, np.nan, np.inf])
def test_a_class_index_is_checked_on_every_row_and_call(index):
    fast, shifted = ag.jit(nn.cross_entropy), ag.jit(lambda z, k: nn.cross_entropy(z, k - 1))
    for f, first in ((fast, 0), (shifted, 1)):
        assert f([0, 0, 0], first).data == pytest.approx(np.log(3))
        with pytest.raises(ValueError, match=r"^with 3 classes"):
            f([0, 0, 0], first + index)
        for on_rows in (f.mean, f.map):
            with pytest.raises(ValueError, match="row 2: with 3 classes"):
                on_rows(np.zeros((4, 3)), first + np.array([0, 2, index, 1]))


def test_a_result_that_is_not_finite_warns():
    fast = ag.jit(ag.log)
    for call in (lambda: fast(-1), lambda: fast.mean([1, -1]), lambda: fast.map([1, -1])):
        with pytest.warns(RuntimeWarning, match=r"jit\(log\).* is nan"):
            call()
    assert np.isnan([fast(np.nan).data, fast.mean([np.nan]).data, *fast.map([np.nan])]).all()


def test_what_cannot_be_compiled_is_named():
    cube = ag.primitive("cube", lambda x: x**3, lambda x, out: (3 * x**2,))
    with pytest.raises(TypeError, match="primitive cube cannot be compiled"):
        ag.jit(lambda x: cube(x) + 1)(2)
    with pytest.raises(TypeError, match="must return a Value, not None"):
        ag.jit(lambda x: None)(2)
    with pytest.raises(TypeError, match="takes a function"):
        ag.jit(3)


def test_a_graph_past_the_limits_is_refused(compilations):
    with pytest.raises(ValueError, match=r"too large.*1,000,000 operations"):
        ag.jit(lambda x: sum(itertools.repeat(x)))(1)  # it would never end
    with pytest.raises(ValueError, match=r"too large.*5,000,000 operands"):
        ag.jit(lambda x: ag.total([x] * 5_000_001))(1)
    assert not compilations


def test_too_many_operations_one_after_another_are_refused(monkeypatch):
    monkeypatch.setattr(group, "MOST_LOOPS", 50)
    assert ag.jit(lambda xs: ag.total(map(ag.sin, xs)))([0] * 99).data == 0
    with pytest.raises(ValueError, match=r"too large.*more than 50"):
        ag.jit(lambda x: functools.reduce(lambda y, _: ag.sin(y), range(99), x))(0)


def test_threads_share_a_compiled_function():
    fast = ag.jit(lambda x, y: sum(ag.sin(x + k) for k in range(50)) * 0 + x * y)

    def work(k):
        assert ag.Value(k) < k + 1  # another thread may be tracing meanwhile
        calls = all(fast(k, i).data == k * i for i in range(500))
        return calls and fast.map([k] * 99, range(99)).tolist() == [k * i for i in range(99)]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_copies_work():
    fast = ag.jit(ag.tanh)
    result = fast(ag.Value(0))
    assert pickle.loads(pickle.dumps(fast))(0).data == 0
    assert copy.deepcopy(result).local_grads == (1,)


def test_without_the_extra_only_compiling_fails():
    script = """
import sys
sys.modules["numpy"] = sys.modules["llvmlite"] = None
import autograd_lite as ag
model = ag.nn.MLP(1, [1])
options = dict(loss=ag.nn.squared_error, optimizer=ag.nn.SGD(model.parameters(), 0.1), epochs=1)
print(ag.fit(model, [1, 2], [3, 4], batch_size=1, **options))
for attempt in (lambda: ag.jit(ag.exp), lambda: ag.fit(model, [1], [3], jit=True, **options)):
    try:
        attempt()
    except ImportError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "History(1 epochs" in printed
    assert printed.count('pip install ".[jit]"') == 2


def test_a_decorated_method_says_what_to_write():
    class Model(nn.Module):
        @ag.jit
        def loss(self, x):
            return x

    with pytest.raises(TypeError, match=r"write jit\(model.loss\)"):
        Model().loss(1)


def test_a_frame_s_columns_are_those_that_fit_saw():
    frame, model = pd.DataFrame({"a": [1.0, 2, 3], "b": [5.0, 3, 0]}), nn.MLP(2, [1], seed=0)
    options = {"loss": nn.squared_error, "optimizer": nn.SGD(model.parameters(), 0.01), "epochs": 1}
    ag.fit(model, frame, [0, 1, 2], **options)
    swapped, loss = frame[["b", "a"]], ag.jit(lambda x, y: nn.squared_error(model(x), y))
    assert_allclose(ag.jit(model).map(swapped), model.predict(frame))
    assert loss.mean(frame, [0, 1, 2]).data > 0
    with pytest.raises(ValueError, match=r"fitted on the columns \['a', 'b'\]"):
        loss.mean(swapped, [0, 1, 2])
    with pytest.raises(ValueError, match="fitted on the columns"):
        ag.jit(model).map(frame.rename(columns={"a": "c"}))
    with pytest.raises(ValueError, match="different indexes"):
        loss.mean(frame[::-1], frame["a"])


def test_native_code_is_given_only_the_types_that_it_reads(compilations):
    ag.jit(lambda x: 2 * x).map([1])
    [program] = compilations
    table, whole = np.float32([[1, 0], [2, 0], [3, 0]])[:, :1], np.int32
    reports = program.run(program.new_cells(), table, whole([2, 0, 1]), whole([0, 3]))
    assert reports[0, :3].tolist() == [6, 2, 4]


def test_an_old_llvmlite_is_named_with_the_way_to_upgrade():
    script = "import llvmlite, autograd_lite; llvmlite.__version__ = '0.44.0'; autograd_lite.jit"
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "needs llvmlite 0.45 or later, but this is 0.44.0" in error
    assert "pip install --upgrade numba" in error


@pytest.mark.parametrize("folder", ["site-packages", "vendored"])
def test_numpy_may_be_installed_anywhere(folder, tmp_path):
    (second := tmp_path / folder).mkdir()
    for path in Path(np.__file__).parents[1].glob("numpy*"):
        (second / path.name).symlink_to(path)
    script = f"""
import sys
sys.path.insert(0, {str(second)!r})
import numpy as np, autograd_lite as ag
assert {folder!r} in np.__file__
fast = ag.jit(lambda x: np.mean(np.tanh(np.array([x, x]))) * np.ma.ones(1).sum())
print(fast(ag.Value(0)).local_grads)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(1.0,)\n"


def test_wrapping_an_argument_is_refused_with_advice_that_works():
    with pytest.raises(TypeError, match="Use it as it is"):
        ag.jit(lambda x: ag.Value(x) * 2)(3)
