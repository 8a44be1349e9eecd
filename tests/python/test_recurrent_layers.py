"""RNN, GRU and LSTM against ONNX Runtime and PyTorch, and CausalConvWithState against ONNX's reference."""

import numpy as np
import pytest
import torch
from onnx.reference import ReferenceEvaluator

import opweave
from channel_helpers import assert_tests_pass_on, run_in_onnxruntime
from helpers import NARROWER_INSTRUCTION_SETS, assert_same, raises
from models import HALVES, dtype_of, one_node, run_all

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STATES = {"RNN": 1, "GRU": 1, "LSTM": 2}
# With how many parameters each takes.
BOUNDED = {"Sigmoid": 0, "Tanh": 0, "HardSigmoid": 2, "ScaledTanh": 2, "Softsign": 0}
UNBOUNDED = {"Relu": 0, "Affine": 2, "LeakyRelu": 1, "ThresholdedRelu": 1, "Elu": 1, "Softplus": 0}


def layer_inputs(random, name, steps=3, batch=2, inputs=5, hidden=4, directions=1):
    rows = GATES[name] * hidden
    shapes = [(steps, batch, inputs), (directions, rows, inputs), (directions, rows, hidden)]
    shapes += [(directions, 2 * rows), None, *[(directions, batch, hidden)] * STATES[name]]
    shapes += [(directions, 3 * hidden)] * (name == "LSTM")
    arrays = [shape and random.standard_normal(shape, np.float32) for shape in shapes]
    arrays[1] /= max(inputs, 1) ** 0.5
    arrays[2] /= max(hidden, 1) ** 0.5
    return arrays


def results_of(name, inputs, **settings):
    """After checking that neither threads nor packing at load change a bit."""
    results = run_all(name, *inputs, outputs=1 + STATES[name], **settings)
    weights = [index for index in (1, 2, 3, 7) if index < len(inputs) and inputs[index] is not None]
    others = run_all(name, *inputs, outputs=len(results), threads=3, constants=weights, **settings)
    for result, other in zip(results, others, strict=True):
        assert_same(other, result)
    return results


def random_layer(random, name):
    direction = str(random.choice(["forward", "reverse", "bidirectional"]))
    directions = 1 + (direction == "bidirectional")
    steps, batch = random.integers(1, 7), random.choice([1, 1, 2, 7, 20])
    hidden = int(random.choice([1, 3, 16, 33, 100, 200]))
    inputs = layer_inputs(random, name, steps, batch, random.integers(1, 40), hidden, directions)
    inputs[4] = random.integers(0, steps + 1, batch, np.int32)
    inputs[3:] = [array if random.random() < 0.6 else None for array in inputs[3:]]
    attributes = {"direction": direction, "hidden_size": hidden}
    if random.random() < 0.5:
        attributes["clip"] = 1.5
    if flag := {"GRU": "linear_before_reset", "LSTM": "input_forget"}.get(name):
        attributes[flag] = int(random.integers(2))
    if random.random() < 0.4:
        known = BOUNDED | (UNBOUNDED if "clip" in attributes and steps < 4 else {})
        names = random.choice(list(known), max(GATES[name] - 1, 1) * directions).tolist()
        attributes["activations"] = names
        for key, position in (("activation_alpha", 0), ("activation_beta", 1)):
            # ONNX Runtime's RNN wants a parameter for each activation, whether it takes one or not.
            count = len(names) if name == "RNN" else sum(known[item] > position for item in names)
            values = random.uniform(0.2, 0.8, count).tolist()
            attributes |= {key: values[:1] * count if name == "RNN" else values} if count else {}
    return inputs, attributes


@pytest.mark.parametrize("name", GATES)
def test_seeded_layers_agree_with_onnx_runtime(name):
    random = np.random.default_rng(GATES[name])
    for _ in range(100):
        inputs, attributes = random_layer(random, name)
        expected = run_in_onnxruntime(name, *inputs, outputs=1 + STATES[name], **attributes)
        for actual, wanted in zip(results_of(name, inputs, **attributes), expected, strict=True):
            scale = max(np.abs(wanted).max(), 1)
            np.testing.assert_allclose(actual, wanted, 0, 2e-5 * scale, err_msg=str(attributes), strict=True)


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_agree_too(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "seeded_layers")


@pytest.mark.parametrize(("name", "order"), [("RNN", [0]), ("GRU", [1, 0, 2]), ("LSTM", [0, 3, 1, 2])])
def test_a_long_sequence_in_float64_agrees_with_pytorch(name, order):
    torch.manual_seed(0)
    layer = getattr(torch.nn, name)(3, 40, bidirectional=True, dtype=torch.float64).requires_grad_(False)

    def weights(stem):
        both = np.stack([getattr(layer, f"{stem}_l0{end}").numpy() for end in ("", "_reverse")])
        return both.reshape(2, len(order), -1)[:, order].reshape(both.shape)

    x = torch.randn(900, 31, 3, dtype=torch.float64)
    biases = np.hstack([weights("bias_ih"), weights("bias_hh")])
    inputs = [x.numpy(), weights("weight_ih"), weights("weight_hh"), biases]
    extra = {"linear_before_reset": 1} if name == "GRU" else {}
    y = results_of(name, inputs, direction="bidirectional", **extra)[0]
    np.testing.assert_allclose(y.swapaxes(1, 2).reshape(900, 31, 80), layer(x)[0], 0, 1e-13)


