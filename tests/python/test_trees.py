"""Tree ensembles against a walk in Python, on seeded trees of every kind."""

import dataclasses
import operator
import statistics

import numpy as np
import pytest
from onnx import TensorProto, helper

import opweave
from helpers import assert_same
from ml_helpers import assert_agrees_with_onnxruntime, ml_model, run_ml

MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"]
TESTS = [operator.le, operator.lt, operator.ge, operator.gt, operator.eq, operator.ne, lambda x, s: x in s]
AGGREGATES = ["AVERAGE", "SUM", "MIN", "MAX"]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-45, 0.1]
FEATURES = 5


@dataclasses.dataclass(eq=False)
class Branch:
    feature: int
    mode: int
    threshold: object
    takes_nan: bool
    if_true: object
    if_false: object


def random_number(random, dtype):
    """Often a whole one, so that features meet thresholds exactly."""
    kind = random.random()
    if kind < 0.05:
        return float(dtype(random.choice(SPECIAL)))
    return float(random.integers(-3, 4) if kind < 0.4 else dtype(2 * random.standard_normal()))


def random_tree(random, leaves, make_leaf, modes, dtype):
    if leaves == 1:
        return make_leaf()
    mode = int(random.choice(modes))
    threshold = random_number(random, dtype)
    if MODES[mode] == "MEMBER":
        threshold = random.integers(-3, 4, random.integers(0, 5)).astype(float).tolist()
    left = int(random.integers(1, leaves))
    children = [random_tree(random, count, make_leaf, modes, dtype) for count in (left, leaves - left)]
    return Branch(int(random.integers(FEATURES)), mode, threshold, bool(random.integers(2)), *children)


def random_rows(random, count, dtype):
    if np.issubdtype(dtype, np.integer):
        return random.integers(-4, 5, (count, FEATURES)).astype(dtype)
    return np.array([random_number(random, dtype) for _ in range(count * FEATURES)], dtype).reshape(
        count, FEATURES
    )


def scores_of(trees, x, targets, aggregate):
    """A leaf is a list of (target, weight)."""
    fold = {"AVERAGE": lambda w: sum(w) / len(trees), "SUM": sum, "MIN": min, "MAX": max}[aggregate]
    scores = np.zeros((len(x), targets))
    for index, row in enumerate(x.astype(np.float64).tolist()):
        weights = [[] for _ in range(targets)]
        for node in trees:
            while isinstance(node, Branch):
                value = row[node.feature]
                holds = TESTS[node.mode](value, node.threshold) or (node.takes_nan and np.isnan(value))
                node = node.if_true if holds else node.if_false
            for target, weight in node:
                weights[target].append(weight)
        scores[index] = [fold(own) if own else 0 for own in weights]
    return scores


def all_nodes(node):
    yield node
    if isinstance(node, Branch):
        yield from all_nodes(node.if_true)
        yield from all_nodes(node.if_false)


def listed_together(random, trees, prefix, dtype):
    """The attributes of the first generation, with ids in no order."""
    nodes, votes = [], []
    for tree, root in enumerate(trees):
        members = list(all_nodes(root))
        ids = dict(zip(map(id, members), (3 * random.permutation(len(members))).tolist(), strict=True))
        for node in members:
            if isinstance(node, Branch):
                test = node.feature, f"BRANCH_{MODES[node.mode]}", node.threshold, int(node.takes_nan)
                nodes.append((tree, ids[id(node)], *test, ids[id(node.if_true)], ids[id(node.if_false)]))
            else:
                nodes.append((tree, ids[id(node)], 0, "LEAF", 0.0, 0, 0, 0))
                votes += [(tree, ids[id(node)], *vote) for vote in node]
    names = ["treeids", "nodeids", "featureids", "modes", "values", "missing_value_tracks_true"]
    names = [f"nodes_{name}" for name in (*names, "truenodeids", "falsenodeids")]
    names += [f"{prefix}_{name}" for name in ("treeids", "nodeids", "ids", "weights")]
    lists = dict(zip(names, map(list, [*zip(*nodes, strict=True), *zip(*votes, strict=True)]), strict=True))
    if dtype == np.float64:
        lists["nodes_values_as_tensor"] = np.array(lists.pop("nodes_values"))
    return lists


