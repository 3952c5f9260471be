import random
from itertools import islice
from math import fsum

import pytest

import autograd_lite as ag
from autograd_lite import Value, textbook


def routes_by_recursion(node, start):
    """Every route as a tuple of node ids, found from the other end."""
    if node is start:
        return [(id(node),)]
    return [(*r, id(node)) for parent in node.parents for r in routes_by_recursion(parent, start)]


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_agree_with_recursion_and_backward(seed):
    rng = random.Random(seed)
    nodes = [Value(rng.uniform(-1, 1)) for _ in range(2)]
    for _ in range(9):
        a, b = rng.choice(nodes), rng.choice(nodes)
        nodes.append(rng.choice([a * b, a - b, a.tanh() + b, ag.maximum(a, b)]))
    root = ag.total(nodes[-3:])
    root.backward()
    for start in ag.topological_order(root):
        found = ag.paths(root, start)
        listed = sorted(tuple(map(id, path.nodes)) for path in found)
        assert listed == sorted(routes_by_recursion(root, start))
        assert found.count == len(listed)
        assert found.total == pytest.approx(start.grad, abs=1e-12)
        assert fsum(path.product for path in found) == pytest.approx(start.grad, abs=1e-12)


def test_a_first_layer_weight_has_a_path_through_each_second_layer_unit():
    net = textbook.ThreeLayerDNN(2, 4, seed=1)
    found = ag.paths(net.loss([0.5, -1], 0), "w_2,1")
    assert [path.nodes[3].label for path in found] == ["z_1", "z_2", "z_3", "z_4"]
    assert found.total == pytest.approx(net.formula_gradients([0.5, -1], 0)["w"][1][0])


def test_a_square_has_two_paths():
    a = Value(3)
    assert [path.factors for path in ag.paths(a * a, a)] == [(3.0,), (3.0,)]


def test_astronomically_many_paths_are_counted_and_listed_lazily():
    x = node = Value(0, "x")
    for _ in range(20_000):
        node = (node + node) / 2
    found = ag.paths(node, x)
    assert (found.count == 2**20_000, found.total) == (True, 1.0)
    assert [len(path.factors) for path in islice(found, 2)] == [40_000, 40_000]
    assert repr(found).startswith("about 10^6021 paths from x to f")


def test_a_branch_not_taken_passes_nothing_even_under_an_infinite_slope():
    x = Value(-1)
    found = ag.paths(x.relu().sqrt(), x)
    assert (found.total, [path.product for path in found]) == (0, [0])


def test_the_root_has_one_empty_path_and_a_stranger_has_none():
    root = Value(1) * 2
    assert [(path.factors, path.product) for path in ag.paths(root, root)] == [((), 1.0)]
    stranger = ag.paths(root, Value(5))
    assert (stranger.count, stranger.total, list(stranger)) == (0, 0, [])


def test_bad_nodes_are_explained():
    root = Value(1, "x") * 2
    with pytest.raises(ValueError, match="no node is labelled 'y': use 'x' or 'f'"):
        ag.paths(root, "y")
    with pytest.raises(TypeError, match="by its label or as a Value"):
        ag.paths(root, 2.0)
