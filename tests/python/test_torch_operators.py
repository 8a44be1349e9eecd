"""opweave.torch's functions: calls, tracing, mutation, autocast, threads and pickles."""

import copy
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.export import Dim
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

import opweave.torch
from helpers import ROOT, raises, run
from opweave.torch import ops
from torch_helpers import assert_gradients_match, gallery, gradients, normal, opcheck

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SCALED = """
name: Scaled
domain: com.example.torch
inputs: {x: float32}
outputs: {y: float32}
compute: y = FACTOR * x
"""


def floats(*shape, seed=0):
    return normal(*shape, dtype=torch.float32, seed=seed)


class Block(torch.nn.Module):
    def __init__(self, operators):
        super().__init__()
        self.operators = operators
        self.weight = torch.nn.Parameter(floats(1).detach())

    def forward(self, x, residual):
        normed, total = self.operators.AddRmsNorm(x, residual, self.weight, eps=1e-5)
        return ops.Add(self.operators.PackedSwiglu(normed), 1.5), total


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


class TestCalls:
    @pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.int32])
    def test_tensors_of_any_strides_come_back_as_tensors(self, dtype):
        whole = torch.arange(240).reshape(2, 4, 30).to(dtype)
        for x in (
            whole,
            whole.transpose(0, 2),
            whole[:, 1:, ::7],
            whole[0, 0].expand(3, 30),
            whole[:0],
            whole[1, 1, 1],
        ):
            torch.testing.assert_close(ops.Sub(x, 3), x - 3, rtol=0, atol=0)

    def test_a_large_output_is_an_ordinary_tensor(self):
        x = torch.ones(600, 1000)
        y = ops.Neg(x)
        assert y.is_contiguous() and y.sum() == -600_000
        assert torch.equal(copy.deepcopy(y), y.share_memory_())

    def test_inputs_may_be_named_left_out_or_repeated(self):
        x = torch.tensor([-2.0, 0.5, 3])
        assert ops.Clip(x, max=1).tolist() == [-2, 0.5, 1]
        assert ops.Where(x > 0, 0.5, 0).tolist() == [0, 0.5, 0.5]
        assert ops.Sum(x, x, 1).tolist() == [-3, 2, 7]
        assert ops.ReduceSum(x[None], axes=torch.tensor([1]), keepdims=0).tolist() == [1.5]
        assert ops.Cast(x, to=torch.int8).tolist() == [-2, 0, 3]
        assert [item.shape for item in ops.LayerNormalization(x, x, outputs=2)] == [(3,), (1,)]

    def test_a_view_that_keeps_its_sign_in_a_flag_is_read_with_it(self):
        assert ops.Relu(torch.tensor([1 + 2j, 3 - 4j]).conj().imag).tolist() == [0, 4]

    def test_a_handwritten_operator_returns_memory_of_its_own(self):
        x = torch.arange(6.0).reshape(2, 3)
        opcheck(ops.Transpose, x)
        opcheck(ops.MatMul, x, x.T)
        opcheck(ops.Concat, x, x, axis=1)
        assert ops.Reshape(x, [3, 2]).data_ptr() != x.data_ptr()

    @pytest.mark.parametrize(
        ("call", "message"),
        [
            (lambda x: ops.Add(x), "Add: input b is missing"),
            (lambda x: ops.Add(x, None), "Add: input b is missing"),
            (lambda x: ops.Neg(x, x), "Neg: expected at most 1 inputs, not 2"),
            (
                lambda x: ops.Add(x, x.double()),
                "Add: inputs a (float32) and b (float64) must have the same type",
            ),
            (lambda x: ops.Add(x, x[:2]), "Add: cannot broadcast"),
            (lambda x: ops.Add(x, np.ones(3)), "Add: input b must be a tensor, not ndarray"),
            (lambda x: ops.Neg(x.to(torch.cfloat)), "Neg: input x: DLPack type code 5"),
            (lambda x: ops.Neg(x.to_sparse()), "Neg: input x: DLPack cannot share this tensor"),
            (lambda x: ops.Elu(x, alfa=1), "Elu: unknown attribute 'alfa'"),
            (lambda x: ops.Neg(x.to("meta"), alfa=1), "Neg: unknown attribute 'alfa'"),
            (lambda x: ops.Neg(x, out=x[:2]), "Neg: output y must have shape [3]"),
            (lambda x: ops.Neg(x, out=x.clone().requires_grad_()), "a call with out has no gradient"),
        ],
    )
    def test_a_mistake_names_its_cause(self, call, message):
        with raises(message):
            call(torch.ones(3))

    def test_modes_and_the_profiler_see_the_registered_operator(self):
        seen = []

        class Recording(TorchDispatchMode):
            def __torch_dispatch__(self, function, types, args=(), kwargs=None):
                seen.append(function)
                return function(*args, **kwargs or {})

        x = torch.ones(3)
        with Recording():
            ops.Neg(x)
        with torch.profiler.profile() as profile:
            ops.Neg(x)
        assert seen == [torch.ops.opweave.Neg.default]
        assert "opweave::Neg" in {event.name for event in profile.events()}
        assert torch.equal(torch.vmap(ops.Softmax)(torch.eye(3)), ops.Softmax(torch.eye(3)))

    def test_autocast_promotes_floats_that_differ(self):
        x, weight = floats(4, 8), floats(8)
        with torch.autocast("cpu", torch.bfloat16):
            hidden = torch.nn.functional.linear(x, torch.eye(8))
            mixed, _ = gallery().AddRmsNorm(hidden, x, weight)
            assert (hidden.dtype, mixed.dtype) == (torch.bfloat16, torch.float32)
            assert gallery().PackedSwiglu(hidden).dtype == torch.bfloat16
            assert gallery().PackedSwiglu(x.half()).dtype == torch.float32
        expected, _ = gallery().AddRmsNorm(x.bfloat16().float(), x, weight)
        torch.testing.assert_close(
            *(torch.autograd.grad(item.sum(), (x, weight)) for item in (mixed, expected)),
            atol=0.02,
            rtol=0.02,
        )

    @pytest.mark.parametrize("dispatches", [False, True])
    def test_a_checkpoint_gives_the_same_gradient(self, dispatches):
        x = floats(3, 4)
        with torch.autocast("cpu", enabled=dispatches):
            found = gradients(lambda x: checkpoint(gallery().PackedSwiglu, x, use_reentrant=False), x)
        torch.testing.assert_close(found, gradients(gallery().PackedSwiglu, x))

    def test_the_backward_pass_has_the_attributes_of_the_forward_one(self):
        x, scale = floats(3, 4), torch.tensor(2.0)
        y = gallery().MaskedSoftmax(x, 0, scale=scale)
        scale += 5
        torch.testing.assert_close(gradients(lambda _: y, x), gradients(lambda x: (2 * x).softmax(-1), x))
        with raises("attribute scale gets no gradient"):
            gallery().MaskedSoftmax(x, x, scale=scale.requires_grad_())

    def test_a_gradient_may_arrive_sparse_or_as_implicit_zeros(self):
        x, rows = floats(3, 4), torch.tensor([0, 2])
        sparse, dense = (
            gradients(lambda x, way=way: torch.embedding(gallery().PackedSwiglu(x), rows, sparse=way), x)
            for way in (True, False)
        )
        torch.testing.assert_close(sparse, dense)
        assert not gradients(lambda x: gallery().PackedSwiglu(x).sgn(), x)[0].any()

    def test_kernels_run_on_pytorchs_own_threads(self):
        script = """
import os, torch, opweave.torch
def count():
    return len(os.listdir("/proc/self/task"))
x, before = torch.empty(1 << 22), count()
torch.set_num_threads(1)
opweave.torch.ops.Neg(x)
assert count() == before
torch.set_num_threads(5)
started = count()
opweave.torch.ops.Neg(x)
assert count() == started + 4
x.neg()
assert count() == started + 4
"""
        run(sys.executable, "-c", script)


