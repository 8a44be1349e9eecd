"""Compiles a library's generated sources, and links them with the kit of headers and archives."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..diagnostics import CommandError

DEFAULT_KIT = Path(__file__).parent.parent / "kit" / "kit.json"

# These follow the user's CXXFLAGS, which must not change how a formula rounds.
_HOST_FLAGS = ("-fPIC", "-fvisibility=hidden", "-ffunction-sections", "-fdata-sections", "-ffp-contract=off")
_COMMON_FLAGS = ("-std=c++20", "-O2", "-DNDEBUG")
# Collecting its garbage less often saves GCC a tenth of its time. Clang ignores this.
_RARE_COLLECTIONS = "--param=ggc-min-heapsize=524288"
_NVCC_FLAGS = ("--fmad=false", "--expt-relaxed-constexpr")
_LINKER_FLAGS = ("--gc-sections", "--strip-all", "--as-needed", "-z", "defs", "-z", "nodelete")
_ENTRY_POINTS = ("RegisterCustomOps", "opweave_operator_library", "opweave_operator_library_2")
# With these, Highway compiles each loop once, as its baseline.
_ONE_TARGET_FLAGS = {"avx2": ["-march=haswell", "-maes"], "avx512": ["-march=skylake-avx512"]}


def _command_from(variable: str, default: str, advice: str) -> list[str]:
    words = shlex.split(os.environ.get(variable) or default)
    if not words or shutil.which(words[0]) is None:
        raise CommandError(f"cannot find the compiler {shlex.join(words)}; {advice}, or set {variable}")
    return words


def _run(command: Sequence[str | Path], subject: str) -> None:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", file=sys.stderr)
        raise CommandError(f"{command[0]} could not {subject}")


class Toolchain:
    def __init__(self, kit_file: Path, cuda: bool, only_for: str | None = None) -> None:
        """`only_for` names the one instruction set to compile."""
        self._target = (
            ["-DHWY_COMPILE_ONLY_STATIC", "-mtune=generic", *_ONE_TARGET_FLAGS.get(only_for, [])]
            if only_for
            else []
        )
        if not kit_file.is_file():
            raise CommandError(f"{kit_file} is missing; in a checkout, run `make build` first")
        kit = json.loads(kit_file.read_bytes())
        self._includes, self._highway, self._archives = (
            [kit_file.parent / path for path in kit[key]] for key in ("include", "highway", "archives")
        )
        self._gencode: str = kit["gencode"]
        self._cxx = [
            *_command_from("CXX", "c++", "install g++ 12 or later"),
            *shlex.split(os.environ.get("CXXFLAGS", "")),
        ]
        self._nvcc = _command_from("CUDACXX", "nvcc", "install CUDA 12 or later") if cuda else None

    @property
    def include_folders(self) -> list[Path]:
        return [*self._includes, *self._highway]

    def _in_kit(self, name: str) -> Path:
        return next(filter(Path.exists, (Path(folder, "opweave", name) for folder in self._includes)))

    def _compile(self, source: Path, target: Path, folder: Path) -> Path:
        command: list[str | Path] = [*self._cxx, *_HOST_FLAGS, "-fno-fast-math", "-fno-math-errno"]
        command += [*self._target, _RARE_COLLECTIONS]
        if self._nvcc and source.suffix == ".cu":
            command = [*self._nvcc, *_NVCC_FLAGS, f"--generate-code={self._gencode}"]
            command += [f"--compiler-options={flag}" for flag in _HOST_FLAGS]
        command += [*_COMMON_FLAGS, *(["-DOPWEAVE_LIBRARY_WITH_CUDA"] if self._nvcc else [])]
        command += [f"-I{path}" for path in (folder, *self.include_folders)]
        _run([*command, "-c", source, "-o", target], f"compile {source.name}")
        return target

    def _cuda_sources(self, kernels: Path) -> list[Path]:
        generated = sorted(kernels.glob("*.cu"))
        text = "".join(path.read_text() for path in generated)
        templates = [
            path for path in self._in_kit("cuda/templates").glob("*.cu") if f"/{path.stem}.cuh" in text
        ]
        return [
            *generated,
            *templates,
            *map(self._in_kit, ("cuda/backend.cu", "cuda/regions.cc", "cuda/row_launches.cc")),
        ]

    def _cuda_runtime(self) -> list[str]:
        """Linked statically, it needs only the driver, which it opens on first use."""
        root = Path(shutil.which((self._nvcc or ["nvcc"])[0]) or "").resolve().parent.parent
        return [f"-L{root / 'lib64'}", f"-L{root / 'lib'}", "-lcudart_static", "-ldl", "-lrt"]

    def build(self, folder: Path, library: str) -> Path:
        kernels = folder / library / "kernels"
        sources = [*sorted(kernels.glob("*.cc")), folder / library / "library.cc"]
        sources += self._cuda_sources(kernels) if self._nvcc else []
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            objects = list(
                pool.map(
                    lambda item: self._compile(item[1], folder / f"{item[0]}.o", folder), enumerate(sources)
                )
            )
        options = [
            *_LINKER_FLAGS,
            f"--version-script={self._in_kit('library/exports.map')}",
            *(f"--undefined={name}" for name in _ENTRY_POINTS),
        ]
        output = folder / "library.so"
        command: list[str | Path] = [*self._cxx, "-shared", "-pthread", "-o", output]
        command += [word for option in options for word in ("-Xlinker", option)]
        command += [*objects, *self._archives, "-ldl", *(self._cuda_runtime() if self._nvcc else [])]
        _run(command, "link the library")
        return output
