"""Derived and written gradients, beside finite differences and PyTorch's own."""

import itertools
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from torch.autograd import forward_ad, gradcheck

import opweave.torch
from helpers import ROOT, raises
from opweave.torch import ops
from opweave.torch._gradients import compile_gradients, key_of
from opweave_bench.row_cases import as_tensor
from torch_helpers import ODD_ROW_CASES, assert_gradients_match, gallery, gradients, listed, normal, opcheck

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

SMALL_CALLS = {
    "AdamW": lambda: ([normal(7), normal(7, seed=1), normal(7, seed=2), positive(7)], {"step": 3, "lr": 0.1}),
    "AddRmsNorm": lambda: ([normal(3, 20), normal(3, 20, seed=1), normal(20)], {"eps": 0.01}),
    "CrossEntropy": lambda: ([normal(3, 5), torch.tensor([4, 0, 2])], {}),
    "L2Normalise": lambda: ([normal(2, 3, 4)], {"axis": 1}),
    "LayerNorm": lambda: ([normal(2, 2, 5), normal(5), normal(5, seed=1)], {}),
    "MaskedMean": lambda: ([normal(2, 3, 4), torch.tensor([[True, False, True], [False] * 3])], {}),
    "MaskedSoftmax": lambda: ([normal(2, 3, 5), normal(3, 5)], {"scale": 0.5}),
    "PackedSwiglu": lambda: ([normal(3, 6)], {}),
    "Rope": lambda: ([normal(2, 3, 6), normal(3, 3), normal(3, 3, seed=1)], {}),
    "RopeOfPairs": lambda: ([normal(2, 3, 6), normal(3, 3), normal(3, 3, seed=1)], {}),
}


def positive(*shape, seed=0):
    """From 0.1 to 0.9."""
    return (0.1 + 0.8 * normal(*shape, seed=seed).detach().sigmoid()).requires_grad_()


@pytest.fixture(scope="module")
def own():
    def spec(name, inputs, compute, more="", outputs="y"):
        def operands(names):
            return ", ".join(f"{item}: float64" for item in names.split())

        return (
            f"name: {name}\ndomain: com.example.gradients\ninputs: {{{operands(inputs)}}}\n"
            f"outputs: {{{operands(outputs)}}}\ncompute: {compute!r}\n{more}"
        )

    quantise = (ROOT / "examples/gallery/block_quantise.yaml").read_text()
    return opweave.torch.define(
        quantise.replace("BlockQuantise", "WideQuantise")
        .replace("float32, bfloat16", "float64")
        .replace("float32", "T"),
        spec("Greater2", "a b", "y = max(a, b) + 2 * min(a, b)"),
        spec("Extremes", "x", "y = max(x) + 2 * min(x)"),
        spec("Kinks", "x", "y = relu(x) + 2 * abs(x) + 4 * clip(x, -1, 1) + 8 * leaky_relu(x, alpha=0.25)"),
        spec("Angle", "a b", "y = atan2(a, b)"),
        spec("Guarded", "x", "y = where(x > 1, log(x) * sqrt(x) + acosh(x) + softplus(log(x)), x)"),
        spec("GuardedRow", "x", "n = sqrt(sum(x * x)); y = where(n > 0, x / n, 0)"),
        spec("Twice", "x w", "y = limited(x) * w + limited(x) * w"),
        spec(
            "Summing",
            "x w",
            "y = x * w",
            "gradient: grad_x = sum(grad_y * w); grad_w = sum(grad_y * x, axis=0)",
        ),
        spec("Rare", "a b", "y = log2(a) * exp2(b) + a ** 2.5 + a ** b + trunc(b) + logsumexp(b) + first(a)"),
        spec("Views", "x", "y = x[1:, ::3] * x[0, :1] + concat(x[..., :2], x[..., 2:] * 2)[1:, None, -1]"),
        spec("Rounded", "x", "y = round(x * 2)", "gradient: grad_x = 2 * grad_y"),
        spec("OfRounded", "x w", "y = rounded(x) * w"),
        spec("Limited", "x", "y = x", "gradient: grad_x = clip(grad_y, -1, 1)"),
        spec("OfLimited", "x w", "y = limited(x) * w"),
        spec("Both", "x w", "z = w * w; y = x * z", outputs="y z"),
        spec("Frozen", "x w", "y = x * w", "gradient: grad_x = grad_y * w; grad_w = 0"),
    )


