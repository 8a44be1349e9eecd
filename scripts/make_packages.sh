#!/usr/bin/env bash
# Writes an sdist and a self-contained wheel into dist/. The wheel reuses what build/ has compiled.
set -euo pipefail
export PATH="$PWD/.venv/bin:$PATH"

scratch=$(mktemp -d)
# The wheel's build would leave its own installation prefix in the cache.
cp build/CMakeCache.txt "$scratch"
trap 'cp "$scratch/CMakeCache.txt" build; rm -r "$scratch"' EXIT

rm -f dist/*.whl dist/*.tar.gz
python -m build --no-isolation --skip-dependency-check --sdist --wheel --outdir "$scratch" -Cbuild-dir=build
auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/*.whl
python scripts/add_licences.py "$scratch"/repaired/*.whl build dist
mv "$scratch"/*.tar.gz dist
