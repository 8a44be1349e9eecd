"""Runs an image operator here and in the implementations that its tests compare with."""

import numpy as np
import onnxruntime
import torch
from onnx.reference import ReferenceEvaluator

from helpers import assert_same
from image_reference import mended_image_operators
from models import (
    NEWEST,
    one_node,
    run,
    run_threaded,
)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def floats(*values):
    return np.array(values, np.float32)


def in_reference(name, *inputs, **attributes):
    model, feed = one_node(name, inputs, **attributes)
    return ReferenceEvaluator(model, new_ops=mended_image_operators(NEWEST)).run(None, feed)[0]


def in_onnxruntime(name, *inputs, opset=19, **attributes):
    model, feed = one_node(name, inputs, opset=opset, **attributes)
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)[0]


def in_torch(function, *arrays, **keywords):
    return function(*(torch.from_numpy(x.astype(np.float64)) for x in arrays), **keywords).numpy()


def in_both_layouts(name, x, *inputs, **attributes):
    """The result, after checking that neither the layout nor the threads change a bit."""
    y = run_threaded(name, x, *inputs, **attributes)
    moved = run(name, np.moveaxis(x, 1, -1), *inputs, threads=3, channels_last=1, **attributes)
    assert_same(np.moveaxis(moved, -1, 1), y)
    return y
