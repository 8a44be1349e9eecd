"""The execution provider, inside the installed ONNX Runtime."""

import os
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import opweave
from helpers import ROOT, assert_same, parse_model, raises, run
from ort_helpers import ort_session, provider_session, quiet_options, run_in_any_type
from random_graphs import RandomGraph

X = np.random.default_rng(0).standard_normal((5, 8), np.float32)
LAYERS = """(float[N, 8] x) => (float[N, 8] y) {
    square = Mul(x, x)
    inner = Sin(square)
    y = Add(inner, square)
}"""
LOOP = """(float[N, 8] x, int64 trips) => (float[N, 8] y, float[] steps) <float[1] half = {0.5}> {
    start = Neg(x)
    y, steps = Loop<body = step (int64 trip, bool go, float[N, 8] state)
        => (bool again, float[N, 8] next, float[] seen) <int64 one = {1}> {
        again = Identity(go)
        is_first = Less(trip, one)
        next = If<
            then_branch = yes () => (float[N, 8] a) { a = Mul(state, half) },
            else_branch = no () => (float[N, 8] b) { wave = Sin(state) b = Add(wave, x) }
        >(is_first)
        seen = Abs(next)
    }>(trips, "", start)
}"""


def logged(capfd, model, **settings):
    """A session, and what the provider said of it."""
    options = quiet_options()
    options.log_severity_level = 0
    session = provider_session(model, whole=False, options=options, **settings)
    return session, re.findall(r"\] opweave (.*?)(?:\x1b\[m)?$", capfd.readouterr().err, re.MULTILINE)


def assert_agrees(session, model, feed):
    for actual, expected in zip(session.run(None, feed), ort_session(model).run(None, feed), strict=True):
        np.testing.assert_allclose(actual, expected, 1e-5, 1e-6, strict=True)


class TestClaims:
    def test_a_whole_model_is_one_group_for_any_batch(self, capfd):
        session, log = logged(capfd, LAYERS)
        assert session.get_providers()[0] == "OpweaveExecutionProvider"
        assert log[-1] == "claims 3 of the 3 nodes of graph 'model'"
        for rows in (5, 0, 1):
            assert_agrees(session, LAYERS, {"x": X[:rows]})

    def test_a_foreign_operator_in_the_middle_stays_with_the_host(self, capfd):
        model = parse_model("""(float[2, 2] x) => (float[2, 2] y) {
            a = Exp(x)
            b = com.microsoft.Inverse(a)
            y = Add(b, a)
        }""")
        model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
        session, log = logged(capfd, model)
        assert sum(line.startswith("claims a group") for line in log) == 2
        assert any(re.match(r"leaves .*\(Inverse\): no kernel for this operator", line) for line in log)
        assert_agrees(session, model, {"x": X[:2, :2].copy()})

    def test_an_excluded_operator_stays_with_the_host(self, capfd):
        session, log = logged(capfd, LAYERS, exclude=["Sin"])
        assert "leaves node that computes 'inner' (Sin): the option 'exclude' names it" in log
        assert_agrees(session, LAYERS, {"x": X})

    def test_an_input_that_our_kernel_lacks_leaves_its_node_to_the_host(self, capfd):
        model = parse_model("""(float[1, 2, 4] q, int32[1, 1, 2] beams) => (float[1, 2, 4] y) {
            y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, q, q, "", "", "", "", "", "", beams)
        }""")
        model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
        assert logged(capfd, model)[1][-2].endswith("input cache_indirection is not supported")

    @pytest.mark.parametrize("seed", range(40))
    def test_random_graphs_give_the_session_s_bits_however_they_are_cut(self, seed):
        graph = RandomGraph(seed, exact=True)
        model = graph.model(typed=True)
        model.ir_version = 10
        expected = opweave.Session(model).run(None, graph.feed)
        for exclude in ([], ["Reshape", "Identity", "Neg", "Abs"]):
            options = quiet_options()
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            try:
                session = provider_session(
                    model, whole=not exclude, options=options, rewrite=False, exclude=exclude
                )
            except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
                assert exclude  # The host lacks a type for them.
                continue
            for actual, wanted in zip(run_in_any_type(session, graph.feed), expected, strict=True):
                assert_same(actual, wanted)


