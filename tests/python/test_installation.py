import re
import shutil
import subprocess
import sys

import onnx
import pytest

from helpers import FUSED, ROOT, parse_model, pip_selection, run
from ort_helpers import assert_stands_alone


def add_spec(checkout):
    """The example, under a name that no spec in the checkout has."""
    text = (ROOT / "examples/soft_cap.yaml").read_text()
    (checkout / "specs/added_by_test.yaml").write_text(text.replace("SoftCap", "AddedByTest"))


@pytest.fixture
def checkout(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "build-*", "dist", "kit", "*.so", "__pycache__")
    return shutil.copytree(ROOT, tmp_path / "a checkout", ignore=ignored)


def test_a_program_builds_against_the_installed_package(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
    run(
        "cmake",
        "-S",
        ROOT / "examples/cpp",
        "-B",
        tmp_path / "build",
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix",
        f"-DPython_EXECUTABLE={sys.executable}",
    )
    run("cmake", "--build", tmp_path / "build")
    onnx.save(
        parse_model(f"(float[4] x) => (float[4] y) {{ y = {FUSED}.NegXplus1(x) }}"), tmp_path / "m.onnx"
    )
    assert run(tmp_path / "build/example", tmp_path / "m.onnx") == "0 0 1 2 3 2 0 -1 \n"
    assert_stands_alone(tmp_path / "build/libsoft_cap.so")


def test_cmake_configures_from_the_committed_sources_without_python(checkout):
    output = run(
        "cmake",
        "-B",
        "build",
        "-GNinja",
        "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON",
        "-DOPWEAVE_CUDA=OFF",
        cwd=checkout,
    )
    assert "building from the committed generated/" in output


def test_one_new_spec_is_all_that_the_build_needs(checkout):
    run(
        "cmake",
        "-B",
        "build",
        "-GNinja",
        f"-DPython_EXECUTABLE={sys.executable}",
        "-DOPWEAVE_CUDA=OFF",
        cwd=checkout,
    )
    add_spec(checkout)
    run("cmake", "--build", "build", "--target", "build.ninja", cwd=checkout)
    assert "kernels/custom.cc" in (checkout / "build/compile_commands.json").read_text()
    assert "&AddedByTest::Row()" in (checkout / "generated/opweave/kernels.cc").read_text()


PARENT = """cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)
set(OPWEAVE_CUDA OFF)
set(OPWEAVE_ONLY logical comparison bitwise NegXplus1 CACHE STRING "")
{}
add_executable(example "{root}/examples/cpp/main.cc")
target_link_libraries(example PRIVATE opweave::kernels)
opweave_add_operator_library(soft_cap SPECS "{root}/examples/soft_cap.yaml")
"""
INCLUSIONS = {
    "add_subdirectory": f'add_subdirectory("{ROOT}" opweave)',
    "FetchContent": "include(FetchContent)\n"
    f'FetchContent_Declare(opweave GIT_REPOSITORY "{ROOT}" GIT_TAG HEAD)\n'
    "FetchContent_MakeAvailable(opweave)",
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("way", INCLUSIONS)
def test_a_parent_project_builds_a_selection(tmp_path, way):
    (tmp_path / "CMakeLists.txt").write_text(PARENT.format(INCLUSIONS[way], root=ROOT))
    run("cmake", "-B", "build", "-GNinja", f"-DPython_EXECUTABLE={sys.executable}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert run(tmp_path / "build/example").startswith("0 0 1 2 ")
    assert_stands_alone(tmp_path / "build/libsoft_cap.so")


def test_the_module_exports_only_its_entry_point():
    from opweave import _native

    symbols = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", _native.__file__).split()
    assert symbols == ["PyInit__native"]


def test_the_module_takes_nothing_from_any_protobuf_in_the_process():
    from opweave import _native

    wanted = run("nm", "--dynamic", "--undefined-only", _native.__file__)
    assert "malloc" in wanted
    assert "protobuf" not in wanted + run("readelf", "--dynamic", _native.__file__)


def test_a_returning_call_whose_result_is_dropped_warns(tmp_path):
    calls = [
        "Gemm{c}(a, b, y)",
        "LayerNormalization{c}(a, b, y)",
        "Clip{c}(a, y)",
        "FlexAttention{c}(a, b, y)",
    ]
    statements = "\n".join(f"opweave::kernel::{call};" for call in [*calls, "Gemm{c}(a, b, {}, y)"])
    (tmp_path / "calls.cc").write_text(f"""#include <opweave/opweave.h>
using namespace opweave::runtime; void F(const KernelContext& c, Tensor& a, Tensor& b, Tensor& y) {{
{statements} }}""")
    includes = [f"-I{ROOT / folder}" for folder in ("runtime", "generated", "bindings/cpp")]
    command = ["c++", "-std=c++20", "-fsyntax-only", *includes, "calls.cc"]
    errors = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert re.findall(r"calls.cc:(\d+):\d+: warning: .*to fill a tensor", errors) == ["3", "4", "5", "6"]


@pytest.mark.exhaustive
def test_pip_installs_a_working_package_with_a_new_operator(checkout, tmp_path):
    add_spec(checkout)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", *pip_selection("AddedByTest;NegXplus1"), checkout)
    shutil.rmtree(checkout)
    call = "import numpy, opweave; print(opweave.ops.AddedByTest(numpy.float32([1000]), limit=5))"
    assert run(tmp_path / "env/bin/python", "-c", call) == "[5.]\n"
    assert "checked" in run(tmp_path / "env/bin/opweave", "check", ROOT / "tests/specs")
