"""`opweave tune` and the cache, across processes. Nothing here depends on which values win."""

import json
import os
import subprocess
import sys

import onnx
import pytest

import opweave
from helpers import FUSED, parse_model, raises

SHOW = "import opweave; print(opweave.tuning.show(['Not'], threads=2)[0].values['task_bytes'])"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.delenv("OPWEAVE_TUNING_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "opweave/tuning.json"


def python(*words, **environment):
    return subprocess.run(
        [sys.executable, *map(str, words)],
        capture_output=True,
        text=True,
        check=True,
        env={**os.environ, **environment},
    )


def tune(*words):
    return python("-m", "opweave", "tune", "--threads", 2, *words)


def entries(cache):
    return {
        (entry["kernel"], entry["element_type"])
        for section in json.loads(cache.read_text())["executions"]
        for entry in section["entries"]
    }


def test_tuned_values_are_kept_loaded_shown_and_reset(cache):
    default = python("-c", SHOW).stdout
    first = tune("Not")
    assert "[1/1] Not" in first.stderr
    assert first.stdout.split()[:6] == ["kernel", "parameter", "default", "tuned", "gain", "types"]

    stored = json.loads(cache.read_text())
    stored["executions"][0]["entries"][0]["values"]["task_bytes"] = 7168
    cache.write_text(json.dumps(stored))
    assert python("-c", SHOW).stdout == "7168\n"
    assert python("-c", SHOW, OPWEAVE_TUNING_CACHE="off").stdout == default
    assert "tuned already" in tune("Not", "--only-missing").stdout
    assert "7 KiB" in tune("Not", "--show").stdout

    assert "removed 1" in tune("Not", "--reset").stdout
    assert python("-c", SHOW).stdout == default


def test_two_processes_tuning_at_once_lose_no_entry(cache, tmp_path):
    onnx.save(parse_model("(float x) => (bool y) { y = IsNaN(x) }"), tmp_path / "m.onnx")
    selections = [["--model", tmp_path / "m.onnx"], ["And", "Or"]]
    running = [
        subprocess.Popen([sys.executable, "-m", "opweave", "tune", *words], stdout=subprocess.DEVNULL)
        for words in selections
    ]
    assert [process.wait() for process in running] == [0, 0]
    assert entries(cache) == {("IsNaN", "float32"), ("And", "bool"), ("Or", "bool")}


def test_beside_other_work_it_says_so_and_stores_only_the_defaults(cache):
    spin = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    others = [subprocess.Popen(spin, stdout=subprocess.PIPE) for _ in range(3 * len(os.sched_getaffinity(0)))]
    try:
        for process in others:
            process.stdout.readline()
        assert "warning: the machine was too busy to tell" in tune("Not").stderr
    finally:
        for process in others:
            process.kill()
            process.communicate()
    (entry,) = json.loads(cache.read_text())["executions"][0]["entries"]
    assert entry["values"] == opweave.tuning.show(["Not"])[0].defaults


def test_a_model_selects_each_operator_in_the_types_that_it_runs_in(tmp_path):
    graph = f"""(float16[2] x, int64[2] n, bool[2] c) => (float16[2] y, int64[2] m) {{
        m = Neg(n) a = Abs(x) g = Gather(a, m) w = Where(c, g, x) u = {FUSED}.NegXplus1(w) y = Exp(u) }}"""
    onnx.save(parse_model(graph), tmp_path / "m.onnx")

    def selected(**options):
        return {
            (item.kernel, item.element_type)
            for item in opweave.tuning.show(model=tmp_path / "m.onnx", **options)
        }

    in_halves = {(name, "float16") for name in ("Abs", "Gather", "Where", "NegXplus1", "Exp")}
    assert selected() == {("Neg", "int64"), *in_halves}
    assert selected(types=["int64"]) == {("Neg", "int64")}
    with raises("uses none of the selected operators in those types"):
        selected(operators=["Abs"], types=["float32"])


def test_a_damaged_cache_gives_one_warning_and_the_defaults(cache):
    default = python("-c", SHOW).stdout
    cache.parent.mkdir()
    cache.write_text('{"format": "opweave-tun')
    result = python("-c", SHOW + "; opweave.ops.Not(True); opweave.set_threads(1); opweave.ops.Not(True)")
    assert result.stdout == default
    assert result.stderr.count(str(cache)) == 1


def test_an_unwritable_cache_is_reported_before_anything_is_measured(cache, cli):
    cache.parent.write_text("a file where the folder should be")
    status, _, errors = cli("tune", "Not")
    assert status == 1
    assert errors.startswith("error: cannot update the tuning cache")


def test_an_empty_selection_is_an_error(cache, cli):
    assert "Not does not take float32" in cli("tune", "Not", "--type", "float32")[2]
