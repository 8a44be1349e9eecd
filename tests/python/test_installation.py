import shutil
import sys

import onnx
import pytest

from helpers import FUSED, ROOT, parse_model, run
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


@pytest.mark.exhaustive
def test_pip_installs_a_working_package_with_a_new_operator(checkout, tmp_path):
    add_spec(checkout)
    run(sys.executable, "-m", "venv", tmp_path / "env")
    run(tmp_path / "env/bin/pip", "install", checkout)
    shutil.rmtree(checkout)
    call = "import numpy, opweave; print(opweave.ops.AddedByTest(numpy.float32([1000]), limit=5))"
    assert run(tmp_path / "env/bin/python", "-c", call) == "[5.]\n"
    assert "checked" in run(tmp_path / "env/bin/opweave", "check", ROOT / "tests/specs")