def listed_apart(trees, dtype):
    """The attributes of TreeEnsemble."""
    everything = [node for root in trees for node in all_nodes(root)]
    branches = [node for node in everything if isinstance(node, Branch)]
    leaves = [node for node in everything if not isinstance(node, Branch)]
    place = {id(node): index for nodes in (branches, leaves) for index, node in enumerate(nodes)}
    sets = [[*node.threshold, np.nan] for node in branches if MODES[node.mode] == "MEMBER"]
    lists = {
        "tree_roots": [place[id(root)] for root in trees],
        "nodes_featureids": [node.feature for node in branches],
        "nodes_modes": np.uint8([node.mode for node in branches]),
        "nodes_splits": np.array([0 if node.mode == 6 else node.threshold for node in branches], dtype),
        "nodes_missing_value_tracks_true": [int(node.takes_nan) for node in branches],
        "membership_values": np.concatenate(sets).astype(dtype) if sets else [],
        "leaf_targetids": [target for ((target, _),) in leaves],
        "leaf_weights": np.array([weight for ((_, weight),) in leaves], dtype),
    }
    for side in ("true", "false"):
        children = [getattr(node, f"if_{side}") for node in branches]
        lists[f"nodes_{side}nodeids"] = [place[id(child)] for child in children]
        lists[f"nodes_{side}leafs"] = [int(not isinstance(child, Branch)) for child in children]
    return lists


def random_forest(random, targets, votes, modes, dtype, fewest_leaves=1):
    """Weights are whole eighths, so every order of adding them is exact."""
    most_leaves = random.choice([4, 30, 256, 600])
    trees = []
    for _ in range(random.choice([1, 7, 40 if most_leaves > 100 else 100])):
        own = int(random.integers(targets))
        choose = {
            "one target": lambda own=own: [own],
            "any target": lambda: [int(random.integers(targets))],
            "several": lambda: random.integers(0, targets, random.integers(1, 4)).tolist(),
        }[votes]

        def make_leaf(choose=choose):
            return [(target, random.integers(-16, 17) / 8) for target in choose()]

        leaves = most_leaves if random.random() < 0.3 else random.integers(fewest_leaves, most_leaves)
        trees.append(random_tree(random, int(leaves), make_leaf, modes, dtype))
    return trees


def assert_scores(model, x, expected):
    """Each way of batching and sharing the rows must give the same bits."""
    alone, shared = (opweave.Session(model, threads) for threads in (1, 3))
    (scores,) = alone.run(None, {"x": x})
    np.testing.assert_allclose(scores, expected.astype(scores.dtype), rtol=1e-7)
    for count in (0, 1, 3, 9, 70, 129, len(x)):
        for session in (alone, shared):
            assert_same(session.run(None, {"x": x[:count]})[0], scores[:count])
    assert_same(shared.run(None, {"x": np.tile(x, (9, 1))})[0], np.tile(scores, (9, 1)))