class TestSubgraphs:
    def test_control_flow_is_taken_whole_with_what_it_captures(self):
        assert_agrees(provider_session(LOOP), LOOP, {"x": X, "trips": np.array(3)})

    @pytest.mark.parametrize("exclude", ["Sin", "If", "Loop"])
    def test_the_host_s_control_flow_runs_groups_of_ours(self, capfd, exclude):
        session, log = logged(capfd, LOOP, exclude=[exclude])
        assert any(re.match(r"claims [1-9]\d* of the \d+ nodes of graph 'step'", line) for line in log)
        assert_agrees(session, LOOP, {"x": X, "trips": np.array(3)})


class TestValues:
    def test_a_sequence_may_enter_a_group_and_live_inside_it(self):
        session = provider_session("""(seq(float[8]) rows, float[8] x) => (float[N, 8] y) {
            more = SequenceInsert(rows, x)
            y = ConcatFromSequence<axis = 0, new_axis = 1>(more)
        }""")
        assert_same(session.run(None, {"rows": list(X[:4]), "x": X[4]})[0], X)

    def test_a_sequence_that_is_an_output_is_made_by_the_host(self, capfd):
        model = "(float[N, 8] x) => (seq(float[8]) y) { a = Neg(x) y = SplitToSequence<keepdims = 0>(a) }"
        session, log = logged(capfd, model)
        assert log[-2].endswith(
            "(SplitToSequence): a provider cannot hand on a sequence, a map or an optional"
        )
        assert_same(np.stack(session.run(None, {"x": X})[0]), -X)

    def test_a_loop_that_returns_a_sequence_stays_with_the_host(self, capfd):
        model = """(float[8] x, int64 trips) => (seq(float[8]) y) {
            none = SequenceEmpty()
            y = Loop<body = step (int64 trip, bool go, seq(float[8]) rows) => (bool go, seq(float[8]) more) {
                row = Neg(x)
                more = SequenceInsert(rows, row)
            }>(trips, "", none)
        }"""
        session, log = logged(capfd, model)
        assert log[-1] == "claims 0 of the 2 nodes of graph 'model'"
        assert_same(np.stack(session.run(None, {"x": X[0], "trips": np.array(2)})[0]), -X[[0, 0]])

    def test_strings_keep_every_character(self):
        session = provider_session("(string[N] a) => (string[N] y) { y = StringConcat(a, a) }")
        assert session.run(None, {"a": np.array(["", "é", "a\0b"], object)})[0].tolist() == [
            "",
            "éé",
            "a\0ba\0b",
        ]

    def test_four_bit_tensors_cross_between_providers(self):
        model = """(float[5] x) => (float[5] y) <float scale = {0.5}> {
            q = QuantizeLinear<output_dtype = 22>(x, scale)
            y = DequantizeLinear(q, scale)
        }"""
        for exclude in ("QuantizeLinear", "DequantizeLinear"):
            session = provider_session(model, whole=False, exclude=[exclude])
            assert session.run(None, {"x": np.float32([-9, -1, 0.5, 2, 9])})[0].tolist() == [
                -4,
                -1,
                0.5,
                2,
                3.5,
            ]

    def test_external_weights_need_their_file_only_while_loading(self, tmp_path):
        model = parse_model("(float[N, 8] x) => (float[N, 4096] y) { y = MatMul(x, w) }")
        w = np.random.default_rng(1).standard_normal((8, 4096), np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(w, "w"))
        onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="m.data")
        session = provider_session(tmp_path / "m.onnx")
        (tmp_path / "m.data").write_bytes(b"")
        np.testing.assert_allclose(session.run(None, {"x": X})[0], X @ w, atol=1e-5)

    def test_an_initializer_that_is_an_input_can_be_overridden(self):
        session = provider_session(
            "(float[1] x, float[1] w) => (float[1] y) <float[1] w = {2}> { y = Mul(x, w) }"
        )
        x = np.float32([3])
        assert [session.run(None, feed)[0].item() for feed in ({"x": x}, {"x": x, "w": x})] == [6, 9]

    def test_a_stale_shape_inside_the_model_is_not_held_against_a_run(self):
        model = """(float[N, 8] x) => (float[N, 8] y) <float[1, 8] inner> { inner = Sin(x) y = Neg(inner) }"""
        session = provider_session(model, whole=False, exclude=["Sin"])
        np.testing.assert_allclose(session.run(None, {"x": X})[0], -np.sin(X), atol=1e-6)

    def test_a_bound_output_may_be_the_input(self):
        session = provider_session(
            "(float[5, 8] x) => (float[5, 8] y) { a = Softmax<axis = 0>(x) y = Add(a, x) }"
        )
        expected, binding, x = session.run(None, {"x": X})[0], session.io_binding(), X.copy()
        binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
        binding.bind_output("y", "cpu", 0, np.float32, x.shape, x.ctypes.data)
        session.run_with_iobinding(binding)
        assert_same(x, expected)


