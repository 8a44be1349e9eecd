"""The layout pass and the rewrites around convolutions, against the same nodes called one by one."""

import collections

import numpy as np
import pytest

import opweave
from channel_helpers import assert_tests_pass_on
from helpers import NARROWER_INSTRUCTION_SETS, assert_same
from image_graphs import ImageGraph
from layer_graphs import called_one_by_one
from opweave_bench.network_cases import NETWORKS


def test_seeded_networks_keep_their_bits_in_any_layout_and_their_meaning_when_rewritten():
    made = collections.Counter()
    for seed in range(250):
        graph = ImageGraph(seed)
        model, expected = graph.model(in_branch=seed % 7 == 0), called_one_by_one(graph)
        rewritten = opweave.Session(model, threads=2, rewrite=True)
        answers = (
            session.run(None, graph.feed) for session in (opweave.Session(model, threads=3), rewritten)
        )
        for plain, actual, wanted in zip(*answers, expected, strict=True):
            assert_same(plain, wanted)
            np.testing.assert_allclose(
                actual, wanted, 0, 1e-4 * np.abs(wanted).max(), err_msg=f"seed {seed}", strict=True
            )
        made.update(rewritten.get_operators())
    for name in ("FusedConv", "DepthwiseBlock", "GroupNormalization", "GlobalAveragePool"):
        assert sum(count for key, count in made.items() if key.endswith(name)) > 5, made


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS[-1:])
def test_the_next_narrower_instruction_set_does_too(instruction_set):
    assert_tests_pass_on(instruction_set, __file__, "seeded_networks")


@pytest.mark.parametrize(
    ("name", "kernels"),
    [
        ("mobilenet-v2", {"DepthwiseBlock": 17, "FusedConv": 2}),
        ("unet", {"FusedConv": 18, "ConvTranspose": 4, "Concat": 4, "MaxPool": 4, "Conv": 1}),
    ],
)
def test_a_network_transposes_only_at_its_edges(name, kernels):
    session = opweave.Session(NETWORKS[name].path(), rewrite=True)
    ran = collections.Counter(node.operators for node in session.profile(NETWORKS[name].feed()))
    assert ran["Transpose"] == 2
    assert {kernel: ran[kernel] for kernel in kernels} == kernels