class TestTracing:
    def test_a_compiled_model_has_the_same_results_and_gradients_for_any_shape(self):
        model, counter = Block(gallery()), CompileCounterWithBackend("inductor")
        compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=counter)
        for shape in (3, 8), (5, 12), (7, 34):
            inputs = floats(*shape), floats(*shape, seed=1)
            torch.testing.assert_close(compiled(*inputs), model(*inputs))
            torch.testing.assert_close(gradients(compiled, *inputs), gradients(model, *inputs))
        assert counter.frame_count == 1

    def test_a_number_that_changes_is_compiled_for_once(self):
        softmax, counter = gallery().MaskedSoftmax, CompileCounterWithBackend("inductor")

        def scaled(x, scale):
            return softmax(softmax(x, scale, scale=scale), x, scale=x.shape[-1] ** -0.5)

        compiled = torch.compile(scaled, fullgraph=True, dynamic=True, backend=counter)
        for length in range(3, 7):
            x, scale = floats(2, length), 1 / length
            torch.testing.assert_close(gradients(compiled, x, scale), gradients(scaled, x, scale))
        assert counter.frame_count == 1

    def test_an_exported_program_keeps_lengths_that_a_formula_computes(self, tmp_path):
        model, shape = Block(gallery()), {0: Dim("rows"), 1: 2 * Dim("half", min=2)}
        program = torch.export.export(
            model, (floats(3, 8), floats(3, 8, seed=1)), dynamic_shapes=(shape, shape)
        )
        assert gallery().PackedSwiglu.default in {node.target for node in program.graph.nodes}
        torch.export.save(program, tmp_path / "block.pt2")
        inputs = floats(9, 22), floats(9, 22, seed=1)
        torch.testing.assert_close(
            torch.export.load(tmp_path / "block.pt2").module()(*inputs), model(*inputs)
        )

    def test_a_length_that_depends_on_elements_is_traced_as_unknown(self):
        class Places(torch.nn.Module):
            def forward(self, x):
                return ops.NonZero(x)

        program = torch.export.export(Places(), (torch.tensor([1.0, 0, 2]),))
        assert program.module()(torch.tensor([0.0, 0, 2])).tolist() == [[2]]

    def test_a_compiled_operator_without_a_gradient_runs_until_one_is_needed(self):
        x = floats(2, 2)
        product = torch.compile(lambda x: ops.MatMul(x, x), fullgraph=True, backend="aot_eager")(x)
        with raises("MatMul has no gradient"):
            product.sum().backward()


