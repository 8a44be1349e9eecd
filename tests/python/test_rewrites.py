"""`rewrite=True`, against the same nodes run one by one."""

import sys

import numpy as np
import onnx
import pytest

import opweave
from helpers import assert_same, parse_model, run
from layer_graphs import LayerGraph
from opweave_bench import real_models

KINDS = ["normalization", "gelu", "silu", "rotary", "attention", "projections"]


def noise(*shape, dtype="f4"):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def kernels(session, feed):
    return "+".join(item.operators for item in session.profile(feed)).split("+")


def rewritten_kernels(graph, tolerance=0, opset=21, **feed):
    """After checking that the results stay."""
    plain, rewritten = (opweave.Session(parse_model(graph, opset), rewrite=on) for on in (False, True))
    for actual, expected in zip(rewritten.run(None, feed), plain.run(None, feed), strict=True):
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, strict=True)
    return kernels(rewritten, feed)


@pytest.mark.parametrize("kind", KINDS)
def test_a_layer_becomes_its_kernel_and_a_near_miss_keeps_its_meaning(kind):
    exact = missed = 0
    for seed in range(400):
        graph = LayerGraph(kind, seed)
        if (expected := graph.expected()) is None:
            continue
        session = opweave.Session(graph.model(in_branch=seed % 4 == 0), rewrite=True)
        for actual, wanted in zip(session.run(None, graph.feed), expected, strict=True):
            size = np.abs(wanted[np.isfinite(wanted)].astype(float)).max(initial=1)
            np.testing.assert_allclose(actual, wanted, 0, 2e-5 * size, err_msg=f"seed {seed}", strict=True)
        if graph.is_exact:
            assert graph.kernel in session.get_operators(), f"seed {seed}"
        exact, missed = exact + graph.is_exact, missed + (not graph.is_exact)
    assert min(exact, missed) > 50


ATTENTION = """(float[?,?,?] q, float[?,?,?] k, float[?,?,?] v, float[?,?] mask) => (y) <float zero = {0}> {
    s = MatMul(q, k) t = Add(s, mask) p = Softmax(t)
    bad = IsNaN(p) guarded = Where(bad, zero, p) y = MatMul(%s, v) }"""


@pytest.mark.parametrize("weights", ["p", "guarded"])
@pytest.mark.parametrize("queries", [4, 40])
def test_rows_without_a_softmax_give_nan_unless_the_model_guards_them(weights, queries):
    q, mask = noise(2, queries, 8), np.zeros((queries, 30), "f4")
    mask[0], mask[1], mask[2, 5], q[1, 3, 2] = -np.inf, np.finfo("f4").min, np.inf, np.nan
    feed = {"q": q, "k": noise(2, 8, 30), "v": noise(2, 30, 5), "mask": mask}
    assert rewritten_kernels(ATTENTION % weights, 1e-5, **feed) == ["Transpose", "Attention"]


@pytest.mark.parametrize(("queries", "keys"), [(1, 70), (40, 1), (1, 1)])
def test_a_mask_may_be_larger_than_the_scores(queries, keys):
    feed = {"q": noise(1, queries, 8), "k": noise(2, 8, keys), "v": noise(1, 70, 5), "mask": noise(40, 70)}
    assert "Attention" in rewritten_kernels(ATTENTION % "p", 1e-5, **feed)


@pytest.mark.parametrize("kind", KINDS)
def test_a_layer_with_a_broken_link_is_refused_or_runs_as_before(kind):
    for seed in range(300):
        graph = LayerGraph(kind, 3 * seed)
        names = graph.pick([(node := graph.pick(graph.nodes)).input, node.input, node.output])
        names[graph.random.integers(len(names))] = graph.pick(
            ["", "", graph.pick([*graph.feed, *graph.weights])]
        )
        outcomes = []
        for rewrite in (False, True):
            try:
                outcomes.append(
                    opweave.Session(graph.model(), rewrite=rewrite).run(None, graph.feed)[0].shape
                )
            except opweave.Error:
                outcomes.append(None)
        assert outcomes[0] in (None, outcomes[1]), f"seed {seed}"


