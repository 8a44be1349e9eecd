"""`opweave bench` and `opweave dashboard`."""

import json
import sys

import numpy as np
import pytest

from helpers import ROOT


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_bench_reports_a_missing_package_before_it_times_anything(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    status, output, errors = cli("bench", "--elementwise", "--models")
    assert (status, output) == (1, "")
    assert "pip install huggingface_hub" in errors


def test_bench_sweeps_shapes_on_each_instruction_set(cli, tmp_path):
    flags = ["--shapes", "--quick", "--size", "4096", "--also-on", "baseline", "--json", "out.json"]
    assert cli("bench", "MatMul", "QLinearConv", *flags)[0] == 0
    saved = json.loads((tmp_path / "out.json").read_text())
    narrow = {(item["suite"], item["operator"]) for item in saved["results"] if "3 outputs" in item["layout"]}
    suites = {"shapes on baseline", f"shapes on {saved['instruction_set']}"}
    assert narrow == {(suite, name) for suite in suites for name in ("MatMul", "QLinearConv")}


def test_bench_sweeps_only_the_types_that_are_asked_for(cli, tmp_path):
    flags = ["--shapes", "--quick", "--size", "4096", "--also-on", "baseline", "--json", "out.json"]
    assert cli("bench", "MatMul", "QLinearConv", "--type", "float32", *flags)[0] == 0
    assert {item["operator"] for item in json.loads((tmp_path / "out.json").read_text())["results"]} == {
        "MatMul"
    }


def test_every_spec_has_a_case_whose_results_agree_with_onnx_runtime(monkeypatch):
    from opweave_bench import measure, spec_cases

    monkeypatch.setattr(measure, "PAUSE_SECONDS", 0)
    results = [measure.measure(case, 1024, ["onnxruntime"], 0, 1) for case in spec_cases.spec_cases()]
    compared = {result.operator for result in results if result.peers}
    assert {
        "Acosh",
        "Cast",
        "Where",
        "TopK",
        "ReduceMean",
        "Pad",
        "Softmax",
        "Resize",
        "AffineGrid",
    } <= compared
    assert len(compared) > 80


def test_the_generated_benchmarks_become_results_and_a_damaged_file_is_named(cli, tmp_path):
    program = ROOT / "build/bench/operator_benchmark"
    assert cli("bench", "Not", "--kernels", program, "--json", "out.json")[0] == 0
    saved = json.loads((tmp_path / "out.json").read_text())
    assert [(item["elements"], item["bytes"]) for item in saved["results"]] == [
        (n, 2 * n) for n in (64, 1 << 16, 1 << 20)
    ]
    assert saved["versions"]["numpy"] == np.__version__
    (tmp_path / "out.json").write_text(json.dumps(saved)[:-20])
    status, _, errors = cli("dashboard", "out.json", "-o", "page.html")
    assert (status, errors[:31]) == (1, "error: out.json is not a result")
