#!/usr/bin/env bash
# Runs clang-format, with the given options, on all handwritten C++.
set -euo pipefail
find bench bindings cuda examples runtime tests -path tests/generated -prune -o -regex '.*\.\(h\|cc\|cu\|cuh\)' -print0 | xargs -0 clang-format "$@"
