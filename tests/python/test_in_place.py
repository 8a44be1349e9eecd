"""`out=`, views, and the state of loops. A memory limit shows that nothing large is copied."""

import itertools

import numpy as np
import pytest

import opweave
from helpers import assert_same, parse_model, raises
from random_graphs import RandomGraph

LITTLE = opweave.Limits(memory_bytes=300_000)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype("f4")


def session_of(graph, **options):
    return opweave.Session(parse_model(graph, opset=23), **options)


def test_any_output_of_a_random_graph_can_go_to_a_dense_or_strided_array():
    for seed in range(300):
        graph = RandomGraph(seed)
        session = opweave.Session(graph.model())
        expected = dict(zip(graph.outputs, session.run(None, graph.feed), strict=True))
        out = {
            name: np.zeros_like(array)
            if (seed + index) % 3
            else np.zeros((*array.shape, 2), array.dtype)[..., 1]
            for index, (name, array) in enumerate(expected.items())
        }
        results = session.run(None, graph.feed, out=out)
        # A later run must not write there again.
        session.run(None, {name: np.zeros_like(array) for name, array in graph.feed.items()})
        for name, result in zip(graph.outputs, results, strict=True):
            assert result is out[name]
            assert_same(result, expected[name])


def test_the_result_lists_only_what_was_asked_for():
    session, x, b = session_of("(x) => (a, b, c) { a = Neg(x) b = Abs(x) c = Floor(x) }"), noise(5), noise(5)
    (c,) = session.run(["c"], {"x": x}, out={"b": b})
    assert_same(b, abs(x))
    assert_same(c, np.floor(x))


@pytest.mark.parametrize(
    "nodes", ["y = Neg(x)", "a = Neg(x) y = Abs(a)", "y = Softmax(x)", "a = Transpose(x) y = Identity(a)"]
)
def test_a_result_is_computed_in_the_array(nodes):
    x, y = noise(512, 512), np.zeros((512, 512), "f4")
    session_of(f"(x) => (y) {{ {nodes} }}", limits=LITTLE).run(None, {"x": x}, out={"y": y})
    assert_same(y, session_of(f"(x) => (y) {{ {nodes} }}").run(None, {"x": x})[0])


@pytest.mark.parametrize(
    "nodes",
    [
        """keys = Concat<axis = 2>(past_keys, k) values = Concat<axis = 2>(past_values, v)
        y = Attention(q, keys, values)""",
        'y, keys, values = Attention(q, k, v, "", past_keys, past_values)',
        """all = Concat<axis = -2>(past_keys, k) keys = Identity(all)
        values = Concat<axis = -2>(past_values, v)
        t = Transpose<perm = [0, 1, 3, 2]>(all) s = MatMul(q, t) p = Softmax(s) y = MatMul(p, values)""",
    ],
)
@pytest.mark.parametrize("layout", [(0, 1, 2, 3), (0, 2, 1, 3)])
def test_a_cache_grows_in_place(nodes, layout):
    graph = f"(q, k, v, past_keys, past_values) => (y, keys, values) {{ {nodes} }}"
    session, copying = session_of(graph, limits=LITTLE), session_of(graph)
    keys, values = (noise(*np.take([2, 3, 1010, 64], layout), seed=seed).transpose(layout) for seed in (1, 2))
    for length in range(1000, 1003):
        feed = {name: noise(2, 3, 1, 64, seed=length + index) for index, name in enumerate("qkv")}
        feed |= {"past_keys": keys[:, :, :length], "past_values": values[:, :, :length]}
        expected, beyond = copying.run(None, feed), keys[:, :, length + 1 :].copy()
        out = {"keys": keys[:, :, : length + 1], "values": values[:, :, : length + 1]}
        for actual, wanted in zip(session.run(None, feed, out=out), expected, strict=True):
            assert_same(actual, wanted)
        assert_same(keys[:, :, length + 1 :], beyond)


def test_any_overlap_with_the_inputs_gives_the_right_result():
    session = session_of(
        """(a, b) => (joined, same, later) {
        joined = Concat<axis = 0>(a, b) same = Identity(a) later = Sub(b, a) }"""
    )
    random = np.random.default_rng(0)
    for _ in range(500):
        memory = noise(24)
        a, b = (
            memory[start : start + 4][:: random.choice([1, 1, -1])]
            for start in random.choice([0, 0, 2, 4, 4, 8, 16], 2)
        )
        expected = [np.concatenate([a, b]), a.copy(), b - a]
        start = random.choice([0, 2])
        out = {"joined": memory[start : start + 8], "same": memory[10:14], "later": memory[16:20]}
        for actual, wanted in zip(session.run(None, {"a": a, "b": b}, out=out), expected, strict=True):
            assert_same(actual, wanted)


def test_strings_and_constant_outputs_are_copied():
    session = session_of("(x) => (same, k) <float[2] k = {1, 2}> { same = Identity(x) }")
    out = {"same": np.empty(2, object), "k": np.zeros(2, "f4")}
    session.run(None, {"x": np.array(["a", "b"], object)}, out=out)
    assert (out["same"].tolist(), out["k"].tolist()) == (["a", "b"], [1, 2])


SHARED = np.zeros(8, "f4")


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ({"y": np.zeros((2, 3), "f4")}, "out 'y' must have shape [6], not [2,3]"),
        ({"y": np.zeros(7, "f4")}, "out 'y' must have shape [6], not [7]"),
        ({"y": np.zeros(6)}, "out 'y' must be float32, not float64"),
        ({"y": np.broadcast_to(np.float32(0), 6)}, "out 'y': the array is read-only"),
        ({"y": np.lib.stride_tricks.as_strided(SHARED, [6], [0])}, "overlap its own elements"),
        ({"y": SHARED[:6], "z": SHARED[2:]}, "out 'z' overlaps out 'y'"),
        ({"y": [0] * 6}, "out 'y': expected a writable array, not list"),
        ({"items": SHARED}, "out 'items' cannot hold a sequence"),
        ({"x": SHARED}, "the model has no output 'x'"),
        ([SHARED], "out must map names to arrays, not be a list"),
    ],
)
def test_a_wrong_array_is_refused_and_left_as_it_was(out, message):
    session = session_of("(x) => (y, z, items) { y = Neg(x) z = Abs(x) items = SequenceConstruct(x) }")
    with raises(message):
        session.run(None, {"x": noise(6)}, out=out)
    assert not any(np.any(array) for array in (out.values() if isinstance(out, dict) else out))
    assert_same(session.run(["y"], {"x": noise(6)})[0], -noise(6))


@pytest.mark.parametrize(
    "nodes",
    [
        "part = Slice(x, one, end, one) y = MatMul(part, row)",
        """a, b = Split<axis = 1, num_outputs = 2>(x) t = Transpose(b) u = Unsqueeze(t, zero)
        y = MatMul(u, column)""",
    ],
)
def test_a_reader_of_strides_takes_a_view_without_a_copy(nodes):
    constants = "<int64[1] zero = {0}, int64[1] one = {1}, int64[1] end = {9999}>"
    graph = f"(x, row, column) => (y) {constants} {{ {nodes} }}"
    feed = {"x": noise(300, 1024), "row": noise(1023), "column": noise(300)}
    assert_same(
        session_of(graph, limits=LITTLE).run(None, feed)[0], session_of(graph, fuse=False).run(None, feed)[0]
    )


@pytest.mark.parametrize(
    "branch",
    [
        "p{0} = Softmax(x) s{1} = Add(s{0}, p{0})",
        "p{0} = Softmax(x) c{0} = Greater(p{0}, x) m{0} = MatMul(x, w) s{1} = Where(c{0}, s{0}, m{0})",
    ],
)
def test_fusion_does_not_keep_every_branch_alive(branch):
    nodes = " ".join(branch.format(index, index + 1) for index in range(30))
    session = session_of(f"(x, w, s0) => (s30) {{ {nodes} }}", limits=LITTLE)
    assert session.run(None, {"x": noise(128, 128), "w": noise(128, 128), "s0": noise(128, 128)})[
        0
    ].shape == (128, 128)


def test_a_view_that_goes_through_a_sequence_comes_out_right():
    graph = """(x) => (y) <int64 first = {0}> {
        a = Neg(x) t = Transpose<perm = [1, 0, 2]>(a) items = SequenceConstruct(t)
        y = SequenceAt(items, first) }"""
    x = noise(4, 7, 67)
    assert_same(session_of(graph).run(None, {"x": x})[0], -x.transpose(1, 0, 2))


def fits(model, feed, memory_bytes, fuse):
    try:
        opweave.Session(model, 1, fuse, limits=opweave.Limits(memory_bytes=memory_bytes)).run(None, feed)
    except opweave.Error as error:
        assert "memory limit" in str(error)
        return False
    return True


def branching_graph(seed):
    """Elementwise nodes, products, views and other nodes in any order, on matrices of one size."""
    random, names, nodes = np.random.default_rng(seed), ["x"], []
    calls = ["Add({}, {})"] * 4 + ["Neg({})", "Softmax({})", "Softmax({})", "MatMul({}, {})", "Transpose({})"]
    for index in range(30):
        inputs = (random.choice(names[-random.choice([2, 6, 30]) :]) for _ in "ab")
        nodes.append(f"v{index} = {random.choice(calls).format(*inputs)}")
        names.append(f"v{index}")
    return parse_model(f"(x) => ({', '.join(names[-4:])}) {{ {' '.join(nodes)} }}")


