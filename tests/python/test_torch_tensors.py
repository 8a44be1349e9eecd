"""PyTorch's tensors on the CPU, through `opweave.ops`."""

import numpy as np
import pytest
import torch

from helpers import assert_same, raises
from opweave import ops

pytestmark = pytest.mark.filterwarnings("error:.*gradient")


def test_a_gradient_that_would_be_lost_gives_a_warning():
    x = torch.ones(2, requires_grad=True)
    for call in (ops.Neg, ops.Softmax, lambda out: ops.Neg(np.float32([1, 1]), out=out.clone())):
        with pytest.warns(UserWarning, match="requires a gradient, which opweave does not track"):
            call(x)
    with torch.no_grad():
        assert_same(ops.Neg(x), np.float32([-1, -1]))


def test_a_view_that_keeps_its_sign_in_a_flag_is_read_with_it():
    view = torch.tensor([1 + 2j, 3 - 4j]).conj().imag
    assert view.is_neg()
    assert_same(ops.Relu(view), np.float32([0, 4]))
    assert_same(ops.Identity(view), np.float32([-2, 4]))
    with raises("output y: the tensor is a negated view"):
        ops.Relu(np.float32([1, 2]), out=view)


def test_a_tensor_without_plain_memory_is_refused():
    for tensor in torch.ones(2).to_sparse(), torch.ones(2, device="meta"), torch.ones(2, dtype=torch.cfloat):
        with raises("Neg: input x: "):
            ops.Neg(tensor)
