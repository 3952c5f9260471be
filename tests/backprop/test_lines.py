import math
import pickle

import pytest

import autograd_lite as ag
from autograd_lite import Value, array, nn, textbook
from autograd_lite.backprop.walkthrough import Walkthrough
from autograd_lite.engine import ops
from autograd_lite.typeset.maths import as_text

CLASSIFIER = "z = W x + b; h = relu(z); s = V h; L = cross_entropy(s, y)"
GIVEN = {"W": [[1, -1], [0.5, 2], [-1, 0]], "b": [0, -1, 1], "V": [[1, -1, 2], [0, 1, -1]]}
ROWS = [[2, 3, -1], [3, -1, 0.5], [0.5, 1, 1], [1, 1, -1]]


@pytest.fixture
def classifier():
    return ag.from_formula(CLASSIFIER, x=[2, 1], y=0, **GIVEN)


def definitions(root, level="line"):
    account = Walkthrough(root).account(level)
    return [as_text(account.definition(line)) for line in account.lines]


def rules(root):
    account = Walkthrough(root).by_line
    return [as_text(account.working(step)["Chain rule"]) for step in account.steps]


def notes(root):
    account = Walkthrough(root).by_line
    return [as_text(note) for step in account.steps for note in account.notes(step)]


def test_a_classifier_reads_as_a_course_writes_it(classifier):
    assert definitions(classifier) == CLASSIFIER.split("; ")
    assert rules(classifier) == [
        "∂L/∂s = p - y",
        "∂L/∂V = ∂L/∂s hᵀ",
        "∂L/∂h = Vᵀ ∂L/∂s",
        "∂L/∂z = ∂L/∂h ⊙ relu′(z)",
        "∂L/∂W = ∂L/∂z xᵀ",
        "∂L/∂x = Wᵀ ∂L/∂z",
        "∂L/∂b = ∂L/∂z",
    ]


def test_steps_hold_nested_lists_and_change_no_gradient(classifier):
    step = ag.backprop_steps(classifier, level="line")[4]
    assert (step.node.label, step.parent.label, step.final, step.local) == ("z", "W", True, None)
    assert step.before == [[0, 0]] * 3
    assert step.after[1] == pytest.approx([3.810296507289733, 1.9051482536448665])
    assert {node.grad for node in ag.topological_order(classifier)} == {0}


def test_layers_are_told_from_other_lines(classifier):
    walk = Walkthrough(classifier)
    assert definitions(classifier, "layer")[0] == "h = relu(W x + b)"
    layer = walk.by_layer.find("h").layer
    assert [part.label for part in layer[:3]] == ["W", "x", "b"]
    assert layer.activation is walk.by_line.find("h").activation is ops.relu
    assert walk.by_line.root.layer is None
    unnamed = ag.from_formula("z = W x + b; L = sum(relu(z))", x=[2, 1], **GIVEN)
    assert definitions(unnamed, "layer")[0] == "z = W x + b"


def test_a_shared_weight_shows_its_sum_over_the_lines():
    formula = "h1 = tanh(W h0); h2 = tanh(W h1); L = sum(h2)"
    account = Walkthrough(ag.from_formula(formula, W=[[1, 0], [0, 1]], h0=[0, 1])).by_line
    first, last = account.steps_into[account.find("W")]
    assert "Sum over the lines" not in account.working(first)
    total = as_text(account.working(last)["Sum over the lines"])
    assert total.startswith("∂L/∂W = δ_2 h1ᵀ + δ_1 h0ᵀ = [")


def test_a_scalar_line_gives_its_whole_local_rule():
    formula = "h2 = tanh(w*h1 + u); h3 = tanh(w*h2 + u); L = (h3 - y)^2 / 2"
    root = ag.from_formula(formula, w=0.5, u=0.3, h1=1, y=1)
    assert rules(root)[0] == "∂L/∂h3 = h3 - y"
    assert any(note.startswith("∂h3/∂h2 = (1 - h3²) · w = ") for note in notes(root))
    assert "v1" not in str(ag.explain(root, level="line"))


def test_a_loss_over_many_rows_is_one_line():
    w, b = Value(1, "w"), Value(0, "b")
    root = sum((w * x + b - 1) ** 2 for x in range(2, 2000))
    assert definitions(root) == [
        "f = (w · 2 + b - 1)² + (w · 3 + b - 1)² + … + (w · 1999 + b - 1)²"
    ]


