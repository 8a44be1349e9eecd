"""Nodes that share a row run in one pass over it, and give the bits that they give one by one."""

import numpy as np
import pytest

import opweave
from helpers import assert_same, parse_model

CONSTANTS = "<int64[1] last = {-1}, int64[2] last_two = {-2, -1}, int64[1] first = {0}, float eps = {1e-6}>"
RMS_NORM = """t = Add(x, r) s = Mul(t, t) m = ReduceMean(s, last) e = Add(m, eps) q = Sqrt(e)
    d = Div(t, q) y = Mul(d, w)"""
CHAINS = {
    "rms_norm": (RMS_NORM, "y, t"),
    "softmax": ("t = Mul(x, w) u = Add(t, r) y = Softmax(u)", "y"),
    "two_axes": ("m = ReduceMax(x, last_two) t = Sub(x, m) y = Exp(t)", "y, m"),
    "dropped_axis": ("t = Mul(x, r) y = ReduceSum<keepdims = 0>(t, last)", "y"),
    "layer_norm": ("t = Add(x, r) u = LayerNormalization(t, w) y = Add(u, t)", "y"),
}


def model_of(body, outputs):
    return parse_model(
        f"(float[A, B, C] x, float[A, B, C] r, float[C] w) => ({outputs}) {CONSTANTS} {{ {body} }}"
    )


def feed_of(shape):
    random = np.random.default_rng(sum(shape))
    x, r = random.standard_normal((2, *shape), np.float32)
    return {"x": x, "r": r, "w": random.standard_normal(shape[-1], np.float32)}


def passes(session, feed):
    return [item.operators for item in session.profile(feed)]


@pytest.mark.parametrize("chain", CHAINS)
def test_a_pass_changes_no_bit_and_no_input_as_shapes_change(chain):
    model = model_of(*CHAINS[chain])
    plain = opweave.Session(model, threads=1, fuse=False)
    sessions = [opweave.Session(model, threads=threads) for threads in (1, 3)]
    for shape in [(3, 67, 771), (0, 5, 8), (9001, 5, 3), (2, 2, 70001), (1, 4, 9), (129, 7, 128)]:
        feed = feed_of(shape)
        feed["r"] = np.asfortranarray(feed["r"]) if shape[0] == 129 else feed["r"]
        expected = plain.run(None, feed)
        for session in sessions * 2:
            for actual, wanted in zip(session.run(None, feed), expected, strict=True):
                assert_same(actual, wanted)
        assert_same(feed["x"], feed_of(shape)["x"])


@pytest.mark.parametrize("chain", CHAINS)
def test_a_chain_is_one_pass(chain):
    assert len(passes(opweave.Session(model_of(*CHAINS[chain])), feed_of((129, 7, 128)))) == 1


def test_a_reduction_across_rows_runs_alone():
    model = model_of("t = Add(x, r) m = ReduceSum(t, first) y = Sub(t, m)", "y")
    feed = feed_of((129, 7, 128))
    session = opweave.Session(model)
    assert len(passes(session, feed)) == 3
    total = feed["x"] + feed["r"]
    np.testing.assert_allclose(session.run(None, feed)[0], total - total.sum(0), atol=1e-4)


@pytest.mark.parametrize("rows", [2, 3000])
def test_rewriting_keeps_float32_between_half_precision_nodes(rows):
    model = parse_model(
        """(float16[N, 64] x) => (y) <int64[1] last = {-1}> {
        s = Mul(x, x) m = ReduceSum(s, last) q = Sqrt(m) y = Div(x, q) }"""
    )
    feed = {"x": np.full((rows, 64), 1000, np.float16)}
    assert_same(opweave.Session(model).run(None, feed)[0], np.zeros((rows, 64), np.float16))
    assert_same(
        opweave.Session(model, rewrite=True).run(None, feed)[0], np.full((rows, 64), 0.125, np.float16)
    )


@pytest.mark.parametrize("other", [(7, 5), (300, 5), (1024, 1)])
def test_an_input_that_is_not_read_may_have_any_shape(other):
    model = parse_model("(float16[N, 256] x, float[A, B] z) => (y) { t = CastLike(x, z) y = Softmax(t) }")
    feed = {"x": np.ones((1024, 256), np.float16), "z": np.ones(other, np.float32)}
    assert_same(opweave.Session(model).run(None, feed)[0], np.full((1024, 256), 1 / 256, np.float32))


def test_rewriting_keeps_a_rounding_that_the_model_asks_for():
    model = parse_model("(float[2] x, float16[2] z) => (y) { t = CastLike(x, z) y = Sub(t, z) }")
    feed = {"x": np.float32([1.0003, 70000]), "z": np.float16([1, 60000])}
    assert_same(opweave.Session(model, rewrite=True).run(None, feed)[0], np.float16([0, np.inf]))
