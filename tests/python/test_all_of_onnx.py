"""That no operator, opset or type of ONNX's is missing, and that its test models run."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.backend.test.loader import load_model_tests

import opweave
from helpers import assert_same, parse_model
from models import assert_refused, one_node, run, run_all
from opweave import _function_bodies, cli, conformance
from opweave_codegen.check.catalogue import builtin_catalogue

# Gradient differentiates a whole graph, and control flow is the session's own.
WITHOUT_SPECS = {"Gradient", *conformance.CONTROL_FLOW}
UNSUPPORTED_TYPES = {"complex64", "complex128", "float6_e2m3fn", "float6_e3m2fn"}
# Col2Im adds its elements up.
MEANINGLESS = ["Col2Im-18 input string", "Col2Im-18 output string"]
DATA = Path(onnx.__file__).parent / "backend/test/data"


def type_names(texts):
    """The element types in the likes of `seq(tensor(float))` and `map(int64, float)`."""
    codes = {
        onnx.TensorProto.DataType.Value(text.strip(")").split("(")[-1].split(" ")[-1].upper())
        for text in texts
    }
    names = {helper.tensor_dtype_to_np_dtype(code).name.replace("object", "string") for code in codes}
    return names - UNSUPPORTED_TYPES


def gaps(listed):
    """What ONNX's registry has and the listing of `opweave ops --json` lacks."""
    specs = {
        (item.unique_name, item.signature.since): item.signature for item in builtin_catalogue().operators()
    }
    for schema in onnx.defs.get_all_schemas_with_history():
        if schema.name in WITHOUT_SPECS or schema.deprecated:
            continue
        label = f"{schema.name}-{schema.since_version}"
        serving = [
            item
            for item in listed
            if item["name"] == schema.name and schema.domain in item["domains"]
            if (item["older_since"] or item["since"]) <= schema.since_version
        ]
        if not serving:
            yield label
            continue
        item = max(serving, key=lambda item: item["since"])
        signature = specs[schema.name, item["since"]]
        named = [
            operand
            for operand in signature.inputs
            if not operand.attribute or schema.since_version >= operand.attribute_before
        ]
        for operand, formal in [
            *zip(named, schema.inputs, strict=False),
            *zip(signature.outputs, schema.outputs, strict=False),
        ]:
            taken = {*operand.type.elements, *signature.narrow_types.get(operand.type.name, ())}
            if operand == signature.operands[item["main_operand"]]:
                taken &= set(item["types"])
            yield from (f"{label} {operand.name} {name}" for name in sorted(type_names(formal.types) - taken))


