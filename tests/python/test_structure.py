"""The rules of docs/architecture.md on where things may be written."""

import re
import subprocess
import sys

import pytest

import opweave
from helpers import ROOT

PRODUCT = ("bindings", "codegen", "cuda", "runtime")
SOURCES = (".cc", ".cu", ".cuh", ".h", ".j2", ".py")
# A build fills this folder with copies.
KIT = "codegen/opweave_codegen/kit/"
MAY_NAME_OPERATORS = (
    # Patterns.
    "bindings/python/opweave/fuse/",
    "runtime/opweave/graph/shape_arithmetic.cc",
    "runtime/opweave/passes/",
    "runtime/opweave/model/modifier/deferred_run.cc",
    "runtime/opweave/model/modifier/tile_bounds.cc",
    "runtime/opweave/model/modifier/tile_program.cc",
    # Control flow and functions.
    "runtime/opweave/dispatch/registration.cc",
    "runtime/opweave/model/control_flow.cc",
    "runtime/opweave/onnx/functions.cc",
    "runtime/opweave/onnx/node_forms.cc",
    # Attributes that name an activation.
    "runtime/opweave/ops/common/convolutions.cc",
    "runtime/opweave/ops/common/recurrent_layers.cc",
    # From a formula's primitives to ONNX operators.
    "runtime/opweave/model/modifier/formula_graph.cc",
    "codegen/opweave_codegen/onnx_function/operators.py",
)


@pytest.fixture(scope="module")
def named_operators():
    """Each operator's name that stands in quotes in the product, as `path:line: name`."""
    quoted = re.compile(rf"""["']({"|".join(item.name for item in opweave.operators())})["']""")
    return [
        f"{path.relative_to(ROOT)}:{number}: {name}"
        for folder in PRODUCT
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in SOURCES and not path.is_relative_to(ROOT / KIT)
        for number, line in enumerate(path.read_text().splitlines(), start=1)
        for name in quoted.findall(line)
    ]


def test_only_patterns_and_control_flow_name_operators(named_operators):
    assert [found for found in named_operators if not found.startswith(MAY_NAME_OPERATORS)] == []


@pytest.mark.parametrize("place", MAY_NAME_OPERATORS)
def test_a_place_that_may_name_operators_does(named_operators, place):
    assert any(found.startswith(place) for found in named_operators)


def test_the_layer_check_refuses_a_core_that_includes_a_kernel(tmp_path):
    (tmp_path / "opweave/model").mkdir(parents=True)
    (tmp_path / "opweave/model/session.cc").write_text(
        '#include <map>\n#include "opweave/kernels/logical.h"\n'
    )
    result = subprocess.run(
        [sys.executable, ROOT / "scripts/check_layers.py", tmp_path],
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1
    assert "session.cc:2: error: model must not depend on opweave/kernels/logical.h" in result.stderr


def test_formula_graphs_name_operators_in_one_table(named_operators):
    path = "runtime/opweave/model/modifier/formula_graph.cc"
    lines = (ROOT / path).read_text().splitlines()
    table = range(lines.index("  // clang-format off"), lines.index("  // clang-format on") + 1)
    assert {int(found.split(":")[1]) for found in named_operators if found.startswith(path)} <= set(table)


def test_handwritten_operators_get_memory_and_the_stop_check_from_their_context():
    direct = re.compile(
        r"scratch\.h|interruption\.h|\bInterruption\b|\bScratchBytes\b|(?<!context\.)(?<!context_\.)\bScratch<"
        r"|\bTensor::CopyOf|\bTensor( [a-z_]+)?\([^)]|\bthread_local\b"
    )
    assert [
        f"{path.relative_to(ROOT)}:{number}"
        for path in sorted((ROOT / "runtime/opweave/ops").glob("*/*"))
        for number, line in enumerate(path.read_text().splitlines(), start=1)
        if direct.search(line)
    ] == []