class TestGallery:
    def test_each_operator_has_a_call_here(self):
        assert {*SMALL_CALLS, "BlockQuantise"} == vars(gallery()).keys()

    @pytest.mark.parametrize("name", SMALL_CALLS)
    def test_gradcheck_and_opcheck_pass(self, name):
        inputs, attributes = SMALL_CALLS[name]()
        assert gradcheck(partial(getattr(gallery(), name), **attributes), inputs)
        opcheck(getattr(gallery(), name), *inputs, **attributes)

    def test_quantisation_has_a_gradient_through_its_scale(self, own):
        assert gradcheck(lambda x: own.WideQuantise(x, block=4)[1], [normal(3, 8)])
        # opcheck cannot add up the outputs for a backward pass if the first is an integer.
        x = normal(3, 8, dtype=torch.float32)
        opcheck(gallery().BlockQuantise, x.detach(), block=4)
        quantise = gallery().BlockQuantise
        assert_gradients_match(
            torch.compile(lambda x: quantise(x, block=4)[1], fullgraph=True, backend="aot_eager"),
            lambda x: x.unflatten(-1, (-1, 4)).abs().amax(-1) / 127,
            x,
        )

    @pytest.mark.parametrize("element_type", ["float32", "bfloat16"])
    @pytest.mark.parametrize(
        "case",
        ODD_ROW_CASES,
        ids=lambda case: f"{case.operator}{case.layout}",
    )
    def test_a_gradient_agrees_with_pytorchs_in_float64(self, case, element_type):
        inputs = [as_tensor(torch, array) for array in case.make_inputs(element_type)]
        inputs = [item.requires_grad_(item.is_floating_point()) for item in inputs]
        ours = partial(getattr(gallery(), case.operator), **case.attributes)
        assert_gradients_match(ours, partial(case.torch, torch), *inputs)


class TestBroadcasting:
    SHAPES = ((), (1,), (37,), (300, 1), (1, 300, 37), (5, 1, 1), (5, 1, 37), (5, 300, 37))

    @staticmethod
    def norm(x, residual, weight):
        total = x + residual
        return total * (total.square().mean(-1, keepdim=True) + 0.5).rsqrt() * weight, total

    def test_any_input_may_be_broadcast_along_any_axes(self):
        for shapes in itertools.product(self.SHAPES[1:], self.SHAPES[::2], self.SHAPES):
            inputs = [normal(*shape, seed=place) for place, shape in enumerate(shapes)]
            assert_gradients_match(gallery().AddRmsNorm, self.norm, *inputs, eps=0.5)

    @pytest.mark.parametrize("shape", [(70001, 3), (3, 70001), (4099, 20), (2, 3, 300001)])
    def test_no_thread_count_or_stride_changes_a_bit_of_a_sum(self, shape):
        inputs = [
            normal(*own, dtype=torch.float32, seed=len(own)) for own in (shape, shape[-1:], (*shape[:-1], 1))
        ]
        assert_gradients_match(gallery().AddRmsNorm, self.norm, *inputs, eps=0.5)
        first, before = gradients(gallery().AddRmsNorm, *inputs), torch.get_num_threads()
        try:
            for threads in (1, 3, 5):
                torch.set_num_threads(threads)
                spread = [torch.stack([item, item], -1)[..., 0] if threads == 3 else item for item in inputs]
                assert all(map(torch.equal, gradients(gallery().AddRmsNorm, *spread), first))
        finally:
            torch.set_num_threads(before)

    def test_each_subset_of_the_gradients_is_the_same_as_among_all(self):
        inputs = [normal(40, 33), normal(33), normal(40, 1)]
        whole = gradients(gallery().LayerNorm, *inputs)
        for needs in list(itertools.product([False, True], repeat=3))[1:]:
            some = [item.detach().requires_grad_(need) for item, need in zip(inputs, needs, strict=True)]
            assert all(
                map(torch.equal, gradients(gallery().LayerNorm, *some), itertools.compress(whole, needs))
            )

    def test_inputs_with_equal_gradients_accumulate_them_apart(self):
        x, residual, weight = normal(4, 5), normal(4, 5, seed=1), normal(5)
        gallery().AddRmsNorm(x, residual, weight)[0].sum().backward()
        once = residual.grad.clone()
        gallery().AddRmsNorm(x, residual.detach(), weight)[0].sum().backward()
        assert torch.equal(residual.grad, once)
        assert torch.equal(x.grad, 2 * once)

    def test_an_unused_output_passes_nothing_back(self):
        inputs = [normal(4, 5), normal(5), normal(5, seed=1)]
        for used in (0, 1):
            assert_gradients_match(
                lambda *given, used=used: gallery().AddRmsNorm(*given, eps=0.5)[used],
                lambda *given, used=used: self.norm(*given)[used],
                *inputs,
            )

    def test_an_empty_batch_gives_zeros(self, own):
        assert_gradients_match(gallery().AddRmsNorm, self.norm, normal(0, 5), normal(1, 5), normal(5))
        assert_gradients_match(own.Both, lambda x, w: (x * w * w, w * w), normal(0, 5), normal(5))


