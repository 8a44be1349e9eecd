"""The language of row formulas: what it means, and how its mistakes read."""

import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import onnx
import pytest
import yaml

import opweave
from float_sweeps import assert_within, sweep, wider
from helpers import ROOT, assert_same, parse_model, raises
from opweave_codegen.builder.command import build_library
from ort_helpers import ort_session

DOMAIN = "com.example.rows"
STORED = ROOT / "tests/compatibility/template_specs"
F32 = {"x": "float32"}
MANY = {f"x{index}": "float32" for index in range(20)}


def spec(compute, inputs=F32, outputs=None, name="Mine", **more):
    fields = {"name": name, "domain": DOMAIN, "inputs": inputs, "outputs": outputs or {"y": "float32"}}
    return yaml.safe_dump(
        {**fields, **more, "compute": compute}, sort_keys=False, default_style=None, width=999
    )


SPECS = {
    "Extremes": (
        "high = max(x)\nlow = min(x)\ntotal = sum(x)\nproduct = prod(x)\naverage = mean(x)",
        F32,
        dict.fromkeys(["high", "low", "total", "product", "average"], "float32"),
    ),
    "Places": ("first = argmax(x)\nleast = argmin(x)", F32, {"first": "int64", "least": "int64"}),
    "LastPlaces": ("y = argmax(x, axis=(0, 2), last=True)", F32, {"y": "int64"}),
    "Firsts": ("y = first(x, axis=(0, 2)) + first(x * 2, axis=(0, 2))", F32),
    "Truths": (
        "some = any(x > 0)\nevery = all(x > 0)\ncount = sum(x > 0)\nshare = mean(x > 0)\nsize = length(x)",
        F32,
        {"some": "bool", "every": "bool", "count": "int64", "share": "float32", "size": "int64"},
    ),
    "ExactMeans": (
        "y = mean(x)\nz = mean(small)",
        {"x": "int64", "small": "int8"},
        {"y": "int64", "z": "int8"},
    ),
    "Mixed": (
        "total = sum(half * brain)\ntotal += 1\ny = total + x",
        {"half": "float16", "brain": "bfloat16", "x": "float32"},
        {"y": "float16"},
    ),
    "Picked": (
        "y = x[..., at] + x[..., start : length(x) - 1 : 2][..., 0]",
        F32,
        None,
        {"at": 0, "start": 0},
    ),
    "Halved": ("a, b = split(x, 2)\ny = flatten(unflatten(a, 2) * 2) + b", F32),
    "Ramp": ("y = x * 0 + position(x) // 2 + position(x, axis=0) / length(x, axis=(0, 1))", F32),
    "Listed": ("y = sum(x, axis=axes)", F32, None, {"axes": {"type": "ints", "default": [0]}}),
    "TwoAxes": ("y = sum(x, axis=a) + max(x)", F32, None, {"a": -1}),
    "Calls": ("y = softmax(leaky_relu(x, alpha=0.5), axis=0) + log_softmax(x, axis=0) * sign(x)", F32),
    "OldNames": ("y = x * mean + mean(x) + sum", {"x": "float32", "sum": "float32"}, None, {"mean": 2.0}),
    "Functions": (
        "a = rsqrt(x)\nb = silu(x)\nc = log2(x)\nd = exp2(x)\ne = trunc(x)\nf = atan2(x, w)\n"
        "g = where(isfinite(x), clamp(square(x), max=9), clip(w, -1, 1))\nh = maximum(x, w) - minimum(x, w)",
        {"x": "float32", "w": "float32"},
        dict.fromkeys("abcdefgh", "float32"),
    ),
    "Many": ("y = " + " + ".join(MANY), MANY),
    "Defaulted": ("y = x / sum(x) + bias", {"x": "float32", "bias": {"type": "float32", "default": 1.5}}),
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    for name, (compute, inputs, *rest) in SPECS.items():
        outputs, attributes = [*rest, None, None][:2]
        more = {"attributes": attributes} if attributes else {}
        (folder / f"{name}.yaml").write_text(spec(compute, inputs, outputs, name, **more))
    build_library([folder, ROOT / "tests/row_specs"], folder / "librows.so")
    return folder / "librows.so"


@pytest.fixture(scope="module")
def ops(library):
    return opweave.load_library(library)


def floats(values):
    return np.array(values, np.float32)


@pytest.mark.parametrize("length", [3, 40, 5000])
def test_nan_wins_every_fold_and_the_first_of_equals_is_found(ops, length):
    x = np.ones((3, length), np.float32)
    x[1, -2:] = 7, 7
    x[2, 1:] = np.nan
    high, low, total, *_ = ops.Extremes(x)
    assert_same(high, floats([[1], [7], [np.nan]]))
    assert_same(low, floats([[1], [1], [np.nan]]))
    assert_same(total, floats([[length], [length + 12], [np.nan]]))
    first, least = ops.Places(x)
    assert (first.tolist(), least.tolist()) == ([[0], [length - 2], [1]], [[0], [0], [1]])


def test_an_empty_row_gives_each_folds_identity_but_has_no_argmax(ops):
    empty = np.zeros((2, 0), np.float32)
    assert_same(np.stack(ops.Extremes(empty))[:, 1, 0], floats([-np.inf, np.inf, 0, 1, np.nan]))
    assert [item.ravel()[0] for item in ops.Truths(empty)[:3]] == [False, True, 0]
    with raises("Places: axis 1 of [2,0] is empty"):
        ops.Places(empty)
    assert ops.Places(empty.T[:, :2])[0].shape == (0, 1)


@pytest.mark.parametrize("shape", [(2, 3, 4), (3, 2, 2500), (700, 20, 3), (2, 1, 9001)])
def test_places_count_through_several_axes_and_pieces(ops, shape):
    x = np.random.default_rng(0).integers(0, 500, shape).astype(np.float32)
    rows = x.transpose(1, 0, 2).reshape(shape[1], -1)
    assert_same(ops.LastPlaces(x).ravel(), rows.shape[1] - 1 - rows[:, ::-1].argmax(1))


def test_first_gives_the_start_of_each_row_and_0_for_an_empty_one(ops):
    x = np.arange(120, dtype=np.float32).reshape(2, 3, 20)[::-1]
    assert_same(ops.Firsts(x), 3 * x[:1, :, :1])
    assert_same(ops.Firsts(x[..., :0]), np.zeros((1, 3, 1), np.float32))


def test_bools_are_counted_and_a_length_alone_is_an_int64(ops):
    results = ops.Truths(floats([[1, -1, 2, 3]] * 300).reshape(1, -1))
    assert [item.tolist() for item in results] == [[[True]], [[False]], [[900]], [[0.75]], 1200]


def test_a_long_sum_loses_no_more_than_a_few_roundings(ops):
    x = np.full(3_000_001, 0.1, np.float32)
    exact = x.size * float(x[0])
    assert ops.Extremes(x)[2] == pytest.approx(exact, rel=1e-6)
    np.testing.assert_allclose(ops.Listed(np.broadcast_to(x[:, None], (x.size, 17))), exact, rtol=3e-6)


def test_the_mean_of_integers_never_overflows_and_rounds_toward_zero(ops):
    rows = [[2**63 - 1, 2**63 - 2, 2**63 - 1], [-(2**63), -(2**63), -(2**63) + 1], [-7, 0, 0], [2**40, -5, 1]]
    means, small = ops.ExactMeans(np.array(rows), np.int8([[127, 127, 126], [-128, -128, -127]]))
    assert means.ravel().tolist() == [abs(sum(row)) // 3 * (1 if sum(row) > 0 else -1) for row in rows]
    assert small.ravel().tolist() == [126, -127]


def test_narrow_floats_mix_and_round_only_when_stored(ops):
    half, brain = np.float16([300, 300]), np.array([256, -255], ml_dtypes.bfloat16)
    assert_same(ops.Mixed(half, brain, floats([0.25, 1e6])), np.float16([301.25, np.inf]))


def test_bounds_come_from_attributes_and_lengths(ops):
    x = np.arange(12, dtype=np.float32).reshape(2, 6)
    assert_same(ops.Picked(x, at=-2, start=1), x[:, -2] + x[:, 1])
    assert_same(ops.Ramp(x), floats(np.arange(6) // 2 + floats([[0], [1]]) / np.float32(12)))
    assert_same(ops.Listed(x, axes=[-1, 0]), floats([[66]]))


@pytest.mark.parametrize(
    ("name", "shape", "attributes", "message"),
    [
        ("Picked", (2, 6), {"at": 6}, "x[..., at]: index 6 is out of range for axis 1 of x [2,6]"),
        ("Picked", (), {}, "x[..., at]: x [] needs at least 1 axis"),
        ("Halved", (2, 7), {}, "split(x, 2): the last axis of x [2,7] does not divide into 2 equal parts"),
        (
            "Halved",
            (2, 6),
            {},
            "unflatten(a, 2): the last axis of split(x, 2) [2,3] does not divide into blocks",
        ),
        (
            "TwoAxes",
            (2, 6),
            {"a": 0},
            "sum(x, axis=a) of [2,6] and max(x) of [2,6] reduce over different axes",
        ),
        ("TwoAxes", (2, 6), {"a": 2}, "x [2,6]: axis 2 is out of range for rank 2"),
    ],
)
def test_a_shape_that_does_not_fit_is_named_with_the_formulas_words(ops, name, shape, attributes, message):
    with raises(f"{name}: {message}"):
        getattr(ops, name)(np.zeros(shape, np.float32), **attributes)


def test_an_error_leaves_the_callers_output_alone(ops):
    out = np.ones((2, 3), np.float32)
    with raises("cannot broadcast x [2,3] with bias [2]"):
        ops.Defaulted(out + 1, floats([1, 2]), out=out)
    assert (out == 1).all()
    assert_same(ops.Defaulted(floats([1, 3])), floats([1.75, 2.25]))


def test_specs_answer_in_lower_case_and_variables_do_not_hide_functions(ops):
    x = floats([[1, -2], [3, 4]])
    leaky, exact = np.where(x > 0, x, x / 2), x.astype(np.float64)
    expected = np.exp(leaky) / np.exp(leaky).sum(0) + (exact - np.log(np.exp(exact).sum(0))) * np.sign(x)
    np.testing.assert_allclose(ops.Calls(x), expected, rtol=1e-5)
    assert_same(ops.OldNames(x, floats(10)), 2 * x + x.mean(1, keepdims=True) + 10)


def test_the_added_functions_agree_with_numpy_at_their_special_values(ops):
    special = floats([0, -0.0, 1, -1, 0.3, -2.7, 8, 127.5, -149, 1e-42, 3e38, np.inf, -np.inf, np.nan])
    x, w = (item.astype(np.float64) for item in np.meshgrid(special, special))
    with np.errstate(all="ignore"):
        squared = np.where(np.isfinite(x), np.minimum(x * x, 9), np.clip(w, -1, 1))
        expected = [
            1 / np.sqrt(x),
            x / (1 + np.exp(-x)),
            np.log2(x),
            np.exp2(x),
            np.trunc(x),
            np.arctan2(x, w),
        ]
        expected += [squared, np.maximum(x, w) - np.minimum(x, w)]
        for result, wanted in zip(ops.Functions(floats(x), floats(w)), expected, strict=True):
            np.testing.assert_allclose(result, floats(wanted), rtol=6e-7, atol=1e-42)
    powers = np.arange(-149, 128, dtype=np.float32)
    assert_same(ops.Functions(powers, powers)[3], np.ldexp(np.float32(1), powers.astype(int)))
    assert_same(ops.Functions(np.ldexp(np.float32(1), powers.astype(int)), powers)[2], powers)


def test_a_formula_takes_more_operands_than_a_loop_does(ops):
    assert_same(ops.Many(*(floats([index, 1]) for index in range(20))), floats([190, 20]))


def model(graph):
    parsed = parse_model(graph)
    parsed.opset_import.append(onnx.helper.make_opsetid(DOMAIN, 1))
    return parsed


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ("Halved(x)", ["n", 4]),
        ("Listed<axes = [-1]>(x)", ["n", 1]),
        ("Picked<at = 3>(x)", ["n"]),
        ('Repeated<counts = [2, 3], scales = [0.5, 2.0], unit = "twice">(x)', [5, "n", 8]),
    ],
)
def test_both_hosts_infer_the_shapes_and_get_the_same_bits(ops, library, cli, tmp_path, node, shape):
    parsed = model(f"(float[n, 8] x) => (y) {{ t = {DOMAIN}.{node} y = Identity(t) }}")
    x = np.arange(24, dtype=np.float32).reshape(3, 8)
    theirs = ort_session(parsed, library)
    assert theirs.get_outputs()[0].shape == shape
    assert_same(theirs.run(None, {"x": x})[0], opweave.Session(parsed).run(None, {"x": x})[0])
    onnx.save(parsed, tmp_path / "model.onnx")
    assert f"[{', '.join(map(str, shape))}]" in cli("explain", tmp_path / "model.onnx")[1]


def test_a_body_reads_lists_and_text(ops):
    result = ops.Repeated(floats([1, 2]), counts=[1, 2], scales=[1, 10], unit="twice")
    assert_same(result, floats([[2, 4], [20, 40], [20, 40]]))
    assert_same(ops.Repeated(floats([3])), floats([[3]]))


def test_a_host_of_format_1_sees_the_operators_that_fit_it(library):
    script = """
import ctypes, sys
loaded = ctypes.CDLL(sys.argv[1])
print(*((ctypes.c_uint32 * 8).in_dll(loaded, f"opweave_operator_library{end}")[1:5:3] for end in ("", "_2")))
"""
    printed = subprocess.check_output([sys.executable, "-c", script, library], text=True)
    assert printed.strip() == f"[1, {len(SPECS) - 2}] [2, {len(SPECS) + 1}]"


@pytest.mark.parametrize(
    ("compute", "column", "message"),
    [
        ("y = sum(x) + max(x, axis=-2)", 14, "error: max(x, axis=-2) and sum(x) reduce over different axes"),
        (
            "y = mean(x, axis=0) * sum(x * x)",
            23,
            "error: sum(x * x) and mean(x, axis=0) reduce over different",
        ),
        ("y = softmax(x) - sum(x, axis=(0, 1))", 18, "error: sum(x, axis=(0, 1)) and max(input) reduce over"),
        ("y = sum(x, 1)", 5, "error: sum takes 1 argument, not 2; give an axis as in sum(x, axis=1)"),
        ("y = sum(x, dim=1)", 12, "error: unknown keyword 'dim'; expected one of axis"),
        ("y = sum(x, keepdims=True)", 12, "error: a reduced axis always stays; drop it with [..., 0]"),
        ("y = sum(x, axis=0.5)", 17, "error: an axis must be a whole number"),
        ("y = sum(x, axis=(1, 1))", 17, "error: an axis is listed twice"),
        ("y = x + sum(2)", 13, "error: sum needs a value that comes from an input"),
        (
            "y = x[..., argmax(x)]",
            12,
            "error: an index must be a whole number, an int attribute or arithmetic",
        ),
        ("y = x[..., ::0]", 12, "error: the step of a slice cannot be 0"),
        ("y = x[..., 0, ...]", 7, "error: an index can have only one ..."),
        ("y = split(x, 2)", 1, "error: cannot assign 2 values to 1 name"),
        ("y = unflatten(x, 0)", 18, "error: this must be at least 1, not 0"),
        ("y = concat(x, x > 0)", 5, "error: each part must be float32, not bool"),
        ("y = concat(x, x, axis=0)", 18, "error: concat works along the last axis"),
        ("y = rsqrt(x > 0)", 5, "error: 'sqrt' does not take bool"),
        ("y = argmax(x)", 5, "error: output y must be float32, not int64"),
        ("y = sofmax(x)", 5, "error: unknown function 'sofmax'; did you mean 'Softmax'?"),
        (
            "y = max(x, -1)",
            5,
            "warning: this compares each element with -1; write max(x) to reduce the last axis",
        ),
    ],
)
def test_a_mistake_reads_like_a_compilers(cli, tmp_path, compute, column, message):
    (tmp_path / "mine.yaml").write_text(spec("").replace("compute: ''", f"compute: |\n  {compute}"))
    assert f"mine.yaml:8:{column + 2}: {message}" in cli("check", tmp_path)[2]


def test_check_holds_a_row_formula_to_its_examples(cli, tmp_path):
    examples = [
        {"inputs": {"x": [[1, 2, 3]]}, "outputs": {"y": [[6]]}},
        {"inputs": {"x": [1, 2]}, "outputs": {"y": [3]}},
    ]
    (tmp_path / "mine.yaml").write_text(spec("a, b = split(x, 2)\ny = sum(a * b)", examples=examples))
    errors = cli("check", tmp_path)[2]
    assert "split(x, 2) cannot take [1, 3]" in errors and "which gives y[0] = 2, not 3" in errors


def test_released_specs_with_the_reduce_and_softmax_templates_give_what_they_gave():
    # A library's inputs cannot be attributes too.
    texts = [
        path.read_text() for path in sorted(STORED.glob("*.yaml")) if re.search("reduce|softmax", path.name)
    ]
    with pytest.warns(UserWarning, match="opweave.ops has a"):
        stored = opweave.define(*(re.sub(r", attribute: {before: \d+}", "", text) for text in texts))
    x = np.random.default_rng(0).standard_normal((3, 5, 40), np.float32)
    exact, axes = x.astype(np.float64), np.array([0, 2])
    np.testing.assert_allclose(stored.ReduceSum(x, axes, keepdims=0), exact.sum((0, 2)), rtol=1e-5)
    np.testing.assert_allclose(
        stored.ReduceLogSumExp(x + 100), np.log(np.exp(exact + 100).sum()).reshape(1, 1, 1), rtol=1e-6
    )
    np.testing.assert_allclose(
        stored.Softmax(x, axis=1), np.exp(exact) / np.exp(exact).sum(1, keepdims=True), rtol=1e-5
    )
    np.testing.assert_allclose(
        stored.LogSoftmax(x), exact - np.log(np.exp(exact).sum((1, 2), keepdims=True)), rtol=1e-5
    )
    # That spec sums in its own type, which wraps.
    assert stored.ReduceMean(np.int32([2**31 - 1, 2**31 - 3]), keepdims=0) == -2
    assert_same(stored.ReduceMax(x > 2, axes), (x > 2).any((0, 2), keepdims=True))


def test_released_specs_with_the_other_row_templates_give_what_they_gave(cli):
    assert cli("check", STORED)[0] == 0
    names = ["arg_min", "normalizer", "rms_normalization", "rotary"]
    # A library's outputs have the variant's types.
    texts = [(STORED / f"{name}.yaml").read_text().replace("{y: V}", "{y: T}") for name in names]
    texts[2] = texts[2].replace("scale: V", "scale: T").split("  - types:")[0]
    with pytest.warns(UserWarning, match="opweave.ops has a"):
        stored = opweave.define(*texts)
    x = np.random.default_rng(0).standard_normal((5, 40), np.float32)
    assert_same(stored.ArgMin(x, axis=1, keepdims=0), x.argmin(1))
    assert_same(stored.Rotary(x, side="LEFT"), np.hstack([x[:, 20:], -x[:, :20]]))
    np.testing.assert_allclose(stored.Normalizer(x, norm="L1"), x / abs(x).sum(1, keepdims=True), rtol=1e-6)
    expected = x / np.sqrt((x**2).mean(1, keepdims=True) + 1e-5) * x[0]
    np.testing.assert_allclose(stored.RMSNormalization(x, x[0]), expected, rtol=1e-5)


FLOATS = ["float32", "float64", "float16", ml_dtypes.bfloat16]


@pytest.mark.parametrize("data", FLOATS)
@pytest.mark.parametrize("weights", FLOATS)
@pytest.mark.parametrize("shape", [(70, 5), (9, 771), (2, 9001)])
def test_mixed_floats_are_computed_in_the_wider_type_and_rounded_once(data, weights, shape):
    random = np.random.default_rng(0)
    x, scale = random.standard_normal(shape).astype(data), random.standard_normal(shape[1]).astype(weights)
    wide = "float64" if "float64" in (data, weights) else "float32"
    expected = opweave.ops.SimplifiedLayerNormalization(x.astype(wide), scale.astype(wide), outputs=2)
    for layout in (x, np.asfortranarray(x)):
        y, inverse = opweave.ops.SimplifiedLayerNormalization(layout, scale, stash_type="float16", outputs=2)
        assert_same(y, opweave.ops.CastLike(expected[0], scale))
        np.testing.assert_allclose(inverse, expected[1].astype(np.float16), rtol=1e-3, strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: opweave.ops.RMSNormalization(x[0], x), "cannot broadcast scale [2,4] to [4]"),
        (lambda x: opweave.ops.LayerNormalization(x, x, x[:, :3]), "cannot broadcast bias [2,3] to [2,4]"),
        (lambda x: opweave.ops.LayerNormalization(x, x, stash_type="int32"), "a type of float, not int32"),
        (lambda x: opweave.ops.Normalizer(x[None]), "x [1,2,4] may have at most 2 axes"),
    ],
)
def test_a_call_is_held_to_the_rules_of_its_spec(call, message):
    with raises(message):
        call(np.ones((2, 4), np.float32))


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("movement/rotary", "part_lengths: splits", "part_lengths: x", "unknown int64 input 'x'"),
        ("movement/rotary", "split(x, 2)", "x[..., :2], x[..., 2:]", "the formula has no split"),
        ("indexing/arg_max", "last=select_last_index", "last=axis", "last must be True, False or a bool"),
        ("normalization/layer_normalization", "sets: U, ", "", "add an attribute with 'sets: U'"),
        ("normalization/layer_normalization", "sets: U", "sets: T", "sets the type of an output alone"),
        ("normalization/rms_normalization", "[floats]", "[float32]", "and take several types"),
        ("normalization/rms_normalization", "V: [floats]", "V: [numbers]", "only floats can be mixed"),
        ("normalization/rms_normalization", "unidirectional", "none", "multidirectional or unidirectional"),
    ],
)
def test_a_mistake_in_the_rules_of_a_row_formula_is_named(cli, tmp_path, path, old, new, message):
    (tmp_path / "mine.yaml").write_text((ROOT / f"specs/{path}.yaml").read_text().replace(old, new))
    status, _, errors = cli("check", tmp_path)
    assert status == 1 and message in errors


def test_a_stored_template_may_give_its_output_a_variable_of_its_own(cli, tmp_path):
    text = (STORED / "normalizer.yaml").read_text().replace("{y: float32}", "{y: U}")
    text = text.replace("int64]}", "int64], U: [float32, float64]}").replace(
        "{T: int32}", "{T: int32, U: float32}"
    )
    (tmp_path / "mine.yaml").write_text(text)
    assert "U: float32" in text and cli("check", tmp_path)[0] == 0


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("type_name", ["float32", "float64"])
def test_exp2_and_log2_which_no_operator_uses_are_within_four_ulp(type_name):
    base_two = opweave.define("""
        name: BaseTwo
        domain: com.example.accuracy
        types: {T: [float32, float64]}
        inputs: {x: T}
        outputs: {power: T, logarithm: T}
        compute: power, logarithm = exp2(x), log2(x)
    """)
    x = np.concatenate([sweep(type_name, 100_000), np.linspace(-1080, 1030, 99_991, dtype=type_name)])
    for actual, exact in zip(base_two.BaseTwo(x), (np.exp2, np.log2), strict=True):
        assert_within(4, actual, exact(wider(x)), [x])
