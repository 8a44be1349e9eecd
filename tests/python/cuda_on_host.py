"""Builds operator libraries whose CUDA source runs on the host, against tests/cuda/shim."""

import sys

from helpers import ROOT, run

_SHIM = ROOT / "tests/cuda/shim"
_COMPILER = f"""#!{sys.executable}
import os, sys
own = ("--fmad", "--expt", "--generate-code", "-O")
flags = [word.removeprefix("--compiler-options=") for word in sys.argv[1:] if not word.startswith(own)]
os.execvp("c++", ["c++", "-x", "c++", "-fno-strict-aliasing", "-I{_SHIM}", *flags])
"""


def stand_in_for_nvcc(folder):
    """A command for CUDACXX, beside which lies the stand-in for the runtime."""
    for part in ("bin", "lib"):
        (folder / part).mkdir()
    (folder / "bin/nvcc").write_text(_COMPILER)
    (folder / "bin/nvcc").chmod(0o755)
    run("c++", "-std=c++20", "-fPIC", "-c", _SHIM / "cuda_runtime.cc", "-o", folder / "runtime.o")
    run("ar", "rcs", folder / "lib/libcudart_static.a", folder / "runtime.o")
    return folder / "bin/nvcc"