class TestLanguage:
    def test_ties_share_as_in_maximum_and_amax(self, own):
        a = torch.tensor(
            [[1.0, 2, 2, -1, -1, -1], [0, 0, 0, 0, 0, 0]], dtype=torch.float64, requires_grad=True
        )
        b = torch.tensor([1.0, 3, 0, -1, 0, 0], dtype=torch.float64, requires_grad=True)
        assert_gradients_match(own.Greater2, lambda a, b: torch.maximum(a, b) + 2 * torch.minimum(a, b), a, b)
        assert_gradients_match(own.Extremes, lambda x: x.amax(-1, True) + 2 * x.amin(-1, True), a)

    def test_a_called_function_keeps_its_kinks(self, own):
        x = torch.tensor([-2.0, -1, -0.0, 0, 1, 2], dtype=torch.float64, requires_grad=True)
        assert_gradients_match(
            own.Kinks, lambda x: x.relu() + 2 * x.abs() + 4 * x.clamp(-1, 1) + 8 * F.leaky_relu(x, 0.25), x
        )
        assert_gradients_match(own.Angle, torch.atan2, x[:, None].detach().requires_grad_(), x)

    def test_the_branch_that_is_not_taken_passes_no_nan(self, own):
        x = torch.tensor([-1.0, 0, 1], dtype=torch.float64, requires_grad=True)
        own.Guarded(x).sum().backward()
        assert x.grad.tolist() == [1, 1, 1]
        zeros = torch.zeros(2, 3, dtype=torch.float64, requires_grad=True)
        assert not gradients(own.GuardedRow, zeros)[0].any()

    def test_gradcheck_passes_for_the_rarer_functions_and_views(self, own):
        assert gradcheck(own.Rare, [positive(2, 3), normal(3)])
        assert gradcheck(own.Views, [normal(3, 7)])
        opcheck(own.Views, normal(3, 7))

    def test_a_written_gradient_holds_wherever_its_operator_is_called(self, own):
        x, w = normal(4), normal(3, 4)
        assert_gradients_match(own.Rounded, lambda x: 2 * x, x)
        assert_gradients_match(
            own.OfRounded, lambda x, w: (2 * x + ((2 * x).round() - 2 * x).detach()) * w, x, w
        )
        assert_gradients_match(own.Frozen, lambda x, w: x * w.detach(), x, w)

    def test_a_written_gradient_sees_the_whole_gradient_of_a_broadcast_value(self, own):
        x, w = normal(2), torch.tensor([[0.75, 3.0], [0.75, -3.5]], dtype=torch.float64)
        own.OfLimited(x, w).sum().backward()
        assert x.grad.tolist() == [1, -0.5]
        assert torch.autograd.grad(own.Twice(x, w).sum(), x)[0].tolist() == [2, -1]

    def test_a_written_gradient_may_reduce_over_different_axes(self, own):
        assert_gradients_match(own.Summing, torch.mul, normal(3, 1), normal(4))


