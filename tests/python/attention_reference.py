"""Attention in float64, through the whole score matrix."""

import ml_dtypes
import numpy as np


def operands(batch, heads, queries, keys, size, value_size, dtype=np.float32):
    random = np.random.default_rng([batch, *heads, queries, keys, size])
    shapes = [(heads[0], queries, size), (heads[1], keys, size), (heads[1], keys, value_size)]
    return [random.standard_normal((batch, *shape)).astype(dtype) for shape in shapes]


def positions(scores):
    """b, h, q and k, each along its own axis."""
    return np.ix_(*map(np.arange, scores.shape))


def attend(q, k, v, score_mod=np.asarray, prob_mod=np.asarray, scale=None):
    k, v = (np.repeat(array.astype(np.float64), q.shape[1] // k.shape[1], 1) for array in (k, v))
    scores = q.astype(np.float64) @ k.swapaxes(2, 3) * (scale or max(q.shape[3], 1) ** -0.5)
    scores = np.broadcast_to(score_mod(scores), scores.shape)
    peak = scores.max(-1, keepdims=True, initial=-np.inf)
    weights = np.exp(scores - np.where(np.isinf(peak), 0, peak))
    total = weights.sum(-1, keepdims=True)
    return prob_mod(weights / np.where(total == 0, 1, total)) @ v


def expect_close(actual, expected, dtype):
    """Within one rounding to the type, and the error of its arithmetic at the scale of the result."""
    assert (actual.dtype, actual.shape) == (dtype, expected.shape)
    arithmetic = (1e-13 if dtype == np.float64 else 1e-5) * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(
        actual.astype(np.float64), expected, float(ml_dtypes.finfo(dtype).eps), arithmetic, equal_nan=False
    )