class TestRuns:
    def test_threads_share_a_session(self):
        session = provider_session(LAYERS)
        feeds = [{"x": np.tile(X, (rows, 1))} for rows in (1, 7, 3000, 20_000)] * 10
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda feed: session.run(None, feed)[0], feeds))
        for feed, result in zip(feeds, results, strict=True):
            assert_same(result, np.tile(results[0], (len(feed["x"]) // 5, 1)))

    @pytest.mark.parametrize("threads", [1, 2, 5])
    def test_runs_of_many_jobs_share_a_pool_of_any_size_and_survive_an_error(self, threads):
        options = quiet_options(3)
        opweave.add_ort_provider(options)
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(parse_model(LOOP).SerializeToString(), options)
        feed = {"x": np.tile(X, (4000, 1)), "trips": np.array(12)}
        expected = opweave.Session(parse_model(LOOP), rewrite=True).run(None, feed)[0]
        with ThreadPoolExecutor(3) as pool:
            for result in pool.map(lambda _: session.run(["y"], feed)[0], range(12)):
                assert_same(result, expected)
        binding = session.io_binding()
        for name, array in feed.items():
            binding.bind_cpu_input(name, array)
        binding.bind_ortvalue_output("y", onnxruntime.OrtValue.ortvalue_from_numpy(X.copy()))
        with raises("shape", Exception):
            session.run_with_iobinding(binding)
        assert_same(session.run(["y"], feed)[0], expected)

    def test_the_provider_starts_no_thread_of_its_own(self):
        session = provider_session(LAYERS, threads=1)
        before = set(Path("/proc/self/task").iterdir())
        session.run(None, {"x": np.tile(X, (50_000, 1))})
        assert set(Path("/proc/self/task").iterdir()) <= before

    def test_the_terminate_flag_ends_an_endless_run_and_the_session_goes_on(self):
        session = provider_session("""(float[N, 8] x, int64 trips) => (float[N, 8] y) {
            y = Loop<body = step (int64 trip, bool go, float[N, 8] state) => (bool again, float[N, 8] next) {
                again = Identity(go)
                next = Neg(state)
            }>(trips, "", x)
        }""")
        options = onnxruntime.RunOptions()
        threading.Thread(target=lambda: (time.sleep(0.1), setattr(options, "terminate", True))).start()
        with raises("cancelled by the run's terminate flag", Exception):
            session.run(None, {"x": X, "trips": np.array(2**62)}, options)
        assert_same(session.run(None, {"x": X, "trips": np.array(2)})[0], X)

    def test_an_error_names_the_node(self):
        model = parse_model(
            "(float[N, 8] x, int64[1] at) => (float[1, 8] y) { a = Neg(x) y = Gather(a, at) }"
        )
        model.graph.node[1].name = "lookup"
        with raises("node 'lookup' (Gather): index 9", Exception):
            provider_session(model).run(None, {"x": X, "at": np.array([9])})


class TestOptions:
    @pytest.mark.parametrize(
        ("name", "value", "message"),
        [
            ("rewrite", "maybe", "option 'rewrite': must be 0, 1, false or true, not 'maybe'"),
            ("threads", "-1", "option 'threads': must be a whole number from 0 to 1024, not '-1'"),
            ("exclude", "Sin, Sinus", "option 'exclude': there is no operator 'Sinus'"),
            ("libraries", "/nowhere/libmine.so", "/nowhere/libmine.so"),
            ("rewrites", "1", "option 'rewrites': there is no such option"),
        ],
    )
    def test_a_bad_option_is_named(self, name, value, message):
        options, provider = quiet_options(), opweave.register_ort_provider()
        devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == provider]
        options.add_provider_for_devices(devices, {name: value})
        with raises(message, Exception):
            onnxruntime.InferenceSession(
                parse_model(LAYERS).SerializeToString(), options, enable_fallback=False
            )

    def test_rewrite_is_on_unless_it_is_turned_off(self):
        model = parse_model("""(float[N, 8] x) => (float[N, 8] y) {
            half = Cast<to = 10>(x)
            a = Exp(half)
            b = Mul(a, a)
            c = Sub(b, a)
            y = Cast<to = 1>(c)
        }""")
        expected = {
            rewrite: opweave.Session(model, rewrite=rewrite).run(None, {"x": X})[0]
            for rewrite in (False, True)
        }
        assert not np.array_equal(*expected.values())
        assert_same(provider_session(model).run(None, {"x": X})[0], expected[True])
        assert_same(provider_session(model, rewrite=False).run(None, {"x": X})[0], expected[False])

    def test_a_library_s_operator_joins_the_group(self, tmp_path):
        library = tmp_path / "libsoft_cap.so"
        run(
            sys.executable,
            "-m",
            "opweave",
            "build",
            ROOT / "examples/soft_cap.yaml",
            "--no-gradients",
            "-o",
            library,
        )
        model = parse_model(
            "(float[N, 8] x) => (float[N, 8] y) { a = Neg(x) y = com.example.SoftCap<limit = 2.0>(a) }"
        )
        model.opset_import.append(onnx.helper.make_opsetid("com.example", 1))
        session = provider_session(model, libraries=[library])
        np.testing.assert_allclose(session.run(None, {"x": X})[0], 2 * np.tanh(-X / 2), atol=1e-6)

    def test_options_take_the_provider_once(self):
        opweave.add_ort_provider(options := quiet_options())
        with raises("have opweave's provider already"):
            opweave.add_ort_provider(options)

    def test_an_older_onnx_runtime_is_told_the_release_that_is_needed(self, monkeypatch):
        monkeypatch.setattr(onnxruntime, "__version__", "1.20.1")
        with raises("needs ONNX Runtime 1.24 or later, not 1.20.1"):
            opweave.add_ort_provider(quiet_options())


def test_the_oldest_host_runs_control_flow_and_every_kind_of_value(tmp_path):
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        "--target",
        tmp_path,
        "onnxruntime==1.24.*",
    )
    chosen = "groups_of_ours or foreign or strings or four_bit or terminate or enter_a_group"
    variables = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert "8 passed" in run(
        sys.executable, "-m", "pytest", "-p", "no:cacheprovider", __file__, "-k", chosen, env=variables
    )


def test_the_library_exports_two_functions_and_links_neither_python_nor_the_host():
    path = opweave.ort_provider_path()
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", path).split()
    assert exported == ["CreateEpFactories", "ReleaseEpFactory"]
    assert not re.search(
        "python|onnxruntime", "".join(re.findall(r"NEEDED.*", run("readelf", "--dynamic", path)))
    )