class TestInPlace:
    @pytest.mark.parametrize("way", ["eager", "compiled", "compiled with tensors"])
    def test_a_step_follows_pytorchs_optimiser_without_compiling_again(self, way):
        adamw = gallery().AdamW

        def update(p, grad, m, v, step, lr):
            adamw(p, grad, m, v, step=step, lr=lr, out=(p, m, v))

        counter = CompileCounterWithBackend("inductor")
        update = update if way == "eager" else torch.compile(update, fullgraph=True, backend=counter)
        ours, theirs = (torch.nn.Parameter(floats(1001).detach()) for _ in range(2))
        m, v, optimiser, address = (
            torch.zeros(1001),
            torch.zeros(1001),
            torch.optim.AdamW([theirs]),
            ours.data_ptr(),
        )
        for step in range(1, 13):
            theirs.grad = floats(1001, seed=step).detach()
            optimiser.param_groups[0]["lr"] = lr = 0.01 / step
            optimiser.step()
            with torch.no_grad():
                update(
                    ours,
                    theirs.grad,
                    m,
                    v,
                    *(map(torch.tensor, (step, lr)) if "tensors" in way else (step, lr)),
                )
        torch.testing.assert_close(ours, theirs)
        assert ours.data_ptr() == address
        # PyTorch takes a number for a constant until it has seen a second value.
        assert counter.frame_count == {"eager": 0, "compiled": 2, "compiled with tensors": 1}[way]

    def test_the_mutation_is_declared(self):
        p, grad, m, v = (floats(5, seed=seed).detach().abs() for seed in range(4))
        arguments = (None, grad, None, None, [p, m, v], [0, -1, 1, 2])
        torch.library.opcheck(gallery().AdamW._in_place._operator, arguments, {"step": 2})

    def test_autograd_notices_a_saved_tensor_that_was_overwritten(self):
        x = floats(3)
        y = x * x
        with torch.no_grad():
            ops.Neg(x, out=x)
        with raises("modified by an inplace operation", RuntimeError):
            y.sum().backward()


