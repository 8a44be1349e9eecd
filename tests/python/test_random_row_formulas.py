"""Random row formulas beside NumPy in float64: on each instruction set, threaded, and as CUDA source."""

import os
import subprocess
import sys

import numpy as np
import pytest

import opweave
from cuda_on_host import stand_in_for_nvcc
from helpers import NARROWER_INSTRUCTION_SETS, assert_same
from opweave_codegen.builder.command import build_library
from opweave_codegen.builder.table import CUDA, Table
from row_formulas import random_formula

FIRST_SEED = int(os.environ.get("OPWEAVE_FIRST_SEED", "0"))
FORMULAS = sorted(map(random_formula, range(FIRST_SEED, FIRST_SEED + 16)), key=lambda item: item.name)
SMALL = [(3, 6), (2, 3, 34), (7, 5), (0, 4), (3, 0), (1, 1, 2), (40, 2), (2,), (2, 2100)]
LARGE = [(2500, 4), (1100, 10), (300, 18), (3, 70, 130), (2, 3, 9002), (5, 600, 2), (20001, 2), (270, 1100)]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("random")
    (folder / "specs").mkdir()
    for formula in FORMULAS:
        (folder / f"specs/{formula.name}.yaml").write_text(formula.spec)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDACXX", str(stand_in_for_nvcc(folder)))
        build_library([folder / "specs"], folder / "librandom.so", cuda=True, gradients=False)
    return folder / "librandom.so"


def inputs_for(formula, shape):
    random = np.random.default_rng(shape)
    other = [length if random.random() < 0.7 else 1 for length in shape]
    return [random.standard_normal(own).astype(formula.dtype) for own in (shape, other, shape[-1:])]


def layouts_of(array):
    """The same elements: transposed, backwards, and with gaps."""
    spread = np.zeros([2 * length + 1 for length in array.shape], array.dtype)[
        (slice(1, None, 2),) * array.ndim
    ]
    spread[...] = array
    return np.asfortranarray(array), np.flip(np.flip(array).copy()), spread


def check(formula, inputs, call):
    """Returns the results, or None if NumPy refuses the shapes, as the call then must."""
    try:
        expected = formula.in_numpy(*(array.astype(np.float64) for array in inputs))
    except (ValueError, IndexError):
        with pytest.raises(opweave.Error):
            call(*inputs)
        return None
    results = call(*inputs)
    for result, wanted in zip(results, expected, strict=True):
        assert (result.dtype, result.shape) == (formula.dtype, wanted.shape)
        # Sums cancel, so the error goes with the largest value, and with the root of their length.
        size = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        slack = np.finfo(formula.dtype).eps * size * (32 + 8 * np.sqrt(inputs[0].size))
        np.testing.assert_allclose(
            result, wanted, rtol=0, atol=slack, err_msg=f"{formula.spec}{inputs[0].shape}"
        )
    return results


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda item: item.name)
def test_results_match_numpy_and_no_stride_or_thread_count_changes_a_bit(formula, library):
    function = getattr(opweave.load_library(library), formula.name)
    accepted = 0
    try:
        for shape in [*SMALL, *LARGE]:
            inputs = inputs_for(formula, shape)
            opweave.set_threads(1)
            if (results := check(formula, inputs, function)) is None:
                continue
            accepted += 1
            for threads, strided in zip((2, 3, 5), zip(*map(layouts_of, inputs), strict=True), strict=True):
                opweave.set_threads(threads)
                for result, first in zip(function(*strided), results, strict=True):
                    assert_same(result, first)
    finally:
        opweave.set_threads(None)
    assert accepted >= len(LARGE)


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda item: item.name)
def test_the_cuda_source_matches_numpy(formula, library):
    def call(*inputs):
        results = Table(library, CUDA).call(FORMULAS.index(formula), inputs, [2.0, -2])
        if isinstance(results, str):
            raise opweave.Error(results)
        return results

    for turn, shape in enumerate(SMALL):
        check(formula, [layouts_of(array)[turn % 3] for array in inputs_for(formula, shape)], call)


@pytest.mark.parametrize("instruction_set", NARROWER_INSTRUCTION_SETS)
def test_narrower_instruction_sets_match_numpy(instruction_set, library):
    script = """
import sys, opweave, test_random_row_formulas as tests
functions = opweave.load_library(sys.argv[1])
for formula in tests.FORMULAS:
    for shape in [*tests.SMALL, *tests.LARGE]:
        tests.check(formula, tests.inputs_for(formula, shape), getattr(functions, formula.name))
"""
    environment = {
        **os.environ,
        "OPWEAVE_INSTRUCTION_SET": instruction_set,
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    subprocess.run([sys.executable, "-c", script, library], env=environment, check=True)
