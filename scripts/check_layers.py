"""Fails if a C++ file includes a layer above its own, or a library that its layer must not use."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

_LOWEST = {"base", "op", "pipeline", "call"}
_WRAPPED = {"jpeglib.h", "openjpeg.h", "png.h", "re2", "stb", "tiffio.h", "utf8proc.h", "webp"}
# For each folder of runtime/opweave, the other folders and the libraries that it may include.
_ALLOWED = {
    "base": set(),
    "memory": {"base"},
    "op": {"base"},
    "pipeline": {"base"},
    "call": _LOWEST,
    "rowwise": {"base", "op"},
    "microkernels": {"base", "simd", "hwy"},
    "routines": {"base", "op", "rowwise", "microkernels", "pocketfft_hdronly.h"},
    "external": {"base", *_WRAPPED},
    "ops": {"base", "op", "microkernels", "routines", "external"},
    "simd": {"base", "op", "rowwise", "microkernels", "routines", "hwy"},
    "abi": {"base", "op", "platform"},
    "library": {"base", "op", "call", "platform", "abi"},
    "platform": {"base", "cpuinfo.h"},
    "tuning": {"base", "platform", "nlohmann"},
    "dispatch": {*_LOWEST, "platform", "tuning", "abi"},
    "onnx": {"base", "platform", "dispatch", "protozero"},
    "graph": {"base", "op", "dispatch", "onnx", "protozero"},
    "passes": {"base", "op", "graph"},
    "model": {*_LOWEST, "platform", "tuning", "dispatch", "onnx", "graph", "passes"},
}
# Public headers that keep their paths, though they belong to another layer.
_LAYER_OF = {"base/library_table.h": "abi"}
_LIBRARIES = {
    *_WRAPPED,
    "cpuinfo.h",
    "google",
    "hwy",
    "nanobind",
    "nlohmann",
    "numpy",
    "pocketfft_hdronly.h",
    "protozero",
}


def violations(runtime: Path) -> Iterator[str]:
    for file in sorted(path for path in (runtime / "opweave").rglob("*") if path.is_file()):
        path = file.relative_to(runtime / "opweave")
        layer = _LAYER_OF.get(path.as_posix(), path.parts[0])
        # Every layer may include `memory`. The umbrella headers at the top are in no layer, and may include
        # all of the core.
        allowed = {
            layer,
            "memory",
            *_ALLOWED.get(layer, _ALLOWED.keys() - {"microkernels", "ops", "simd", "library"}),
        }
        for number, line in enumerate(file.read_text().splitlines(), start=1):
            if not (match := re.match(r'\s*#\s*include\s*([<"])(.*)[>"]', line)):
                continue
            parts = match[2].split("/")
            is_ours = match[1] == '"' or parts[0] == "opweave"
            target = parts[1] if parts[0] == "opweave" else parts[0]
            if (is_ours or target in _LIBRARIES) and (target not in allowed or ".." in parts):
                yield f"{file}:{number}: error: {layer} must not depend on {match[2]}"


if __name__ == "__main__":
    found = list(violations(Path(sys.argv[1] if len(sys.argv) > 1 else "runtime")))
    sys.exit("\n".join(found) or None)