class TestDefinitions:
    def test_a_redefinition_changes_neither_earlier_functions_nor_compiled_graphs(self):
        x = floats(3)
        first = opweave.torch.define(SCALED.replace("FACTOR", "2")).Scaled
        compiled = torch.compile(lambda x: first(x), fullgraph=True, backend="aot_eager")
        compiled(x)
        second = opweave.torch.define(SCALED.replace("FACTOR", "3")).Scaled
        assert ops.Scaled is second
        assert opweave.ops.Scaled(np.float32([1])) == 3
        for function, factor in (first, 2), (compiled, 2), (second, 3):
            assert_gradients_match(function, lambda x, factor=factor: factor * x, x)

    def test_a_saved_model_needs_neither_the_specs_file_nor_an_import(self, tmp_path):
        spec = tmp_path / "scaled.yaml"
        spec.write_text(SCALED.replace("FACTOR", "2"))
        torch.save([opweave.torch.define(spec), ops.Relu], tmp_path / "saved.pt")
        spec.unlink()
        script = """
import sys, torch
operators, relu = torch.load(sys.argv[1], weights_only=False)
x = torch.tensor([-1.0, 2], requires_grad=True)
operators.Scaled(x).sum().backward()
print(relu(operators.Scaled(x)).tolist(), x.grad.tolist())
"""
        assert run(sys.executable, "-c", script, tmp_path / "saved.pt") == "[0.0, 4.0] [2.0, 2.0]\n"

    def test_a_library_of_the_first_release_runs_and_traces(self, tmp_path):
        library = tmp_path / "libpinned.so"
        run("cc", "-shared", "-fPIC", ROOT / "tests/compatibility/format_1_library.c", "-o", library)
        script = """
import sys, torch, opweave.torch
pinned = opweave.torch.load_library(sys.argv[1])
x = torch.ones(2, 3, requires_grad=True)
offset = pinned.PinnedOffset
print(pinned.PinnedRank(x).item(), offset(x.to("meta")).shape, offset(x, offset=1).sum().item())
try:
    pinned.PinnedOffset(x).sum().backward()
except opweave.Error as error:
    print(error)
"""
        results, refusal = run(sys.executable, "-c", script, library).splitlines()
        assert results == "4.0 torch.Size([2, 3]) 12.0"
        assert refusal.startswith("PinnedOffset has no gradient")

    def test_a_cpp_body_runs_but_has_no_gradient_and_needs_inference_to_trace(self):
        row_range = opweave.torch.define(ROOT / "examples/row_range.yaml").RowRange
        x = floats(3, 5)
        torch.testing.assert_close(row_range(x), x.amax(-1) - x.amin(-1))
        with raises("RowRange cannot be traced"):
            row_range(x.to("meta"))
        with raises("RowRange has no gradient"):
            row_range(x).sum().backward()


def test_opweave_imports_without_pytorch():
    script = """
import sys, opweave
assert "torch" not in sys.modules
sys.modules["torch"] = None
opweave.torch
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert "opweave.torch needs PyTorch" in result.stderr
    assert "torch" not in run("ldd", Path(opweave._native.__file__).resolve(), env=os.environ)
