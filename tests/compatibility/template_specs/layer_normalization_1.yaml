tree bfb013a:

.ci/
.clang-format
.clang-tidy
.gitignore
CMakeLists.txt
LICENSE
Makefile
README.md
bench/
bindings/
cmake/
codegen/
cuda/
docs/
examples/
generated/
pyproject.toml
runtime/
scripts/
specs/
tests/
