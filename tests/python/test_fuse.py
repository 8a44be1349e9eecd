"""`opweave fuse`. No test depends on a time: they keep every rewrite, or make the times up."""

import numpy as np
import onnx
import pytest

from helpers import parse_model
from opweave.fuse import trial
from opweave_bench.llama_block import llama_block
from ort_helpers import ort_session

ABCD = "float[4, 6] a, float[6] b, float[4, 1] c, float[4, 6] d"
SCATTER = "int64[2] size = {9, 6}"
HALVES = (
    "int64[1] zero = {0}, int64[1] half = {3}, int64[1] end = {9223372036854775807}, int64[1] last = {-1}"
)
TRIANGLE = """r = Range(zero, n, one) s = Add(r, one) t = Reshape(s, column) m = Less(r, t)
    f = ConstantOfShape<value = float[1] {-9}>(square) y = Where(m, low, f)"""


def case(expected, body, inputs=ABCD, constants="", outputs="y"):
    graph = f"({inputs}) => ({outputs}) {f'<{constants}>' if constants else ''} {{ {body} }}"
    return pytest.param(graph, expected, id=expected or body)


def describe(node):
    settings = sorted((item.name, onnx.helper.get_attribute_value(item)) for item in node.attribute)
    texts = [f"{name}={value.decode() if isinstance(value, bytes) else value}" for name, value in settings]
    return " ".join([node.op_type, *texts])


@pytest.fixture(autouse=True)
def brief_timings(monkeypatch):
    for name in ("_MIN_RUNS", "_PROFILE_SECONDS", "_RACE_SECONDS"):
        monkeypatch.setattr(trial, name, 0)


@pytest.fixture
def fuse(cli, tmp_path):
    def run(model, *options):
        onnx.save(parse_model(model, 18) if isinstance(model, str) else model, tmp_path / "in.onnx")
        status, output, errors = cli("fuse", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *options)
        assert (status, errors) == (0, "")
        nodes = onnx.load(tmp_path / "out.onnx").graph.node
        return [describe(node) for node in nodes if node.domain], output

    return run


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        case("AddAdd", "t = Add(a, b) y = Add(c, t)"),
        case("MulMul", "t = Mul(a, b) y = Mul(t, c)"),
        case("AddAddAdd", "t = Add(a, b) u = Add(t, c) y = Add(u, d)"),
        case("MulMulMul", "t = Mul(a, b) u = Mul(t, c) y = Mul(d, u)"),
        case("AddMul", "t = Add(a, b) y = Mul(c, t)"),
        case("MulAdd", "t = Mul(a, b) y = Add(t, c)"),
        case("SubMul", "t = Sub(a, b) y = Mul(c, t)"),
        case("MulSub", "t = Mul(a, b) y = Sub(t, c)"),
        case("MulSub negative=1", "t = Mul(a, b) y = Sub(c, t)"),
        case("AddSharedInput", "y = Add(a, b) z = Add(c, a)", outputs="y, z"),
        case("MulSharedInput", "y = Mul(b, a) z = Mul(a, c)", outputs="y, z"),
        case("MulSigmoid", "t = Sigmoid(a) y = Mul(t, a)"),
        case("MulMulSigmoid", "t = Sigmoid(a) u = Mul(a, t) y = Mul(u, d)"),
        case("NegXplus1", "y = Sub(one, a)", constants="float[1] one = {1}"),
        case(
            "ReplaceZero by=7.0",
            "t = Equal(a, z) y = Where(t, k, a)",
            constants="float z = {0}, float k = {7}",
        ),
        case(
            "ReplaceZero by=7.0 equal=0", "t = Cast<to = 9>(a) y = Where(t, k, a)", constants="float k = {7}"
        ),
        case(
            "MulAdd transposeMiddle=1",
            "t = Mul(a, a) u = Add(t, a) y = Transpose<perm = [0, 2, 1, 3]>(u)",
            "float[2, 3, 4, 5] a",
        ),
        case(
            "Rotary side=left",
            "p, q = Split<axis = 1, num_outputs = 2>(a) n = Neg(p) y = Concat<axis = -1>(q, n)",
        ),
        case(
            "Rotary side=right",
            "p = Slice(a, zero, half, last) q = Slice(a, half, end, last) "
            "n = Neg(q) y = Concat<axis = 1>(n, p)",
            constants=HALVES,
        ),
        case(
            "ScatterNDOfShape reduction=max",
            'z = ConstantOfShape(size) y = ScatterND<reduction = "max">(z, i, a)',
            "int64[4, 1] i, float[4, 6] a",
            SCATTER,
        ),
        case(
            "MaskedScatterNDOfShape maskedValue=1 reduction=add",
            "z = ConstantOfShape(size) e = Equal(i, m) u = Where(e, nothing, a) "
            'y = ScatterND<reduction = "add">(z, i, u)',
            "int64[20, 1] i, float[20, 6] a",
            f"{SCATTER}, int64 m = {{1}}, float nothing = {{0}}",
        ),
        case("Transpose2DCastFP16", "t = Transpose(a) y = Cast<to = 10>(t)"),
        case("Transpose2DCastFP32", "t = Cast<to = 1>(a) y = Transpose<perm = [1, 0]>(t)", "float16[3, 5] a"),
        case(
            "TriMatrix",
            TRIANGLE,
            constants="int64 zero = {0}, int64 one = {1}, int64 n = {5}, int64[2] column = {5, 1}, "
            "int64[2] square = {5, 5}, float low = {2}",
        ),
        case("", "t = Add(a, b) y = Mul(t, c)", outputs="y, t"),
        case("", "t = Add(a, b) y = Mul(t, t)"),
        case("", "y = Add(a, b) t = Neg(y) z = Add(a, t)", outputs="y, z"),
        case("", "t = Add(a, b) y = Mul(t, a)", "int64[3] a, int64[3] b"),
        case("", "y = Sub(one, b)", constants="float[1, 1] one = {1}"),
        case("", "y = Sub(one, a)", "float[3] a, float one", "float one = {1}"),
        case("", "p, q = Split<axis = 0, num_outputs = 2>(a) n = Neg(p) y = Concat<axis = 0>(q, n)"),
        case(
            "",
            "z = ConstantOfShape<value = float[1] {1}>(size) y = ScatterND(z, i, a)",
            "int64[1, 1] i, float[1, 6] a",
            SCATTER,
        ),
    ],
)
def test_each_pattern_is_found_and_nothing_like_it(fuse, graph, expected):
    nodes, output = fuse(graph, "--keep-all")
    assert nodes == ([expected] if expected else [])
    assert "dropped" not in output


