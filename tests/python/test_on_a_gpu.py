"""The way from PyTorch and CuPy to a real GPU. Without one, everything here is skipped."""

import numpy as np
import pytest

import opweave
from helpers import assert_same, parse_model, raises
from opweave import ops

pytestmark = pytest.mark.skipif(opweave.cuda.device_count() == 0, reason="there is no GPU")
X = np.random.default_rng(0).standard_normal((37, 130), np.float32)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_strided_tensors_give_the_bits_of_the_cpu(torch, dtype):
    host = torch.tensor(X).to(getattr(torch, dtype))
    for view in lambda x: x, lambda x: x.T, lambda x: x[1::2, 3:], lambda x: x[:0]:
        x, on_gpu = view(host), view(host.cuda())
        actual = ops.MulAdd(on_gpu, on_gpu[:1], 0.5)
        assert (actual.device.type, actual.dtype) == ("cuda", x.dtype)
        assert_same(actual.float().cpu().numpy(), ops.MulAdd(x, x[:1], 0.5).astype(np.float32))


def test_a_call_follows_the_current_stream_and_can_be_captured(torch):
    x, graph = torch.zeros(1 << 20, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = ops.NegXplus1(x)
    x += 3
    graph.replay()
    assert (y == -2).all()


def test_a_tensor_on_another_gpu_stays_there(torch):
    if torch.cuda.device_count() < 2:
        pytest.skip("there is one GPU")
    y = ops.Neg(torch.ones(3, device="cuda:1"))
    assert (y.device.index, y.tolist(), torch.cuda.current_device()) == (1, [-1] * 3, 0)


def test_a_negated_view_is_read_with_its_sign(torch):
    assert ops.Relu(torch.tensor([1 + 2j, 3 - 4j], device="cuda").conj().imag).tolist() == [0, 4]


def test_a_bad_index_sets_the_flag(torch):
    updates = torch.ones(2, 4, device="cuda")
    y = ops.ScatterNDOfShape([3, 4], torch.tensor([[1], [3]], device="cuda"), updates)
    assert y.sum(1).tolist() == [0, 4, 0]
    assert [opweave.cuda.take_index_error(y) for _ in range(2)] == [True, False]


def test_what_has_no_kernel_refuses_device_memory(torch):
    x = torch.ones(2, device="cuda")
    with raises("SequenceAt: input sequence is on cuda, but must be on cpu"):
        ops.SequenceAt([x], 0)
    with raises("Det: input x is on cuda, but must be on cpu"):
        ops.Det(x.reshape(2, 1, 1))
    with raises("is on cuda, but must be on cpu"):
        opweave.Session(parse_model("(x) => (y) { t = Neg(x) y = Abs(t) }")).run(None, {"x": x})


def test_cupy_arrays_come_back_as_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        y = ops.Rotary(cupy.asarray(X)[::2], side="left")
        assert_same(y.get(), ops.Rotary(X[::2], side="left"))


def test_a_defined_operator_and_its_gradient_follow_the_current_stream(torch):
    from torch_helpers import gallery, gradients, normal

    inputs = [normal(*shape, dtype=torch.float32) for shape in ((300, 130), (300, 1), (130,))]
    expected = gradients(gallery().AddRmsNorm, *inputs)
    with torch.cuda.stream(torch.cuda.Stream()):
        found = gradients(
            lambda *given: tuple(
                item.cpu() for item in gallery().AddRmsNorm(*(item.cuda() for item in given))
            ),
            *inputs,
        )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
