"""Runs operators on images in both layouts, and on the narrower instruction sets."""

import os
import subprocess
import sys

import numpy as np

from helpers import assert_same
from models import one_node, run, run_threaded
from ort_helpers import ort_session


def run_in_both_layouts(name, x, *others, **attributes):
    """The result with channels first, after checking that neither the layout nor threads change a bit."""
    first = run(name, x, *others, **attributes)
    assert_same(run(name, x, *others, threads=3, **attributes), first)
    moved = np.ascontiguousarray(np.moveaxis(x, 1, -1))
    assert_same(np.moveaxis(run_threaded(name, moved, *others, channels_last=1, **attributes), -1, 1), first)
    return first


def run_in_onnxruntime(name, *inputs, opset=22, **settings):
    model, feed = one_node(name, inputs, opset=opset, **settings)
    return ort_session(model, threads=1).run(None, feed)


def assert_tests_pass_on(instruction_set, path, keyword):
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", path, "-k", keyword],
        env={**os.environ, "OPWEAVE_INSTRUCTION_SET": instruction_set},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout
