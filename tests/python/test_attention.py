"""FlexAttention and Attention against a float64 reference that builds the whole score matrix."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import opweave
from attention_reference import attend, expect_close, operands, positions
from opweave import attention, ops

FLOATS = [np.float32, np.float64, np.float16, ml_dtypes.bfloat16]
# Around the widths of a vector, a strip and a key tile, and past the decoding path's limit and its stretch.
LENGTHS = st.sampled_from([0, 1, 2, 7, 8, 9, 16, 23, 47, 48, 49, 63, 64, 65, 130, 200])
SHAPES = st.tuples(
    st.integers(1, 2),
    st.sampled_from([(1, 1), (3, 3), (4, 2), (5, 1)]),
    LENGTHS,
    LENGTHS | st.sampled_from([1025, 2100]),
    st.sampled_from([0, 1, 3, 16, 17, 40]),
    st.sampled_from([0, 1, 5, 16, 50]),
)
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)

SCORE_MODS = {
    None: lambda s, b, h, q, k: s,
    "where(q >= k, score, -inf)": lambda s, b, h, q, k: np.where(q >= k, s, -np.inf),
    "where(k > q + 100, score, -inf)": lambda s, b, h, q, k: np.where(k > q + 100, s, -np.inf),
    "score + where(abs(q - k) < 20 and q % 7 != 3, 0, -inf)": lambda s, b, h, q, k: np.where(
        (abs(q - k) < 20) & (q % 7 != 3), s, -np.inf
    ),
    "2 * tanh(score / 2) + (h - b) * (k - q) / 512.0": lambda s, b, h, q, k: (
        2 * np.tanh(s / 2) + (h - b) * (k - q) / 512
    ),
    "score if h != 1 else -inf": lambda s, b, h, q, k: np.where(h != 1, s, -np.inf),
}
PROB_MODS = {None: lambda p: p, "sqrt(prob) + 0.001": lambda p: np.sqrt(p) + 0.001}


@seeded
@example((2, (4, 2), 0, 9, 3, 5), np.float32, "where(q >= k, score, -inf)", None)
@given(SHAPES, st.sampled_from(FLOATS), st.sampled_from(list(SCORE_MODS)), st.sampled_from(list(PROB_MODS)))
def test_flex_attention_matches_the_reference(shape, dtype, score_mod, prob_mod):
    q, k, v = operands(*shape, dtype=dtype)
    actual = ops.FlexAttention(q, k, v, score_mod=score_mod, prob_mod=prob_mod)
    assert not attention.last_path().startswith("plain")
    expect_close(
        actual, attend(q, k, v, lambda s: SCORE_MODS[score_mod](s, *positions(s)), PROB_MODS[prob_mod]), dtype
    )


@seeded
@given(
    SHAPES,
    st.sampled_from(FLOATS),
    st.sampled_from([None, bool, np.float32]),
    st.booleans(),
    st.sampled_from([(-1, -1), (5, -1), (70, 3), (0, 0)]),
    st.sampled_from([0.0, 2.0]),
    st.sampled_from(["none", "past", "padded"]),
    st.sampled_from([1, 4]),
)
def test_standard_attention_matches_the_reference(
    shape, dtype, mask_type, causal, window, cap, cache, outputs
):
    q, k, v = operands(*shape, dtype=dtype)
    batch, _, queries, keys, *_ = shape
    random = np.random.default_rng(keys)
    inputs = {"k": k, "v": v}
    offset, limit = np.zeros(batch, int), np.full(batch, keys)
    if cache == "past":
        offset[:] = past = keys // 2
        inputs = {
            "k": k[:, :, past:],
            "v": v[:, :, past:],
            "past_key": k[:, :, :past],
            "past_value": v[:, :, :past],
        }
    if cache == "padded":
        inputs["nonpad_kv_seqlen"] = limit = random.integers(0, keys + 1, batch)
        offset = limit - queries
    bias = np.zeros((batch, 1, queries, keys))
    if mask_type:
        # Whole tiles are hidden, whole tiles are clear, and the rest is mixed.
        seen = random.random(bias.shape) < np.resize(np.repeat([1, 0, 0.7], 64), keys)
        bias = np.where(seen, 0 if mask_type is bool else random.integers(0, 2, bias.shape), -np.inf)
        inputs["attn_mask"] = seen if mask_type is bool else bias.astype(mask_type)

    def score_mod(scores):
        b, _, i, j = positions(scores)
        ahead = j - (i + offset[b])
        left, right = window[0], 0 if causal else window[1]
        seen = (j < limit[b]) & ((left < 0) | (-ahead <= left)) & ((right < 0) | (ahead <= right))
        return np.where(seen, (cap * np.tanh(scores / cap) if cap else scores) + bias, -np.inf)

    settings = {
        "is_causal": causal,
        "softcap": cap,
        "left_window_size": window[0],
        "right_window_size": window[1],
    }
    results = ops.Attention(q, **inputs, **settings, outputs=outputs)
    assert attention.last_path().startswith("plain") == (outputs == 4)
    expect_close(results[0] if outputs > 1 else results, attend(q, k, v, score_mod), dtype)
    if outputs > 1:
        assert results[1].tobytes() == k.tobytes()
        assert results[2].tobytes() == v.tobytes()


@pytest.mark.parametrize("queries", [2, 70])
@pytest.mark.parametrize("scale", [1e4, 1e30])
def test_very_large_scores_pick_the_best_key(queries, scale):
    # Whole numbers make every score exact, ties included.
    q, k, v = (np.round(2 * array) for array in operands(1, (2, 1), queries, 1300, 8, 4))
    power_of_two = 2.0 ** np.round(np.log2(scale))
    expect_close(
        ops.FlexAttention(q, k, v, scale=power_of_two), attend(q, k, v, scale=power_of_two), np.float32
    )


@pytest.mark.parametrize("queries", [2, 70])
def test_a_nan_score_spoils_its_own_row_alone(queries):
    q, k, v = operands(1, (1, 1), queries, 1300, 8, 4)
    result = ops.FlexAttention(q, k, v, score_mod="where(q == 1 and k == 1100, nan, score)")
    assert np.array_equal(np.isnan(result).all(-1).ravel(), np.arange(queries) == 1)
    assert np.isnan(result).sum() == 4


@pytest.mark.parametrize("queries", [2, 70])
def test_only_minus_infinity_proves_that_a_tile_can_be_skipped(queries):
    # 192 keys end a tile on both paths.
    q, k, v = operands(1, (2, 2), queries, 256, 8, 4)
    expected = attend(q, k[:, :, :192], v[:, :, :192])
    spoilt = np.where(np.arange(256)[:, None] < 192, v, np.nan)
    for formula in (
        "where(k < 192, score, -inf)",
        "score + where(k < 192, 0, -inf)",
        "log(where(k < 192, 1, 0)) + score",
    ):
        expect_close(ops.FlexAttention(q, k, spoilt, score_mod=formula), expected, np.float32)
    # A row of large finite scores is not masked: its keys weigh the same.
    finite = ops.FlexAttention(q, k, v, score_mod="where(k < 0, score, -3e38)")
    expect_close(
        finite, np.broadcast_to(v.astype(np.float64).mean(2, keepdims=True), finite.shape), np.float32
    )


@pytest.mark.parametrize("queries", [1, 200])
def test_threads_and_layout_change_no_bit(queries):
    q, k, v = operands(2, (4, 2), queries, 2100, 24, 20)
    results = []
    for threads, layout in ((1, np.asarray), (3, np.asarray), (3, np.asfortranarray)):
        opweave.set_threads(threads)
        results.append(
            ops.FlexAttention(*map(layout, (q, k, v)), score_mod="where(k % 300 < 100 + q, score, -inf)")
        )
    opweave.set_threads(None)
    assert len({result.tobytes() for result in results}) == 1


def test_the_result_can_go_into_the_callers_array():
    q, k, v = operands(1, (2, 1), 20, 30, 8, 6)
    out = np.empty((1, 2, 20, 12), np.float32)[..., ::2]
    assert ops.FlexAttention(q, k, v, out=out) is out
    expect_close(out, attend(q, k, v), np.float32)


def test_softmax_precision_is_the_type_that_a_modifier_sees():
    q, k, v = operands(1, (1, 1), 20, 30, 8, 4)
    # float32 loses the score beside 2^30, and float64 keeps it.
    formula = "(score + 1073741824) - 1073741824"
    expect_close(
        ops.FlexAttention(q, k, v, score_mod=formula, softmax_precision="float64"),
        attend(q, k, v),
        np.float32,
    )
    expect_close(ops.FlexAttention(q, k, v, score_mod=formula), attend(q, k, v, np.zeros_like), np.float32)
    # In float16 the scores of the first keys overflow to -inf.
    narrow = ops.FlexAttention(
        q, k, v, score_mod="where(k < 10, -300.0, 0.0) * 300", softmax_precision=np.float16
    )
    expect_close(narrow, attend(q, k[:, :, 10:], v[:, :, 10:], np.zeros_like), np.float32)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (((1, 2, 3), (1, 2, 3), (1, 2, 3)), "must have rank 4"),
        (((1, 3, 2, 4), (1, 2, 2, 4), (1, 2, 2, 4)), "heads of Q must be a multiple"),
        (((1, 2, 2, 4), (1, 0, 2, 4), (1, 0, 2, 4)), "heads of Q must be a multiple"),
        (((1, 2, 2, 4), (1, 2, 2, 5), (1, 2, 2, 4)), "the same head size"),
        (((1, 2, 2, 4), (1, 2, 2, 4), (1, 2, 3, 4)), "the same heads and length"),
        (((2, 2, 2, 4), (1, 2, 2, 4), (1, 2, 2, 4)), "the same batch size"),
    ],
)
def test_shapes_that_do_not_fit_are_named(shapes, message):
    with pytest.raises(opweave.Error, match=f"FlexAttention: Q .* {message}"):
        ops.FlexAttention(*(np.zeros(shape, np.float32) for shape in shapes))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"attn_mask": np.zeros((3, 5), bool)}, r"cannot broadcast attn_mask \[3,5\]"),
        ({"attn_mask": np.zeros((4, 6), bool)}, r"cannot broadcast attn_mask \[4,6\]"),
        ({"past_key": np.zeros((1, 1, 2, 8), np.float32)}, "must be given together"),
        ({"nonpad_kv_seqlen": [6]}, "lengths from 0 to 5"),
        ({"left_window_size": -2}, "left_window_size must be -1 or more"),
        ({"qk_matmul_output_mode": 4}, "must be from 0 to 3"),
        ({"softmax_precision": "int32"}, "must be a type of float"),
    ],
)
def test_bad_arguments_of_standard_attention_are_named(arguments, message):
    with pytest.raises(opweave.Error, match=message):
        ops.Attention(*operands(1, (2, 1), 4, 5, 8, 8), **arguments)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("rotated", [2, 34, 70])
def test_rotary_embedding_multiplies_pairs_by_a_complex_number(dtype, interleaved, rotated):
    random = np.random.default_rng(0)
    x = random.standard_normal((2, 3, 300, 70)).astype(dtype)
    angles = random.uniform(0, 7, (50, rotated // 2))
    cos, sin, ids = (
        np.cos(angles).astype(dtype),
        np.sin(angles).astype(dtype),
        random.integers(-50, 50, (2, 300)),
    )
    real, imaginary = (
        (np.s_[0:rotated:2], np.s_[1:rotated:2])
        if interleaved
        else (np.s_[: rotated // 2], np.s_[rotated // 2 : rotated])
    )
    expected = x.astype(np.float64)
    turned = (expected[..., real] + 1j * expected[..., imaginary]) * (cos + 1j * sin.astype(np.float64))[ids][
        :, None
    ]
    expected[..., real], expected[..., imaginary] = turned.real, turned.imag
    settings = {"interleaved": interleaved, "rotary_embedding_dim": rotated}
    expect_close(ops.RotaryEmbedding(x, cos, sin, ids, **settings), expected, dtype)
    flat = ops.RotaryEmbedding(
        x.transpose(0, 2, 1, 3).reshape(2, 300, 210), cos[ids], sin[ids], num_heads=3, **settings
    )
    expect_close(flat.reshape(2, 300, 3, 70).transpose(0, 2, 1, 3), expected, dtype)
    with pytest.raises(opweave.Error, match="position 50 is out of range"):
        ops.RotaryEmbedding(x, cos, sin, np.full_like(ids, 50), **settings)
