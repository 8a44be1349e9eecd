"""`opweave.define`."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import opweave
from helpers import parse_model, raises, run

X = np.float32([[1, 3]])


def text(factor, name="Share"):
    return f"""
        name: {name}
        domain: com.example.defined
        inputs: {{x: float32}}
        outputs: {{y: float32}}
        compute: y = {factor} * x / sum(x)
    """


def session():
    model = parse_model("(x) => (y) { y = com.example.defined.Share(x) }")
    model.opset_import.append(onnx.helper.make_opsetid("com.example.defined", 1))
    return opweave.Session(model)


def first(result):
    return (result.run(None, {"x": X})[0] if isinstance(result, opweave.Session) else result(X))[0, 0]


def test_a_redefinition_reaches_later_calls_and_sessions_alone(capsys):
    old, old_session = opweave.define(text(4)).Share, session()
    assert capsys.readouterr().err == "opweave: compiling Share\n"
    new, new_session = opweave.define(text(8)).Share, session()
    opweave.set_threads(None)
    assert list(map(first, (old, old_session, new, new_session))) == [1, 1, 2, 2]
    assert first(opweave.ops.Share) == first(opweave.ops.in_domain("com.example.defined").Share) == 2
    assert [first(pickle.loads(pickle.dumps(old_session))), first(session()), first(opweave.ops.Share)] == [
        1,
        2,
        2,
    ]
    capsys.readouterr()
    assert first(opweave.define(text(4)).Share) == first(session()) == first(opweave.ops.Share) == 1
    assert capsys.readouterr().err == ""
    script = (
        "import numpy, pickle, sys;"
        "print(pickle.load(sys.stdin.buffer).run(None, {'x': numpy.float32([1, 3])})[0])"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(new_session))
        == b"[2. 6.]\n"
    )


def test_a_pickled_session_keeps_its_definitions_and_disturbs_no_other():
    opweave.define(text(4))
    pickled = pickle.dumps(session())
    opweave.define(spec for spec in (text(8), text(8, "Other")))
    opweave.define(text(4, "Other"))
    assert [first(pickle.loads(pickled)), first(opweave.ops.Share), first(opweave.ops.Other)] == [1, 2, 1]


def test_the_cache_may_be_deleted_while_it_is_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("OPWEAVE_DEFINE_CACHE", str(tmp_path / "cache"))
    opweave.define(text(4))
    shutil.rmtree(tmp_path / "cache")
    assert first(opweave.define(text(4)).Share) == 1


def test_processes_that_race_compile_once_and_a_damaged_cache_is_mended(tmp_path):
    (tmp_path / "share.yaml").write_bytes(b"\xef\xbb\xbf" + text(12).replace("\n", "\r\n").encode())
    script = "import sys, opweave, numpy; print(opweave.define(sys.argv[1]).Share(numpy.float32([1, 3])))"
    command = [sys.executable, "-c", script, tmp_path / "share.yaml"]
    environment = {**os.environ, "OPWEAVE_DEFINE_CACHE": str(tmp_path / "cache")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment}
    printed = [process.communicate() for process in [subprocess.Popen(command, **pipes) for _ in range(3)]]
    assert [out for out, _ in printed] == ["[3. 9.]\n"] * 3
    assert sum("compiling" in errors for _, errors in printed) == 1
    assert run(*command, env={**environment, "CXX": "none-such"}) == "[3. 9.]\n"
    (library,) = (tmp_path / "cache").glob("*.so")
    library.write_bytes(library.read_bytes()[:5000])
    assert run(*command, env=environment) == "[3. 9.]\n"


def test_an_edited_header_is_compiled_again(tmp_path):
    spec = text(0, "Seven").replace("compute: y = 0 * x / sum(x)", "body: {header: seven.h, function: Seven}")
    (tmp_path / "seven.yaml").write_text(spec)
    for value in (7, 8):
        (tmp_path / "seven.h").write_text(
            "#include <opweave/body.h>\n"
            f"inline void Seven(opweave::runtime::RoutineCall& call) "
            f"{{ *call.Output(0, 1, {{}}).as<float>() = {value}; }}"
        )
        assert opweave.define([tmp_path]).Seven(X) == value


def test_what_goes_wrong_is_said_plainly(monkeypatch):
    with raises("<text 1>:6:14: error: unknown function 'tanhh'; did you mean 'tanh'?"):
        opweave.define(text("tanhh(x)"))
    listed = "{x: float32, axes: {type: int64, host: true}}\n        rows: {axes: axes}"
    with raises("axes lists the axes or the parts, so a formula cannot read it"):
        opweave.define(text("cast(axes, float32)").replace("{x: float32}", listed))
    with raises("absent.yaml: there is no such file or folder"):
        opweave.define(Path("absent.yaml"))
    with raises("a spec must be a path or YAML text, not 3"):
        opweave.define(3)
    monkeypatch.setenv("CXX", "none-such")
    with raises("cannot find the compiler none-such; install g++ 12 or later, or set CXX"):
        opweave.define(text(5))


def test_a_specs_warning_is_a_python_warning():
    with pytest.warns(UserWarning, match="compares each element with -1"):
        opweave.define(text("max(x, -1)", "Warned"))


def test_an_input_may_default_to_infinity():
    spec = text(1, "Capped").replace("{x: float32}", "{x: float32, cap: {type: float32, default: inf}}")
    assert opweave.define(spec.replace("1 * x", "min(x, cap)")).Capped(X).tolist() == [[0.25, 0.75]]