@pytest.mark.parametrize("seed", range(30))
def test_a_regressor_gives_what_walking_its_trees_does(seed):
    random = np.random.default_rng(seed)
    targets, aggregate = int(random.choice([1, 3, 7, 300])), AGGREGATES[seed % 4 if seed % 3 else 1]
    thresholds = [np.float32, np.float64][seed % 2]
    votes = ["one target", "any target", "several"][seed // 2 % 3]
    trees = random_forest(random, targets, votes, range(6) if seed % 5 else [0], thresholds)
    x = random_rows(random, 150, [np.float32, np.float64, np.float32, np.int32, np.int64][seed % 5])
    lists = listed_together(random, trees, "target", thresholds)
    model = ml_model("TreeEnsembleRegressor", x, n_targets=targets, aggregate_function=aggregate, **lists)
    assert_scores(model, x, scores_of(trees, x, targets, aggregate))


@pytest.mark.parametrize("seed", range(18))
def test_the_second_generation_gives_what_walking_its_trees_does(seed):
    random = np.random.default_rng(seed)
    targets, dtype = int(random.choice([1, 4])), [np.float32, np.float64, np.float16][seed % 3]
    trees = random_forest(random, targets, ["one target", "any target"][seed % 2], range(7), dtype, 2)
    x = random_rows(random, 150, dtype)
    settings = {"opset": 5, "n_targets": targets, "aggregate_function": seed % 4}
    model = ml_model("TreeEnsemble", x, **settings, **listed_apart(trees, dtype))
    assert_scores(model, x, scores_of(trees, x, targets, AGGREGATES[seed % 4]))


def stump(prefix, ids, weights):
    """Feature 0 up to 0.5 takes the first half of the weights."""
    half = len(ids) // 2
    return {
        **{"nodes_treeids": [0, 0, 0], "nodes_nodeids": [0, 1, 2], "nodes_featureids": [0, 0, 0]},
        **{"nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"], "nodes_values": [0.5, 0.0, 0.0]},
        **{"nodes_truenodeids": [1, 0, 0], "nodes_falsenodeids": [2, 0, 0]},
        **{f"{prefix}_treeids": [0] * len(ids), f"{prefix}_nodeids": [1] * half + [2] * half},
        **{f"{prefix}_ids": ids, f"{prefix}_weights": weights},
    }


BOTH_SIDES = np.float32([[0], [1]])


