"""Published transformers, unmodified, against ONNX Runtime."""

import sys

import numpy as np
import onnxruntime
import pytest

import opweave
from helpers import assert_same
from opweave_bench import real_models


def assert_matches_onnx_runtime(path, feeds):
    ours, theirs = opweave.Session(path), onnxruntime.InferenceSession(path)
    for feed in feeds:
        for actual, expected in zip(ours.run(None, feed), theirs.run(None, feed), strict=True):
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            assert np.abs(actual - expected).max() <= 1e-4 * np.abs(expected).max(), expected.shape


def test_minilm_matches_onnx_runtime():
    shapes = [(1, 1), (1, 16), (3, 37), (2, 128)]
    assert_matches_onnx_runtime(real_models.minilm_path(), [real_models.minilm_feed(*s) for s in shapes])


def test_no_thread_count_or_fusion_changes_a_bit_of_minilm():
    path, feed = real_models.minilm_path(), real_models.minilm_feed(2, 45)
    (alone,) = opweave.Session(path, threads=1, fuse=False).run(None, feed)
    assert_same(opweave.Session(path, threads=3).run(None, feed)[0], alone)


@pytest.mark.exhaustive
def test_distilgpt2_matches_onnx_runtime():
    feeds = [real_models.distilgpt2_feed(*shape) for shape in [(1, 1), (1, 16), (3, 37), (1, 128)]]
    assert_matches_onnx_runtime(real_models.distilgpt2_path(), feeds)


def test_a_missing_package_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for package, find in (
        ("huggingface_hub", real_models.minilm_path),
        ("torch", real_models.distilgpt2_path),
    ):
        monkeypatch.setitem(sys.modules, package, None)
        with pytest.raises(opweave.Error, match=f"pip install {package}"):
            find()
    assert list((tmp_path / "opweave" / "models").iterdir()) == []
