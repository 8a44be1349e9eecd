"""Damaged and hostile models."""

import numpy as np
import pytest
from onnx import TensorProto

import opweave
from helpers import model_that_returns, parse_model, raises


def external(location, **settings):
    tensor = TensorProto(name="w", data_type=TensorProto.UINT8, dims=[4], data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **settings}.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (
            TensorProto(name="w", data_type=1, dims=[3], raw_data=b"1234"),
            "float32 [3] needs 12 bytes, but there are 4",
        ),
        (TensorProto(name="w", data_type=1, dims=[2**40], float_data=[1]), "float32 [1099511627776] needs"),
        (TensorProto(name="w", data_type=1, dims=[-1]), "shape [-1] has a negative dimension"),
        (
            TensorProto(name="w", data_type=14, dims=[2], raw_data=b"1"),
            "element type complex64 is not supported",
        ),
        (external("../secret"), "external data '../secret' lies outside the model's folder"),
        (external("link"), "external data 'link' lies outside the model's folder"),
        (external("/etc/hostname"), "external data '/etc/hostname' lies outside the model's folder"),
        (external("up/secret"), "external data 'up/secret' lies outside the model's folder"),
        (
            TensorProto(name="w", data_type=1, dims=[2**32, 2**32]),
            "shape [4294967296,4294967296] is too large",
        ),
        (external("absent"), "cannot open"),
        (external("data", offset=1), "external data 'data' has 4 bytes, too few for 4 at offset 1"),
        (external("data", length=3), "uint8 [4] needs 4 bytes, but there are 3"),
        (external("data", offset=-1), "external data has offset '-1'"),
    ],
)
def test_a_bad_initializer_is_named(tensor, message, tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    for path in (tmp_path / "secret", folder / "data"):
        path.write_bytes(b"1234")
    (folder / "link").symlink_to(tmp_path / "secret")
    (folder / "up").symlink_to(tmp_path)
    (folder / "m.onnx").write_bytes(model_that_returns(tensor).SerializeToString())
    with raises(f"m.onnx: initializer 'w': {message}"):
        opweave.Session(folder / "m.onnx")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (b"", "it has no graph"),
        (b"not a model", "truncated or damaged"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("absent.onnx", "cannot open absent.onnx: No such file"),
        (".", "not a regular file"),
        (7, "a model must be a path or bytes, not int"),
        (model_that_returns(external("data")), "load the model from its path"),
        (parse_model("(float x) => (float y) { [c] y = Convolve(x, x) }"), "node 'c' (Convolve): no kernel"),
        (
            parse_model("(bool x) => (bool y) { y = And(x) }"),
            "node that computes 'y' (And): expected 2 inputs",
        ),
        (parse_model("(bool x) => (bool y) { y = Not<axis = 1>(x) }"), "unknown attribute 'axis'"),
        (
            parse_model("(x) => (y) { [a] y = Neg(z) [b] z = Neg(y) }"),
            "node 'a' (Neg): it depends on its own output",
        ),
        (parse_model("(x) => (y) { [a] y = Neg(z) }"), "node 'a' (Neg): input 'z' is not defined"),
        (
            parse_model("(x) => (y) { y = Neg(x) [b] y = Abs(x) }"),
            "node 'b' (Abs): output 'y' is already defined",
        ),
        (parse_model("(x, x) => (y) { y = Neg(x) }"), "input 'x' is declared twice"),
        (parse_model("(x) => (y) { z = Neg(x) }"), "output 'y' is not computed by any node"),
        (
            parse_model("(x) => (y) { [a] y = Softmax<axis = 1.5>(x) }"),
            "node 'a' (Softmax): attribute 'axis' must be",
        ),
        (parse_model("(bool x) => (bool y) { y = other.Not(x) }"), "imports no opset for domain other"),
        (parse_model("(bool x) => (bool y) { y = Where(x, x, x) }", opset=6), "needs opset 9 or later"),
        (
            parse_model("(map(int64, seq(float)) x) => (bool y) { y = Not(x) }"),
            "input 'x' is not a dense tensor",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_model_is_refused_when_it_is_loaded(model, message):
    with raises(message):
        opweave.Session(model)


def test_a_file_that_is_cut_short_anywhere_is_refused():
    model = parse_model("(float[2] x) => (float[2] y) <float[2] w = {1, 2}> { t = Add(x, w) y = Neg(t) }")
    del model.opset_import[1:]
    whole = model.SerializeToString()
    for length in range(len(whole)):
        with pytest.raises(opweave.Error):
            opweave.Session(whole[:length])


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("Gather(x, seven)", "index 7 is out of range"),
        ("Softmax<axis = 7>(x)", "axis 7 is out of range"),
        ("ReduceSum(x, seven)", "axis 7 is out of range"),
    ],
)
def test_an_index_or_an_axis_out_of_range_names_its_node(node, message):
    session = opweave.Session(parse_model(f"(x) => (y) <int64[1] seven = {{7}}> {{ [bad] y = {node} }}"))
    with pytest.raises(opweave.Error, match=f"node 'bad' .*{message}"):
        session.run(None, {"x": np.ones((2, 3), np.float32)})