@pytest.mark.parametrize("name", GATES)
def test_neither_the_layout_nor_the_rest_of_the_batch_changes_a_bit(name):
    inputs = layer_inputs(np.random.default_rng(0), name, batch=9, hidden=70, directions=2)
    y, *states = results_of(name, inputs, direction="bidirectional")
    batched = [0, *range(5, 5 + STATES[name])]
    turned = [x.swapaxes(0, 1) if at in batched else x for at, x in enumerate(inputs)]
    turned_y, *turned_states = results_of(name, turned, direction="bidirectional", layout=1)
    assert_same(turned_y, y.transpose(2, 0, 1, 3))
    assert_same(np.stack(turned_states), np.stack(states).swapaxes(1, 2))
    alone = [x[:, 4:5] if at in batched else x for at, x in enumerate(inputs)]
    assert_same(results_of(name, alone, direction="bidirectional")[0], y[:, :, 4:5])


@pytest.mark.parametrize("type_name", HALVES)
def test_16_bit_floats_keep_their_state_in_float32(type_name):
    inputs = layer_inputs(np.random.default_rng(0), "LSTM", steps=20)
    narrow = [None if x is None else x.astype(dtype_of(type_name)) for x in inputs]
    wide = results_of("LSTM", [None if x is None else x.astype(np.float32) for x in narrow])
    for actual, expected in zip(results_of("LSTM", narrow), wide, strict=True):
        assert_same(actual, expected.astype(dtype_of(type_name)))


@pytest.mark.parametrize("empty", ["steps", "batch", "inputs", "hidden"])
def test_any_axis_may_be_empty(empty):
    inputs = layer_inputs(np.random.default_rng(0), "LSTM", **{empty: 0})
    y, h, c = results_of("LSTM", inputs)
    assert y.shape == (len(inputs[0]), *inputs[5].shape) and h.shape == c.shape == inputs[5].shape
    assert_same(h, y[-1] if len(y) else np.zeros_like(h))


def test_any_output_may_be_left_out():
    inputs = layer_inputs(np.random.default_rng(0), "LSTM")
    model, feed = one_node("LSTM", inputs, outputs=3)
    model.graph.node[0].output[:2] = ["", ""]
    del model.graph.output[:2]
    y, _, c = results_of("LSTM", inputs)
    assert_same(opweave.Session(model).run(None, feed)[0], c)
    assert_same(opweave.ops.LSTM(*inputs), y)


@pytest.mark.parametrize(
    ("changed", "attributes", "message"),
    [
        ({}, {"hidden_size": 5}, "r must be [directions, gates * hidden, hidden], which is [1,20,5] here"),
        ({}, {"direction": "bidirectional"}, "which is [2,?,?] here, but has shape [1,16,4]"),
        ({}, {"activations": ["Tanh"]}, "3 in all, but has 1"),
        ({}, {"activations": ["Tanh", "Gelu", "Tanh"]}, "unknown activation 'Gelu'"),
        ({}, {"clip": -1.0}, "clip must be above 0"),
        ({0: np.zeros((3, 2, 6), np.float32)}, {}, "x must be [steps, batch, inputs], which is [?,?,5] here"),
        ({3: np.zeros((1, 16), np.float32)}, {}, "which is [1,32] here"),
        ({4: np.array([1, 4], np.int32)}, {}, "sequence_lens has 4 for sequence 1, but x has 3 steps"),
        ({4: np.array([-1, 1], np.int32)}, {}, "sequence_lens has -1"),
        ({6: np.zeros((1, 3, 4), np.float32)}, {}, "initial_c must be [directions, batch, hidden]"),
    ],
)
def test_a_contradiction_is_named(changed, attributes, message):
    inputs = [changed.get(at, x) for at, x in enumerate(layer_inputs(np.random.default_rng(0), "LSTM"))]
    for constants in ([], [1, 2, 3, 7]):
        with raises(message):
            run_all("LSTM", *inputs, constants=constants, **attributes)


@pytest.mark.parametrize(("channels", "taps", "dilation"), [(1, 3, 1), (40, 4, 1), (17, 3, 5), (16, 1, 2)])
def test_a_causal_convolution_goes_on_from_its_state(channels, taps, dilation):
    random = np.random.default_rng(0)
    shapes = (2, channels, 30), (channels, 1, taps), channels
    x, *weights = (random.standard_normal(shape, np.float32) for shape in shapes)
    settings = {"outputs": 2, "dilation": dilation, "activation": "silu"}
    whole, last = run_all("CausalConvWithState", x, *weights, **settings)
    model, feed = one_node("CausalConvWithState", [x, *weights], **settings)
    for actual, expected in zip((whole, last), ReferenceEvaluator(model).run(None, feed), strict=True):
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-6, strict=True)
    state, pieces = None, []
    for piece in np.split(x, [1, 1, 3, 20], axis=2):
        output, state = run_all("CausalConvWithState", piece, *weights, state, constants=[1, 2], **settings)
        pieces.append(output)
    assert_same(np.concatenate(pieces, 2), whole)
    assert_same(state, last)
