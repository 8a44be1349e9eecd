"""The gallery beside PyTorch."""

import numpy as np
import pytest
import torch

import opweave
import torch_helpers
from opweave_bench.row_cases import as_tensor


@pytest.fixture(scope="module")
def gallery():
    """The functions of arrays, from the library that the other tests compile too."""
    torch_helpers.gallery()
    return opweave.ops.in_domain("com.example")


@pytest.mark.parametrize(("element_type", "slack"), [("float32", 2e-5), ("bfloat16", 2**-7)])
@pytest.mark.parametrize(
    "case", torch_helpers.ODD_ROW_CASES, ids=lambda case: f"{case.operator}{case.layout}"
)
def test_a_row_formula_agrees_with_pytorch_in_float64(gallery, case, element_type, slack):
    inputs = case.make_inputs(element_type)
    tensors = [as_tensor(torch, array) for array in inputs]
    expected = case.torch(torch, *(item.double() if item.is_floating_point() else item for item in tensors))
    results = getattr(gallery, case.operator)(*inputs, **case.attributes)
    for result, wanted in zip(
        *((item if isinstance(item, tuple) else [item]) for item in (results, expected)), strict=True
    ):
        np.testing.assert_allclose(result.astype(np.float64), wanted.numpy(), rtol=slack, atol=2e-5)


def test_adamw_in_place_follows_pytorchs_optimiser(gallery):
    random = np.random.default_rng(0)
    p, m, v = random.standard_normal(1001, np.float32), np.zeros(1001, np.float32), np.zeros(1001, np.float32)
    parameter = torch.nn.Parameter(torch.from_numpy(p.copy()))
    optimiser = torch.optim.AdamW([parameter])
    for step in range(1, 20):
        grad = random.standard_normal(1001, np.float32)
        parameter.grad = torch.from_numpy(grad)
        optimiser.step()
        gallery.AdamW(p, grad, m, v, step=step, out=(p, m, v))
    np.testing.assert_allclose(p, parameter.detach().numpy(), rtol=1e-5, atol=1e-6)
