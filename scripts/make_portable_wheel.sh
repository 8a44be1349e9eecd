#!/usr/bin/env bash
# Writes a manylinux_2_28 wheel into dist/portable, with conda-forge's compiler and libraries. Needs micromamba.
# Usage: make_portable_wheel.sh [PYTHON_VERSION [OPTION_OF_BUILD...]]. The wheel for 3.12 serves later versions too.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v micromamba >/dev/null; then
  echo "error: the portable wheel needs micromamba; see https://mamba.readthedocs.io" >&2
  exit 1
fi
python_version=${1:-3.12}
machine=$(uname -m)
platform=linux-${machine/x86_64/64}
work=$PWD/build-portable/$python_version
prefix=$work/environment

# Later builds of RE2 and of LERC, which libtiff uses, need a newer libstdc++ than manylinux_2_28 promises.
[[ -d $prefix ]] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge --override-channels \
  "gxx_$platform=12" "sysroot_$platform=2.28" "python=$python_version" pip libhwy=1.4 \
  re2=2022.06.01 'lerc=4.0.0=*_0' libjpeg-turbo libpng libtiff libutf8proc libwebp-base openjpeg zlib
"$prefix/bin/python" -m pip install --quiet 'auditwheel<6.5' build 'cmake>=3.26' 'nanobind>=3,<4'

# conda-forge lacks these headers. The system's include folder must stay out of sight, as it has its own glibc's.
for library in nlohmann protozero stb; do
  [[ ! -d /usr/include/$library ]] || ln -sfn "/usr/include/$library" "$prefix/include/$library"
done
[[ ! -d /usr/share/cmake/nlohmann_json ]] || { mkdir -p "$prefix/share/cmake" && cp -r /usr/share/cmake/nlohmann_json "$_"; }

export PATH=$prefix/bin:$PATH CC=$prefix/bin/$machine-conda-linux-gnu-gcc CXX=$prefix/bin/$machine-conda-linux-gnu-g++
# C++20 needs a newer libstdc++ too. Each library keeps its copy to itself.
export LDFLAGS="-static-libstdc++ -L$prefix/lib"
rm -rf "$work/wheel"
python -m build --wheel --outdir "$work/wheel" -Cbuild-dir="$work/cmake" -Cwheel.py-api=cp312 \
  -Ccmake.define.CMAKE_PREFIX_PATH="$prefix" -Ccmake.define.CMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF \
  -Ccmake.define.CMAKE_IGNORE_PREFIX_PATH='/;/usr;/usr/local' -Ccmake.define.OPWEAVE_CUDA=OFF "${@:2}"

export LD_LIBRARY_PATH=$prefix/lib
auditwheel repair --plat "manylinux_2_28_$machine" --only-plat --wheel-dir "$work/wheel/repaired" \
  "$work"/wheel/*.whl
python scripts/add_licences.py "$work"/wheel/repaired/*.whl "$work/cmake" dist/portable
