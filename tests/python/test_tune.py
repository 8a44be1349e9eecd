"""`opweave tune` and the cache, across processes. Nothing here depends on which values win."""

import json
import os
import subprocess
import sys

import onnx
import pytest

from helpers import parse_model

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
    selections = [["--model", tmp_path / "m.onnx", "--type", "float32"], ["And", "Or"]]
    running = [
        subprocess.Popen([sys.executable, "-m", "opweave", "tune", *words], stdout=subprocess.DEVNULL)
        for words in selections
    ]
    assert [process.wait() for process in running] == [0, 0]
    assert entries(cache) == {("IsNaN", "float32"), ("And", "bool"), ("Or", "bool")}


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
