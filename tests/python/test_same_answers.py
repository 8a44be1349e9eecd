"""Seeded random graphs across thread counts and instruction sets, and against the ONNX reference."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

import opweave
from helpers import NARROWER_INSTRUCTION_SETS, assert_same
from random_graphs import RandomGraph

SEEDS = [range(80), pytest.param(range(80, 2000), marks=pytest.mark.exhaustive)]
ELSEWHERE = """import opweave, pickle, sys
cases = pickle.load(sys.stdin.buffer)
outputs = [opweave.Session(model).run(None, feed) for model, feed in cases]
pickle.dump((opweave.instruction_set(), outputs), sys.stdout.buffer)"""


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("fuse", [True, False])
def test_the_number_of_threads_changes_no_bit(seeds, fuse, subtests):
    for seed in seeds:
        graph = RandomGraph(10_000 + seed, large=True)
        with subtests.test(seed=seed):
            alone, shared = (
                opweave.Session(graph.model(), threads, fuse).run(None, graph.feed)
                for threads in (1, 2 + seed % 6)
            )
            for actual, expected in zip(shared, alone, strict=True):
                assert_same(actual, expected)


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_the_instruction_set_changes_no_bit_of_exact_operators(seeds, instruction_set, subtests):
    graphs = [RandomGraph(seed, exact=True) for seed in seeds]
    cases = [(graph.model().SerializeToString(), graph.feed) for graph in graphs]
    environment = {**os.environ, "OPWEAVE_INSTRUCTION_SET": instruction_set}
    used, theirs = pickle.loads(
        subprocess.check_output([sys.executable, "-c", ELSEWHERE], input=pickle.dumps(cases), env=environment)
    )
    assert used == instruction_set
    for seed, (model, feed), outputs in zip(seeds, cases, theirs, strict=True):
        with subtests.test(seed=seed):
            for actual, expected in zip(outputs, opweave.Session(model).run(None, feed), strict=True):
                assert_same(actual, expected)


@pytest.mark.parametrize("seeds", SEEDS)
def test_exact_operators_give_the_values_of_the_reference(seeds, subtests):
    for seed in seeds:
        graph = RandomGraph(seed, exact=True)
        with subtests.test(seed=seed), np.errstate(all="ignore"):
            reference = ReferenceEvaluator(graph.model()).run(None, graph.feed)
            for actual, expected in zip(
                opweave.Session(graph.model()).run(None, graph.feed), reference, strict=True
            ):
                # The reference has no rule for the sign of a zero: its Sum, Sign and Relu differ by type.
                assert_same(*(np.where(x == 0, np.zeros_like(x), x) for x in (actual, expected)))