def test_a_llama_block_is_fused_and_gives_the_same_results(fuse, tmp_path):
    model = llama_block(tokens=16, width=64, heads=2)
    nodes, _ = fuse(model, "--keep-all")
    assert {"Rotary side=right", "MulAdd", "MulMulSigmoid"} <= set(nodes)
    feed = {"x": np.random.default_rng(1).standard_normal((3, 16, 64)).astype(np.float16)}
    actual, expected = (ort_session(item).run(None, feed)[0] for item in (tmp_path / "out.onnx", model))
    np.testing.assert_allclose(actual, expected, rtol=1e-2, atol=1e-2)


GELU_AND_NORM = """(float[4, 6] a, float[6] b) => (y)
    <float root = {1.4142135}, float one = {1}, float half = {0.5}, float two = {2}, float small = {1e-5},
     int64[1] last = {-1}, float[6] gain = {1, 2, 3, 4, 5, 6}> {
    d = Div(a, root) e = Erf(d) p = Add(e, one) m = Mul(a, p) g = Mul(m, half)
    mean = ReduceMean(g, last) centred = Sub(g, mean) square = Pow(centred, two)
    variance = ReduceMean(square, last)
    floor = Add(variance, small) deviation = Sqrt(floor) unit = Div(centred, deviation)
    scaled = Mul(unit, gain) y = Add(scaled, gain) }"""


def test_the_fusions_of_onnx_runtime_are_left_alone(fuse, tmp_path):
    assert fuse(GELU_AND_NORM, "--keep-all", "--generate", tmp_path / "specs")[0] == []


