"""Modifiers as subgraphs and as formulas: what they compute, and which path they take."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import opweave
from attention_reference import attend, expect_close, operands, positions
from opweave import Modifier, attention, ops
from opweave_codegen.primitives import FUNCTIONS

# i is a column of the queries' positions and j a row of the keys', both of rank 2.
PRELUDE = """
    zero = Constant<value_int = 0>()
    one = Constant<value_int = 1>()
    first = Constant<value_ints = [0]>()
    second = Constant<value_ints = [1]>()
    hidden = Constant<value_float = -inf>()
    nothing = Constant<value_float = 0.0>()
    matrix = Shape<start = 2>(s)
    queries = Gather(matrix, zero)
    keys = Gather(matrix, one)
    all_queries = Range(zero, queries, one)
    all_keys = Range(zero, keys, one)
    i = Unsqueeze(all_queries, second)
    j = Unsqueeze(all_keys, first)
"""


def outer_values(queries, keys):
    random = np.random.default_rng(1)
    return {
        "padding": np.arange(keys) < np.array([keys, keys // 3]).reshape(2, 1, 1, 1),
        "query_documents": np.arange(queries)[:, None] // 60,
        "key_documents": np.arange(keys) // 70,
        "shifted": np.arange(queries)[:, None] + np.array([0, -77]).reshape(2, 1, 1, 1),
        "factors": np.arange(4, dtype=np.float32).reshape(4, 1, 1),
        "dense": np.where(random.random((queries, keys)) < 0.5, 0, -np.inf).astype(np.float32),
        "table": random.standard_normal((queries + keys, 4)).astype(np.float32),
    }


def flex_session(feed, **bodies):
    graphs = ", ".join(f"{name} = {name} (s) => (t) {{ {PRELUDE} {body} }}" for name, body in bodies.items())
    text = f"""<ir_version: 10, opset_import: ["": 23, "ai.onnx.preview": 1]>
        main ({", ".join(feed)}) => (y) {{ [attend] y = ai.onnx.preview.FlexAttention<{graphs}>(q, k, v) }}"""
    return opweave.Session(onnx.parser.parse_model(text))


def hide_unless(seen, scores):
    return np.where(seen, scores, -np.inf)


# Each has the subgraph's nodes, and the same in NumPy from the scores, i, j and the outer values.
TILED = {
    "causal": (
        "m = GreaterOrEqual(i, j)  t = Where(m, s, hidden)",
        lambda s, i, j, o: hide_unless(i >= j, s),
    ),
    "added mask, unsqueezed and expanded": (
        """m = Less(i, j)  a = Where(m, hidden, nothing)  b = Unsqueeze(a, first)  whole = Shape(s)
        c = Expand(b, whole)  d = CastLike(c, s)  t = Add(d, s)""",
        lambda s, i, j, o: hide_unless(i >= j, s),
    ),
    "triangle of a filled tensor": (
        """ones = ConstantOfShape<value = bool[1] {1}>(matrix)  m = Trilu<upper = 0>(ones, one)
        t = Where(m, s, hidden)""",
        lambda s, i, j, o: hide_unless(j <= i + 1, s),
    ),
    "triangle of the scores": ("t = Trilu(s)", lambda s, i, j, o: np.triu(s)),
    "padding": ("t = Where(padding, s, hidden)", lambda s, i, j, o: hide_unless(o["padding"], s)),
    "documents": (
        "m = Equal(query_documents, key_documents)  t = Where(m, s, hidden)",
        lambda s, i, j, o: hide_unless(o["query_documents"] == o["key_documents"], s),
    ),
    "dense mask in a sum of three": ("t = Sum(s, dense, s)", lambda s, i, j, o: 2 * s + o["dense"]),
    "relative bias from a table": (
        "d = Sub(i, j)  g = Gather(table, d)  bias = Transpose<perm = [2, 0, 1]>(g)  t = Add(s, bias)",
        lambda s, i, j, o: s + o["table"][i - j].transpose(2, 0, 1),
    ),
    "a bias by distance": (
        """d = Sub(j, i)  a = Abs(d)  f = Cast<to = 1>(a)  slope = Constant<value_float = -0.25>()
        bias = Mul(f, slope)  t = Add(s, bias)""",
        lambda s, i, j, o: s - 0.25 * abs(j - i),
    ),
    "a distance between positions that float32 cannot tell apart": (
        """far = Constant<value_int = 1000000001>()  a = Add(i, far)  b = Add(j, far)  d = Sub(a, b)
        e = Abs(d)  f = Cast<to = 1>(e)  t = Sub(s, f)""",
        lambda s, i, j, o: s - abs(i - j),
    ),
    "distances from positions that go up by two, or down": (
        """a = Add(i, i)  b = Neg(j)  d = Sub(a, j)  e = Sub(i, b)  m = Max(d, e)  f = Cast<to = 1>(m)
        c = Cos(f)  t = Add(s, c)""",
        lambda s, i, j, o: s + np.cos(np.maximum(2 * i - j, i + j)),
    ),
    "a distance beside a position": (
        "d = Sub(i, j)  e = Max(d, j)  f = Cast<to = 1>(e)  c = Cos(f)  t = Add(s, c)",
        lambda s, i, j, o: s + np.cos(np.maximum(i - j, j)),
    ),
    "a distance from positions that differ by batch, with a factor for each head": (
        "d = Sub(shifted, j)  f = Cast<to = 1>(d)  c = Cos(f)  bias = Mul(c, factors)  t = Add(s, bias)",
        lambda s, i, j, o: s + np.cos(o["shifted"] - j) * o["factors"],
    ),
    "a position mask that something else needs whole": (
        """m = GreaterOrEqual(i, j)  f = Cast<to = 1>(m)  c = CumSum(f, one)  l = Log(c)  t = Sub(s, l)""",
        lambda s, i, j, o: s - np.log(np.cumsum(i >= j, 1)),
    ),
    "a condition on the scores": (
        'm = Greater(s, nothing)  c = Clip(s, "", nothing)  e = Gelu(s)  t = Where(m, e, c)',
        lambda s, i, j, o: np.where(s > 0, ops.Gelu(s), s),
    ),
    "no use of the scores": (
        "whole = Shape(s)  t = Expand(dense, whole)",
        lambda s, i, j, o: o["dense"].astype(np.float64),
    ),
    "identity": ("t = Identity(s)", lambda s, i, j, o: s),
}
PLAIN = {
    "ReduceMean": (
        "last = Constant<value_ints = [2]>()  m = ReduceMean(s, last)  t = Sub(s, m)",
        lambda s, i, j, o: s - s.mean(2, keepdims=True),
    ),
    "CumSum": ("t = CumSum(s, one)", lambda s, i, j, o: s.cumsum(1)),
    "If": (
        """c = Less(zero, one)
        t = If<then_branch = a () => (u) { u = Neg(s) }, else_branch = b () => (w) { w = Abs(s) }>(c)""",
        lambda s, i, j, o: -s,
    ),
}


def check(body, in_numpy, queries, keys):
    q, k, v = operands(2, (4, 2), queries, keys, 16, 8)
    outer = outer_values(queries, keys)
    feed = {"q": q, "k": k, "v": v, **outer}
    session = flex_session(feed, score_mod=body)
    i, j = np.ix_(np.arange(queries), np.arange(keys))
    expect_close(session.run(None, feed)[0], attend(q, k, v, lambda s: in_numpy(s, i, j, outer)), np.float32)
    return next(node.path for node in session.profile(feed) if node.name == "attend")


@pytest.mark.parametrize(
    ("queries", "keys", "path"), [(150, 200, "tiled"), (10, 3, "tiled"), (3, 1100, "decoding")]
)
@pytest.mark.parametrize("name", TILED)
def test_a_subgraph_of_elementwise_nodes_runs_tile_by_tile(name, queries, keys, path):
    assert check(*TILED[name], queries, keys).startswith(path)


@pytest.mark.parametrize(("queries", "keys"), [(1201, 70), (70, 1201), (611, 613), (4501, 70), (70, 4501)])
@pytest.mark.parametrize(
    "name", ["causal", "relative bias from a table", *(name for name in TILED if "Cos(" in TILED[name][0])]
)
def test_a_function_of_distance_is_right_over_many_diagonals(name, queries, keys):
    assert check(*TILED[name], queries, keys).startswith("tiled")


@pytest.mark.parametrize("name", PLAIN)
def test_any_other_subgraph_takes_the_plain_path_and_says_why(name):
    path = check(*PLAIN[name], 150, 200)
    assert re.fullmatch(
        rf"plain: score_mod needs the whole tensor: node .*\({name}\) does not work element by element", path
    )


def test_scores_that_change_places_take_the_plain_path():
    body = "u = Transpose<perm = [0, 1, 3, 2]>(s)  t = Add(s, u)"
    assert "moves scores" in check(body, lambda s, i, j, o: s + s.swapaxes(2, 3), 70, 70)


def test_a_tiled_prob_mod_goes_with_a_tiled_or_a_plain_score_mod():
    q, k, v = operands(1, (2, 2), 100, 130, 8, 8)
    feed = {"q": q, "k": k, "v": v}
    for (body, in_numpy), path in ((TILED["causal"], "tiled, in two passes"), (PLAIN["CumSum"], "plain")):
        session = flex_session(feed, score_mod=body, prob_mod="t = Cos(s)")
        expected = attend(q, k, v, lambda s, in_numpy=in_numpy: in_numpy(s, *positions(s)[2:], {}), np.cos)
        expect_close(session.run(None, feed)[0], expected, np.float32)
        assert attention.last_path().startswith(path)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "t = Cast<to = 11>(s)",
            r"score_mod: it must keep the type and shape, float32 \[1,2,20,30\], but gave float64",
        ),
        ("t = ReduceSum(s)", r"score_mod: it must keep the type and shape, .* but gave float32 \[1,1,1,1\]"),
        ("t = Add(s, all_queries)", r"score_mod: node .*\(Add\): inputs a \(float32\) and b \(int64\)"),
        (
            "d = Add(i, j)  g = Gather(all_queries, d)  f = Cast<to = 1>(g)  t = Add(s, f)",
            "index 20 is out of range",
        ),
    ],
)
def test_a_mistake_in_a_subgraph_is_named(body, message):
    feed = dict(zip("qkv", operands(1, (2, 2), 20, 30, 8, 8), strict=True))
    with pytest.raises(opweave.Error, match=f"node 'attend' .*{message}"):
        flex_session(feed, score_mod=body).run(None, feed)


def test_one_session_serves_several_threads_and_shapes():
    body, in_numpy = TILED["causal"]
    session = flex_session(dict.fromkeys("qkv"), score_mod=body)

    def run(length):
        q, k, v = operands(1, (2, 1), length, length, 8, 8)
        expected = attend(q, k, v, lambda s: in_numpy(s, *positions(s)[2:], {}))
        expect_close(session.run(None, {"q": q, "k": k, "v": v})[0], expected, np.float32)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, range(1, 300, 7)))


RANDOM = np.random.default_rng(2)
TENSORS = {
    "slopes": RANDOM.random(4) / 50,
    "documents": np.arange(2 * 400, dtype=np.int32).reshape(2, 400) // 45,
    "bias": RANDOM.standard_normal((4, 21)).astype(np.float16),
    "by_key": RANDOM.standard_normal((130, 100)).astype(np.float32),
    "seen": RANDOM.random((100, 130)) < 0.5,
}


@pytest.mark.parametrize(
    ("formula", "in_numpy"),
    [
        ("score + slopes[h] * (k - q)", None),
        ("where(documents[b, q] == documents[b, k], score, -inf)", None),
        ("score + bias[h, min(max(q - k, -10), 10)]", None),
        ("where(seen, score + by_key[k, q], -inf)", None),
        ("-2 ** 2 * score + 7 // 2 - (q - k) // 16 % 3 * 2 ** -1.0", None),
        ("where((k & 3 | 4) ^ 1 == 5 << 1 >> 1, score, sqrt(abs(score)) + expm1(score / 9))", None),
        ("erfc(score) + 3 * normcdf(score - h) + copysign(score, k - q - 0.5)", None),
        ("# A band.\nd = q - k; near = -9 < d <= 30\r\nscore = (score if near and not d == 3\n else -inf)\n",
         lambda s, b, h, q, k: hide_unless((q - k > -9) & (q - k <= 30) & (q - k != 3), s)),
        ("LeakyRelu(score, alpha=-0.5) + cast(k > q, float32) + cast(score * 0 + 2.5, int8) / 2 * h",
         lambda s, b, h, q, k: np.where(s < 0, -0.5 * s, s) + (k > q) + h),
    ],
)  # fmt: skip
def test_a_formula_means_what_it_means_in_python(formula, in_numpy):
    def evaluated(s, b, h, q, k):
        functions = {
            "where": np.where,
            "min": np.minimum,
            "max": np.maximum,
            "sqrt": np.sqrt,
            "expm1": np.expm1,
            **{name: FUNCTIONS[name].numpy for name in ("erfc", "normcdf", "copysign")},
        }
        return eval(
            formula, {**functions, **TENSORS, "inf": np.inf, "score": s, "b": b, "h": h, "q": q, "k": k}
        )

    q, k, v = operands(2, (4, 2), 100, 130, 16, 8)
    actual = ops.FlexAttention(q, k, v, score_mod=Modifier(formula, **TENSORS))
    assert attention.last_path().startswith("tiled")
    expect_close(actual, attend(q, k, v, lambda s: (in_numpy or evaluated)(s, *positions(s))), np.float32)


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"cast", "where", "isnan", "isinf"}))
def test_a_modifier_has_every_function_of_a_spec(name):
    function, q = FUNCTIONS[name], np.float32([0.1, 0.5, 0.9]).reshape(1, 1, 3, 1)
    formula = f"{name}({', '.join(['score', '0.3'][: function.arity])})"
    expected = attend(q, q, q, lambda s: function.numpy(*[s, 0.3][: function.arity]))
    expect_close(ops.FlexAttention(q, q, q, score_mod=formula), expected, np.float32)


def test_a_modifier_sees_its_arrays_as_they_are_at_each_call():
    q, k, v = operands(1, (1, 1), 20, 30, 8, 8)
    lengths = np.array([30])
    modifier = Modifier("where(k < lengths[b], score, -inf)", lengths=lengths)
    for lengths[0] in (30, 7):
        expected = attend(q, k[:, :, : lengths[0]], v[:, :, : lengths[0]])
        expect_close(ops.FlexAttention(q, k, v, score_mod=modifier), expected, np.float32)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("score +", "formula:1:8: expected a value, not the end"),
        ("d = 1\nscore * scroe", "formula:2:9: unknown name 'scroe'"),
        ("tanhh(score)", "formula:1:1: unknown function 'tanhh'"),
        ("where(q, score, 0)", "the condition must be a bool"),
        ("score * (q > k)", "formula:1:7: '*' does not take a bool"),
        ("q >= k", "the result is a bool"),
        ("score score", "formula:1:7: expected an operator, not 'score'"),
        ("score \u2212 1", "expected an operator, not '\u2212'"),
        ("(score", "expected ')', not the end"),
        ("min(score)", "min takes 2 arguments, not 1"),
        ("table[q, k]", "table has shape [3], so it needs 1 indices, not 2"),
        ("table[score]", "an index must be a whole number"),
        ("Softmax(score)", "there is no elementwise operator 'Softmax'"),
        ("(" * 500 + "score" + ")" * 500, "nested too deeply"),
        ("# nothing", "it is empty"),
        (3, "must be a formula or a Modifier, not a int"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_in_a_formula_is_located(formula, message):
    with pytest.raises(opweave.Error, match=re.escape(message)):
        Modifier(formula, table=np.zeros(3))


@pytest.mark.parametrize(
    "condition",
    [
        "abs(q - k) < 64",
        "(q >= k) & (q - k <= 100) | (k < 4)",
        "q // 128 == k // 128",
        "(k - q) // 100 == -2",
        "(q - k) % 200 > 150",
        "~(k * 3 > q * 2 + h * 300) & (-k < 200 - q)",
        "min(q, 300) - max(k, 400) > -150",
        "where(q > 350, k, q) > 500",
        "sorted_ids[b, q] == sorted_ids[b, k]",
        "mixed_ids[b, q] == mixed_ids[b, k]",
        # These wrap around.
        "(k - q) * 4611686018427387904 > 0",
        "k + 9223372036854775500 < 0",
    ],
)
def test_a_mask_that_intervals_prove_hides_only_what_it_should(condition):
    q, k, v = operands(2, (2, 2), 700, 750, 8, 8)
    sorted_ids = np.arange(750) // np.array([[90], [260]])
    tensors = {"sorted_ids": sorted_ids, "mixed_ids": np.where(np.arange(750) % 48 == 20, 1, sorted_ids)}
    names = {"where": np.where, "min": np.minimum, "max": np.maximum, **tensors}

    def masked(scores):
        return hide_unless(eval(condition, names | dict(zip("bhqk", positions(scores), strict=True))), scores)

    actual = ops.FlexAttention(q, k, v, score_mod=Modifier(f"where({condition}, score, -inf)", **tensors))
    expect_close(actual, attend(q, k, v, masked), np.float32)
