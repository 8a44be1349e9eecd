"""What Session shares with onnxruntime.InferenceSession, which gives the expected values."""

import dataclasses
import queue

import numpy as np
import onnx
import pytest

import opweave
from helpers import assert_same, parse_model, raises
from ort_helpers import ort_session, quiet_options

X = np.float32([[1, -2], [-3, 4]])


@pytest.fixture
def model():
    model = parse_model("(float[N, 2] x) => (float[N, 2] y, float[N, 2] z) { y = Relu(x) z = Neg(x) }")
    model.MergeFrom(onnx.ModelProto(producer_name="é", domain="org.x", doc_string="text", model_version=7))
    model.graph.doc_string = "more"
    onnx.helper.set_model_props(model, {"labels": "a,b", "empty": ""})
    return model


def test_the_metadata_is_onnx_runtime_s(model):
    ours, theirs = opweave.Session(model).get_modelmeta(), ort_session(model).get_modelmeta()
    assert ours.custom_metadata_map == {"labels": "a,b", "empty": ""}
    for name, value in dataclasses.asdict(ours).items():
        assert value == getattr(theirs, name)


def test_it_takes_the_arguments_of_an_inference_session(model):
    providers = ["CPUExecutionProvider"]
    for session in (
        opweave.Session(model, quiet_options(1), providers),
        opweave.Session(model, quiet_options(1), None),
        opweave.Session(model, sess_options=quiet_options(1), providers=providers, provider_options=[{}]),
    ):
        assert session.__getstate__()["options"].items() >= {"threads": 1, "fuse": True}.items()
        assert session.get_providers() == list(session.get_provider_options()) == ["OpweaveExecutionProvider"]
    with raises("sess_options must be SessionOptions, not a dict"):
        opweave.Session(model, sess_options={})


@pytest.mark.parametrize("load", [opweave.Session, ort_session])
def test_a_binding_fills_the_caller_s_memory(model, load):
    session, z = load(model), np.empty_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, X.shape, X.ctypes.data)
    binding.bind_output("z", "cpu", 0, onnx.TensorProto.FLOAT, z.shape, z.ctypes.data)
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    assert_same(z, -X)
    assert_same(binding.get_outputs()[1].numpy(), np.maximum(X, 0))
    binding.bind_cpu_input("x", 2 * X)
    session.run_with_iobinding(binding)
    assert_same(binding.copy_outputs_to_cpu()[0], -2 * X)


def test_a_binding_copies_sequences_and_empty_optionals():
    nodes = "s = SequenceConstruct(x) o = Optional<type = float[2]>()"
    session = opweave.Session(
        parse_model(f"(float[2, 2] x) => (seq(float) s, optional(float[2]) o) {{ {nodes} }}")
    )
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    binding.bind_output("s")
    binding.bind_output("o")
    session.run_with_iobinding(binding)
    (first,), nothing = binding.copy_outputs_to_cpu()
    assert_same(first, X)
    assert nothing is None
    assert not np.shares_memory(first, binding.results[0][0])


def test_a_bad_binding_is_named(model):
    session = opweave.Session(model)
    binding = session.io_binding()
    with raises("no output is bound"):
        session.run_with_iobinding(binding)
    with raises("'y' must be bound on 'cpu', not on 'cuda'"):
        binding.bind_output("y", "cuda")
    with raises("'x' cannot be bound with shape [2] at address 0"):
        binding.bind_input("x", "cpu", 0, np.float32, [2], 0)


def test_an_asynchronous_run_reports_its_outputs_or_its_error(model):
    session, reports = opweave.Session(model), queue.Queue()
    session.run_async(["z"], {"x": X}, lambda *report: reports.put(report), "mine")
    (z,), *rest = reports.get(timeout=60)
    assert_same(z, -X)
    assert rest == ["mine", ""]
    session.run_async(None, {}, lambda *report: reports.put(report), None)
    assert reports.get(timeout=60) == ([], None, "input 'x' is missing")
