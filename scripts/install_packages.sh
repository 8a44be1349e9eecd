#!/usr/bin/env bash
# Installs whichever of the named Debian packages are missing; by default, all that a build and its tests need.
set -euo pipefail

packages=("$@")
if ((${#packages[@]} == 0)); then
  packages=(ca-certificates clang-format cmake g++ git ninja-build python3-dev python3-venv
    libbenchmark-dev libcpuinfo-dev libgmock-dev libgtest-dev libhwy-dev libprotobuf-dev libprotozero-dev
    nlohmann-json3-dev patchelf protobuf-compiler
    libjpeg-dev libopenjp2-7-dev libpng-dev libre2-dev libstb-dev libtiff-dev libutf8proc-dev libwebp-dev)
fi

if ! command -v apt-get >/dev/null; then
  echo "note: this is not Debian or Ubuntu; install the equivalents of: ${packages[*]}" >&2
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
echo "installing ${missing[*]}"
[[ ${missing[*]} != *:arm64* ]] || "${as_root[@]}" dpkg --add-architecture arm64
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
