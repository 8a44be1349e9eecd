"""The gradients of random row formulas, beside PyTorch's of the same text."""

import os
import sys
from functools import partial

import numpy as np
import pytest
import torch

import opweave.torch
from cuda_on_host import stand_in_for_nvcc
from helpers import ROOT, run
from opweave_codegen.builder.command import build_operators
from opweave_codegen.builder.table import CUDA, Table
from opweave_codegen.gradient.operator import gradient_of
from row_formulas import NUMPY, random_formula
from test_random_row_formulas import FIRST_SEED, LARGE, SMALL, inputs_for, layouts_of
from torch_helpers import assert_gradients_match, gallery, gradients, listed, normal, opcheck

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

# Odd seeds are in float64.
FORMULAS = [random_formula(seed) for seed in range(FIRST_SEED | 1, FIRST_SEED + 20, 2)]


def _axes(x, axis):
    return sorted({item % x.ndim for item in np.atleast_1d(axis).tolist()})


def _reduction(function):
    return lambda x, axis=-1: function(x, _axes(x, axis), keepdim=True)


def _product(x, axis=-1):
    for item in _axes(x, axis):
        x = x.prod(item, keepdim=True)
    return x


def _where(test, a, b):
    return torch.where(test, *(torch.as_tensor(item, dtype=torch.float64) for item in (a, b)))


TORCH = {
    **{name: getattr(torch, name) for name in ("abs", "tanh", "exp", "sqrt", "maximum", "square")},
    **{name: _reduction(getattr(torch, name)) for name in ("sum", "mean", "any", "logsumexp")},
    **{"max": _reduction(torch.amax), "min": _reduction(torch.amin), "prod": _product, "where": _where},
    "length": lambda x, axis=-1: NUMPY["length"](x.detach().numpy(), axis),
    "position": lambda x, axis=-1: torch.tensor(NUMPY["position"](x.detach().numpy(), axis), dtype=x.dtype),
    "unflatten": NUMPY["unflatten"],
    "flatten": NUMPY["flatten"],
    "concat": lambda *parts: torch.cat(parts, -1),
    "interleave": lambda *parts: torch.stack(parts, -1).flatten(-2),
}


def in_torch(formula, x, other, w):
    text = "\n".join(formula.lines).replace("[..., ::-1]", ".flip(-1)").replace("[..., ::-1, :]", ".flip(-2)")
    names = {**TORCH, "x": x, "other": other, "w": w, "k": 2.0, "along": -2}
    exec(text, names)
    return names["first"], names["second"]


def accepted_inputs(formula, shapes):
    """Empty rows are left out, where PyTorch's amax refuses and a mean is NaN."""
    for turn, shape in enumerate(shapes):
        arrays = inputs_for(formula, shape)
        try:
            results = formula.in_numpy(*arrays)
        except (ValueError, IndexError):
            continue
        if arrays[0].size or not any(result.size for result in results):
            laid_out = [(array, *layouts_of(array)[::2])[turn % 3] for array in arrays]
            yield [torch.from_numpy(array).requires_grad_() for array in laid_out]


@pytest.fixture(scope="module")
def operators():
    return opweave.torch.define(
        [
            formula.spec.replace(".random", ".random_gradients").replace("Random", "Derived")
            for formula in FORMULAS
        ]
    )


def operator_of(operators, formula):
    return getattr(operators, formula.name.replace("Random", "Derived"))


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda item: item.name)
def test_gradients_match_pytorchs(formula, operators):
    checked = 0
    for inputs in accepted_inputs(formula, [*SMALL, *LARGE]):
        if inputs[0].numel():
            assert_gradients_match(operator_of(operators, formula), partial(in_torch, formula), *inputs)
            checked += 1
        else:
            assert not any(item.any() for item in gradients(operator_of(operators, formula), *inputs))
    assert checked >= len(LARGE)


@pytest.mark.parametrize("formula", FORMULAS, ids=lambda item: item.name)
def test_gradcheck_and_opcheck_pass(formula, operators):
    (inputs,) = accepted_inputs(formula, [(2, 3, 4)])
    assert torch.autograd.gradcheck(operator_of(operators, formula), inputs)
    opcheck(operator_of(operators, formula), *inputs)


def test_the_cuda_source_gives_the_same_gradients(operators, tmp_path, monkeypatch):
    calls = [
        *(
            (
                operator_of(operators, formula),
                [2.0, -2],
                list(accepted_inputs(formula, [(3, 6), (2, 3, 34), (40, 2)])),
            )
            for formula in FORMULAS[:4]
        ),
        (
            gallery().AddRmsNorm,
            [1e-6],
            [
                [normal(*shape, dtype=dtype, seed=place) for place, shape in enumerate(shapes)]
                for dtype in (torch.float64, torch.bfloat16)
                for shapes in [
                    [(400, 3), (400, 3), (3,)],
                    [(70, 40), (70, 1), (40,)],
                    [(3, 9, 33), (9, 33), ()],
                    [(20, 2100), (2100,), (20, 1)],
                ]
            ],
        ),
    ]
    monkeypatch.setenv("CUDACXX", str(stand_in_for_nvcc(tmp_path)))
    specs = [operator.source.spec_of(operator.__name__) for operator, _, _ in calls]
    build_operators(list(map(gradient_of, specs)), tmp_path / "libcuda.so", cuda=True, only_for="baseline")
    for row, (operator, attributes, cases) in enumerate(calls):
        for inputs in cases:
            outputs = listed(operator(*inputs))
            seeds = [normal(*item.shape, dtype=item.dtype, seed=7).detach() for item in outputs]
            arrays = [
                item.detach().double().numpy().astype(str(item.dtype)[6:]) for item in (*inputs, *seeds)
            ]
            found = Table(tmp_path / "libcuda.so", CUDA).call(row, arrays, attributes)
            for result, wanted in zip(found, torch.autograd.grad(outputs, inputs, seeds), strict=True):
                slack = max(1e-11, torch.finfo(wanted.dtype).eps) * max(wanted.abs().max().item(), 1)
                np.testing.assert_allclose(result.astype(np.float64), wanted.double(), rtol=0, atol=slack)


@pytest.mark.parametrize("instruction_set", [pytest.param("baseline", marks=pytest.mark.exhaustive), "avx2"])
def test_a_built_library_has_its_gradients_for_each_instruction_set(instruction_set, built_library):
    script = """
import sys, torch, opweave.torch
from torch_helpers import assert_gradients_match, normal
def reference(x, weight, bias):
    return torch.nn.functional.layer_norm(x, x.shape[-1:], eps=0.5) * weight + bias
norm = opweave.torch.load_library(sys.argv[1]).LayerNorm
for dtype in (torch.float32, torch.float16):
    for rows, length in (300, 3), (70, 37), (9, 5001):
        inputs = [normal(*shape, dtype=dtype) for shape in ((rows, length), (length,), (rows, 1))]
        assert_gradients_match(norm, reference, *inputs, eps=0.5)
"""
    environment = {
        "OPWEAVE_INSTRUCTION_SET": instruction_set,
        "CXX": "no-such-compiler",
        "PYTHONPATH": str(ROOT / "tests/python"),
    }
    run(sys.executable, "-c", script, built_library, env={**os.environ, **environment})


@pytest.fixture(scope="module")
def built_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    text = (ROOT / "examples/gallery/layer_norm.yaml").read_text()
    (folder / "norm.yaml").write_text(text.replace("float64, bfloat16", "float16"))
    run(sys.executable, "-m", "opweave", "build", folder / "norm.yaml", "-o", folder / "libnorm.so")
    return folder / "libnorm.so"
