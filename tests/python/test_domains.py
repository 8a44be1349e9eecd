"""One name in several domains."""

import re
import sys

import numpy as np
import onnx
import pytest

import opweave
from helpers import FUSED, parse_model, raises, run
from opweave.cli import main
from opweave_codegen.check.catalogue import Catalogue
from opweave_codegen.diagnostics import Report
from opweave_codegen.emit.library import make_kernels
from opweave_codegen.pages.command import catalogue_pages
from opweave_codegen.selection import select
from ort_helpers import ort_session


def write_specs(folder, *specs):
    for index, (domain, name, since, formula) in enumerate(specs):
        (folder / f"{index}.yaml").write_text(
            f"{{name: {name}, domain: {domain}, since: {since}, inputs: {{x: float32}},"
            f" outputs: {{y: float32}}, compute: y = {formula}}}"
        )
    return folder


@pytest.mark.parametrize("standard", ["ai.onnx", "ai.onnx.ml"])
def test_the_bare_name_is_onnx_s(tmp_path, standard):
    write_specs(tmp_path, ("com.mine", "Step", 1, "x + 1"), (standard, "Step", 9, "x + 2"))
    kernels = make_kernels(Catalogue([tmp_path], Report()).operators(), Report())
    assert {item.name: item.signature.since for item in kernels} == {"ComMineStep": 1, "Step": 9}
    assert [item.name for item in select(kernels, ["Step"], [], [])] == ["Step"]
    pages = catalogue_pages(kernels, is_built_in=True)
    assert re.findall(r"ops\.(\w+)", pages["operator/ComMineStep.md"]) == ["ComMineStep"]
    assert re.findall(r"ops\.(\w+)", pages["operator/Step.md"]) == ["Step"]


def test_every_operator_is_reached_through_its_domain():
    assert opweave.ops.in_domain("ai.onnx").Softmax is opweave.ops.Softmax
    assert opweave.ops.in_domain("").Add is opweave.ops.Add
    assert opweave.ops.in_domain(FUSED).AddMul is opweave.ops.AddMul
    assert not hasattr(opweave.ops.in_domain(FUSED), "Add")
    with raises("unknown domain 'onnx'; there are ai.onnx, "):
        opweave.ops.in_domain("onnx")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_specs(
        tmp_path_factory.mktemp("domains"),
        ("one", "Step", 1, "x + 1"),
        ("two", "Step", 1, "x + 10"),
        ("two", "Step", 2, "x + 20"),
        ("two", "Both", 1, "OneStep(x) * TwoStep(x)"),
    )
    assert main(["build", str(folder), "-o", str(folder / "lib.so")]) == 0
    model = parse_model("(float[1] x) => (float[1] y, float[1] z) { y = one.Step(x) z = two.Step(x) }")
    model.opset_import.extend([onnx.helper.make_opsetid("one", 1), onnx.helper.make_opsetid("two", 2)])
    onnx.save(model, folder / "m.onnx")
    return folder


def test_a_library_runs_each_in_onnx_runtime(folder):
    session = ort_session(onnx.load(folder / "m.onnx"), folder / "lib.so")
    assert np.ravel(session.run(None, {"x": np.float32([1])})).tolist() == [2, 21]


def test_a_library_runs_each_in_opweave(folder):
    script = """
import numpy as np, opweave, pickle
loaded = opweave.load_library("lib.so")
assert sorted(vars(loaded)) == ["Both", "OneStep", "TwoStep"]
x = np.float32([1])
functions = [opweave.ops.in_domain("one").Step, opweave.ops.in_domain("two").Step, loaded.Both]
assert functions[:2] == [opweave.ops.OneStep, opweave.ops.TwoStep]
print(np.ravel([function(x) for function in functions]))
open("session", "wb").write(pickle.dumps(opweave.Session("m.onnx")))
"""
    assert run(sys.executable, "-c", script, cwd=folder).strip() == "[ 2. 21. 42.]"
    script = "import pickle; print(*pickle.load(open('session', 'rb')).run(None, {'x': [1.0]}))"
    assert run(sys.executable, "-c", script, cwd=folder).strip() == "[2.] [21.]"


def test_a_name_in_the_list_of_operators_stays_that_of_onnx():
    assert {item.name: item for item in opweave.operators()}["Attention"].domains == ("",)
    assert "AiOpweaveAttention" in {item.unique_name for item in opweave.operators(shadowed=True)}
