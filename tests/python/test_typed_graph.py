"""What is inferred of a model, and `opweave explain`."""

import numpy as np
import onnx
import onnxruntime
import pytest

import opweave
from helpers import assert_same, parse_model
from layer_graphs import LayerGraph
from opweave_bench import real_models
from shape_graphs import ShapeGraph, check_inference, explained


@pytest.mark.parametrize("seeds", [range(300), pytest.param(range(300, 1500), marks=pytest.mark.exhaustive)])
def test_inferred_shapes_agree_with_the_runs_and_no_pass_changes_a_bit(seeds, tmp_path):
    checked = 0
    for seed in seeds:
        graph = ShapeGraph(seed)
        model = graph.model()
        checked += check_inference(explained(model, tmp_path), graph.feeds)
        check_inference(explained(model, tmp_path, rewrite=True), graph.feeds)
        session = opweave.Session(model, rewrite=True)
        for run, feed in enumerate(graph.feeds):
            for output, actual in zip(model.graph.output, session.run(None, feed), strict=True):
                assert_same(actual, graph.values[output.name][run])
    assert checked > 100 * len(seeds)


@pytest.mark.parametrize("rewrite", [False, True])
def test_every_value_of_minilm_has_a_type_and_a_shape_that_hold(rewrite, tmp_path):
    typed = explained(real_models.minilm_path(), tmp_path, rewrite)
    shaped = {
        value.name
        for value in (*typed.graph.value_info, *typed.graph.output)
        if value.type.tensor_type.HasField("shape")
    }
    assert shaped == {name for node in typed.graph.node for name in node.output}
    check_inference(typed, [real_models.minilm_feed(*shape) for shape in [(1, 1), (3, 37)]])


@pytest.mark.exhaustive
@pytest.mark.parametrize("dynamo", [True, False])
@pytest.mark.parametrize("name", real_models.TEXT_MODELS)
def test_inferred_shapes_of_text_models_agree_with_the_runs(name, dynamo, tmp_path):
    feeds = [real_models.TEXT_MODELS[name].feed(*shape) for shape in [(1, 1), (3, 37)]]
    for rewrite in (False, True):
        assert (
            check_inference(explained(real_models.exported_path(name, dynamo), tmp_path, rewrite), feeds)
            > 500
        )


def test_a_scan_output_after_no_trip_has_the_inferred_type_and_shape():
    graph = """(int64 n, double[?,3] x) => (numbers, rows) {
        numbers, rows = Loop<body = b (i, c) => (c, number, row) {
            number = Identity(i) row = Neg(x) }>(n, "") }"""
    numbers, rows = opweave.Session(parse_model(graph)).run(None, {"n": np.array(0), "x": np.ones((2, 3))})
    assert_same(numbers, np.zeros(0, "i8"))
    assert_same(rows, np.zeros((0, 0, 3)))


def test_a_node_that_cannot_run_is_no_obstacle_in_a_branch_that_is_not_taken():
    graph = """(bool c, float[2] a, float[3] b) => (y) {
        y = If<then_branch = t () => (p) { p = Add(a, b) }, else_branch = e () => (q) { q = Neg(a) }>(c) }"""
    session = opweave.Session(parse_model(graph), rewrite=True)
    assert session.run(None, {"c": False, "a": [1, 2], "b": [1, 2, 3]})[0].tolist() == [-1, -2]


def test_deeply_nested_loops_whose_state_grows_load_quickly_enough_to_finish():
    body = "t60 = Concat<axis = 0>(s60, s60)"
    for level in range(59, 40, -1):
        inner = level + 1
        graph = f"b (i{inner}, c{inner}, s{inner}) => (c{inner}, t{inner}) {{ {body} }}"
        body = f't{level} = Loop<body = {graph}>(one, "", s{level})'
    model = parse_model(f"(float[3] s41) => (t41) <int64 one = {{1}}> {{ {body} }}")
    assert opweave.Session(model).run(None, {"s41": [1, 2, 3]})[0].tolist() == [1, 2, 3] * 2


GELU = """(float[batch,8] x) => (y)
    <float root = {%s}, float one = {1}, float half = {0.5}, float[8] w = {1,2,3,4,5,6,7,8}> {
    a = Div(x, root) e = Erf(a) c = Add(e, one) p = Mul(x, c) g = Mul(p, half) y = Add(g, w) }"""


class TestExplain:
    @pytest.fixture
    def explain(self, cli, tmp_path):
        def run(model, *flags):
            onnx.save(model, tmp_path / "m.onnx")
            status, output, errors = cli("explain", tmp_path / "m.onnx", *flags)
            assert (status, errors) == (0, "")
            return output

        return run

    def test_shows_the_graph_the_changes_and_the_groups(self, explain):
        output = explain(parse_model(GELU % 1.4142135))
        assert "g: float32[batch, 8] = Gelu(x, approximate=none)" in output
        assert "y: float32[batch, 8] = Add(g, w: float32[8])" in output
        assert "1 node became a Gelu, such as node that computes 'g' (Mul)" in output
        assert "g (Gelu), y (Add)" in output
        assert "Gelu" not in explain(parse_model(GELU % 1.4142135), "--no-rewrite")

    def test_says_why_a_near_match_was_left_alone(self, explain):
        output = explain(parse_model(GELU % 1.5))
        assert "node that computes 'g' (Mul): the argument of the curve is not that of Gelu" in output
        assert "a: float32[batch, 8] = Div(x, 1.5)" in output

    def test_shows_rewrites_inside_subgraphs(self, explain):
        output = explain(LayerGraph("attention", 0).model(in_branch=True))
        assert output.count("= ai.opweave.Attention(") == 1

    def test_a_name_cannot_steer_the_terminal(self, explain):
        model = parse_model("(float[n] x) => (y) { y = Neg(x) }")
        model.graph.output[0].name = model.graph.node[0].output[0] = "\x1b[2J\ny"
        assert "?[2J?y: float32[n] = Neg(x)" in explain(model)

    @pytest.mark.parametrize("opset", [13, 20])
    def test_writes_a_model_that_runs_even_if_a_kernel_is_newer_than_its_opset(
        self, explain, tmp_path, opset
    ):
        model, feed = (
            parse_model(GELU % 1.4142135, opset),
            {"x": np.linspace(-2, 2, 16, dtype="f4").reshape(2, 8)},
        )
        explain(model, "-o", tmp_path / "out.onnx")
        written = onnx.load(tmp_path / "out.onnx")
        if opset == 20:
            onnx.checker.check_model(written, full_check=True)
        assert [node.op_type for node in written.graph.node] == ["Gelu", "Add"]
        (expected,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, feed)
        np.testing.assert_allclose(opweave.Session(written).run(None, feed)[0], expected, 1e-6)

    def test_refuses_to_overwrite_the_model_or_to_read_a_damaged_one(self, cli, tmp_path):
        (path := tmp_path / "m.onnx").write_bytes(b"\xff\xff")
        assert "is the model itself" in cli("explain", path, "-o", path)[2]
        status, _, errors = cli("explain", path, "-o", tmp_path / "out.onnx")
        assert (status, "not an ONNX model" in errors, (tmp_path / "out.onnx").exists()) == (1, True, False)
