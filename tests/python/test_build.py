"""`opweave build`, and its libraries in opweave and in ONNX Runtime.

Libraries are loaded in other processes, because their operators could not be removed from this one.
"""

import json
import shutil
import sys

import numpy as np
import onnx
import pytest

import opweave
from helpers import FUSED, ROOT, assert_same, parse_model, run
from opweave.cli import main
from ort_helpers import assert_stands_alone, ort_session

SOFT_CAP = (ROOT / "examples/soft_cap.yaml").read_text()


def model(graph, version=2):
    parsed = parse_model(graph)
    parsed.opset_import.append(onnx.helper.make_opsetid("com.example", version))
    return parsed


def in_python(script, *arguments):
    preamble = "import json, os, pickle, sys, numpy as np, opweave\nfrom opweave import ops\n"
    return json.loads(run(sys.executable, "-c", preamble + script, *arguments))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "my spécs, 1"
    shutil.copytree(ROOT / "tests/library_specs", folder / "more")
    for name in ("soft_cap.yaml", "row_range.yaml", "row_range.h"):
        shutil.copy(ROOT / "examples" / name, folder)
    shutil.copy(ROOT / "tests/compatibility/own_erfc.yaml", folder)
    path = folder.parent / "new folder" / "libmine.so"
    assert main(["build", str(folder), "-o", str(path)]) == 0
    shutil.rmtree(folder)
    return path


def test_a_library_needs_only_the_c_and_cpp_runtimes(library):
    assert_stands_alone(library)


def test_its_operators_run_in_onnx_runtime(library):
    graph = """(float[N, 3] x, int64[2] n) => (capped, range, mixed, is_low, doubled, one, three) {
        capped = com.example.SoftCap<limit = 2.0>(x)
        range = com.example.RowRange<margin = 1>(x)
        mixed, is_low = com.example.Blend<mode = "product">(x)
        doubled = com.example.Doubled<to = 7>(x)
        one = com.example.Total(n)
        three = com.example.Total(n, n, n) }"""
    x, n = np.random.default_rng(0).standard_normal((20_000, 3), np.float32), np.int64([1, 2**40])
    capped, *exact = ort_session(model(graph), library, opweave.ort_library_path()).run(
        None, {"x": x, "n": n}
    )
    np.testing.assert_allclose(capped, 2 * np.tanh(x / 2), rtol=1e-6)
    expected = [np.ptp(x, axis=1) + 1, x * 10, x < 0, (x + x).astype(np.int64), n, 3 * n]
    for actual, wanted in zip(exact, expected, strict=True):
        assert_same(actual, wanted)


def test_onnx_runtime_never_runs_a_newer_version_for_an_older_opset(library):
    with pytest.raises(Exception, match="Blend"):
        ort_session(model("(float[1] x) => (float[1] y) { y, z = com.example.Blend(x) }", version=1), library)


def test_its_operators_join_ops_and_sessions(library, tmp_path):
    onnx.save(model("(float[1] x) => (float[1] y) { y = com.example.Blend(x) }", 1), tmp_path / "old.onnx")
    script = """
loaded = opweave.load_library(sys.argv[1])
assert opweave.load_library(sys.argv[1]) is loaded
assert loaded.SoftCap is ops.SoftCap and "Total" in ops.__all__
x = np.int32([[1, 9], [4, 2], [0, 0]])
print(json.dumps([item.tolist() for item in (
    ops.SoftCap(np.float16([0, 1000]), limit=5), ops.RowRange(x.T), *ops.Blend(np.float32([-1])),
    *opweave.Session(sys.argv[2]).run(None, {"x": np.float32([3])}))]))
"""
    assert in_python(script, library, tmp_path / "old.onnx") == [[0, 5], [4, 9], [9], [True], [-3]]
    np.save(tmp_path / "x", np.float32([3]))
    command = ["opweave", "run", tmp_path / "old.onnx", tmp_path / "x.npy", "--library", library]
    assert "-3" in run(sys.executable, "-m", *command).split()


def test_a_pickled_session_loads_its_libraries(library, tmp_path):
    onnx.save(model("(float[1] x) => (float[1] y) { y = com.example.SoftCap(x) }"), tmp_path / "m.onnx")
    save = """opweave.load_library(sys.argv[1])
print(list(pickle.dumps(opweave.Session(sys.argv[2]))))"""
    (tmp_path / "pickle").write_bytes(bytes(in_python(save, library, tmp_path / "m.onnx")))
    load = "print(pickle.load(open(sys.argv[1], 'rb')).run(None, {'x': [1e3]})[0].tolist())"
    assert in_python(load, tmp_path / "pickle") == [30]


