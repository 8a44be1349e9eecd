"""Deadlines, cancellation and Ctrl-C."""

import signal
import subprocess
import sys
import threading

import numpy as np
import onnx
import pytest
from onnx import helper

import opweave
from helpers import parse_model, raises, run
from models import LOOP


@pytest.mark.parametrize("graph", [LOOP, LOOP.replace("(go, next) { next = Add(v, one) }", "(go, v) {}")])
def test_a_timeout_ends_an_endless_loop(graph):
    session = opweave.Session(parse_model(graph))
    with raises("cancelled at the deadline", opweave.Cancelled):
        session.run(None, {"n": 2**62}, opweave.RunOptions(timeout=0.05))
    assert session.run(None, {"n": 0}, opweave.RunOptions(timeout=float("inf"))) == [0]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("node", "shape"), [("MatMul(x, x)", (30_000, 30_000)), ("Attention(x, x, x)", (1, 1, 2_000_000, 8))]
)
def test_a_timeout_ends_a_single_long_node(node, shape, threads):
    session = opweave.Session(parse_model(f"(x) => (y) {{ y = {node} }}", opset=23), threads)
    with pytest.raises(opweave.Cancelled):
        session.run(
            None,
            {"x": np.broadcast_to(np.ones(shape[-1], np.float16), shape)},
            opweave.RunOptions(timeout=0.05),
        )


@pytest.mark.parametrize("pattern", [{"tokenexp": "a*b|a"}, {"separators": ["a*b|a"]}])
def test_a_timeout_ends_a_tokenizer_that_searches_one_text_again_and_again(pattern):
    model = parse_model("(x) => (y) {}")
    settings = {"mark": 0, "mincharnum": 1, "pad_value": "#", **pattern}
    model.graph.node.append(helper.make_node("Tokenizer", ["x"], ["y"], domain="com.microsoft", **settings))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    with raises("cancelled at the deadline", opweave.Cancelled):
        opweave.Session(model).run(
            None, {"x": np.array(["a" * 10**6], object)}, opweave.RunOptions(timeout=0.05)
        )


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ("y, at = TopK(x, k)", [1 << 24]),
        ("y, at = TopK<axis = 0>(x, k)", [1 << 22, 4]),
        ("y = Unique(x)", [1 << 24]),
        ("y = DFT(x)", [1, 1 << 24, 1]),
        ("y = DFT(x)", [1, 4_194_319, 1]),
        ("y = Pow(x, x)", [1 << 25]),
        ("y = LogSoftmax<axis = 0>(x)", [1 << 24, 2]),
    ],
)
def test_a_timeout_ends_a_node_whose_time_goes_with_its_size(nodes, shape, threads):
    session = opweave.Session(parse_model(f"(x) => (y) <int64[1] k = {{{1 << 22}}}> {{ {nodes} }}"), threads)
    x = np.random.default_rng(0).random(shape)
    with raises("cancelled at the deadline", opweave.Cancelled):
        session.run(None, {"x": x}, opweave.RunOptions(timeout=0.01))


@pytest.mark.parametrize("name", ["CumSum", "CumProd"])
@pytest.mark.parametrize("lines", [1, 3, 32])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_a_timeout_ends_a_scan_along_long_lines(name, lines, dtype):
    session = opweave.Session(
        parse_model(f"(x) => (y) <int64 axis = {{0}}> {{ y = {name}(x, axis) }}", opset=26)
    )
    x = np.zeros(((1 << 27) // lines, lines), dtype)
    with raises("cancelled at the deadline", opweave.Cancelled):
        session.run(None, {"x": x}, opweave.RunOptions(timeout=0.01))


@pytest.mark.parametrize(("name", "row"), [("ScatterElements", ()), ("ScatterND", (1,))])
def test_a_timeout_ends_a_scatter(name, row):
    session = opweave.Session(parse_model(f'(x, at, u) => (y) {{ y = {name}<reduction = "add">(x, at, u) }}'))
    count = 1 << 25
    feed = {"x": np.zeros(1, "f"), "at": np.zeros((count, *row), np.int64), "u": np.zeros(count, "f")}
    with raises("cancelled at the deadline", opweave.Cancelled):
        session.run(None, feed, opweave.RunOptions(timeout=0.01))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_timeout_ends_a_group_of_fused_nodes(threads):
    nodes = " ".join(f"v{index + 1} = Pow(v0, v{index})" for index in range(30))
    session = opweave.Session(parse_model(f"(double[N] v0) => (v30) {{ {nodes} }}"), threads)
    assert len(session.profile({"v0": np.ones(8)})) == 1
    with raises("cancelled at the deadline", opweave.Cancelled):
        session.run(None, {"v0": np.broadcast_to(0.7, 1 << 24)}, opweave.RunOptions(timeout=0.05))
    assert session.run(None, {"v0": np.ones(8)})[0].tolist() == [1] * 8


def test_another_thread_can_terminate_a_run():
    session, options = opweave.Session(parse_model(LOOP)), opweave.RunOptions()
    threading.Timer(0.05, setattr, (options, "terminate", True)).start()
    for trips in (2**62, 1):
        with raises("cancelled by the caller", opweave.Cancelled):
            session.run(None, {"n": trips}, options)
    options.terminate = False
    assert session.run(None, {"n": 3}, options) == [3]


def test_ctrl_c_ends_an_endless_loop(tmp_path):
    onnx.save(parse_model(LOOP), tmp_path / "loop.onnx")
    script = """import opweave, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
session = opweave.Session("loop.onnx")
threading.Timer(0.2, print, ["running"], {"flush": True}).start()
try:
    session.run(None, {"n": 2**62})
except KeyboardInterrupt:
    print(session.run(None, {"n": 3})[0])"""
    process = subprocess.Popen(
        [sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    )
    try:
        assert process.stdout.readline() == "running\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "3.0\n"
    finally:
        process.kill()


def test_python_exits_cleanly_while_a_daemon_thread_runs(tmp_path):
    onnx.save(parse_model(LOOP), tmp_path / "loop.onnx")
    script = """import opweave, threading, time
class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.5)
slow = SlowExit()
threading.Thread(target=opweave.Session("loop.onnx").run, args=(None, {"n": 2**62}), daemon=True).start()
time.sleep(0.1)"""
    assert run(sys.executable, "-c", script, cwd=tmp_path) == ""
