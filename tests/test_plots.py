import matplotlib.pyplot as plt
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, plots

X, Y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 1]


@pytest.fixture(autouse=True)
def no_window():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_a_loss_curve_turns_logarithmic_when_the_loss_falls_far():
    ax = plots.loss_curve([Value(4), 3, 2], label=r"costs $\a$")
    assert (ax.lines[0].get_xydata().tolist(), ax.get_yscale()) == (
        [[1, 4], [2, 3], [3, 2]],
        "linear",
    )
    assert plots.loss_curve([1, 1e-3], ax=ax, label="second").get_yscale() == "log"
    assert ax.lines[0].get_linestyle() != ax.lines[1].get_linestyle()
    ax.figure.canvas.draw()  # which fails if the label is read as mathematics


def test_a_history_plots_itself():
    model = nn.MLP(2, [1], seed=0)
    sgd = nn.SGD(model.parameters(), 0.1)
    history = ag.fit(model, X, Y, loss=nn.squared_error, optimizer=sgd, epochs=3)
    assert list(history.plot().lines[0].get_ydata()) == history.losses


@pytest.mark.parametrize("squash", [lambda z: z, ag.sigmoid])
def test_the_boundary_is_where_the_decision_changes(squash):
    ax = plots.decision_boundary(lambda row: squash(Value(row[0]) - 0.25), X, Y)
    [line] = ax.collections[-1].get_paths()
    assert line.vertices[:, 0] == pytest.approx(0.25, abs=1e-4)


def test_each_class_has_its_region():
    ax = plots.decision_boundary(lambda row: [0.5, row[0], -9], X, Y)
    first, second, never = (regions.get_paths()[0] for regions in ax.collections[-3:])
    assert [first.contains_point((x, 0.5)) for x in (0.4, 0.6)] == [True, False]
    assert [second.contains_point((x, 0.5)) for x in (0.4, 0.6)] == [False, True]
    assert len(never.vertices) == 0


def test_gradient_sizes():
    model = nn.MLP(2, [1, 1], activation=None)
    model.load_state_dict({"0.weight": [[1, 1]], "0.bias": [0], "2.weight": [[3]], "2.bias": [0]})
    with pytest.raises(ValueError, match="backward"):
        plots.gradient_sizes(model)
    model([2, -4]).backward()
    assert list(plots.gradient_sizes(model).lines[0].get_ydata()) == [9, 2]


def test_the_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"2 features.*\(1, 3\)"):
        plots.points([[1, 2, 3]], [0])
    with pytest.raises(ValueError, match="4 rows, but y has 1"):
        plots.points(X, [0])
