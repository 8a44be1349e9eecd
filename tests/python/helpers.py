import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import opweave

ROOT = Path(__file__).parents[2]
FUSED = "yaourt.ortops.fused_kernel.cuda"
OLD_FUSED = "onnx_extended.ortops.optim.cuda"
# Those that this processor runs besides its widest, on which every test runs anyway.
_NARROWER = {"baseline": [], "neon": ["baseline"], "avx2": ["baseline"], "avx512": ["baseline", "avx2"]}
NARROWER_INSTRUCTION_SETS = _NARROWER[opweave.instruction_set()]


def run(*words, **options):
    result = subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def pip_selection(operator):
    """Options for a short build. The test of the sdist builds everything, as pip does by default."""
    return [f"-Ccmake.define.OPWEAVE_ONLY={operator}", "-Ccmake.define.OPWEAVE_CUDA=OFF"]


def parse_model(graph, opset=21):
    """A model from ONNX's text syntax."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> model {graph}')
    model.opset_import.extend(onnx.helper.make_opsetid(domain, 1) for domain in (FUSED, OLD_FUSED))
    return model


def model_that_returns(*tensors):
    outputs = [onnx.helper.make_empty_tensor_value_info(tensor.name) for tensor in tensors]
    return onnx.helper.make_model(onnx.helper.make_graph([], "constants", [], outputs, tensors))


def raises(message, kind=opweave.Error):
    return pytest.raises(kind, match=re.escape(message))


def assert_same(actual, expected):
    """The same type, shape and bits, except that any NaN matches any other."""
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if "float" in actual.dtype.name:
        with np.errstate(invalid="ignore"):
            actual, expected = (
                np.where(np.isnan(x), np.nan, x.astype(np.float64)).view(np.int64) for x in (actual, expected)
            )
    np.testing.assert_array_equal(actual, expected)