def test_a_fused_graph_runs_in_the_memory_that_the_unfused_one_needs():
    feed = {"x": noise(64, 64)}
    for seed in range(300):
        model = branching_graph(seed)
        # A thread keeps its scratch space, which counts only in the run that makes it.
        assert fits(model, feed, 1 << 30, True)
        sizes = itertools.count(feed["x"].nbytes, feed["x"].nbytes)
        assert fits(model, feed, next(size for size in sizes if fits(model, feed, size, False)), True), seed


@pytest.mark.parametrize("shrink", ["MatMul(p{}, column)", "Slice(p{}, zero, one)"])
def test_a_small_result_does_not_keep_its_large_input_alive(shrink):
    first = " ".join(f"p{index} = Softmax(x) r{index} = {shrink.format(index)}" for index in range(30))
    then = " ".join(f"s{index + 1} = Add(s{index}, r{index}) " for index in range(30))
    constants = "<int64[1] zero = {0}, int64[1] one = {1}>"
    session = session_of(f"(x, column, s0) => (s30) {constants} {{ {first} {then} }}", limits=LITTLE)
    assert session.run(None, {"x": noise(128, 128), "column": noise(128), "s0": noise(128)})[0].size == 128


def test_a_loop_updates_its_state_in_place_but_not_the_input_or_what_it_has_collected():
    graph = """(n, table, row) => (y%s) <int64[2] shape = {1, 1}> {
        y%s = Loop<body = b (i, c, s) => (c, t%s) {
            j = Reshape(i, shape) t = ScatterND(s, j, row) }>(n, "", table) }"""
    table, row = noise(800, 64), noise(1, 64, seed=1)
    (y,) = session_of(graph % ("", "", ""), limits=LITTLE).run(None, {"n": 799, "table": table, "row": row})
    assert_same(y, np.concatenate([row.repeat(799, 0), table[-1:]]))
    assert_same(table, noise(800, 64))
    _, seen = session_of(graph % (", seen", ", seen", ", t")).run(
        None, {"n": 3, "table": table[:3], "row": row}
    )
    assert_same(
        seen, np.stack([np.concatenate([row.repeat(count, 0), table[count:3]]) for count in (1, 2, 3)])
    )


def test_a_state_that_is_also_its_own_update_is_read_before_it_is_written():
    graph = """(x) => (y) <int64 n = {3}, int64[3,1] order = {1, 2, 0}> {
        y = Loop<body = b (i, c, s) => (c, t) { t = ScatterND(s, order, s) }>(n, "", x) }"""
    assert_same(session_of(graph).run(None, {"x": noise(3, 2)})[0], noise(3, 2))


def test_a_loop_changes_a_sequence_anywhere_and_leaves_the_original():
    graph = """(n, table, places) => (before, after) { items = SplitToSequence(table)
        changed = Loop<body = b (i, c, s) => (c, t) {
            pair = Gather(places, i) from, to = Split<num_outputs = 2>(pair)
            item = SequenceAt(s, from)
            fewer = SequenceErase(s, from) t = SequenceInsert(fewer, item, to) }>(n, "", items)
        before = ConcatFromSequence<axis = 0>(items) after = ConcatFromSequence<axis = 0>(changed) }"""
    places, items = np.random.default_rng(0).integers(0, 9, (200, 2)), list(range(9))
    for source, target in places:
        items.insert(target, items.pop(source))
    before, after = session_of(graph).run(None, {"n": 200, "table": np.arange(9), "places": places})
    assert (before.tolist(), after.tolist()) == (list(range(9)), items)


def test_a_group_serves_every_pattern_of_changing_shapes():
    session = session_of("(a, b, c) => (y) { n = Neg(b) p = Mul(a, n) e = Abs(c) y = Add(p, e) }")
    random = np.random.default_rng(0)
    for _ in range(600):
        shape = random.choice([0, 1, 2, 3, 70], 3)
        a, b, c = (noise(*np.where(random.random(3) < 0.3, 1, shape)[random.integers(2) :]) for _ in "abc")
        assert_same(session.run(None, {"a": a, "b": b, "c": c})[0], a * -b + abs(c))


def test_a_weight_that_is_also_an_input_can_be_fed_and_left_out_in_turn():
    session = session_of(
        "(x, float[2,2] w) => (y) <float[2,2] w = {1, 2, 3, 4}> { p = MatMul(x, w) y = Neg(p) }"
    )
    x = np.float32([[1, 1]])
    for feed, expected in [({}, [-4, -6]), ({"w": np.eye(2, dtype="f4")}, [-1, -1])] * 2:
        assert session.run(None, {"x": x, **feed})[0].tolist() == [expected]
