"""The wheel and the sdist, each installed in a clean environment outside the checkout."""

import re
import shutil
import sys
import sysconfig
import tarfile
import zipfile

import onnx
import pytest

from helpers import ROOT, parse_model, pip_selection, run
from ort_helpers import assert_stands_alone

USE = """
import numpy, onnxruntime, opweave
options = onnxruntime.SessionOptions()
options.register_custom_ops_library("./libnew.so")
options.register_custom_ops_library(opweave.ort_library_path())
opweave.load_library("libnew.so")
for session in onnxruntime.InferenceSession("m.onnx", options), opweave.Session("m.onnx"):
    print(session.run(None, {"x": numpy.float32([-3, 4])})[0])
"""
SPEC = """{name: New, domain: org.new, types: {T: [float32]}, inputs: {x: T}, outputs: {y: T},
  compute: y = Relu(x) * 2, examples: [{inputs: {x: [-1, 1]}, outputs: {y: [0, 2]}}]}"""


def assert_takes_a_spec_to_onnx_runtime(requirement, folder, *options):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    python = folder / "env/bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-compile", *options, requirement, "onnxruntime")
    (folder / "new.yaml").write_text(SPEC)
    body = "t = org.new.New(x) y = yaourt.ortops.fused_kernel.cuda.NegXplus1(t)"
    model = parse_model(f"(float[2] x) => (float[2] y) {{ {body} }}")
    model.opset_import.append(onnx.helper.make_opsetid("org.new", 1))
    onnx.save(model, folder / "m.onnx")
    assert "checked 1 example" in run(
        folder / "env/bin/opweave", "build", "new.yaml", "-o", "libnew.so", cwd=folder
    )
    assert_stands_alone(folder / "libnew.so")
    assert run(python, "-c", USE, cwd=folder) == "[ 1. -7.]\n" * 2
    # PyTorch takes minutes to install, so it is borrowed. The environment's own packages come first.
    (site,) = (folder / "env").glob("lib/python*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import opweave; print(opweave.__file__)", cwd=folder).startswith(str(site))
    run(python, shutil.copy(ROOT / "tests/python/installed_use.py", folder), cwd=folder)


@pytest.fixture(scope="module")
def packages():
    """`make test` makes them."""
    (wheel,), (sdist,) = ((ROOT / "dist").glob(pattern) for pattern in ("*manylinux*.whl", "*.tar.gz"))
    return wheel, sdist


def test_the_wheel_carries_its_libraries_and_builds_a_new_spec(packages, tmp_path):
    with zipfile.ZipFile(packages[0]) as wheel:
        names = wheel.namelist()
        assert "def Where(condition: Input" in wheel.read("opweave/ops.pyi").decode()
        headers = [wheel.read(name).decode() for name in names if "/include/" in name and name.endswith(".h")]
    assert any(name.startswith("opweave.libs/libcpuinfo") for name in names)
    # The system's own copy would hide a header that is missing.
    included = {name for text in headers for name in re.findall(r"#include <(hwy/.*)>", text)}
    assert len(included) > 2
    assert {f"opweave_codegen/kit/highway/{name}" for name in included} <= set(names)
    assert not any("onnxruntime_c_api" in name for name in names)
    notices = {
        name.rpartition("/")[2].removesuffix(".txt") for name in names if "/licenses/third_party/" in name
    }
    bundled = {re.split(r"-\w{8}\.", name[13:])[0] for name in names if re.match("opweave.libs/.", name)}
    assert notices >= {"highway", "nanobind", "pocketfft", "protozero", *bundled}
    assert_takes_a_spec_to_onnx_runtime(packages[0], tmp_path)


def test_the_sdist_has_the_sources_and_nothing_built(packages):
    with tarfile.open(packages[1]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert {"CMakeLists.txt", "generated/opweave/library.cc", "runtime/opweave/library/exports.map"} <= names
    assert [name for name in names if name.endswith((".so", ".a", "kit.json"))] == []


@pytest.mark.exhaustive
def test_the_sdist_installs(packages, tmp_path):
    assert_takes_a_spec_to_onnx_runtime(packages[1], tmp_path)


@pytest.mark.exhaustive
def test_a_git_url_installs(tmp_path):
    assert_takes_a_spec_to_onnx_runtime(
        f"git+{ROOT.as_uri()}", tmp_path, *pip_selection("NegXplus1;RegexFullMatch;Relu")
    )


@pytest.mark.exhaustive
def test_the_portable_wheel_needs_no_newer_glibc_and_no_particular_python():
    """`make test-all` makes it."""
    (wheel,) = (ROOT / "dist/portable").glob("*-cp312-abi3-manylinux_2_28_*.whl")
    report = " ".join(run(sys.executable, "-m", "auditwheel", "show", wheel).split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', report)[1]) <= 28
