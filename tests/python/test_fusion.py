"""Fusion, the work that a model is spared, and its memory."""

import itertools
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import opweave
from helpers import assert_same, parse_model, run
from opweave_bench import real_models
from random_graphs import RandomGraph


def passes(model, feed, **options):
    session = opweave.Session(parse_model(model) if isinstance(model, str) else model, **options)
    return [item.operators for item in session.profile(feed)]


def with_weights(graph, **weights):
    model = parse_model(graph)
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in weights.items()
    )
    return model


def floats(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


@pytest.mark.parametrize("seeds", [range(120), pytest.param(range(120, 5000), marks=pytest.mark.exhaustive)])
def test_fusion_changes_no_bit_of_a_random_graph_and_no_input(seeds, subtests):
    fused = 0
    for seed in seeds:
        graph = RandomGraph(seed)
        model, before = graph.model(), {name: array.copy() for name, array in graph.feed.items()}
        with subtests.test(seed=seed):
            expected = opweave.Session(model, threads=1, fuse=False).run(None, graph.feed)
            session = opweave.Session(model, threads=1 + seed % 3)
            for _ in range(2):
                for actual, wanted in zip(session.run(None, graph.feed), expected, strict=True):
                    assert_same(actual, wanted)
                    actual[...] = 7
            for name, array in before.items():
                assert_same(graph.feed[name], array)
            fused += sum(len(item.fused) for item in session.profile(graph.feed))
    assert fused > 3 * len(seeds)


CHAIN = """(x, row) => (y, mask) <float two = {2}> {
    a = Mul(x, two) b = Add(a, row) mask = Greater(b, x) c = Where(mask, b, a) y = Cast<to = 10>(c) }"""


def test_a_chain_with_broadcasts_casts_and_two_outputs_is_one_pass():
    feed = {"x": floats(50, 70), "row": floats(70)}
    assert passes(CHAIN, feed) == ["Mul+Add+Greater+Where+Cast"]
    assert passes(CHAIN, feed, fuse=False) == ["Mul", "Add", "Greater", "Where", "Cast"]


def test_one_session_follows_its_inputs_through_shapes_strides_and_errors():
    session = opweave.Session(parse_model(CHAIN))
    for x in (
        floats(3, 70),
        floats(70, 9).T,
        floats(0, 70),
        floats(1),
        floats(3, 70),
        floats(900, 140)[:, ::2],
    ):
        row = floats(70)
        assert_same(
            session.run(None, {"x": x, "row": row})[0],
            np.where(2 * x + row > x, 2 * x + row, 2 * x).astype("f2"),
        )
        with pytest.raises(opweave.Error, match=r"^node that computes 'b' \(Add\): cannot broadcast"):
            session.run(None, {"x": floats(2, 5), "row": row})


def test_a_smaller_result_is_computed_once_in_a_pass_of_its_own():
    graph = "(x, scale) => (y) { a = Exp(scale) b = Neg(a) c = Mul(x, b) y = Relu(c) }"
    assert passes(graph, {"x": floats(9, 80), "scale": floats(9, 1)}) == ["Exp+Neg", "Mul+Relu"]


def test_a_group_of_more_inputs_than_a_pass_takes_is_split():
    names = [f"x{index}" for index in range(40)]
    sums = " ".join(f"t{index + 1} = Add(t{index}, {name})" for index, name in enumerate(names))
    model = parse_model(f"(t0, {', '.join(names)}) => (t40) {{ {sums} }}")
    feed = {name: np.full(100, index) for index, name in enumerate(["t0", *names])}
    assert opweave.Session(model).run(None, feed)[0].tolist() == [820] * 100
    assert len(passes(model, feed)) <= 4


def test_bias_activation_and_residual_run_on_the_tiles_of_a_product():
    graph = "(x) => (y) { h = Neg(x) p = MatMul(h, w) b = Add(p, bias) r = Relu(b) y = Add(r, h) }"
    w, bias, x = np.round(floats(500, 500)), np.round(floats(500)), np.round(floats(2, 170, 500))
    model = with_weights(graph, w=w, bias=bias)
    assert passes(model, {"x": x}) == ["Neg", "MatMul+Add+Relu+Add"]
    assert_same(opweave.Session(model).run(None, {"x": x})[0], np.maximum(-x @ w + bias, 0) - x)


@pytest.mark.parametrize(
    ("rows", "other", "on_tiles"),
    [
        ((300, 1), (64,), True),
        ((20, 5, 3), (20, 5, 3, 64), True),
        ((4, 30, 1, 2), (4, 1, 1, 1, 64), True),
        ((4, 40, 1), (40, 1, 1), True),
        ((100, 3), (100, 1, 64), False),
        ((100, 3), (3, 1), False),
    ],
)
def test_tiles_of_a_product_span_short_axes_unless_a_broadcast_cuts_them_small(rows, other, on_tiles):
    model = with_weights(
        "(x, z) => (y) { p = MatMul(x, w) b = Add(p, z) y = Relu(b) }", w=(w := np.round(floats(9, 64)))
    )
    feed = {"x": np.round(floats(*rows, 9)), "z": np.round(floats(*other))}
    assert passes(model, feed) == (["MatMul+Add+Relu"] if on_tiles else ["MatMul", "Add+Relu"])
    assert_same(opweave.Session(model).run(None, feed)[0], np.maximum(feed["x"] @ w + feed["z"], 0))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("columns", [1, 3, 16])
def test_an_activation_reaches_every_matrix_of_a_long_batch(columns, threads):
    model = parse_model("(x, w, z) => (y) { p = MatMul(x, w) b = Add(p, z) y = Relu(b) }")
    x, w, z = (np.round(floats(3, 1501, *shape)) for shape in ((4, 5), (5, columns), (4, columns)))
    (y,) = opweave.Session(model, threads=threads).run(None, {"x": x, "w": w, "z": z})
    np.testing.assert_array_equal(y, np.maximum(x @ w + z, 0))


def test_dead_and_constant_nodes_do_not_run():
    graph = "(x) => (y) <float k = {2}> { c = Exp(k) dead = Softmax(x) deader = Neg(dead) y = Softmax(x) }"
    assert passes(graph, {"x": floats(3)}) == ["Softmax"]


def test_kept_shape_arithmetic_follows_the_shape_and_is_not_given_away():
    graph = """(x) => (y, size) <int64 first = {0}, int64 one = {1}> {
        shape = Shape(x) rows = Gather(shape, first) size = Add(rows, one) steps = Range(first, size, one)
        wide = Cast<to = 1>(steps) total = ReduceSum(x) y = Add(wide, total) }"""
    session = opweave.Session(parse_model(graph))
    for rows in (3, 3, 5, 9000, 9000, 3, 3):
        y, size = session.run(None, {"x": np.ones(rows, np.float32)})
        assert (y.tolist(), size.tolist()) == (list(range(rows, 2 * rows + 1)), rows + 1)
        y[...], size[...] = 0, 0


MEMORY = """
import re, sys, numpy, opweave
def kib(key): return int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
before = kib("VmRSS")
session = opweave.Session(sys.argv[1])
print((kib("VmRSS") - before) // 1024, (kib("VmHWM") - before) // 1024)
"""


def test_a_packed_weight_is_held_once_however_many_nodes_use_it(tmp_path):
    products = " ".join(f"t{index + 1} = MatMul(t{index}, w{index // 2})" for index in range(16))
    weights = {f"w{index}": np.ones((1536, 1536), np.float32) for index in range(8)}
    onnx.save(with_weights(f"(t0) => (t16) {{ {products} }}", **weights), tmp_path / "m.onnx")
    held, peak = map(int, run(sys.executable, "-c", MEMORY, tmp_path / "m.onnx").split())
    assert 72 <= held <= peak < 1.5 * 72


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("place", ["initializer", "Constant", "subgraph"])
def test_one_large_weight_is_never_held_twice(tmp_path, place, transposed):
    w, x = np.random.default_rng(0).integers(-3, 4, (4001, 4001)).astype("f4"), np.round(floats(2, 4001))
    product = f"Gemm<transB = {transposed}>(x, w)"
    branches = f"then_branch = t () => (p) {{ p = {product} }}, else_branch = e () => (q) {{ q = Neg(x) }}"
    model = parse_model(f"(x, c) => (y) {{ y = {f'If<{branches}>(c)' if place == 'subgraph' else product} }}")
    weight = onnx.numpy_helper.from_array(w, "w")
    if place == "Constant":
        model.graph.node.append(onnx.helper.make_node("Constant", [], ["w"], value=weight))
    else:
        (model.graph.node[0].attribute[0].g if place == "subgraph" else model.graph).initializer.append(
            weight
        )
    onnx.save(model, tmp_path / "m.onnx")
    held, peak = map(int, run(sys.executable, "-c", MEMORY, tmp_path / "m.onnx").split())
    assert 61 <= held <= peak < 1.5 * 61
    (y,) = opweave.Session(tmp_path / "m.onnx").run(None, {"x": x, "c": True})
    assert_same(y + 0, x @ (w.T if transposed else w) + 0)


def test_a_large_weight_that_another_node_reads_stays_whole():
    w, x = np.round(floats(2100, 2100)), np.round(floats(1, 2100))
    graph = "(x, row) => (y, z) {{ {} {} }}"
    for nodes in itertools.permutations(["y = MatMul(x, w)", "z = Gather(w, row)"]):
        y, z = opweave.Session(with_weights(graph.format(*nodes), w=w)).run(None, {"x": x, "row": 1000})
        assert_same(y + 0, x @ w + 0)
        assert_same(z, w[1000])


def test_a_weight_of_a_dead_subgraph_is_not_taken_for_a_later_one():
    def branches(nodes, name):
        return f"then_branch = t () => ({name}) {nodes}, else_branch = e () => (x) {{}}"

    for size in (2, 8, 64):
        sevens = ", ".join(["7"] * size**2)
        dead = f"<float[{size},{size}] k = {{{sevens}}}> {{ p = MatMul(x, k) a = Add(p, k) }}"
        live = f"{{ unused = If<{branches(dead, 'a')}>(c) b = Abs(x) }}"
        products = " ".join(f"n{index} = Neg(w) y{index} = MatMul(z, n{index})" for index in range(4))
        x, w = np.ones((1, size), "f4"), np.round(floats(size, size))
        graph = f"(x, c) => (y0, y1, y2, y3) {{ z = If<{branches(live, 'b')}>(c) {products} }}"
        for y in opweave.Session(with_weights(graph, w=w)).run(None, {"x": x, "c": True}):
            assert_same(y + 0, x @ -w + 0)


def test_external_data_is_mapped(tmp_path):
    table = floats(1000, 100)
    model = with_weights("(rows) => (y) { y = Gather(table, rows) }", table=table)
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="mapped.bin")
    session = opweave.Session(tmp_path / "m.onnx")
    assert str(tmp_path / "mapped.bin") in Path("/proc/self/maps").read_text()
    assert_same(session.run(None, {"rows": np.int64([999])})[0], table[999:])


def test_rewriting_finds_the_layers_of_minilm_only_when_asked():
    path, feed = real_models.minilm_path(), real_models.minilm_feed(3, 37)
    plain, rewritten = opweave.Session(path), opweave.Session(path, rewrite=True)
    layers = {"LayerNormalization": 13, "Gelu": 6, "Attention": 6}
    for session, factor in ((plain, 0), (rewritten, 1)):
        names = "+".join(item.operators for item in session.profile(feed)).split("+")
        assert {name: names.count(name) for name in layers} == {
            name: factor * n for name, n in layers.items()
        }
    np.testing.assert_allclose(rewritten.run(None, feed)[0], plain.run(None, feed)[0], atol=1e-4)
