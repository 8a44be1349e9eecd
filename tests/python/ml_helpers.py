"""Runs one node of ai.onnx.ml, or a converted model, here and in ONNX Runtime."""

import numpy as np
from onnx import helper, numpy_helper

import opweave
from models import ML
from ort_helpers import ort_session


def ml_model(name, declared, outputs=1, opset=3, domain=ML, **attributes):
    """`declared` is an array, whose type the input `x` takes, or the input's TypeProto."""
    if isinstance(declared, np.ndarray):
        declared = helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(declared.dtype), None)
    attributes = {
        key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        for key, value in attributes.items()
        if not isinstance(value, list) or value
    }
    node = helper.make_node(name, ["x"], ["y", "z"][:outputs], "subject", domain=domain, **attributes)
    results = [helper.make_empty_tensor_value_info(key) for key in node.output]
    graph = helper.make_graph([node], name, [helper.make_value_info("x", declared)], results)
    opsets = [helper.make_opsetid(*item) for item in {"": 20, domain: opset}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def run_ml(name, x, threads=1, **settings):
    return opweave.Session(ml_model(name, x, **settings), threads).run(None, {"x": x})


def assert_same_results(ours, theirs, tolerance=1e-5):
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        np.testing.assert_allclose([ours[key] for key in theirs], list(theirs.values()), tolerance, tolerance)
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same_results(*pair, tolerance)
    elif theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def assert_agrees_with_onnxruntime(model, feed, tolerance=1e-5):
    """Returns our results."""
    # Its threads would round the scores of classes that tie differently.
    theirs = ort_session(model, threads=1).run(None, feed)
    for settings in ({"rewrite": True, "threads": 3}, {"threads": 1}):
        ours = opweave.Session(model, **settings).run(None, feed)
        assert_same_results(ours, theirs, tolerance)
    return ours