@pytest.mark.parametrize("transform", ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"])
@pytest.mark.parametrize(
    "labels", [{"classlabels_int64s": [7, 5, 9]}, {"classlabels_strings": ["a", "b", "é"]}]
)
def test_each_transform_of_several_classes_is_onnx_runtimes(transform, labels):
    lists = stump("class", [0, 1, 2] * 2, [0.2, 0.0, 0.6, 0.7, 0.1, 0.05])
    settings = {"post_transform": transform, "base_values": [0.1, 0.0, 0.2], **labels, **lists}
    assert_agrees_with_onnxruntime(
        ml_model("TreeEnsembleClassifier", BOTH_SIDES, 2, **settings), {"x": BOTH_SIDES}
    )


def logistic(x):
    return 1 / (1 + np.exp(-np.float64(x)))


@pytest.mark.parametrize(
    ("ids", "weights", "settings", "labels", "scores"),
    [
        ([0, 0], [0.5, 0.75], {}, [7, 9], [[0.5, 0.5], [0.25, 0.75]]),
        ([0, 0], [-0.25, 0.25], {"base_values": [0.125]}, [7, 9], [[0.125, -0.125], [-0.375, 0.375]]),
        ([1, 1], [-0.25, 0.25], {"base_values": [-1.0, 1.0]}, [9, 9], [[-0.75, 0.75], [-1.25, 1.25]]),
        # Margins that happen to be positive are still margins, and a tiny probability is not 0.
        ([0, 0], [0.25, 40.0], {"post_transform": "LOGISTIC"}, [9, 9], logistic([[-0.25, 0.25], [-40, 40]])),
        ([0, 1, 0, 1], [0.75, 0.25, 0.25, 0.75], {}, [7, 9], [[0.75, 0.25], [0.25, 0.75]]),
    ],
)
def test_two_classes_get_the_label_with_the_greater_score(ids, weights, settings, labels, scores):
    lists = stump("class", ids, weights)
    results = run_ml(
        "TreeEnsembleClassifier", BOTH_SIDES, outputs=2, classlabels_int64s=[7, 9], **settings, **lists
    )
    assert results[0].tolist() == labels
    np.testing.assert_allclose(results[1], scores, rtol=1e-6)


def test_a_single_target_is_transformed_too():
    def transformed(name):
        lists = stump("target", [0, 0], [0.1, 0.7])
        return run_ml("TreeEnsembleRegressor", BOTH_SIDES, n_targets=1, post_transform=name, **lists)[
            0
        ].ravel()

    np.testing.assert_allclose(transformed("LOGISTIC"), logistic([0.1, 0.7]), rtol=1e-6)
    np.testing.assert_allclose(
        transformed("PROBIT"), [*map(statistics.NormalDist().inv_cdf, (0.1, 0.7))], rtol=2e-3
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "cycle"),
        ({"nodes_modes": ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GT"]}, "cycle"),
        ({"nodes_falsenodeids": [3, 0, 0]}, "nodes_falsenodeids names node 3, which tree 0 does not have"),
        ({"nodes_featureids": [-1, 0, 0]}, "nodes_featureids has -1"),
        ({"nodes_featureids": [2, 0, 0]}, r"tests feature 2, but x has shape \[\?,2\]"),
        ({"nodes_nodeids": [0, 1, 1]}, "has node 1 twice"),
        ({"nodes_values": [0.5]}, "nodes_values has 1 entries, but nodes_nodeids has 3"),
        ({"nodes_modes": ["BRANCH_LIKE", "LEAF", "LEAF"]}, "unknown mode 'BRANCH_LIKE'"),
        ({"target_ids": [0, 1]}, "score 1, but there are 1"),
        ({"target_nodeids": [1, 5]}, "target_nodeids names node 5"),
        ({"base_values": [1.0, 2.0]}, "base_values has 2 entries"),
        ({"n_targets": 0}, "n_targets must be from 1"),
    ],
)
def test_a_malformed_tree_is_refused_at_load(change, message):
    declared = helper.make_tensor_type_proto(TensorProto.FLOAT, [None, 2])
    model = ml_model(
        "TreeEnsembleRegressor", declared, **{"n_targets": 1, **stump("target", [0, 0], [1.0, 2.0]), **change}
    )
    with pytest.raises(opweave.Error, match=f"node 'subject'.*{message}"):
        opweave.Session(model)


def ladder(rungs):
    """Both children of each node are the next, so there are 2 ** rungs paths."""
    links = {"nodeids": [*range(1, rungs), 0], "leafs": [0] * (rungs - 1) + [1]}
    return {
        **{f"nodes_{side}{name}": items for side in ("true", "false") for name, items in links.items()},
        **{"tree_roots": [0] * 50, "nodes_featureids": [0] * rungs, "nodes_modes": np.zeros(rungs, np.uint8)},
        **{
            "nodes_splits": np.zeros(rungs, np.float32),
            "leaf_targetids": [0],
            "leaf_weights": np.float32([2]),
        },
        **{"n_targets": 1, "opset": 5},
    }


@pytest.mark.parametrize("rungs", [8, 100_000])
def test_trees_may_share_nodes_and_be_very_deep(rungs):
    assert run_ml("TreeEnsemble", np.zeros((9, 1), np.float32), **ladder(rungs))[0].tolist() == [[100]] * 9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_trueleafs": [0, 0]}, "cycle"),
        ({"tree_roots": [2]}, "tree_roots names node 2, but there are 2"),
        ({"nodes_falsenodeids": [1, 1]}, "names leaf 1, but there are 1"),
        ({"nodes_modes": np.uint8([0, 7])}, "unknown mode 7"),
        ({"nodes_modes": np.uint8([0, 6])}, "no set for node 1"),
    ],
)
def test_a_malformed_tree_of_the_second_generation_is_refused_at_load(change, message):
    with pytest.raises(opweave.Error, match=message):
        opweave.Session(ml_model("TreeEnsemble", BOTH_SIDES, **{**ladder(2), **change}))


def test_rows_without_a_tested_feature_are_refused():
    with pytest.raises(opweave.Error, match=r"tests feature 0, but x has shape \[3,0\]"):
        run_ml("TreeEnsemble", np.zeros((3, 0), np.float32), **ladder(2))