@pytest.mark.parametrize(("dtype", "inner", "outer", "is_fused"), [("f2", 1, 10, True), ("f4", 10, 1, False)])
def test_attention_looks_through_a_wider_softmax_but_not_a_narrower(dtype, inner, outer, is_fused):
    casts = f"c = Cast<to = {inner}>(t) w = Softmax(c) p = Cast<to = {outer}>(w)"
    graph = (ATTENTION % "guarded").replace("p = Softmax(t)", casts)
    graph = graph.replace("float", "float16") if dtype == "f2" else graph
    mask = np.where(np.arange(3)[:, None] == 0, -np.inf if dtype == "f2" else -1e9, np.zeros(7)).astype(dtype)
    q, k, v = (noise(*shape, dtype=dtype) for shape in [(2, 3, 8), (2, 8, 7), (2, 7, 5)])
    assert ("Attention" in rewritten_kernels(graph, 1e-2, q=q, k=k, v=v, mask=mask)) == is_fused


def test_attention_over_no_keys_gives_zeros():
    feed = {"q": noise(2, 3, 8), "k": noise(2, 8, 0), "v": noise(2, 0, 5), "mask": noise(3, 0)}
    assert "Attention" in rewritten_kernels(ATTENTION % "p", **feed)


def test_a_normalisation_that_widens_16_bit_floats_is_one_kernel():
    graph = """(float16[?,40] x, float16[40] w) => (y)
        <float two = {2}, float tiny = {0.000001}, int64[1] last = {-1}> {
        wide = Cast<to = 1>(x) s = Pow(wide, two) m = ReduceMean(s, last) f = Add(m, tiny) r = Sqrt(f)
        i = Reciprocal(r) n = Mul(wide, i) narrow = Cast<to = 10>(n) y = Mul(w, narrow) }"""
    assert rewritten_kernels(graph, 2e-3, x=500 * noise(3, 40, dtype="f2"), w=noise(40, dtype="f2")) == [
        "RMSNormalization"
    ]


@pytest.mark.parametrize(
    ("nodes", "left"),
    [
        ("a = Transpose<perm = [1, 2, 0]>(x) b = Transpose<perm = [2, 0, 1]>(a)", []),
        ("a = Transpose<perm = [1, 2, 0]>(x) b = Transpose<perm = [1, 2, 0]>(a)", ["Transpose"]),
        ("a = Flatten(x) s = Shape(x) b = Reshape<allowzero = 1>(a, s)", []),
        ("a = Flatten(x) b = Reshape(a, copying)", ["Flatten", "Reshape"]),
        ("a = Cast<to = 1>(x) b = Identity(a)", []),
        ("a = Cast<to = 10>(x) b = Cast<to = 1>(a)", ["Cast", "Cast"]),
        ("s = Shape(x) b = Expand(x, s)", []),
        ("a = Softmax(x) c = Softmax(x) b = Add(a, c)", ["Softmax", "Add"]),
        ("a = Softmax(x) c = Softmax<axis = 1>(x) b = Add(a, c)", ["Softmax", "Softmax", "Add"]),
        ("s = Shape<end = 1>(x) t = Concat<axis = 0>(s, rest) b = Reshape(x, t)", ["Reshape"]),
    ],
)
def test_movement_and_repeated_work_cancel_only_where_that_is_proven(nodes, left):
    constants = "<int64[3] copying = {-1, 0, 1}, int64[1] rest = {-1}>"
    graph = f"(float[?,?,?] x) => (y) {constants} {{ {nodes} y = Neg(b) }}"
    assert rewritten_kernels(graph, x=noise(3, 3, 3)) == [*left, "Neg"]