FAULTS = {
    "no_output": "the body never makes output y",
    "wrong_type": "the body makes output y float32, not int64",
    "throws_in_a_task": "a task gave up",
}


def test_a_faulty_body_gives_an_error_in_both_hosts(library):
    for fault, message in FAULTS.items():
        graph = f'(int64 x) => (int64 y) {{ y = com.example.Faulty<fault = "{fault}">(x) }}'
        with pytest.raises(Exception, match=message):
            ort_session(model(graph), library).run(None, {"x": np.array(1)})
    script = """
opweave.load_library(sys.argv[1])
def message(fault):
    try:
        ops.Faulty(np.int64([1]), fault=fault)
    except opweave.Error as error:
        return str(error)
print(json.dumps(list(map(message, sys.argv[2:]))))
"""
    assert in_python(script, library, *FAULTS) == [f"Faulty: {message}" for message in FAULTS.values()]


def test_examples_hold_a_body_and_a_failed_build_keeps_the_old_library(cli, tmp_path):
    for path in (ROOT / "examples/row_range.h", ROOT / "tests/library_specs/faulty.h"):
        shutil.copy(path, tmp_path)
    (tmp_path / "a.yaml").write_text((ROOT / "examples/row_range.yaml").read_text().replace("4.5", "4.75"))
    crash = "examples:\n  - {inputs: {x: 1}, attributes: {fault: crashes}, outputs: {y: 1}}\n"
    (tmp_path / "b.yaml").write_text((ROOT / "tests/library_specs/faulty.yaml").read_text() + crash)
    (tmp_path / "lib.so").write_text("old")
    status, _, errors = cli("build", tmp_path, "-o", tmp_path / "lib.so")
    assert (status, (tmp_path / "lib.so").read_text()) == (1, "old")
    assert errors.splitlines() == [
        f"{tmp_path}/a.yaml:11:5: error: on this example, the compiled RowRange gives y[0] = 4.5, not 4.75",
        f"{tmp_path}/b.yaml:9:5: error: on this example, the compiled Faulty crashes: Segmentation fault",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "com.example",
            "ai.onnx",
            "1:7: error: SoftCap cannot be in an operator library: its domain belongs",
        ),
        ("tanh(", "tanhh(", "did you mean 'tanh'?"),
        ("compute: y = limit * tanh(x / limit)", "body: {header: no.h, function: F}", "there is no file"),
        (
            "compute: y = limit * tanh(x / limit)",
            "body: {header: s.yaml, function: 'F;'}",
            "write a C++ name",
        ),
    ],
)
def test_a_spec_that_cannot_be_built_is_refused_before_compiling(cli, tmp_path, old, new, message):
    (tmp_path / "s.yaml").write_text(SOFT_CAP.replace(old, new))
    status, _, errors = cli("build", tmp_path / "s.yaml", "-o", tmp_path / "lib.so")
    assert (status, list(tmp_path.iterdir())) == (1, [tmp_path / "s.yaml"])
    assert message in errors


