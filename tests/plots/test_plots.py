import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import autograd_lite as ag
from autograd_lite import Value, nn, plots
from autograd_lite.train.history import History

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


def drawn(ax):
    return {line.get_label(): list(line.get_ydata()) for line in ax.lines}


def test_validation_and_accuracies_are_drawn_and_runs_can_be_compared():
    history = History([4, 3], [5, 6], [0.5, 0.75], [0.25, 0.5])
    ax = history.plot()
    assert history.plot(ax, "again") is ax
    losses, accuracies = map(drawn, ax.figure.axes)
    assert (losses["training"], losses["again, validation"]) == ([4, 3], [5, 6])
    assert (accuracies["again, training"], accuracies["validation"]) == ([0.5, 0.75], [0.25, 0.5])
    own = plt.subplots(2)[1]
    history.plot(own)
    assert [len(panel.lines) for panel in own] == [2, 2]


@pytest.mark.parametrize("jit", [False, True], ids=["eager", "jit"])
@pytest.mark.parametrize(
    ("loss", "labels", "threshold"),
    [
        (nn.squared_error, [0, 1], 0.5),
        (nn.squared_error, [-1, 1], 0),
        (lambda out, y: (y - out) ** 2, [2, 1], 1.5),
        (lambda out, y: nn.squared_error(out, 2 * y - 1), [1, 0], 0),
        (nn.binary_cross_entropy, [0, 1], 0),
    ],
)
def test_the_threshold_follows_the_loss_that_fit_used(loss, labels, threshold, jit):
    model, y = nn.MLP(2, [1], seed=0), np.repeat(labels, 2)
    ag.fit(model, X, y, loss=loss, optimizer=nn.Adam(model.parameters(), 0.1), epochs=200, jit=jit)
    ax = plots.decision_boundary(model, X, y, resolution=9)
    assert ax.lines[0].get_label() == f"output = {threshold:g}"
    assert ax.collections[-1].get_paths()[0].vertices[:, 0] == pytest.approx(0.5, abs=0.05)


def test_points_refuses_what_it_would_draw_wrongly():
    with pytest.raises(ValueError, match="row 1, column 1 is missing"):
        plots.points(np.ma.masked_equal(X, 1), Y)
    with pytest.raises(ValueError, match="missing"):
        plots.points(X, np.ma.masked_equal(Y, 1))
    with pytest.raises(ValueError, match="different indexes"):
        plots.points(pd.DataFrame(X)[::-1], pd.Series(Y))


def bowl(x, y):
    return x**2 + 5 * y**2


def test_descent_draws_each_step_of_each_optimiser():
    x, y = Value(9), Value(9)
    given = {"a": lambda params: nn.SGD(params, lr=0.05), "b": nn.SGD([x, y], lr=0.05)}
    ax = plots.descent(bowl, (2, 1), given, steps=3, resolution=9)
    expected = [[2 * 0.9**k, 0.5**k] for k in range(4)]
    assert np.allclose([line.get_xydata() for line in ax.lines], [expected] * 2)
    assert (list(drawn(ax)), x.data, given["b"].steps) == (["a", "b"], 9, 0)


@pytest.mark.parametrize("steps", [25, 2000])
@pytest.mark.parametrize("f", [bowl, lambda x, y: x**2 - y**2])
def test_a_route_that_diverges_is_named_and_does_not_take_over_the_view(f, steps):
    optimizers = [lambda p: nn.SGD(p, lr=0.25), lambda p: nn.SGD(p, lr=0), nn.Adam]
    ax = plots.descent(f, (2, 1), optimizers, steps=steps, resolution=9)
    assert list(drawn(ax)) == ["SGD(lr=0.25) (diverges)", "SGD(lr=0)", "Adam"]
    assert max(np.abs(ax.get_ylim())) < 15


@pytest.mark.parametrize(
    ("start", "optimizers", "message"),
    [((1, 2, 3), nn.Adam, "2 numbers"), ((1, 2), [], "at least one"), ((1, 2), "sgd", "lambda")],
)
def test_descent_names_mistakes(start, optimizers, message):
    with pytest.raises((ValueError, TypeError), match=message):
        plots.descent(bowl, start, optimizers)


def test_gradient_flow_by_time_step():
    h = Value(8, "h0")
    for t in (1, 2, 3):
        h = (h * -0.5).named(f"h{t}")
    ax = plots.gradient_flow(h)
    assert drawn(ax) == {"value": [4, 2, 1], "gradient": [0.25, 0.5, 1]}
    assert [label.get_text() for label in ax.get_xticklabels()] == ["h₁", "h₂", "h₃"]
    with pytest.raises(ValueError, match="name each step"):
        plots.gradient_flow(ag.exp(Value(1) * 2))


def test_gradient_flow_by_layer():
    model = nn.MLP(2, [3, 3, 2], "tanh", seed=0)
    first = model.layers[0]([1, 2])
    loss = nn.cross_entropy(model.layers[2](model.layers[1](first)), 0)
    sizes = drawn(plots.gradient_flow(loss))
    assert len(sizes["value"]) == 4
    assert sizes["value"][0] == pytest.approx(np.mean([abs(h.data) for h in first]))
    assert sizes["gradient"][0] == pytest.approx(np.mean(np.abs(ag.gradients(loss, first))))
