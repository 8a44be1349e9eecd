"""A cache that stays in place, SmolLM2, and the example that chats with it."""

import re
import subprocess
import sys

import numpy as np
import pytest
from onnx import helper

import opweave
from helpers import ROOT, assert_same, raises, run
from models import one_node
from opweave_bench.decoder import BoundDecoder, Decoder, smollm_path
from opweave_bench.peers import onnxruntime_session


def step_of(cache, length, random):
    """The inputs of GroupQueryAttention for one more token, with 4 heads of queries on 2 of keys."""
    q, k, v = (random.standard_normal((1, 1, heads * 16), np.float32) for heads in (4, 2, 2))
    inputs = [q, k, v, *cache, np.int32([length]), np.int32(length + 1)]
    return one_node(
        "GroupQueryAttention",
        inputs,
        opset=21,
        outputs=3,
        domain="com.microsoft",
        num_heads=4,
        kv_num_heads=2,
    )


def test_a_step_in_place_writes_its_own_token_alone():
    random = np.random.default_rng(0)
    cache = random.standard_normal((2, 1, 2, 6, 16), np.float32)
    for length in range(6):
        model, feed = step_of(cache, length, random)
        session, before = opweave.Session(model), cache.copy()
        y, *present = session.run(None, feed)
        assert_same(cache, before)
        assert_same(session.run(["y0"], feed, out={"y1": cache[0], "y2": cache[1]})[0], y)
        before[..., length, :] = np.stack(present)[..., length, :]
        assert_same(cache, before)
        assert_same(cache[0, 0, :, length].ravel(), feed["x1"].ravel())


def test_another_reader_of_the_past_does_not_see_the_new_token():
    cache = np.ones((2, 1, 2, 6, 16), np.float32)
    model, feed = step_of(cache, 3, np.random.default_rng(0))
    model.graph.node.append(helper.make_node("Sub", ["y1", "x3"], ["change"]))
    model.graph.output.append(helper.make_empty_tensor_value_info("change"))
    (change,) = opweave.Session(model).run(["change"], feed, out={"y1": cache[0], "y2": cache[1]})
    assert_same(change, cache[0] - 1)
    assert_same(change[0, :, 3].ravel(), feed["x1"].ravel() - 1)


def test_a_full_cache_is_an_error_and_stays_as_it_was():
    cache = np.ones((2, 1, 2, 6, 16), np.float32)
    model, feed = step_of(cache, 6, np.random.default_rng(0))
    with raises("cache is full"):
        opweave.Session(model).run(["y0"], feed, out={"y1": cache[0], "y2": cache[1]})
    assert (cache == 1).all()


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("int4", 0.1), pytest.param("fp32", 1e-4, marks=pytest.mark.exhaustive)]
)
def test_smollm_decodes_as_in_onnx_runtime(precision, tolerance):
    """In int4 each side rounds its activations to int8, in its own way."""
    path, tokens = smollm_path(precision), np.random.default_rng(0).integers(10, 10_000, 40).tolist()
    decoders = (
        Decoder(opweave.Session(path, rewrite=True), 64),
        BoundDecoder(onnxruntime_session(path, 2), 64),
    )
    for piece in (tokens[:29], tokens[29:30], tokens[30:31], tokens[31:]):
        ours, theirs = (decoder.feed(piece) for decoder in decoders)
        assert np.abs(ours - theirs).mean() <= tolerance * theirs.std()


def test_the_example_answers_a_question():
    output = run(sys.executable, ROOT / "examples/chat.py", "What is the capital of France?", "--tokens", 20)
    assert "Paris" in output
    assert re.search(r"\d+ tokens per second in the prompt, and \d+ in the answer", output)


def test_the_example_refuses_a_question_that_would_fill_the_cache():
    command = [sys.executable, ROOT / "examples/chat.py", "why " * 3000]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout) == (1, "")
    assert "the cache only 2048 places" in ended.stderr
