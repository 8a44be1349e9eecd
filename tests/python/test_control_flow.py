"""Subgraphs, sequences, optionals and functions, and what a session promises about running them."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import opweave
from helpers import assert_same
from models import LOCAL, check_run, ints, load, parse_with_functions

X = np.arange(12, dtype=np.float32).reshape(4, 3)


def test_nested_branches_see_every_outer_scope():
    session = load("""(bool p, bool q, float[N, 3] x) => (float[] y) <float ten = {10}> {
        twice = Add(x, x)
        y = If<
            then_branch = outer () => (float[] a) {
                shifted = Add(twice, ten)
                a = If<
                    then_branch = inner () => (float[] b) { b = Mul(shifted, x) },
                    else_branch = inner () => (float[] b) { b = Transpose(twice) }
                >(q)
            },
            else_branch = outer () => (float[] a) <float three = {3}> { a = Mul(three, ten) }
        >(p)
    }""")
    for _ in range(2):
        check_run(session, {"p": True, "q": True, "x": X}, (2 * X + 10) * X)
        check_run(session, {"p": True, "q": False, "x": X}, 2 * X.T)
        check_run(session, {"p": False, "q": True, "x": X}, np.float32(30))


def test_only_the_chosen_branch_runs_and_its_errors_name_the_inner_node():
    session = load("""(bool[N] c, float[4, 3] x, int64 i) => (float[] y) {
        [choice] y = If<
            then_branch = yes () => (float[] a) { [pick] a = Gather(x, i) },
            else_branch = no () => (float[] b) { b = Neg(x) }
        >(c)
    }""")
    for condition, message in [([True], r"'pick' \(Gather\)"), ([True, True], r"'choice' \(If\)")]:
        with pytest.raises(opweave.Error, match=message):
            session.run(None, {"c": np.array(condition), "x": X, "i": np.array(9)})
    check_run(session, {"c": np.array([False]), "x": X, "i": 9}, -X)


@pytest.mark.parametrize("controls", ["trips, go", 'trips, ""', '"", go'])
@pytest.mark.parametrize("scans", [0, 1, 3])
def test_a_loop_stops_at_its_count_or_its_condition(controls, scans):
    outer = "".join([", float[T, 3] all0", ", int64[T] all1", ", float[T, 3] all2"][:scans])
    inner = "".join([", float[3] before", ", int64 count", ", float[3] square"][:scans])
    session = load(f"""(int64 trips, bool go, int64 last, float[3] x) => (float[3] y {outer}) {{
        y {"".join(f", all{n}" for n in range(scans))} = Loop<
            body = step (int64 i, bool running, float[3] sum) => (bool more, float[3] next {inner}) {{
                more = Less(i, last)
                next = Add(sum, x)
                before = Identity(sum)
                count = Identity(i)
                square = Mul(next, next)
            }}
        >({controls}, x)
    }}""")
    for trips, go, last in [(5, 1, 9), (5, 1, 2), (0, 1, 3), (-1, 1, 3), (5, 0, 9), (1, 1, 0)]:
        last = last if "go" in controls else 99
        limits = [max(trips, 0)] * ("trips" in controls) + [(last + 1) * go] * ("go" in controls)
        sums = np.arange(1, min(limits) + 2, dtype=np.float32)[:, None] * X[1]
        stacked = [sums[:-1], np.arange(min(limits)), sums[1:] ** 2][:scans]
        check_run(session, {"trips": trips, "go": bool(go), "last": last, "x": X[1]}, sums[-1], *stacked)


def test_carried_values_may_swap_and_grow():
    session = load("""(int64 n, int64[1] a, int64[1] b) => (int64[1] p, int64[1] q, int64[N] all) {
        p, q, all = Loop<
            body = step (int64 i, bool c, int64[1] u, int64[1] v, int64[K] seen)
                => (bool go, int64[1] first, int64[1] second, int64[L] longer) {
                go = Identity(c)
                first = Identity(v)
                second = Add(u, v)
                longer = Concat<axis = 0>(seen, v)
            }
        >(n, "", a, b, a)
    }""")
    check_run(session, {"n": 6, "a": ints(0), "b": ints(1)}, ints(8), ints(13), ints(0, 1, 1, 2, 3, 5, 8))


def test_an_inner_loop_sees_the_outer_loop_and_the_graph():
    session = load("""(int64 n, int64 weight) => (int64[N] sums) <int64 zero = {0}> {
        sums = Loop<body = outer (int64 i, bool c) => (bool go, int64 sum) {
            go = Identity(c)
            sum = Loop<body = inner (int64 j, bool d, int64 so_far) => (bool again, int64 next) {
                again = Identity(d)
                pair = Mul(i, j)
                term = Mul(pair, weight)
                next = Add(so_far, term)
            }>(i, "", zero)
        }>(n, "")
    }""")
    check_run(session, {"n": 40, "weight": 3}, ints(*(sum(3 * i * j for j in range(i)) for i in range(40))))


def test_a_scan_output_that_changes_shape_is_an_error():
    session = load("""(int64 n) => (int64[] y) <int64 zero = {0}, int64 one = {1}> {
        [ragged] y = Loop<body = step (int64 i, bool c) => (bool go, int64[K] row) {
            go = Identity(c)
            row = Range(zero, i, one)
        }>(n, "")
    }""")
    with pytest.raises(opweave.Error, match=r"'ragged' \(Loop\)"):
        session.run(None, {"n": np.array(3)})


def scan_model(attributes, inputs="start, a, b", opset=21):
    return load(
        f"""(float[] start, float[] a, float[] b, float gain {", int64[] lengths" * ("lengths" in inputs)})
            => (float[] end, float[] sums, float[] products) {{
        [sweep] end, sums, products = Scan<num_scan_inputs = 2, {attributes}
            body = step (float[3] sum, float[3] u, float[3] v) => (float[3] next, float[3] s, float[3] p) {{
                next = Add(sum, u)
                s = Mul(next, gain)
                p = Mul(u, v)
            }}
        >({inputs})
    }}""",
        opset,
    )


@pytest.mark.parametrize("opset", [11, 21])
def test_scan_reads_and_writes_along_any_axis_in_either_direction(opset):
    for read, write, back_in, back_out in itertools.product([0, 1, -1], [0, 1, -1], [0, 1], [0, 1]):
        session = scan_model(
            f"""scan_input_axes = [{read}, 0], scan_input_directions = [{back_in}, 0],
            scan_output_axes = [{write}, 0], scan_output_directions = [{back_out}, 0],""",
            opset=opset,
        )
        rows = X[::-1] if back_in else X
        sums = 2 * (X[0] + rows.cumsum(0))
        stacked = np.moveaxis(sums[::-1] if back_out else sums, 0, write)
        feed = {"start": X[0], "a": np.moveaxis(X, 0, read), "b": X + 1, "gain": np.float32(2)}
        check_run(session, feed, X[0] + X.sum(0), stacked, rows * (X + 1))


def test_a_scan_of_nothing_returns_its_state_and_unequal_lengths_are_an_error():
    session, feed = scan_model("", opset=9), {"start": X[1], "gain": np.array(2, np.float32)}
    with pytest.raises(opweave.Error, match=r"'sweep' \(Scan\)"):
        session.run(None, {**feed, "a": X, "b": X[:2]})
    check_run(session, {**feed, "a": X[:0], "b": X[:0]}, X[1], X[:0], X[:0])


def test_scan_at_opset_8_runs_a_batch_with_a_length_for_each_entry():
    batch = np.stack([X, X + 20])
    feed = {"start": X[:2], "a": batch, "b": batch, "gain": np.float32(1)}
    sums = X[:2, None] + batch[:, ::-1].cumsum(1)
    session = scan_model("directions = [1, 0],", '"", start, a, b', opset=8)
    check_run(session, feed, sums[:, -1], sums, batch[:, ::-1] * batch)

    session, sums = scan_model("", "lengths, start, a, b", opset=8), X[:2, None] + batch.cumsum(1)
    end, actual, _ = session.run(None, {**feed, "gain": np.array(1, np.float32), "lengths": ints(4, 2)})
    assert_same(end, sums[[0, 1], [3, 1]])
    # ONNX leaves the values beyond an entry's length undefined.
    assert_same(actual[0], sums[0])
    assert_same(actual[1, :2], sums[1, :2])


@pytest.mark.parametrize(
    ("kind", "x"), [("float", X), ("bool", X > 4), ("string", X.astype(str).astype(object))]
)
def test_sequences_behave_as_lists_that_no_node_changes(kind, x):
    seq = f"seq({kind}[])"
    session = load(f"""({seq} s, {kind}[] x, int64 i)
        => ({seq} put, {seq} last, {seq} cut, {seq} popped, {kind}[] at, int64 n) {{
        put = SequenceInsert(s, x, i)
        last = SequenceInsert(s, x)
        cut = SequenceErase(s, i)
        popped = SequenceErase(s)
        at = SequenceAt(s, i)
        n = SequenceLength(s)
    }}""")
    items = [x[0], x[:0], x[1:]]
    for i in range(-3, 3):
        put, cut = [*items[:i], x, *items[i:]], [item for n, item in enumerate(items) if n != i % 3]
        check_run(
            session, {"s": items, "x": x, "i": i}, put, [*items, x], cut, items[:-1], items[i], np.int64(3)
        )
    for sequence, i in [(items, 3), (items, -4), ([], 0)]:
        with pytest.raises(opweave.Error, match=r"\(Sequence(Insert|Erase|At)\)"):
            session.run(None, {"s": sequence, "x": x, "i": np.array(i)})


def test_a_tensor_splits_into_a_sequence_and_joins_again():
    session = load("""(float[4, 3] x) => (seq(float[]) columns, seq(float[]) kept, seq(float[]) chunks,
        seq(float[]) sized, float[] stacked, float[] joined) <int64 three = {3}, int64[3] sizes = {1, 0, 3}> {
        columns = SplitToSequence<axis = -1, keepdims = 0>(x)
        kept = SplitToSequence(x)
        chunks = SplitToSequence(x, three)
        sized = SplitToSequence(x, sizes)
        stacked = ConcatFromSequence<axis = -1, new_axis = 1>(columns)
        joined = ConcatFromSequence<axis = 0>(sized)
    }""")
    check_run(session, {"x": X}, list(X.T), list(X[:, None]), [X[:3], X[3:]], [X[:1], X[:0], X[1:]], X, X)


def test_a_loop_carries_a_sequence():
    session = load("""(int64 n) => (seq(int64[]) squares) {
        none = SequenceEmpty<dtype = 7>()
        squares = Loop<body = step (int64 i, bool c, seq(int64[]) s) => (bool go, seq(int64[]) longer) {
            go = Identity(c)
            square = Mul(i, i)
            longer = SequenceInsert(s, square)
        }>(n, "", none)
    }""")
    for n in (0, 5, 2):
        check_run(session, {"n": n}, [np.int64(i * i) for i in range(n)])


def test_sequence_map_pairs_sequences_and_repeats_tensors():
    session = load("""(seq(float[]) a, seq(float[]) b, float bias, float gain)
        => (seq(float[]) y, seq(int64[]) shapes) {
        y, shapes = SequenceMap<body = each (float[] u, float[] v, float w) => (float[] z, int64[] shape) {
            sum = Sum(u, v, w)
            z = Mul(sum, gain)
            shape = Shape(u)
        }>(a, b, bias)
    }""")
    feed = {"bias": np.array(1, np.float32), "gain": np.array(3, np.float32)}
    for items in ([X, X[0], X[:0]], []):
        expected = [3 * (2 * x + 1) for x in items], [ints(*x.shape) for x in items]
        check_run(session, {**feed, "a": items, "b": items}, *expected)
    with pytest.raises(opweave.Error, match="SequenceMap"):
        session.run(None, {**feed, "a": [X, X], "b": [X]})


def test_an_optional_is_its_content_or_none():
    session = load("""(optional(float[]) maybe, float[] x)
        => (bool has, float[] y, optional(float[]) same, optional(float[]) full, optional(float[]) empty) {
        has = OptionalHasElement(maybe)
        y = If<
            then_branch = yes () => (float[] a) { a = OptionalGetElement(maybe) },
            else_branch = no () => (float[] b) { b = Neg(x) }
        >(has)
        same = Identity(maybe)
        full = Optional(x)
        empty = Optional<type = float[]>()
    }""")
    check_run(session, {"maybe": X + 1, "x": X}, np.True_, X + 1, X + 1, X, None)
    check_run(session, {"maybe": None, "x": X}, np.False_, -X, None, X, None)
    session = load("(optional(float[]) o) => (float[] y) { [open] y = OptionalGetElement(o) }")
    with pytest.raises(opweave.Error, match=r"'open' \(OptionalGetElement\)"):
        session.run(None, {"o": None})


def test_functions_nest_and_pass_attributes_on_with_their_defaults():
    session = load(f"""(float[] x) => (float[] given, float[] default, float[] nested, float[] unset) {{
        given = local.Scale<by = 5.0>(x)
        default = local.Scale(x)
        nested = local.Twice<factor = 3.0>(x)
        unset = local.Flip(x)
    }}
    {LOCAL} Scale <by: float = 2.0> (x) => (y) {{ k = Constant<value_float: float = @by>() y = Mul(x, k) }}
    {LOCAL} Twice <factor> (x) => (y) {{
        given = local.Scale<by: float = @factor>(x)
        y = local.Scale<by: float = @factor>(given)
    }}
    {LOCAL} Flip <order> (x) => (y) {{ y = Transpose<perm: ints = @order>(x) }}""")
    check_run(session, {"x": X}, 5 * X, 2 * X, 9 * X, X.T)


def test_overloads_of_a_function_are_told_apart():
    model = parse_with_functions(f"""(float[] x) => (float[] a, float[] b) {{ a = local.F(x) b = local.F(x) }}
    {LOCAL} F (x) => (y) {{ y = Neg(x) }}
    {LOCAL} F (x) => (y) {{ y = Add(x, x) }}""")
    model.graph.node[1].overload = model.functions[1].overload = "double"
    check_run(opweave.Session(model), {"x": X}, -X, 2 * X)


def test_functions_and_subgraphs_hold_each_other():
    session = load(f"""(bool c, float[] x) => (float[] y) {{
        y = If<
            then_branch = yes () => (float[] a) {{ t = Add(x, x) a = local.Pick<by = 4.0>(c, t) }},
            else_branch = no () => (float[] b) {{ b = local.Pick<by = 2.0>(c, x) }}
        >(c)
    }}
    {LOCAL} Pick <by> (flag, v) => (y) {{
        y = If<
            then_branch = yes () => (float[] a) {{ x = Constant<value_float: float = @by>() a = Mul(v, x) }},
            else_branch = no () => (float[] b) {{ b = Neg(v) }}
        >(flag)
    }}""")
    check_run(session, {"c": True, "x": X}, 8 * X)
    check_run(session, {"c": False, "x": X}, -X)


def test_a_call_may_omit_inputs_and_outputs():
    session = load(f"""(float[] x, float limit) => (float[] a, float[] b, float[] c) {{
        a = local.Bound(x, limit)
        b, c = local.Bound(x, "", limit)
    }}
    {LOCAL} Bound (x, low, high) => (y, negated) {{ y = Clip(x, low, high) negated = Neg(y) }}""")
    check_run(session, {"x": X, "limit": np.float32(4)}, X.clip(4), X.clip(None, 4), -X.clip(None, 4))


def test_a_function_has_its_own_opset_imports():
    session = load("""(float[] x) => (float[] y) { y = local.Old(x) }
    <domain: "local", opset_import: ["": 11, "ai.onnx.ml": 1]> Old (x) => (y) {
        flags = ai.onnx.ml.Binarizer<threshold = 4.0>(x)
        y = ReduceSum<axes = [1], keepdims = 0>(flags)
    }""")
    check_run(session, {"x": X}, np.float32([0, 1, 3, 3]))


@pytest.mark.parametrize("callee", ["Ping", "Pong"])
def test_a_recursive_function_is_refused(callee):
    with pytest.raises(opweave.Error, match=callee):
        load(f"""(float[] x) => (float[] y) {{ y = local.Ping(x) }}
        {LOCAL} Ping (x) => (y) {{ y = local.Pong(x) }}
        {LOCAL} Pong (x) => (y) {{ y = local.{callee}(x) }}""")


def test_one_session_serves_many_threads_with_different_shapes():
    model = parse_with_functions("""(int64 n, float[N, 3] x) => (float[N, 3] y)
        <float[3, 3] w = {0, 1, 0, 0, 0, 1, 1, 0, 0}> {
        y = Loop<body = step (int64 i, bool c, float[N, 3] v) => (bool go, float[N, 3] next) {
            go = Identity(c)
            turned = MatMul(v, w)
            next = Add(turned, x)
        }>(n, "", x)
    }""")
    session = opweave.Session(model, threads=2)

    def serve(caller):
        random = np.random.default_rng(caller)
        for rows in [*random.integers(0, 200, 30), 50_000 + caller]:
            x = random.integers(1, 9, (rows, 3)).astype(np.float32)
            check_run(session, {"n": caller, "x": x}, sum(np.roll(x, turn, 1) for turn in range(caller + 1)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, range(8)))


def test_outputs_share_no_memory_with_inputs_weights_or_each_other():
    session = load("""(float[4, 3] x, int64 n) => (float[] same, float[] flat, float[] weight, float[] fixed,
        float[] negated, float[] view, float[] carried, seq(float[]) items) <float[2] w = {1, 2}> {
        same = Identity(x)
        flat = Flatten<axis = 0>(x)
        weight = Identity(w)
        fixed = Constant<value_floats = [3.0, 4.0]>()
        negated = Neg(x)
        view = Flatten<axis = 0>(negated)
        carried = Loop<body = step (int64 i, bool c, float[] v) => (bool go, float[] next) {
            go = Identity(c)
            next = Identity(v)
        }>(n, "", x)
        items = SequenceConstruct(x, w, negated, negated)
    }""")
    w, row = np.float32([1, 2]), X.reshape(1, -1)
    for n in (0, 2):
        feed = {"x": X.copy(), "n": np.array(n)}
        *tensors, items = session.run(None, feed)
        for first, second in itertools.combinations([feed["x"], *tensors, *items], 2):
            assert not np.shares_memory(first, second)
        for output in (*tensors, *items):
            output[...] = 99
        check_run(session, feed, X, row, w, w + 2, -X, -row, X, [X, w, -X, -X])


PROFILED = "(float[4, 3] x) => (float[4, 3] y) { [grow] e = Exp(x) [share] y = Softmax(e) }"


def test_a_profile_has_a_record_for_each_node():
    records = load(PROFILED).profile({"x": X})
    assert [(record.name, record.op_type) for record in records] == [("grow", "Exp"), ("share", "Softmax")]
    assert all(isinstance(record.seconds, float) for record in records)


def test_run_with_profile_prints_the_nodes(cli, tmp_path):
    onnx.save(parse_with_functions(PROFILED), tmp_path / "m.onnx")
    status, output, _ = cli("run", tmp_path / "m.onnx", "--profile")
    assert status == 0
    assert all(word in output for word in ("grow", "Exp", "share", "Softmax"))
