"""The operators of `com.microsoft`, against ONNX Runtime over seeded attributes and shapes."""

import ml_dtypes
import numpy as np
import onnx
import pytest

import opweave
from channel_helpers import assert_tests_pass_on
from helpers import NARROWER_INSTRUCTION_SETS, assert_same, raises
from microsoft_calls import CALLS, Draws
from models import one_node
from ort_helpers import ort_session


def model_of(name, inputs, settings, constants=()):
    attributes = dict(settings)
    constants = {*constants, *attributes.pop("held", ())}
    own_opset = (
        [onnx.helper.make_attribute("opset", attributes.pop("opset"))] if "opset" in attributes else []
    )
    model, feed = one_node(name, inputs, opset=21, domain="com.microsoft", constants=constants, **attributes)
    model.graph.node[0].attribute.extend(own_opset)
    for item in model.graph.input:
        item.CopyFrom(
            onnx.helper.make_tensor_value_info(
                item.name, item.type.tensor_type.elem_type, feed[item.name].shape
            )
        )
    return model, feed


@pytest.mark.parametrize("name", CALLS)
def test_seeded_calls_agree_with_onnx_runtime(name):
    for seed in range(40):
        inputs, settings = CALLS[name](Draws(seed))
        model, feed = model_of(name, inputs, settings)
        expected = ort_session(model, threads=1).run(None, feed)
        actual = opweave.Session(model, threads=1).run(None, feed)
        weights = [at for at, x in enumerate(inputs) if at and x is not None]
        model, feed = model_of(name, inputs, settings, constants=weights)
        for ours, packed, theirs in zip(
            actual, opweave.Session(model, threads=3).run(None, feed), expected, strict=True
        ):
            assert_same(packed, ours)
            assert ours.dtype == theirs.dtype
            # A quotient that is all but a tie may round either way.
            slack = 1 if ours.itemsize == 1 else 2e-5 * np.abs(theirs).max(initial=1)
            np.testing.assert_allclose(
                ours.astype(float), theirs.astype(float), 0, slack, err_msg=f"seed {seed}", strict=True
            )
            assert ours.itemsize > 1 or (ours != theirs).sum() <= 1 + 0.05 * ours.size


@pytest.mark.parametrize("level", [0, 4])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_narrow_weights_keep_to_the_error_of_their_accuracy_level(bits, level):
    for seed in range(25):
        inputs, settings = CALLS["MatMulNBits"](Draws(seed), bits)
        a, *weights, _ = inputs
        settings["accuracy_level"] = 0

        def product(a, **changed):
            model, feed = model_of("MatMulNBits", [a, *weights], settings | changed)  # noqa: B023
            return opweave.Session(model, threads=3).run(None, feed)[0]

        unpacked = product(np.eye(settings["K"], dtype=np.float32)).astype(float)
        # Rounding to int8 moves each input by half a step at most.
        moved = np.abs(a).max(-1, keepdims=True) / 254 * (level == 4) + 1e-6 * np.abs(a)
        assert (np.abs(product(a, accuracy_level=level) - a @ unpacked) <= moved @ np.abs(unpacked)).all()


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "narrow_weights or (seeded and MatMul)")


@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "message"),
    [
        ("MatMulNBits", {2: np.ones((1, 999), np.float32)}, {}, "scales has shape [1,999], but K"),
        ("MatMulNBits", {4: np.zeros(3, np.int32)}, {}, "g_idx is not supported"),
        ("MatMulNBits", {}, {"bits": 3}, "bits must be 2, 4 or 8, not 3"),
        ("MatMulNBits", {}, {"weight_prepacked": 1}, "weight_prepacked 1 is not supported"),
        ("GroupQueryAttention", {11: np.zeros(2, np.float32)}, {}, "input head_sink is not supported"),
        ("GroupQueryAttention", {}, {"smooth_softmax": 1}, "smooth_softmax 1 is not supported"),
        ("GroupQueryAttention", {}, {"k_quant_type": "PER_TENSOR"}, "k_quant_type"),
        ("GroupQueryAttention", {}, {"kv_cache_bit_width": 4}, "kv_cache_bit_width"),
        ("MultiHeadAttention", {9: np.zeros(2, np.int32)}, {}, "input cache_indirection is not supported"),
        ("Attention", {}, {"do_rotary": 1}, "do_rotary 1 is not supported"),
        ("RotaryEmbedding", {1: np.array([10**6])}, {}, "too few for"),
        ("EmbedLayerNormalization", {2: np.zeros((0, 8), ml_dtypes.bfloat16)}, {}, "word_embedding"),
    ],
)
def test_what_is_wrong_or_not_implemented_is_refused_by_name(name, inputs, attributes, message):
    given, settings = CALLS[name](Draws(0))
    given = dict(enumerate(given)) | inputs
    model, feed = model_of(name, [given.get(at) for at in range(max(given) + 1)], settings | attributes)
    with raises(message):
        opweave.Session(model).run(None, feed)
