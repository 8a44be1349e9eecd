"""Sessions in other processes, and opweave beside other packages."""

import itertools
import multiprocessing
import os
import pickle
import sys

import numpy as np
import onnx
import pytest

import opweave
from helpers import ROOT, assert_same, parse_model, run
from opweave_bench.network_cases import NETWORKS

X = np.arange(1 << 18, dtype=np.float32)


def doubler():
    model = parse_model("(float[N] x) => (float[N] y) { y = Mul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full_like(X, 2), "w"))
    return model


def last_result(session):
    return session.run(None, {"x": X})[0][-1]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_session_that_has_run_works_in_a_pool(method):
    session = opweave.Session(doubler(), threads=2)
    last_result(session)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(last_result, [session] * 3).get(60) == [2 * X[-1]] * 3


FORK_BESIDE_WORK = """
import os, signal, sys, threading, numpy, opweave
session, feed = opweave.Session(sys.argv[1], threads=2), {"x": numpy.ones(8, "f")}
def work():
    session.run(None, feed)
    opweave.Session(sys.argv[1])
def keep_working():
    while True:
        work()
threading.Thread(target=keep_working, daemon=True).start()
for _ in range(400):
    if not (child := os.fork()):
        signal.alarm(60)
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, "a child hung"
os._exit(0)
"""


def test_a_child_works_whatever_another_thread_was_doing_at_the_fork(tmp_path):
    nodes = " ".join(f"v{index + 1} = {['Neg', 'Softmax'][index % 2]}(v{index})" for index in range(100))
    onnx.save(parse_model(f"(float[N] x) => (v100) {{ v0 = Abs(x) {nodes} }}"), tmp_path / "m.onnx")
    run(sys.executable, "-c", FORK_BESIDE_WORK, tmp_path / "m.onnx")


EXIT_BESIDE_WORK = """
import sys, threading, time, numpy, opweave
x = numpy.ones((64, 1024), "f")
session = opweave.Session(sys.argv[1])
calls = [lambda: opweave.ops.Neg(x), lambda: opweave.ops.Softmax(x), lambda: session.run(None, {"x": x[0]})]
def keep_calling(call):
    while True:
        call()
for call in calls:
    threading.Thread(target=keep_calling, args=[call], daemon=True).start()
time.sleep(0.1)
"""


def test_python_exits_cleanly_while_daemon_threads_are_in_calls(tmp_path):
    onnx.save(parse_model("(float[N] x) => (y) { y = Exp(x) }"), tmp_path / "m.onnx")
    for _ in range(5):
        run(sys.executable, "-c", EXIT_BESIDE_WORK, tmp_path / "m.onnx")


RUN_AT_EXIT = """
import sys, numpy, opweave
class Last:
    def __init__(self):
        self.session, self.say = opweave.Session(sys.argv[1]), print
        self.feed = {"x": numpy.ones(1 << 22, "f")}
    def __del__(self):
        self.say(self.session.run(None, self.feed)[0].size, flush=True)
last = Last()
"""


def test_a_long_run_works_while_python_shuts_down(tmp_path):
    nodes = " ".join(f"v{index + 1} = Softmax(v{index})" for index in range(100))
    onnx.save(parse_model(f"(float[N] v0) => (v100) {{ {nodes} }}".replace("v0", "x")), tmp_path / "m.onnx")
    assert str(1 << 22) in run(sys.executable, "-c", RUN_AT_EXIT, tmp_path / "m.onnx", timeout=120)


AFTER_OPENMP = """
import ctypes, os, sys
os.sched_setaffinity(0, map(int, sys.argv[1:]))
ctypes.CDLL("libgomp.so.1")
import numpy, opweave
before = set(os.listdir("/proc/self/task"))
opweave.ops.Neg(numpy.ones(1 << 20))
workers = set(os.listdir("/proc/self/task")) - before
cpus = [len(os.sched_getaffinity(int(thread))) for thread in (0, *workers)]
print(cpus[0], opweave.get_threads(), *cpus[1:])
"""


@pytest.mark.skipif(opweave.get_threads() < 2, reason="there is one CPU")
@pytest.mark.parametrize(("cpus", "expected"), [(2, "1 2 2\n"), (1, "1 1\n")])
def test_threads_take_the_cpus_of_the_process_after_openmp_has_pinned_its_main_thread(cpus, expected):
    allowed = sorted(os.sched_getaffinity(0))[:cpus]
    binding = {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    assert run(sys.executable, "-c", AFTER_OPENMP, *allowed, env=os.environ | binding) == expected


def test_a_pickle_outlives_the_model_file_and_finds_external_data(tmp_path, monkeypatch):
    onnx.save(doubler(), tmp_path / "m.onnx", save_as_external_data=True)
    monkeypatch.chdir(tmp_path)
    session = opweave.Session("m.onnx")
    monkeypatch.chdir("/")
    pickled = pickle.dumps(session)
    (tmp_path / "m.onnx").unlink()
    assert_same(pickle.loads(pickle.dumps(pickle.loads(pickled))).run(None, {"x": X})[0], 2 * X)
    with pytest.raises(opweave.Error, match="has changed or gone since the session loaded it"):
        pickle.dumps(session)


def test_the_dask_example_runs():
    assert run(sys.executable, ROOT / "examples/dask_batches.py").startswith("16 batches, equal")


def test_the_dask_example_runs_a_real_model():
    model = NETWORKS["mobilenet-v2"].path()
    assert run(sys.executable, ROOT / "examples/dask_batches.py", model).startswith("16 batches, equal")


def imports_in(orders):
    use = "print(opweave.ops.Add([1], [2]))"
    return {run(sys.executable, "-c", f"import {', '.join(order)}; {use}") for order in orders} == {"[3]\n"}


def test_opweave_imports_beside_onnx_and_onnx_runtime():
    assert imports_in([("opweave", "onnx", "onnxruntime"), ("onnxruntime", "onnx", "opweave")])


@pytest.mark.exhaustive
def test_opweave_imports_beside_torch_too():
    assert imports_in(itertools.permutations(("opweave", "onnx", "onnxruntime", "torch")))
