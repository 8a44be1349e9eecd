"""The transformer of examples/, from training to serving."""

import os
import re
import sys

import onnx

from helpers import ROOT, run


def test_two_processes_train_it_and_a_third_loads_and_serves_it(tmp_path):
    example = ROOT / "examples/transformer/train.py"
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    report = run(sys.executable, example, tmp_path, "--steps", 8, "--processes", 2, env=environment)
    losses = [
        (float(ours), float(theirs))
        for ours, theirs in re.findall(r"^ +\d+ +([\d.]+) +([\d.]+)$", report, re.M)
    ]
    assert len(losses) == 8
    assert all(abs(ours - theirs) < 1e-3 for ours, theirs in losses)
    assert losses[-1][0] < losses[0][0] - 1
    assert float(re.findall(r"within (\S+) of", report)[0]) < 1e-4
    calls = [node.op_type for node in onnx.load(tmp_path / "decoder.onnx").graph.node if node.domain]
    assert sorted(calls) == ["AddRmsNorm"] * 5 + ["MaskedSoftmax"] * 2 + ["PackedSwiglu"] * 2 + ["Rope"] * 4