def built_in_call(name):
    operator = getattr(ops, name)
    step = [positive(), torch.tensor(2), normal(2, 3), normal(2, 3, seed=1)]
    special = {
        "Adagrad": ([*step, positive(2, 3)], {}),
        "Adam": ([*step, normal(2, 3, seed=2), positive(2, 3)], {}),
        "Momentum": (
            [*step, normal(2, 3, seed=2)],
            {"alpha": 0.5, "beta": 0.25, "mode": "nesterov", "norm_coefficient": 0.125},
        ),
        "Acosh": ([(positive(2, 3) + 1).detach().requires_grad_()], {}),
        "AddMul": ([normal(2, 3, 1, 2), normal(4, 2), normal(2)], {"transposeMiddle": True}),
        "Cast": ([normal(3)], {"to": torch.float64}),
        "Clip": ([normal(2, 5), normal(), None], {}),
        "GeGLU": ([normal(2, 3), normal(2, 3, seed=1)], {}),
        "LayerNormalization": (
            [normal(2, 2, 3), normal(2, 3)],
            {"axis": 1, "outputs": 3, "stash_type": torch.float64},
        ),
        "Mean": ([normal(3), normal(2, 3), normal(2, 1)], {}),
        "Max": ([normal(3), normal(2, 3), normal(2, 1)], {}),
        "MeanVarianceNormalization": ([normal(2, 2, 1, 3)], {}),
        "Mod": ([normal(2, 3), positive(3)], {"fmod": True}),
        "Rotary": ([normal(2, 4, dtype=torch.float32)], {"side": "right"}),
        "SkipLayerNormalization": ([normal(2, 3), normal(2, 3, seed=1), normal(3)], {}),
        "SkipSimplifiedLayerNormalization": ([normal(2, 3), normal(2, 3, seed=1), normal(3)], {}),
        "Sum": ([normal(3)], {}),
        "SwiGLU": ([normal(2, 3), normal(2, 3, seed=1)], {}),
        "Where": ([torch.tensor([True, False, True]), normal(2, 3), normal(2, 1)], {}),
    }
    if name in special:
        return special[name]
    make = (
        positive
        if name in ("Acos", "Asin", "Atanh", "Log", "Log1p", "Pow", "ReduceLogSum", "Sqrt")
        else normal
    )
    if name.startswith("Reduce"):
        return [make(2, 3, 2), [0, -1]], {"keepdims": len(name) % 2}
    shapes = [(2, 3), (3,), (2, 1), ()]
    # Scaler's offset and scale are float32, which is too coarse for finite differences.
    return [
        make(*shape, seed=place) if operand.type != "float32" else make(*shape).detach().float()
        for place, (operand, shape) in enumerate(zip(operator.signature.inputs, shapes, strict=False))
    ], {}


def is_differentiable(name):
    operator = getattr(ops, name)
    spec = operator.source.spec_of(name)
    return bool(spec) and all(
        any(item.type.floats for item in operands)
        for operands in (spec.signature.inputs, spec.signature.outputs)
    )


BUILT_IN = list(filter(is_differentiable, opweave.torch._operator.built_in_operators()))
# These have no float64 output.
IN_FLOAT32 = {
    "Normalizer": lambda x: x / x.amax(-1, True),
    "Rotary": lambda x: torch.cat([-x[:, 2:], x[:, :2]], -1),
    "Scaler": lambda x, offset, scale: (x - offset) * scale,
}
KINKS = [-30.0, -3, -1, -0.5, -0.0, 0, 0.5, 1, 3, 20, 800]
NAMESAKES = {
    **{
        name: getattr(torch, name.lower())
        for name in ("Abs", "Relu", "Sign", "Asinh", "Tanh", "Round", "Floor")
    },
    **{name: getattr(F, name.lower()) for name in ("Elu", "Celu", "Softsign", "Mish", "Gelu", "HardSwish")},
    "LeakyRelu": partial(F.leaky_relu, negative_slope=torch.tensor(0.01).item()),
    "Softplus": partial(F.softplus, threshold=700),
    "Swish": F.silu,
    "Shrink": lambda x: F.hardshrink(x, 0.5),
    "ThresholdedRelu": lambda x: F.threshold(x, 1, 0),
}


@pytest.fixture(scope="module")
def built_in_gradients():
    calls = []
    for name in BUILT_IN:
        operator, (inputs, attributes) = getattr(ops, name), built_in_call(name)
        outputs = listed(operator(*inputs, **attributes))
        calls.append((operator._autograd.gradients, key_of(operator.signature.bind(inputs, {})[0], outputs)))
    compile_gradients(calls)


