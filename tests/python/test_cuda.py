"""What can be checked about CUDA without a GPU: the compiled code, and the way from Python to a launch."""

import ctypes
import re
import subprocess
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import opweave
from helpers import ROOT, parse_model, raises, run
from opweave_codegen.check.catalogue import builtin_catalogue

needs_nvcc = pytest.mark.skipif(not opweave.cuda.is_built(), reason="built without nvcc")
needs_no_gpu = pytest.mark.skipif(opweave.cuda.device_count() > 0, reason="would launch on host memory")


PTX_FILES = sorted((ROOT / "build/ptx").glob("*.ptx"))


def nvcc():
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    return Path(re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1])


@pytest.fixture(scope="module")
def ptx():
    """Each kernel's code, by its mangled name."""
    parts = re.split(r"\.entry (\w+)", "".join(path.read_text() for path in PTX_FILES))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@needs_nvcc
def test_every_dense_kernel_loads_and_stores_128_bits(ptx):
    dense = {name: code for name, code in ptx.items() if re.search(r"ElementwiseKernelILi(2|4|8|16)E", name)}
    assert len(dense) > 100
    for name, code in dense.items():
        for access in ("ld", "st"):
            assert re.search(rf"\b{access}\.global(\.nc)?\.(v4\.[ubf]32|v2\.[ubf]64)", code), (access, name)


@needs_nvcc
def test_no_product_is_fused_with_a_sum(ptx):
    kernels = [code for name, code in ptx.items() if "MulAddFormula" in name]
    assert kernels
    assert all("mul.rn.f" in code and "fma." not in code for code in kernels)


@needs_nvcc
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_no_kernel_spills(architecture, tmp_path):
    ptxas = nvcc().with_name("ptxas")

    def assemble(path):
        command = [
            ptxas,
            "--verbose",
            "--fmad=false",
            "--gpu-name",
            architecture,
            path,
            "-o",
            tmp_path / path.stem,
        ]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    with ThreadPoolExecutor(2) as pool:
        report = "".join(pool.map(assemble, PTX_FILES))
    kernels = re.findall(
        r"properties for (_ZN7opweave\w+)\s+(\d+) bytes stack frame, (\d+) bytes spill", report
    )
    assert len(kernels) > 200
    assert [name for name, _, spilled in kernels if spilled != "0"] == []
    # CUDA's sine and cosine reduce a huge argument in a local array.
    with_stack = [name for name, stack, _ in kernels if stack != "0"]
    assert [name for name in with_stack if not re.search(r"\d(Sin|Cos|Tan)Formula", name)] == []


@needs_nvcc
def test_float32_gelu_uses_no_float64(ptx):
    kernels = [
        code for name, code in ptx.items() if "GeluFormula" in name and not re.search("InputsIJdE", name)
    ]
    assert len(kernels) == 6
    assert [code for code in kernels if ".f64" in code] == []


@needs_nvcc
def test_bfloat16_compiles_for_a_gpu_that_has_no_instruction_for_it(tmp_path):
    (tmp_path / "narrow.cu").write_text("""#include "opweave/cuda/primitives.cuh"
using namespace opweave::cuda;
__global__ void Twice(Bfloat16* x) { *x = Narrow<Bfloat16>(2 * Widen(*x)); }""")
    options = ["-std=c++20", "--expt-relaxed-constexpr", "-arch=sm_75", f"-I{ROOT}/cuda", f"-I{ROOT}/runtime"]
    run(nvcc(), *options, "--cubin", "narrow.cu", cwd=tmp_path)


class PretendCudaArray:
    """Host memory that DLPack presents as being on GPU 0."""

    def __init__(self, array):
        self.array = array
        self.streams = []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        capsule = self.array.__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        # A DLTensor starts with its data pointer, and then its device type.
        ctypes.c_int32.from_address(tensor + 8).value = 2
        return capsule


@pytest.fixture
def pretend_cupy(monkeypatch):
    """Gives the devices whose stream it has been asked for."""
    asked = []
    cupy = types.ModuleType("cupy")
    cupy.ndarray = PretendCudaArray
    cupy.cuda = types.SimpleNamespace(
        get_current_stream=lambda device: asked.append(device) or types.SimpleNamespace(ptr=7)
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return asked


@needs_no_gpu
def test_a_cuda_array_asks_for_its_stream_and_then_gets_a_clear_error(pretend_cupy):
    x = PretendCudaArray(np.ones(64, "f"))
    with pytest.raises(opweave.Error, match=r"NegXplus1: .*(without an NVIDIA GPU|built without CUDA)"):
        opweave.ops.NegXplus1(x)
    assert (pretend_cupy, x.streams) == ([0], [-1])


def on_the_device(value):
    return [PretendCudaArray(item) for item in value] if isinstance(value, list) else PretendCudaArray(value)


def can_move(value):
    """Strings have no form on a device."""
    return value is not None and getattr(value, "dtype", None) != np.dtype(object)


NEWEST = {item.unique_name: item for item in builtin_catalogue().operators()}
ROUTINES = {name: item for name, item in NEWEST.items() if item.routine and not item.cuda}
CALLS = {
    name: example
    for name, item in ROUTINES.items()
    for example in reversed(item.examples)
    if any(map(can_move, example.inputs))
}


@pytest.mark.parametrize("name", CALLS)
def test_an_operator_without_a_device_kernel_refuses_device_memory_by_name(name, pretend_cupy):
    operands, example = ROUTINES[name].signature.inputs, CALLS[name]
    given = [place for place, value in enumerate(example.inputs) if can_move(value)]
    defaults = {item.name: item.default for item in ROUTINES[name].signature.attributes}
    attributes = {key: value for key, value in example.attributes.items() if str(value) != str(defaults[key])}
    for moved in given:
        inputs = [
            on_the_device(value) if place == moved else value for place, value in enumerate(example.inputs)
        ]
        inputs += inputs.pop() or [] if operands[-1].variadic else []
        with raises(f"{ROUTINES[name].name}: input {operands[moved].name} is on cuda, but must be on cpu"):
            getattr(opweave.ops, name)(*inputs, **attributes)


def test_a_model_refuses_device_memory(pretend_cupy):
    x = PretendCudaArray(np.ones(4, "f"))
    for graph, value in [
        ("(x) => (y) { t = Neg(x) y = Abs(t) }", x),
        ("(x) => (x) {}", x),
        ("(seq(float[4]) x) => (y) <int64 i = {0}> { y = SequenceAt(x, i) }", [x]),
        ("(seq(float[4]) x) => (x) {}", [x]),
    ]:
        with pytest.raises(opweave.Error, match="is on cuda"):
            opweave.Session(parse_model(graph)).run(None, {"x": value})


def test_a_cuda_array_of_another_library_is_refused():
    with pytest.raises(opweave.Error, match="must come from PyTorch or CuPy"):
        opweave.ops.Not(PretendCudaArray(np.ones(1, bool)))


@needs_nvcc
@needs_no_gpu
@pytest.mark.exhaustive
def test_the_gpu_check_builds_alone_and_reports_a_skip():
    result = subprocess.run(["make", "test-gpu"], cwd=ROOT, capture_output=True, text=True, check=False)
    assert "SKIPPED" in result.stdout
    assert result.returncode != 0


def test_an_array_that_dlpack_cannot_place_is_our_error():
    class Nowhere:
        def __dlpack_device__(self):
            raise ValueError("unknown device")

    with pytest.raises(opweave.Error, match="DLPack cannot share this array: unknown device"):
        opweave.ops.Not(Nowhere())