def test_a_deep_unnamed_graph_is_cut_into_short_lines():
    x = leaf = Value(0.5, "x")
    for _ in range(2000):
        x = (x * x + 0.3).tanh()
    walk = Walkthrough(x)
    assert max(map(len, definitions(x))) < 200
    assert walk.by_line.steps[-1].after == walk.gradients[leaf]


def test_a_name_used_again_and_arrays_with_no_name():
    W, h = array([[1, 2], [3, 4]]), array([1, 0], "h")
    for _ in range(2):
        h = (W @ h).named("h")
    root = ag.total(h)
    assert definitions(root) == ["h#2 = M1 h#1", "h#3 = M1 h#2", "f = sum(h#3)"]
    with pytest.raises(ValueError, match="say which, 'h#1' or"):
        ag.explain(root, wrt="h")


def test_a_named_transpose_has_the_gradient_that_passes_through_it():
    W = array([[1, 2], [3, 4]], "W")
    z = (W.T.named("B") @ [1, 2]).named("z")
    account = Walkthrough(ag.total(z) + ag.total(W)).by_line
    assert account.find("B").grad == [[1, 2], [1, 2]]
    assert account.find(W).grad == [[2, 2], [3, 3]]
    assert rules(ag.total(W.T.named("B") * W)) == ["∂f/∂W = 2 Wᵀ"]


def test_entries_that_do_not_reach_the_root():
    w = array([1, 2, 3], "w")
    quantity = Walkthrough(w[0] * w[1]).by_line.find("w")
    assert (quantity.data, quantity.grad, quantity.entries[2]) == ([1, 2, 3], [2, 1, 0], None)
    w.data = [4, 5, 6]  # now nothing that the root reaches knows the last number
    assert [leaf.label for leaf in Walkthrough(w[0] * w[1]).by_line.leaves] == ["w_1", "w_2"]


def test_a_branch_that_is_off_stops_an_infinite_gradient():
    root = ag.from_formula("r = relu(x); L = sum(sqrt(r))", x=[-1, 4])
    to_r, to_x = ag.backprop_steps(root, level="line")
    assert (to_r.after, to_x.after) == ([math.inf, 0.25], [0, 0.25])
    assert "0 where a branch was not taken" in str(ag.explain(root))


def test_a_tie_in_any_entry_is_in_the_rule():
    root = ag.total(ag.maximum(array([3, 1], "a"), 1))
    assert rules(root) == ["∂f/∂a = (1 if a > 1, else 0.5 if a = 1, else 0)"]


def test_a_users_function_on_an_array():
    cube = ag.primitive("cube", lambda x: x**3, lambda x, out: (3 * x**2,))
    assert notes(ag.total(cube(array([1, 2], "x")))) == ["cube′(x) = 3 x²"]


def test_a_changed_array_asks_for_a_new_forward_pass():
    x = array([1, 2], "x")
    root = x @ x
    x.data = [3, 4]
    assert Walkthrough(root).by_line.find("x").grad == [2, 4]  # a picture can still show it
    with pytest.raises(ValueError, match="out of date"):
        ag.backprop_steps(root, level="line")


def test_a_pickled_graph_keeps_its_lines(classifier):
    assert rules(pickle.loads(pickle.dumps(classifier))) == rules(classifier)


def test_the_two_layer_network_gives_the_formulas_of_the_manual():
    net, x, y = textbook.TwoLayerNet(3, 4, 2, g1="tanh", seed=0), ROWS[0], [1, 0]
    assert set(rules(net.loss(x, y))) >= {
        "∂J/∂z = ∂J/∂ŷ ⊙ σ′(z)",
        "∂J/∂V = ∂J/∂z x'ᵀ",
        "∂J/∂b2 = ∂J/∂z",
        "∂J/∂x' = Vᵀ ∂J/∂z",
        "∂J/∂a = ∂J/∂x' ⊙ tanh′(a)",
        "∂J/∂U = ∂J/∂a xᵀ",
        "∂J/∂b1 = ∂J/∂a",
    }
    account = Walkthrough(net.loss(x, y)).by_line
    by_formula = net.formula_gradients(x, account.find("ŷ").grad)
    assert account.find("a").grad == pytest.approx(by_formula["delta_hidden"])
    assert account.find("z").grad == pytest.approx(by_formula["delta_out"])


