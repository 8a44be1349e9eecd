"""The manual's samples of other tools on the provider, each beside the same sample on the CPU provider."""

import json
import os
import re
import sys

import numpy as np

from helpers import ROOT, run

# optimum needs older releases than the other tests do.
OPTIMUM = [
    "optimum-onnx~=0.1.0",
    "optimum~=2.1.0",
    "transformers<4.58",
    "huggingface_hub<1",
    "tokenizers<0.23",
]
BOTH_WAYS = """
import json, opweave
results = []
for provider in opweave.register_ort_provider, lambda: "CPUExecutionProvider":
    opweave.register_ort_provider = provider
    exec({sample!r})
    results.append([{result}.tolist(), {session}.get_providers()[0]])
    {reset}
print(json.dumps(results))
"""


def assert_runs_on_the_provider(tool, result, session, reset="", **variables):
    samples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/provider.md").read_text(), re.S | re.M)
    (sample,) = (text for text in samples if f"from {tool}" in text)
    script = BOTH_WAYS.format(sample=sample, result=result, session=session, reset=reset)
    output = run(sys.executable, "-c", script, env=os.environ | variables)
    (ours, first), (theirs, second) = json.loads(output.splitlines()[-1])
    assert [first, second] == ["OpweaveExecutionProvider", "CPUExecutionProvider"]
    np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def test_fastembed(tmp_path):
    """In a cache of its own, since it takes the hub's partial download of a model for a whole one."""
    # It refuses to be told of a model twice.
    reset = "TextEmbedding.add_custom_model = lambda *given, **named: None"
    assert_runs_on_the_provider(
        "fastembed", "vectors[1]", "model.model.model", reset, FASTEMBED_CACHE_PATH=str(tmp_path)
    )


def test_optimum(tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-compile", "--no-deps", "--target", tmp_path, *OPTIMUM)
    assert_runs_on_the_provider("optimum", "states", "model.session", PYTHONPATH=str(tmp_path))
