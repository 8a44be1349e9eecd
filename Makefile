# The front door. Plain CMake and `pip install .` work without it.
PYTHON ?= python3
BIN := .venv/bin
CONFIGURE := cmake -S . -G Ninja --log-level=NOTICE -DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python" -DOPWEAVE_TESTS=ON
CTEST := ctest --output-on-failure --no-tests=error --parallel $(shell nproc) --test-dir
# The sanitizers and clang-tidy see all handwritten code, and these families of the generated tests.
SAMPLE := logical

.PHONY: run test test-all build bench format lint tidy test-cpp test-python sanitize configure packages clean
.NOTPARALLEL:

run: build
	$(BIN)/python examples/run_onnx_cases.py
	$(BIN)/opweave bench --quick --peer onnxruntime

# Lint comes first: a build would bring a stale generated/ up to date.
test: lint test-cpp test-python sanitize tidy

test-all: SAMPLE :=
test-all: test
	OPWEAVE_EXHAUSTIVE=1 $(CTEST) build
	scripts/install_packages.sh g++-aarch64-linux-gnu qemu-user
	$(BIN)/pytest -m exhaustive

build: configure
	cmake --build build --target _native

bench: build
	$(BIN)/pip install --quiet torch
	cmake --build build --target operator_benchmark tuning_benchmark
	$(BIN)/opweave bench --json build/bench.json
	build/bench/operator_benchmark --benchmark_filter=SmallCall
	build/bench/tuning_benchmark

test-cpp: configure
	cmake --build build
	$(CTEST) build

test-python: build
	$(BIN)/pytest

sanitize: .venv/installed
	$(CONFIGURE) -B build-asan -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DOPWEAVE_SANITIZE=address,undefined \
	  -DOPWEAVE_TESTED_FAMILIES=$(SAMPLE)
	cmake --build build-asan
	$(CTEST) build-asan
	$(CONFIGURE) -B build-tsan -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON -DOPWEAVE_SANITIZE=thread
	cmake --build build-tsan --target concurrency_test
	scripts/without_aslr.sh $(CTEST) build-tsan --tests-regex concurrency

lint: .venv/installed
	$(BIN)/python -m opweave_codegen --check
	$(BIN)/python scripts/check_layers.py
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check --quiet
	$(BIN)/mypy
	scripts/clang_format.sh --dry-run --Werror

tidy: .venv/installed
	$(CONFIGURE) -B build-tidy -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16 -DOPWEAVE_PYTHON=ON \
	  -DOPWEAVE_TESTED_FAMILIES=$(SAMPLE)
	cmake --build build-tidy --target runtime/opweave/model/wire.pb.h
	$(BIN)/python scripts/clang_tidy.py build-tidy $(SAMPLE)

format: .venv/installed
	$(BIN)/ruff format --quiet
	scripts/clang_format.sh -i

clean:
	rm -rf build build-* bindings/python/opweave/_native.*.so

configure: .venv/installed
	$(CONFIGURE) -B build -DOPWEAVE_PYTHON=ON -DOPWEAVE_WERROR=$(if $(CI),ON,OFF)

# CMake builds the module, so pip only links the sources and installs what they need.
.venv/installed: pyproject.toml | packages
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=23.1'
	$(BIN)/python -m pip install --quiet --editable '.[dev]' --config-settings wheel.cmake=false
	touch $@

packages:
	@scripts/install_packages.sh