@pytest.fixture
def listed(capsys):
    assert cli.main(["ops", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_every_operator_version_and_type_of_the_registry_is_listed(listed):
    assert sorted(gaps(listed)) == MEANINGLESS


def test_a_missing_operator_version_or_type_would_be_named(listed):
    by_kernel = {item["kernel"]: item for item in listed}
    del by_kernel["Det"]
    by_kernel["Add"]["older_since"] = 6
    by_kernel["SwiGLU"]["types"].remove("float16")
    assert sorted(gaps(by_kernel.values())) == [
        "Add-1",
        *MEANINGLESS,
        "Det-11",
        "Det-22",
        "SwiGLU-28 a float16",
    ]


def tensors_in(folder, pattern):
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in sorted(folder.glob(pattern))]


def test_the_simple_models_pass(subtests):
    cases = [case for case in load_model_tests(kind="simple") if "gradient" not in case.name]
    assert len(cases) >= 21
    for case in cases:
        with subtests.test(case.name):
            folder = Path(case.model_dir)
            results = opweave.backend.run_model(folder / "model.onnx", tensors_in(folder, "*/input_*.pb"))
            for actual, expected in zip(results, tensors_in(folder, "*/output_*.pb"), strict=True):
                assert_same(actual, expected)


@pytest.mark.parametrize("path", sorted(DATA.glob("light/*.onnx")), ids=lambda path: path.stem)
def test_the_light_models_pass(path):
    session = opweave.Session(path)
    (declared,) = session.get_inputs()
    count = np.prod(declared.shape)
    (actual,) = session.run(
        None, {declared.name: np.float32(np.arange(count).reshape(declared.shape) / count)}
    )
    np.testing.assert_allclose(actual, tensors_in(path.parent, f"{path.stem}_output_0.pb")[0], 2e-3, 1e-7)


X = np.arange(-12, 12, dtype=np.float32).reshape(2, 3, 4)


@pytest.mark.parametrize(
    ("name", "opset", "inputs", "attributes", "expected"),
    [
        ("Add", 6, [X, X[0, :, 0]], {"broadcast": 1, "axis": 1}, X + X[0, :, :1]),
        ("Mul", 1, [X, X[:, :, 0]], {"broadcast": 1, "axis": 0, "consumed_inputs": [0]}, X * X[:, :, :1]),
        ("Sub", 6, [X, X[0]], {"broadcast": 1}, X - X[0]),
        ("Less", 1, [X, X[:, 0, 0]], {"broadcast": 1, "axis": 0}, np.less(X, X[:, :1, :1])),
        ("Pow", 1, [X, np.float32(2)], {"broadcast": 1, "axis": 2}, X**2),
        ("PRelu", 6, [X, np.float32([1, 2, 3])], {}, np.where(X < 0, X * np.float32([[1], [2], [3]]), X)),
        ("Relu", 1, [X], {"consumed_inputs": [1]}, np.maximum(X, 0)),
        ("Clip", 1, [X], {"min": -1.0, "max": 2.0}, np.clip(X, -1, 2)),
        ("Cast", 1, [X], {"to": "DOUBLE"}, np.float64(X)),
        ("Cast", 1, [X], {"to": "INT32"}, np.int32(X)),
        ("Dropout", 6, [X], {"is_test": 1, "ratio": 0.5}, X),
        ("Gemm", 6, [X[0], X[1], X[0, :, 0]], {"broadcast": 1, "transB": 1}, X[0] @ X[1].T + X[0, :, 0]),
        ("Concat", 1, [X, X], {}, np.concatenate([X, X], 1)),
        ("Reshape", 1, [X], {"shape": [0, -1]}, X.reshape(2, 12)),
        (
            "Pad",
            1,
            [X[0]],
            {"paddings": [1, 0, 0, 2], "value": 7.0},
            np.pad(X[0], [(1, 0), (0, 2)], constant_values=7),
        ),
        ("Split", 1, [X, np.float32([1, 3])], {"axis": 2, "outputs": 2}, X[..., :1]),
        ("Tile", 1, [X, np.float32(2), np.float32(1)], {}, np.tile(X, (1, 2, 1))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_opset_before_7(name, opset, inputs, attributes, expected):
    assert_same(run(name, *inputs, opset=opset, **attributes), expected)


def test_an_old_node_that_cannot_line_up_is_refused():
    with pytest.raises(opweave.Error, match=r"node 'subject'.*cannot line \[3,4\] up with axis 2"):
        run("Add", X, X[0], opset=6, broadcast=1, axis=2)
    assert_refused("Add", X, X, opset=7, broadcast=1)


@pytest.mark.parametrize("rewrite", [False, True])
def test_an_old_network_goes_through_the_passes_and_into_subgraphs(rewrite):
    def network(opset, pad, add, reshape):
        model = parse_model(f"""(float[1,2,4,4] x, bool c) => (float[1,?] y)
            <float[2,2,1,1] w = {{1, 2, 3, 4}}, float[2] b = {{5, 6}}, float[2,1,1] b3 = {{5, 6}},
             int64[2] s = {{1, -1}}> {{
            first = Conv(x, w)
            padded = Pad<{pad} = [0, 0, 1, 0, 0, 0, 0, 1], mode = "edge">(first)
            second = Conv(padded, w)
            both = Concat<axis = 1>(second, padded)
            low, high = Split<axis = 1, split = [2, 2]>(both)
            sum = If<then_branch = yes () => (float[] t) {{ t = {add} }},
                     else_branch = no () => (float[] e) {{ e = Relu(high) }}>(c)
            y = {reshape}
        }}""")
        next(item for item in model.opset_import if not item.domain).version = opset
        feed = {"x": np.arange(32, dtype=np.float32).reshape(1, 2, 4, 4), "c": np.array(True)}
        return opweave.Session(model, rewrite=rewrite).run(None, feed)[0]

    old = network(1, "paddings", "Add<broadcast = 1, axis = 1>(low, b)", "Reshape<shape = [1, -1]>(sum)")
    assert_same(old, network(10, "pads", "Add(low, b3)", "Reshape(sum, s)"))


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2"])
def test_float8_in_a_quantised_product_and_in_dropout(name):
    a, b, zero = X[0].astype(name), (X[1].T / 4).astype(name), np.zeros((), name)
    scales = np.float32([1, 2, 4])
    inputs = [a, np.float32(0.5), zero, b, scales, zero, np.float32(8)]
    exact = np.float32(a) @ np.float32(b) * scales / 16
    assert_same(run("QLinearMatMul", *inputs, zero), exact.astype(name))
    assert_same(run("QLinearMatMul", *inputs, np.int8(3)), np.int8(np.rint(exact) + 3))
    dropped, mask = run_all("Dropout", a, np.array(0.5, name), np.True_, seed=1, outputs=2)
    assert 0 < mask.sum() < mask.size
    assert_same(dropped, np.where(mask, 2 * np.float32(a), 0).astype(name))


def test_an_optimiser_needs_all_the_operands_of_each_tensor():
    with pytest.raises(opweave.Error, match="3 inputs and 2 outputs for each tensor, but has 4 and 2"):
        run_all(
            "Adagrad", np.float32(1), np.int64(1), X, X, X, X, outputs=2, domain="ai.onnx.preview.training"
        )


def test_an_operator_without_a_kernel_runs_through_its_function_body(monkeypatch):
    """The kernel is hidden, as it is missing from a selective build."""
    model, feed = one_node("SwiGLU", [X, X], alpha=0.5)
    present = [item for item in opweave.operators(shadowed=True) if item.name not in ("SwiGLU", "Swish")]
    monkeypatch.setattr(_function_bodies, "operators", lambda shadowed: present)
    expanded = _function_bodies.with_function_bodies(_function_bodies.ModelBytes(model.SerializeToString()))
    session = opweave.Session(expanded.content)
    assert "Sigmoid" in session.get_operators()
    np.testing.assert_allclose(session.run(None, feed)[0], X * X / (1 + np.exp(-0.5 * X)), rtol=1e-6)