def test_lengths_that_only_share_a_name_are_not_taken_for_equal():
    graph = "(float[n] a, float[n] b) => (y) { s = Shape(b) e = Expand(a, s) y = Neg(e) }"
    assert "Expand" in rewritten_kernels(graph, a=noise(1), b=noise(5))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("words", [3, 48, 211])
def test_a_tied_embedding_is_looked_up_in_the_packed_weights_of_the_output_layer(dtype, words):
    weights = np.round(3 * noise(97, words)).astype(dtype)
    model = parse_model(
        "(int64[a, b] ids) => (h, y) { table = Transpose(w) h = Gather(table, ids) y = MatMul(h, w) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    session = opweave.Session(model, rewrite=True)
    ids = np.arange(-words, words).reshape(2, -1)
    assert kernels(session, {"ids": ids}) == ["TiedEmbedding"] * 2
    embedded, logits = session.run(None, {"ids": ids})
    assert_same(embedded, weights.T[ids])
    assert_same(logits, weights.T[ids] @ weights)
    with pytest.raises(opweave.Error, match=f"index {words} "):
        session.run(None, {"ids": np.int64([[words]])})


def test_random_nodes_are_not_shared():
    graph = """(float[?] x) => (y) <float half = {0.5}, bool yes = {1}> {
        a = Dropout(x, half, yes) b = Dropout(x, half, yes) y = Sub(a, b) }"""
    assert opweave.Session(parse_model(graph), rewrite=True).get_operators() == ["Dropout", "Sub"]
    assert kernels(opweave.Session(parse_model(graph), rewrite=True), {"x": noise(9)}).count("Dropout") == 2


def test_an_inner_name_does_not_hide_the_outer_value_that_a_pass_brings_in():
    graph = """(float[?] x) => (y) <int64 n = {2}, bool yes = {1}> { same = Identity(x) start = Neg(x)
        y = Loop<body = b (i, c, x) => (c, next) { next = Add(x, same) }>(n, yes, start) }"""
    assert_same(opweave.Session(parse_model(graph), rewrite=True).run(None, {"x": noise(3)})[0], noise(3))


def test_an_initializer_that_can_be_fed_is_no_constant():
    graph = """(float[?] x, float[1] half) => (y)
        <float[1] half = {0.5}, float one = {1}, float root = {1.4142135}> {
        a = Div(x, root) e = Erf(a) c = Add(e, one) p = Mul(x, c) y = Mul(p, half) }"""
    assert "Gelu" not in rewritten_kernels(graph, x=noise(5), half=np.float32([3]))


def test_rewriting_imports_no_package(tmp_path):
    onnx.save(LayerGraph("gelu", 0).model(), tmp_path / "m.onnx")
    script = (
        "import sys, opweave; before = set(sys.modules); "
        "print(*opweave.Session(sys.argv[1], rewrite=True).get_operators(), *set(sys.modules) - before)"
    )
    assert run(sys.executable, "-c", script, tmp_path / "m.onnx").split() == ["Gelu"]


@pytest.mark.exhaustive
@pytest.mark.parametrize("dynamo", [True, False])
@pytest.mark.parametrize(
    ("name", "norms", "layers"),
    [("minilm", 13, 6), ("bert", 25, 12), ("flan-t5-encoder", 17, 8), ("distilgpt2", 13, 6)],
)
def test_every_layer_of_a_text_model_becomes_one_kernel(name, norms, layers, dynamo):
    path, feed = real_models.exported_path(name, dynamo), real_models.TEXT_MODELS[name].feed(3, 37)
    session = opweave.Session(path, rewrite=True)
    names = kernels(session, feed)
    assert sum(item.endswith("Normalization") for item in names) == norms
    assert (names.count("Gelu"), names.count("Attention")) == (layers, layers)
    assert not {"Softmax", "ReduceMean", "Erf", "Tanh"} & set(names)
    (expected,) = opweave.Session(path).run(None, feed)
    np.testing.assert_allclose(session.run(None, feed)[0], expected, 0, 1e-5 * np.abs(expected).max())
