"""Sweeps of each elementwise operator against wider arithmetic."""

import math
from functools import cache

import ml_dtypes
import mpmath
import numpy as np
import pytest
import yaml

from float_sweeps import assert_within, landmarks, sweep, wider
from helpers import ROOT, assert_same
from models import FLOATS, HALVES, INTEGERS, allowed_types, assert_close, dtype_of, ints, run
from opweave import ops

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def elementwise(narrow, wide):
    """A function that NumPy lacks: from `math` for float64 arrays, and from mpmath for wider ones."""

    def precisely(value):
        # Beyond this, the result has long reached its limit.
        if not abs(value) < 100:
            return np.longdouble(narrow(float(value)))
        with mpmath.workprec(100):
            numerator, denominator = value.as_integer_ratio()
            result = wide(mpmath.mpf(numerator) / denominator)
            fraction, exponent = mpmath.frexp(result)
            return np.ldexp(np.longdouble(float(fraction)) + float(fraction - float(fraction)), exponent)

    return lambda x: np.array([*map(narrow if x.dtype == np.float64 else precisely, x)], x.dtype)


def sigmoid(x):
    return np.where(x < 0, np.exp(x) / (1 + np.exp(x)), 1 / (1 + np.exp(-x)))


def attribute(value):
    """ONNX stores a float attribute in 32 bits, whatever the type of the tensors."""
    return float(np.float32(value))


