"""Copies a repaired wheel into a folder, with the licence notices of all that it bundles.

Usage: add_licences.py WHEEL BUILD_FOLDER OUTPUT_FOLDER. It fails if it cannot find one of them.
"""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from auditwheel.wheeltools import InWheel

# The libraries that are compiled in, each by one of its headers.
_HEADERS = {
    "cpuinfo": "cpuinfo.h",
    "highway": "hwy/highway.h",
    "nlohmann-json": "nlohmann/json.hpp",
    "pocketfft": "pocketfft_hdronly.h",
    "protozero": "protozero/pbf_reader.hpp",
    "stb": "stb/stb_image.h",
    "libstdc++": "bits/stl_vector.h",
}


def _output(*words: str | Path) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=False).stdout


def _from_conda(file: Path) -> Iterator[Path]:
    for prefix in file.parents:
        for record in prefix.glob("conda-meta/*.json"):
            package = json.loads(record.read_text())
            if file.relative_to(prefix).as_posix() in package["files"]:
                yield from Path(package["extracted_package_dir"], "info/licenses").rglob("*")
                # The compiler's runtime keeps its notice apart.
                if package["name"].startswith("libstdcxx"):
                    yield from prefix.glob("share/licenses/libstdc++/*")


def _from_debian(file: Path) -> Iterator[Path]:
    # Packages list a file under /lib or /usr/lib, which are one folder.
    for name in (str(file), str(file).removeprefix("/usr")) if shutil.which("dpkg") else ():
        if package := _output("dpkg", "--search", name).partition(":")[0]:
            yield Path("/usr/share/doc", package, "copyright")


def _from_fetched_sources(file: Path, build: Path) -> Iterator[Path]:
    """They lie in the build folder, unless CMake was given local copies."""
    given = re.findall(r"^FETCHCONTENT_SOURCE_DIR_\w+:\w+=(.+)", (build / "CMakeCache.txt").read_text(), re.M)
    copies = {Path(folder).resolve() for folder in given}
    for folder in file.parents:
        if "_deps" in folder.parts or folder in copies:
            yield from folder.glob("LICENSE*")


def _notices_of(file: Path, build: Path) -> list[Path]:
    for source in (_from_conda, _from_debian, partial(_from_fetched_sources, build=build)):
        if notices := [path for path in source(file.resolve()) if path.is_file()]:
            return notices
    sys.exit(f"error: cannot find the licence of {file}")


def _compiled_in(build: Path) -> Iterator[tuple[str, list[Path]]]:
    included = {line.strip() for line in _output("ninja", "-C", build, "-t", "deps").splitlines()}
    if not included:
        sys.exit(f"error: {build} is no build of Ninja's")
    for name, header in _HEADERS.items():
        if path := next((path for path in sorted(included) if path.endswith(f"/{header}")), None):
            yield name, _notices_of(build / path, build)
    nanobind = importlib.metadata.distribution("nanobind")
    yield "nanobind", [Path(str(file.locate())) for file in nanobind.files or () if "LICENSE" in file.name]


def _bundled(build: Path, wheel: Path) -> Iterator[tuple[str, list[Path]]]:
    """auditwheel has put a hash into each file's name."""
    linked = re.findall(r"=> (/.*) \(0x", _output("ldd", *build.glob("bindings/python/_native*.so")))
    originals = {Path(path).resolve().name.partition(".so")[0]: Path(path) for path in linked}
    with zipfile.ZipFile(wheel) as archive:
        libraries = [Path(name) for name in archive.namelist() if re.match(r"opweave\.libs/.", name)]
    for library in libraries:
        name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name).partition(".so")[0]
        yield name, _notices_of(originals[name], build)


def main(wheel: Path, build: Path, output: Path) -> None:
    libraries = [*_compiled_in(build), *_bundled(build, wheel)]
    output.mkdir(parents=True, exist_ok=True)
    with InWheel(wheel, output / wheel.name) as unpacked:
        (metadata,) = Path(unpacked).glob("*.dist-info")
        for name, notices in libraries:
            (folder := metadata / "licenses/third_party").mkdir(parents=True, exist_ok=True)
            texts = dict.fromkeys(notice.read_bytes() for notice in notices)
            (folder / f"{name}.txt").write_bytes(b"\n\n".join(texts))


if __name__ == "__main__":
    main(*(Path(word).absolute() for word in sys.argv[1:]))
