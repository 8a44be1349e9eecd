"""Runs clang-tidy on all handwritten C++, and on the generated code of the named families (all, if none).

Usage: clang_tidy.py BUILD_FOLDER [FAMILY...]. The folder should be a unity build, in which each batch of
sources pays for its headers once.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent


def _is_wanted(file: Path, build: Path, families: list[str]) -> bool:
    if "nanobind" in str(file) or "_deps" in file.parts or file.name.endswith(".pb.cc"):
        return False
    is_generated = "generated" in file.parts or (file.is_relative_to(build) and "Unity" not in file.parts)
    family = re.sub(r"_\d+$", "", file.stem)
    return not is_generated or not families or family in ("kernels", "probes", *families)


def _tidy(file: Path, build: Path) -> str:
    ours = f"^{re.escape(str(_ROOT))}/(bench|bindings|cuda|generated|runtime|tests)/"
    command = [
        shutil.which("clang-tidy-22") or "clang-tidy",
        "--quiet",
        f"-p={build}",
        f"--config-file={_ROOT / '.clang-tidy'}",
        f"--header-filter={ours}",
    ]
    if file.stem.startswith("probes"):
        # They use every primitive, and so show the code for every instruction set.
        command.append("--extra-arg=-UOPWEAVE_WITHOUT_AVX512")
    result = subprocess.run(
        [*command, "--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Qunused-arguments", str(file)],
        capture_output=True,
        text=True,
        check=False,
    )
    return result.stdout + result.stderr if result.returncode else ""


def main(build: Path, families: list[str]) -> int:
    compiled = {Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())}
    files = sorted(file for file in compiled if _is_wanted(file, build, families))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [text for text in pool.map(lambda file: _tidy(file, build), files) if text]
    print(*failures, f"clang-tidy: {len(failures)} of {len(files)} batches have findings", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