def test_other_chains_get_specs_and_a_library(fuse, tmp_path):
    graph = """(float[N, 6] a, float[6] b) => (y) <float k = {-0.5}, float three = {3}> {
        t = Mul(a, k) u = LeakyRelu<alpha = 0.25>(t) m = Greater(a, b) p = Pow(u, three) w = Where(m, p, b)
        y = Cast<to = 10>(w) }"""
    nodes, output = fuse(graph, "--keep-all", "--generate", tmp_path / "specs", "--dim", "N=50")
    (spec,) = (tmp_path / "specs").glob("*.yaml")
    assert len(nodes) == 1
    assert "t2 = LeakyRelu(t1, alpha=0.25)" in spec.read_text()
    assert str(tmp_path / "specs/libgenerated.so") in output
    a, b = np.random.default_rng(0).standard_normal((2, 6), np.float32)
    (y,) = ort_session(tmp_path / "out.onnx", tmp_path / "specs/libgenerated.so").run(
        None, {"a": a[None], "b": b}
    )
    np.testing.assert_allclose(y[0], np.where(a > b, np.maximum(a * -0.5, a * -0.125) ** 3, b), rtol=1e-3)


def test_a_generated_row_formula_serves_another_model_as_a_library(fuse, tmp_path):
    graph = """(float[N, 6] a, float[6] b) => (y) <int64[1] last = {-1}> {
        t = Abs(a) m = ReduceMax(t, last) d = Div(a, m) y = Mul(d, b) }"""
    library = tmp_path / "specs/libgenerated.so"
    a = np.random.default_rng(0).standard_normal((5, 6), np.float32)
    generated, _ = fuse(graph, "--keep-all", "--generate", tmp_path / "specs", "--dim", "N=50")
    assert len(generated) == 1
    for model in (None, graph.replace("Mul(d, b)", "Mul(b, d)").replace("N, 6", "5, 6")):
        if model:
            assert fuse(model, "--keep-all", "--library", library)[0] == generated
        assert len(onnx.load(tmp_path / "out.onnx").graph.node) == 1
        (y,) = ort_session(tmp_path / "out.onnx", library).run(None, {"a": a, "b": a[0]})
        np.testing.assert_allclose(y, a / abs(a).max(-1, keepdims=True) * a[0], rtol=1e-6)
    across = graph.replace("{-1}", "{0}")
    assert generated[0] not in fuse(across, "--keep-all", "--library", library, "--dim", "N=6")[0]


@pytest.mark.parametrize(
    ("kernels", "whole", "kept"),
    [((2, 1), (9, 8), True), ((2, 1.9), (9, 8), False), ((2, 1), (9, 10), False)],
)
def test_only_what_helps_is_kept(fuse, monkeypatch, kernels, whole, kept):
    monkeypatch.setattr(trial.Profile, "changes_from", lambda *_: kernels)
    monkeypatch.setattr(trial.Trials, "race", lambda *_: whole)
    assert bool(fuse(f"({ABCD}) => (y) {{ t = Add(a, b) y = Mul(c, t) }}")[0]) == kept


def test_a_rewrite_beyond_the_tolerance_is_dropped(fuse):
    graph = "(float[999] a) => (y) { t = Sigmoid(a) y = Mul(t, a) }"
    nodes, output = fuse(graph, "--keep-all", "--tolerance", "0")
    assert nodes == []
    assert "dropped: the outputs differ by" in output


def test_external_weights_stay_external(cli, tmp_path):
    onnx.save(
        llama_block(16, 64, 2, "float32"), tmp_path / "in.onnx", save_as_external_data=True, location="w"
    )
    assert cli("fuse", tmp_path / "in.onnx", "-o", tmp_path / "new/out.onnx", "--keep-all")[0] == 0
    assert sorted(path.name for path in (tmp_path / "new").iterdir()) == ["out.onnx", "out.onnx.data"]
    (tmp_path / "w").unlink()
    assert ort_session(tmp_path / "new/out.onnx").run(None, {"x": np.ones((1, 16, 64), np.float32)})[0].any()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cannot read the model"),
        (b"not a model", "cannot read the model"),
        (parse_model("(float[1] a) => (y) { y = Unheard(a) }").SerializeToString(), "Unheard"),
    ],
)
def test_a_bad_model_gets_a_message_and_no_output(cli, tmp_path, content, message):
    (tmp_path / "in.onnx").write_bytes(content)
    status, _, errors = cli("fuse", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx")
    assert (status, (tmp_path / "out.onnx").exists()) == (1, False)
    assert message in errors