def test_a_missing_compiler_is_named(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    status, _, errors = cli("build", ROOT / "examples/soft_cap.yaml", "-o", tmp_path / "lib.so")
    assert (status, errors[:49]) == (1, "error: cannot find the compiler no-such-compiler;")


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")
@pytest.mark.exhaustive
def test_a_cuda_library_has_device_code_and_loads_without_a_gpu(cli, tmp_path):
    assert cli("build", ROOT / "examples/soft_cap.yaml", "--cuda", "-o", tmp_path / "lib.so")[0] == 0
    assert_stands_alone(tmp_path / "lib.so")
    assert ".nv_fatbin" in run("readelf", "--sections", tmp_path / "lib.so")
    session = ort_session(model("(float[1] x) => (y) { y = com.example.SoftCap(x) }"), tmp_path / "lib.so")
    assert session.run(None, {"x": np.float32([1000])}) == [30]


def compile_pinned(path, *flags, version=1):
    run(
        "cc", "-shared", "-fPIC", *flags, ROOT / f"tests/compatibility/format_{version}_library.c", "-o", path
    )
    return path


def test_a_library_of_format_1_loads(tmp_path):
    script = """
opweave.load_library(sys.argv[1])
x = np.float32([[1, 2]])
results = [ops.PinnedOffset(x).tolist(), ops.PinnedRank(x, offset=0.5).tolist()]
for attempt in (lambda: ops.PinnedRank(np.float32(1)), lambda: opweave.load_library(sys.argv[1])):
    os.utime(sys.argv[1], (0, 0))
    try:
        attempt()
    except opweave.Error as error:
        results.append(str(error).split(": ")[1][:20])
print(json.dumps(results))
"""
    results = in_python(script, compile_pinned(tmp_path / "lib.so"))
    assert results == [[[3, 4]], 2.5, "a scalar has no axes", "the file has changed"]


def test_a_library_of_format_2_loads(tmp_path):
    script = """
opweave.load_library(sys.argv[1])
seven, out = np.float32(7), np.zeros(3, np.float32)
ops.PinnedFill(seven, shape=[3], out=out)
results = [ops.PinnedFill(seven).tolist(), out.tolist(), hasattr(ops, "PinnedRank")]
try:
    ops.PinnedFill(out)
except opweave.Error as error:
    results.append(str(error))
print(json.dumps(results))
"""
    results = in_python(script, compile_pinned(tmp_path / "lib.so", version=2))
    assert results == [[[7, 7]], [7, 7, 7], False, "PinnedFill: x must be a scalar"]


def test_a_file_that_cannot_be_loaded_is_named_with_the_reason(tmp_path, library):
    (tmp_path / "cut.so").write_bytes(library.read_bytes()[:20_000])
    reasons = {
        compile_pinned(tmp_path / "new.so", "-DFORMAT=2"): "a newer opweave built this library",
        compile_pinned(tmp_path / "other.so", "-fvisibility=hidden"): "has no table of operators",
        tmp_path / "cut.so": "cut short",
        tmp_path / "absent.so": "No such file",
        tmp_path: "not a shared library",
        ROOT / "examples/soft_cap.yaml": "not a shared library",
        opweave.ort_library_path(): "is already registered",
    }
    for path, reason in reasons.items():
        with pytest.raises(opweave.Error, match=f"^{path}: .*{reason}"):
            opweave.load_library(path)


def test_a_body_may_be_a_template_over_a_variable_of_one_type_or_not(library):
    script = """x = np.float32([0])
mine = opweave.load_library(sys.argv[1])
results = mine.OneTypePlain(x), mine.OneTypeTemplate(x), mine.OneTypePair(x, np.int16([0]))
print([int(y) for y in results])"""
    assert in_python(script, library) == [1, 4, 42]


def test_two_libraries_in_one_session_never_call_different_lengths_equal(library):
    """Each makes up a symbol for an unknown length, and ONNX Runtime reuses a buffer where two are equal."""
    graph = f"""(float[?] a, float[?] b) => (float[1] y) {{
        t = {FUSED}.NegXplus1(a) s = ReduceSum<keepdims = 0>(t)
        u = com.example.SoftCap(b) v = Mul(u, s) w = Softmax(v) y = ReduceMax(w) }}"""
    script = """import onnxruntime
options = onnxruntime.SessionOptions()
for path in opweave.ort_library_path(), sys.argv[1]:
    options.register_custom_ops_library(path)
session = onnxruntime.InferenceSession(bytes.fromhex(sys.argv[2]), options)
print(session.run(None, {"a": np.zeros(3, "f"), "b": np.ones(64, "f")})[0].tolist())"""
    assert in_python(script, library, model(graph).SerializeToString().hex()) == [1 / 64]


def test_a_library_s_operator_keeps_a_name_that_a_later_built_in_has_too(library):
    script = """import warnings
warnings.simplefilter("error")
opweave.load_library(sys.argv[1])
q = np.float32([0, 1]).reshape(1, 1, 2, 1)
own, plain, built_in, spelt = (ops.FlexAttention(q, q, q, score_mod=text).round(4).tolist()
    for text in ("Erfc(score)", "score", "erfc(score)", "1 - erf(score)"))
print(json.dumps([ops.Erfc(np.float32([1])).tolist(), own == plain, built_in == spelt != plain]))"""
    assert in_python(script, library) == [[101], True, True]