normal_cdf = elementwise(lambda x: math.erfc(-x / math.sqrt(2)) / 2, mpmath.ncdf)
UNARY = {
    "Neg": np.negative,
    "Abs": np.abs,
    "Sign": np.sign,
    "Reciprocal": np.reciprocal,
    "Round": np.rint,
    **{name: getattr(np, name.lower()) for name in ("Sqrt", "Ceil", "Floor", "Exp", "Log")},
    **{name: getattr(np, name.lower()) for name in ("Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("Asin", "Acos", "Atan", "Asinh", "Acosh", "Atanh")},
    "Erf": elementwise(math.erf, mpmath.erf),
    "Sigmoid": sigmoid,
    "Relu": lambda x: np.maximum(x, 0),
    "LeakyRelu": lambda x: np.where(x < 0, attribute(0.01) * x, x),
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Celu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Selu": lambda x: attribute(1.05070102) * np.where(x < 0, attribute(1.67326319) * np.expm1(x), x),
    "Gelu": lambda x: x * normal_cdf(x),
    "HardSigmoid": lambda x: np.clip(attribute(0.2) * x + 0.5, 0, 1),
    "HardSwish": lambda x: x * np.clip((x + 3) / 6, 0, 1),
    "Mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "Swish": lambda x: x * sigmoid(x),
    "Softplus": lambda x: np.logaddexp(0, x),
    "Softsign": lambda x: x / (1 + np.abs(x)),
    "Shrink": lambda x: np.where(np.abs(x) > 0.5, x, 0),
    "ThresholdedRelu": lambda x: np.where(x > 1, x, 0),
}
BINARY = [
    ("Add", {}, np.add),
    ("Sub", {}, np.subtract),
    ("Mul", {}, np.multiply),
    ("Div", {}, np.divide),
    ("Pow", {}, np.power),
    ("Mod", {"fmod": 1}, np.fmod),
    ("Mod", {"fmod": 0}, np.remainder),
    ("Min", {}, np.minimum),
    ("Max", {}, np.maximum),
    ("PRelu", {}, lambda x, slope: np.where(x < 0, x * slope, x)),
]
# The formula of ONNX gives NaN at an infinity where these have a limit. Either answer is right.
LIMITS = {"Softsign": np.sign, **dict.fromkeys(("Gelu", "HardSwish", "Mish", "Swish"), np.zeros_like)}
# A rounded product cancels against a constant in these, so the error counts at the size of that constant.
CANCELLING = {"HardSigmoid": lambda x: 0.5, "HardSwish": lambda x: np.minimum(np.abs(x), 3) / 2}


@cache
def stated_bounds():
    specs = (spec for path in ROOT.glob("specs/*/*.yaml") for spec in yaml.safe_load_all(path.read_text()))
    return {spec["name"]: spec["max_ulp"] for spec in specs if "max_ulp" in spec}


def bound(name, type_name):
    """The thousandth is for the rounding of the reference itself."""
    return 0.51 if type_name in HALVES else stated_bounds().get(name, 0.5) + 0.001


@pytest.mark.parametrize(
    ("name", "type_name"), [(name, item) for name in UNARY for item in allowed_types(name) if item in FLOATS]
)
def test_a_unary_operator_keeps_its_bound_over_the_whole_range(name, type_name):
    needs_mpmath = type_name == "float64" and name in ("Erf", "Gelu")
    x = sweep(type_name, 1500 if needs_mpmath else 20_000 if type_name == "float64" else 100_000)
    actual, wide = getattr(ops, name)(x), wider(x)
    exact = UNARY[name](wide)
    if name in LIMITS:
        exact = np.where(np.isinf(wide) & np.isnan(exact) & ~np.isnan(actual), LIMITS[name](wide), exact)
    if name in CANCELLING:
        limit = bound(name, type_name) if type_name in HALVES else stated_bounds().get(name, 2)
        assert_within(limit, actual, exact, [x], CANCELLING[name](wide))
    else:
        assert_within(bound(name, type_name), actual, exact, [x])


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(("name", "attributes", "function"), BINARY, ids=[case[0] for case in BINARY])
def test_a_binary_operator_keeps_its_bound_over_pairs(name, attributes, function, type_name):
    random, values, points = np.random.default_rng(1), sweep(type_name, 10_000), landmarks(type_name)
    bases = np.abs(wider(values))
    pairs = [
        (values, random.permutation(values)),
        (values, random.integers(-12, 13, len(values)) / 2),
        # Powers that are spread over the whole range, where an error in the logarithm is magnified most.
        (
            bases,
            random.uniform(-1.1, 1.1, len(values)) * ml_dtypes.finfo(values.dtype).maxexp / np.log2(bases),
        ),
        (np.repeat(points, len(points)), np.tile(points, len(points))),
    ]
    x, y = (
        np.concatenate([wider(part).astype(float) for part in side]).astype(values.dtype)
        for side in zip(*pairs, strict=True)
    )
    # The C library treats a signalling NaN apart in `pow`, and widening quiets it.
    x[np.isnan(x)], y[np.isnan(y)] = np.nan, np.nan
    actual = getattr(ops, name)(x, y, **attributes)
    assert_within(bound(name, type_name), actual, function(wider(x), wider(y)), [x, y])


@pytest.mark.parametrize("type_name", FLOATS)
def test_a_scalar_exponent_keeps_the_bound_of_pow(type_name):
    x = sweep(type_name, 10_000)
    x = x[~np.isnan(x)]
    for exponent in (2, 3, 0.5, -0.5, 1, -1, 0):
        # NumPy takes a square root for a scalar 0.5, which differs from `pow` at -inf.
        exact = np.power(wider(x), np.full(x.shape, exponent, wider(x).dtype))
        actual = run("Pow", x, np.array(exponent, x.dtype), constants=[1])
        assert_within(bound("Pow", type_name), actual, exact, [x])


def test_a_power_that_float32_can_hold_is_exact():
    x, y = np.meshgrid(np.arange(-64, 65) / 4, np.arange(-20.0, 21))
    with np.errstate(divide="ignore"):
        exact = x**y
    fits = exact.astype(np.float32) == exact
    assert_same(run("Pow", np.float32(x), np.float32(y))[fits], np.float32(exact[fits]))
    roots = np.arange(4096, dtype=np.float32)
    assert_same(run("Pow", roots * roots, np.full_like(roots, 0.5)), roots)


@pytest.mark.parametrize("type_name", FLOATS)
def test_odd_functions_keep_the_sign_of_zero(type_name):
    zeros = np.array([0.0, -0.0], dtype_of(type_name))
    for name in (
        "Sqrt",
        "Ceil",
        "Floor",
        "Round",
        "Erf",
        "Sin",
        "Tan",
        "Asin",
        "Atan",
        "Sinh",
        "Tanh",
        "Asinh",
        "Atanh",
    ):
        assert np.signbit(getattr(ops, name)(zeros)).tolist() == [False, True], name


@pytest.mark.parametrize("type_name", ["float32", "float64"])
def test_the_tanh_form_of_gelu_keeps_its_relative_accuracy_in_the_tail(type_name):
    x = sweep(type_name, 20_000)
    x = x[np.isfinite(x)]
    exact = wider(x) * sigmoid(2 * np.sqrt(2 / np.pi) * (wider(x) + 0.044715 * wider(x) ** 3))
    np.testing.assert_allclose(ops.Gelu(x, approximate="tanh"), exact, rtol=1e-4, atol=np.finfo(x.dtype).tiny)


@pytest.mark.parametrize("type_name", FLOATS)
def test_softmax_and_its_kin_survive_huge_values(type_name):
    top = float(ml_dtypes.finfo(dtype_of(type_name)).max)
    noise = np.random.default_rng(0).uniform(-4, 4, (6, 77))
    x = noise + np.array([0, 100, -200, 1e4, -3e4, top / 2])[:, None]
    x[0, ::3], x[1, 5], x[2, 70] = -np.inf, -top / 2, 0
    x = x.astype(dtype_of(type_name))
    for data, axis in ((x, 1), (x.T.copy(), 0)):
        peak = wider(data).max(axis, keepdims=True)
        shifted = wider(data) - peak
        total = np.exp(shifted).sum(axis, keepdims=True)
        assert_close(run("Softmax", data, axis=axis), np.exp(shifted) / total, type_name, 1e-30)
        assert_close(run("LogSoftmax", data, axis=axis), shifted - np.log(total), type_name, 1)
        assert_close(run("ReduceLogSumExp", data, ints(axis)), peak + np.log(total), type_name, 1)


def test_log_sum_exp_is_right_at_infinities_and_nan():
    x = np.float32([[-np.inf, -np.inf], [np.inf, 1], [np.inf, np.inf], [np.nan, 1], [-np.inf, 2]])
    expected = np.float32([-np.inf, np.inf, np.inf, np.nan, 2])
    assert_same(run("ReduceLogSumExp", x, ints(1), keepdims=0), expected)


@pytest.mark.parametrize(("type_name", "offset"), [("float16", 500), ("float32", 1e4), ("float64", 1e9)])
def test_layer_normalization_is_not_thrown_by_a_large_mean(type_name, offset):
    """The mean of the squares less the square of the mean would have no correct digit here."""
    x = (np.random.default_rng(0).standard_normal((5, 771)) + offset).astype(type_name)
    centred = wider(x) - wider(x).mean(1, keepdims=True)
    exact = centred / np.sqrt(np.mean(centred**2, 1, keepdims=True) + attribute(1e-5))
    assert_close(run("LayerNormalization", x, np.ones(771, type_name)), exact, type_name, offset / 4)


@pytest.mark.parametrize("shape", [(10**7,), (5 * 10**6, 2), (10**5, 100)])
def test_long_sums_stay_accurate(shape):
    x = np.random.default_rng(0).random(shape, np.float32) + np.float32(0.1)
    total, squares = x.sum(0, np.float64), np.square(x).sum(0, np.float64)
    sums = {"ReduceSum": total, "ReduceMean": total / len(x), "ReduceL2": np.sqrt(squares)}
    for name, exact in sums.items():
        np.testing.assert_allclose(run(name, x, ints(0), keepdims=0), exact, rtol=1e-5, err_msg=name)
    for type_name in HALVES:
        half = x.astype(dtype_of(type_name))
        exact = half.astype(np.float32).mean(0, np.float64)
        assert_close(run("ReduceMean", half, ints(0), keepdims=0), exact, type_name, 4)


@pytest.mark.parametrize("type_name", INTEGERS)
def test_integer_arithmetic_wraps_and_division_by_zero_gives_zero(type_name):
    limits = np.iinfo(type_name)
    values = [n for n in (limits.min, -7, -2, -1, 0, 1, 2, 7, limits.max // 3, limits.max) if n >= limits.min]
    x = np.array(values, type_name)

    def truncated(a, b):
        return b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)

    for name, attributes, function in [
        ("Add", {}, int.__add__),
        ("Sub", {}, int.__sub__),
        ("Mul", {}, int.__mul__),
        ("Div", {}, truncated),
        ("Mod", {}, lambda a, b: b and a % b),
        ("Mod", {"fmod": 1}, lambda a, b: b and a - b * truncated(a, b)),
    ]:
        expected = np.array([[function(a, b) % 2**64 for b in values] for a in values], np.uint64)
        assert_same(run(name, x[:, None], x, **attributes), expected.astype(type_name))


def test_pow_is_exact_for_integers_and_mixes_types():
    assert_same(run("Pow", ints(3, -3, 7, 0, 2), ints(39, 39, 0, 0, 64)), ints(3**39, -(3**39), 1, 1, 0))
    for base in allowed_types("Pow"):
        for exponent in INTEGERS + FLOATS:
            x, y = np.array([2, -3, 5], dtype_of(base)), np.array([5, 3, 0], dtype_of(exponent))
            power = run("Pow", x, y)
            assert power.dtype == x.dtype
            assert_close(power.astype(np.float32), [32.0, -27, 1], "float32")