@pytest.mark.usefixtures("built_in_gradients")
class TestBuiltIn:
    def test_there_are_as_many_as_the_manual_says(self):
        assert f"{len(BUILT_IN)} built-in" in (ROOT / "docs/torch.md").read_text()

    @pytest.mark.parametrize("name", BUILT_IN)
    def test_gradcheck_and_opcheck_pass(self, name):
        operator, (inputs, attributes) = getattr(ops, name), built_in_call(name)
        if name in IN_FLOAT32:
            for found, wanted in zip(
                gradients(operator, *inputs, **attributes), gradients(IN_FLOAT32[name], *inputs), strict=True
            ):
                torch.testing.assert_close(found, wanted)
        else:
            assert gradcheck(partial(operator, **attributes), inputs)
        opcheck(operator, *inputs, **attributes)

    @pytest.mark.parametrize("name", NAMESAKES)
    def test_kinks_and_tails_follow_the_namesake(self, name):
        assert_gradients_match(
            getattr(ops, name), NAMESAKES[name], torch.tensor(KINKS, dtype=torch.float64, requires_grad=True)
        )

    def test_zeros_and_ties_follow_the_namesake(self):
        x = torch.tensor(
            [[0.0, 0, 0], [2, 0, 3], [0, 4, 0], [1, 1, -1]], dtype=torch.float64, requires_grad=True
        )
        zero = torch.zeros((), dtype=torch.float64, requires_grad=True)
        for ours, theirs in [
            (lambda x: ops.ReduceProd(x, [1]), lambda x: x.prod(1, True)),
            (lambda x: ops.ReduceL2(x, [1]), lambda x: torch.linalg.vector_norm(x, dim=1, keepdim=True)),
            (lambda x: ops.ReduceL1(x, [1]), lambda x: torch.linalg.vector_norm(x, 1, dim=1, keepdim=True)),
            (lambda x: ops.ReduceMax(x, [1]), lambda x: x.amax(1, True)),
            (lambda x: ops.ReduceLogSumExp(x, [1]), lambda x: x.logsumexp(1, True)),
            (ops.LogSoftmax, lambda x: x.log_softmax(-1)),
            (ops.Softmax, lambda x: x.softmax(-1)),
            (ops.Sinh, torch.sinh),
            (ops.Cosh, torch.cosh),
            (lambda x: ops.Atanh(x / 8), lambda x: torch.atanh(x / 8)),
            (lambda x: ops.HardSigmoid(x, alpha=0.25), lambda x: F.hardtanh(x / 4 + 0.5, 0, 1)),
            (lambda x: ops.Pow(x.abs(), x.abs().flip(0)), lambda x: x.abs() ** x.abs().flip(0)),
        ]:
            assert_gradients_match(ours, theirs, x)
        assert_gradients_match(ops.Clip, lambda x, low: x.clamp(min=low), x, zero)
        assert_gradients_match(ops.PRelu, lambda x, slope: F.prelu(x, slope), x, normal(1))


class TestRefusals:
    def test_an_operator_without_a_gradient_raises_only_when_one_is_needed(self):
        x = normal(2, 2, dtype=torch.float32)
        product = ops.MatMul(x, x)
        torch.testing.assert_close(product, x @ x)
        with raises("MatMul has no gradient"):
            product.sum().backward()

    def test_a_second_derivative_raises(self):
        x = normal(2, 4)
        (first,) = torch.autograd.grad(gallery().PackedSwiglu(x).sum(), x, create_graph=True)
        with raises("PackedSwiglu has no second derivative"):
            first.sum().backward()

    def test_forward_mode_raises(self):
        x = normal(2, 4).detach()
        with forward_ad.dual_level(), raises("PackedSwiglu has no forward-mode derivative"):
            gallery().PackedSwiglu(forward_ad.make_dual(x, x))

    def test_a_missing_compiler_is_named(self, monkeypatch):
        monkeypatch.setenv("CXX", "no-such-compiler")
        with raises("the gradient of Neg must be compiled: cannot find the compiler no-such-compiler"):
            ops.Neg(normal(2, dtype=torch.float16)).sum().backward()

    def test_the_registered_gradient_checks_the_shape_that_it_is_given(self):
        operator, x = gallery().PackedSwiglu._autograd._operator, normal(3, 8).detach()
        with raises("cannot broadcast"):
            operator(x, [x[:2, :4]], [0])
