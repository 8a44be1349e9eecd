"""The sweep over layers of random sizes."""

import itertools

import pytest

from opweave_bench import random_layers
from opweave_bench.layer_cases import LAYER_KINDS, layers_of


@pytest.mark.parametrize("kind", LAYER_KINDS)
def test_a_seed_decides_the_layers(kind):
    first, again, other = (list(map(str, itertools.islice(layers_of(kind, seed), 20))) for seed in (1, 1, 2))
    assert first == again != other


def test_each_kind_agrees_with_onnx_runtime_and_gets_a_summary(capsys):
    random_layers.main(["--count", "5"])
    lines = [line for line in capsys.readouterr().out.splitlines() if not line.startswith("  ")]
    assert [line.split(":")[0] for line in lines] == list(LAYER_KINDS)