def test_a_batch_through_a_network_reaches_every_weight():
    model = nn.MLP(3, [4, 4, 1], seed=0)
    root = sum((model(x) - 1) ** 2 for x in ROWS) + 0.01 * sum(p * p for p in model.parameters())
    walk = Walkthrough(root)
    assert (walk.has_arrays, walk.has_network, walk.default_level) == (False, True, "op")
    finished = [step.parent for step in walk.by_line.steps if step.final]
    assert {node for q in finished for node in q.entries} >= set(model.parameters())
    layers = [line.layer for line in walk.by_layer.lines if line.layer]
    assert [layer.weights.label for layer in layers] == ["W1", "W2", "w3"]
    assert "∂f/∂W1 += 0.02 W1" in rules(root)
    assert "not shown" not in str(ag.explain(root))


def test_separate_layers_are_numbered_and_their_weights_can_be_found():
    first, last = nn.Layer(3, 4, seed=0), nn.Layer(4, 1, "sigmoid", seed=0)
    root = (last(nn.Dropout(0.5, seed=1)(first(ROWS[0]))) - 1) ** 2
    assert definitions(root) == [
        "z1 = W1 x + b1",
        "h1 = relu(z1)",
        "a1 = h1 ⊙ mask",
        "z2 = w2 · a1 + b2",
        "h2 = σ(z2)",
        "f = (h2 - 1)²",
    ]
    assert ag.paths(root, "W1_2,3").node is first.neurons[1].w[2]
    assert "Through z1 = W1 x + b1" in str(ag.explain(root, wrt="W1_2,3"))


def test_a_solution_leaves_the_users_arrays_unnamed():
    x = array([1, 2, 3])
    ag.explain(ag.total(nn.Layer(3, 2, seed=0)(x)))
    assert x.label is None


def test_losses_written_out_entry_by_entry():
    model = nn.MLP(3, [4, 2], seed=0)
    squares = sum(sum(out**2 for out in model(x)) for x in ROWS)
    assert definitions(squares)[-1] == "f = sum(out²)"
    logs = sum(-ag.softmax(model(x))[0].log() for x in ROWS[:2]) / 2
    assert definitions(logs)[-2:] == ["P = softmax(out)", "f = (-log(P_1,1) - log(P_2,1)) / 2"]
    assert rules(logs)[1] == "∂f/∂out = (1 / 2) (P - Y)"


def test_a_plain_list_of_classes_is_called_y():
    scores = array([[1, 2], [3, 4]], "S")
    assert definitions(nn.cross_entropy(scores, [0, 1])) == ["f = cross_entropy(S, y)"]


def test_ties_among_several_arrays_may_differ_from_entry_to_entry():
    a, b, c = array([3, 1, 2], "a"), array([0, 1, 2], "b"), array([0, 0, 2], "c")
    root = ag.total(ag.maximum(a, b, c).named("m"))
    assert rules(root)[1] == "∂f/∂a = ∂f/∂m ⊙ (1 / number of ties if a = m, else 0)"


def test_a_solution_adds_up_a_shared_weight_once():
    root = ag.from_formula("h = w*x; g = w*h; L = g^2", w=2, x=3)
    text = str(ag.explain(root, level="line"))
    assert "1.     ∂L/∂g = 2 · g = 24\n" in text
    assert "∂L/∂h · ∂h/∂w = 48 × 3 = 144\nin all ∂L/∂w = " in text
    assert text.count("144 + ") == 1


def test_only_the_targets_themselves_are_called_y():
    model, targets = nn.MLP(3, [4, 1], seed=0), [0, 1, 0, 0]
    pairs = [*zip(map(model, ROWS), targets, strict=True)]
    account = Walkthrough(ag.mean([nn.binary_cross_entropy(z, y) for z, y in pairs])).by_line
    assert account.find("y").data == targets
    assert [line.label for line in account.lines] == ["Z1", "H1", "out", "f"]
    assert Walkthrough(sum((z + -y) ** 2 for z, y in pairs)).by_line.get("y") is None
