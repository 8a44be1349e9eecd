# The front door. Plain CMake and `pip install .` work without it.
PYTHON ?= python3
BIN := .venv/bin
CONFIGURE := cmake -S . -G Ninja --log-level=NOTICE -DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python" -DOPWEAVE_TESTS=ON
CTEST := ctest --output-on-failure --no-tests=error --parallel $(shell nproc) --test-dir
RESULTS := build/bench/results
GALLERY := --library gallery --specs examples/gallery --output tests/generated \
  --type float32 --type bfloat16 --gradient LayerNorm:bfloat16 --gradient RopeOfPairs:float32
HIGHWAY := 1.4.0
FUZZ_SECONDS := 1200
# The default schedule spends most of its time on bookkeeping in a program of this size.
FUZZ_OPTIONS := -entropic=0 -max_len=16384 -timeout=20 -malloc_limit_mb=128 -print_final_stats=1
install_extras = $(BIN)/python -m pip install --quiet --no-compile --editable '.[$(1)]' --config-settings wheel.cmake=false
# The sanitizers and clang-tidy see all handwritten code, and a sample of the generated: the families with
# handwritten templates or routines, and the operators that the handwritten tests call. It has AVX2 alone.
SAMPLE := attention matrix movement normalization reduction
SAMPLED_TESTS = $(SAMPLE) convolution copy image indexing ml pooling quantization random recurrent sequence shape signal \
  text training
SAMPLED_OPERATORS = $(filter-out indexing normalization reduction,$(SAMPLED_TESTS)) indexing:float16,int8 \
  normalization:float32,float16 SimplifiedLayerNormalization:float64 bitwise comparison logical ReduceSum \
  Add AddMul AddSharedInput Erf Gelu:float32 ReduceMean:float32 Sigmoid Sqrt \
  CastLike:float32,float64,float16,int8,int64,bool,string Div Max Mod Mul MulAdd MulMulSigmoid Neg NegXplus1 Sub Sum \
  ThresholdedRelu
sampled = "$(if $(SAMPLE),$(subst $() ,;,$(1)))"
# With these flags Highway compiles each loop once, for AVX2.
ONE_TARGET = -DCMAKE_CXX_FLAGS="$(if $(and $(SAMPLE),$(HAS_AVX2)),-march=haswell -maes -DHWY_COMPILE_ONLY_STATIC)"
HAS_AVX2 := $(shell grep -m 1 -o avx2 /proc/cpuinfo)
ON_HOST = $(ONE_TARGET) -DOPWEAVE_ONLY=$(call sampled,$(SAMPLED_OPERATORS)) \
  -DOPWEAVE_TESTED_FAMILIES=$(call sampled,$(SAMPLED_TESTS)) -DOPWEAVE_AVX512=$(if $(SAMPLE),OFF,ON) \
  -DOPWEAVE_CUDA=OFF -DOPWEAVE_CUDA_ON_HOST=ON
# Each batch of sources pays for its headers once.
BATCHED := -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=20
# lld links such programs several times as fast as the default linker.
UNOPTIMISED := -DCMAKE_BUILD_TYPE=None $(BATCHED) -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld
# CI has nvcc stop at PTX, which the tests assemble for each architecture anyway.
CI_OPTIONS := -DOPWEAVE_WERROR=ON -DOPWEAVE_CUDA_GENCODE=arch=compute_80,code=compute_80 -DOPWEAVE_CUDA_BATCH_SIZE=9
# `make` and `make build` leave out what this machine would not run, unless AVX512=ON, SSSE3=ON or CUDA=ON asks for it.
ifeq ($(filter-out run build,$(MAKECMDGOALS)),)
AVX512 ?= $(if $(shell grep -m 1 -o avx512bw /proc/cpuinfo),ON,OFF)
SSSE3 ?= $(if $(HAS_AVX2),OFF,ON)
CUDA ?= $(if $(shell nvidia-smi --list-gpus 2>/dev/null | grep ^GPU),ON,OFF)
else
AVX512 ?= ON
SSSE3 ?= ON
CUDA ?= ON
endif

.PHONY: run test test-all test-arm test-clang test-highway test-gpu test-cpp test-python sanitize fuzz lint tidy format
.PHONY: test-cpp-and-install-torch phonemiser
.PHONY: build dist wheel docs bench bench-avx2 publish-bench generate check-generated configure browser checkers packages clean
.NOTPARALLEL:

run: build
	$(BIN)/python examples/run_onnx_cases.py
	$(BIN)/python examples/run_minilm.py
	$(BIN)/opweave bench --quick --peer onnxruntime
	$(BIN)/python examples/spec_to_onnxruntime.py

# The Python checks keep one core busy at most, so the sanitizers and clang-tidy run beside them. Those give way,
# or else the Python checks would end last, with the other cores idle.
test: generate lint test-cpp-and-install-torch build browser phonemiser checkers
	$(MAKE) -o build -o browser -o phonemiser test-python & nice -n 19 $(MAKE) -o build -o checkers sanitize tidy SAMPLE="$(SAMPLE)"; \
	  status=$$?; wait $$! && exit $$status

# PyTorch is large, so it unpacks while the C++ compiles.
test-cpp-and-install-torch: .venv/installed
	$(MAKE) .venv/torch & $(MAKE) test-cpp; status=$$?; wait $$! && exit $$status

test-all: SAMPLE :=
test-all: test wheel test-arm test-clang test-highway
	OPWEAVE_EXHAUSTIVE=1 $(CTEST) build
	OPWEAVE_EXHAUSTIVE=1 scripts/without_aslr.sh $(CTEST) build-tsan --tests-regex load
	$(BIN)/pytest -m exhaustive

# Builds and runs the C++ tests in a folder of their own, with these options.
define test_elsewhere
$(CONFIGURE) -B build-$(1) -DOPWEAVE_CUDA=OFF -DOPWEAVE_ONNXRUNTIME=OFF $(2)
cmake --build build-$(1)
$(CTEST) build-$(1)
endef

# QEMU 7.2 aborts any program that starts a thread after forking from several.
test-arm: export GTEST_FILTER := -ThreadPool.HasWorkersAgainAfterAFork*
test-arm: .venv/installed
	scripts/install_packages.sh g++-aarch64-linux-gnu qemu-user \
	  libcpuinfo0:arm64 $(patsubst %,lib%-dev:arm64,benchmark gmock gtest hwy re2 utf8proc)
	$(call test_elsewhere,arm,--toolchain cmake/aarch64.cmake)

test-clang: .venv/installed
	scripts/install_packages.sh clang
	$(call test_elsewhere,clang,-DCMAKE_CXX_COMPILER=clang++)

test-highway: .venv/installed
	$(call test_elsewhere,highway,-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON -DOPWEAVE_HIGHWAY_TAG=$(HIGHWAY))

# Needs only nvcc and CMake. Without a GPU it says so and fails with status 77.
test-gpu:
	cmake -S tests/cuda -B build-gpu --log-level=NOTICE
	cmake --build build-gpu --parallel $(shell nproc)
	build-gpu/gpu_check

build: configure
	cmake --build build --target editable

dist: build
	scripts/make_packages.sh

# Needs micromamba.
wheel: packages
	scripts/make_portable_wheel.sh

bench: build .venv/torch
	$(call install_extras,openvino)
	cmake --build build --target operator_benchmark
	if [ -f $(RESULTS).json ]; then mv $(RESULTS).json $(RESULTS)-before.json; fi
	$(BIN)/opweave bench --elementwise --specs --llama --attention --models --text --networks --decoding --trees --provider --rows examples/gallery \
	  --shapes $(if $(HAS_AVX2),--also-on avx2) \
	  --training examples/gallery --kernels build/bench/operator_benchmark --json $(RESULTS).json
	$(BIN)/opweave dashboard $(RESULTS).json -o $(RESULTS).html \
	  $$(test -f $(RESULTS)-before.json && echo --baseline $(RESULTS)-before.json)

# The suites that depend most on the instruction set, as if the processor had only AVX2. Those that compile
# use settings instead, as GCC crashes under the preloaded library.
bench-avx2: build .venv/torch
	$(call install_extras,openvino)
	cmake --build build --target without_avx512
	LD_PRELOAD=$(CURDIR)/build/bench/libwithout_avx512.so $(BIN)/opweave bench --elementwise --shapes --attention --text \
	  --networks --decoding --json $(RESULTS)-avx2.json
	OPWEAVE_INSTRUCTION_SET=avx2 ATEN_CPU_CAPABILITY=avx2 TORCHINDUCTOR_CACHE_DIR=$(CURDIR)/build/bench/inductor-avx2 \
	  $(BIN)/opweave bench --rows examples/gallery --training examples/gallery --json $(RESULTS)-avx2-rows.json

# Makes the last runs of `make bench` and `make bench-avx2` the ones that the docs and the README show.
publish-bench:
	cp $(RESULTS).json $(RESULTS)-avx2.json $(RESULTS)-avx2-rows.json docs
	$(BIN)/opweave dashboard docs/results.json -o docs/leads.svg

docs: build
	rm -rf build/docs
	$(BIN)/opweave docs --manual docs -o build/docs
	$(BIN)/opweave dashboard docs/results.json -o build/docs/dashboard.html

test-cpp: configure
	cmake --build build
	$(CTEST) build

test-python: dist docs browser phonemiser .venv/torch
	$(BIN)/pytest

sanitize: build checkers
	$(CONFIGURE) -B build-asan $(UNOPTIMISED) -DOPWEAVE_SANITIZE=address,undefined $(ON_HOST)
	cmake --build build-asan
	$(CTEST) build-asan
	OPWEAVE_SANITIZED_LIBRARY=build-asan/libopweave_ort.so ASAN_OPTIONS=detect_leaks=0 \
	  LD_PRELOAD="$$(c++ -print-file-name=libasan.so) $$(c++ -print-file-name=libstdc++.so)" \
	  $(BIN)/pytest tests/python/test_onnxruntime.py::TestAdapter
	$(CONFIGURE) -B build-tsan $(UNOPTIMISED) $(ONE_TARGET) -DOPWEAVE_SANITIZE=thread -DOPWEAVE_CUDA=OFF -DOPWEAVE_AVX512=OFF \
	  -DOPWEAVE_ONLY="Add;MatMul;Mul;Reshape;Shape" -DOPWEAVE_TYPES="float32;int64"
	cmake --build build-tsan --target concurrency_test load_test
	scripts/without_aslr.sh $(CTEST) build-tsan --tests-regex 'concurrency|load'

# Each fuzzer runs for FUZZ_SECONDS, two at a time. They go on from the inputs that earlier runs left in build-fuzz.
fuzz: build
	scripts/install_packages.sh clang libclang-rt-dev lld llvm
	$(CONFIGURE) -B build-fuzz -DCMAKE_CXX_COMPILER=clang++ $(UNOPTIMISED) -DOPWEAVE_FUZZ=ON \
	  -DCMAKE_CXX_FLAGS=-O1 -DOPWEAVE_SANITIZE=address,undefined -DOPWEAVE_CUDA=OFF -DOPWEAVE_AVX512=OFF -DOPWEAVE_ONNXRUNTIME=OFF
	cmake --build build-fuzz --target model_fuzzer cache_fuzzer formula_fuzzer
	$(call install_extras,fuzz)
	PYTHONPATH=tests/python $(BIN)/python tests/fuzz/make_seeds.py build-fuzz/inputs
	cd build-fuzz && printf '%s\n' $(foreach name,model formula cache,'tests/fuzz/$(name)_fuzzer inputs/$(name)') \
	  '../$(BIN)/python ../tests/fuzz/spec_fuzzer.py inputs/spec' | \
	  xargs --max-procs=2 -I FUZZER sh -c 'FUZZER -max_total_time=$(FUZZ_SECONDS) $(FUZZ_OPTIONS)'

generate: .venv/installed
	$(BIN)/python -m opweave_codegen
	$(BIN)/python -m opweave_codegen $(GALLERY)

check-generated: .venv/installed
	$(BIN)/python -m opweave_codegen --check
	$(BIN)/python -m opweave_codegen --check $(GALLERY)

lint: .venv/installed
	$(BIN)/python scripts/check_layers.py
	$(BIN)/ruff format --check --quiet
	$(BIN)/ruff check --quiet
	$(BIN)/mypy
	scripts/clang_format.sh --dry-run --Werror

tidy: .venv/installed checkers
	$(CONFIGURE) -B build-tidy $(BATCHED) -DOPWEAVE_PYTHON=ON \
	  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON $(ON_HOST) -DOPWEAVE_TESTED_FAMILIES=$(call sampled,movement)
	cmake --build build-tidy --target wire_header
	$(BIN)/python scripts/clang_tidy.py build-tidy $(SAMPLE)

format: .venv/installed
	$(BIN)/ruff format --quiet
	scripts/clang_format.sh -i

clean:
	rm -rf build build-* dist bindings/python/opweave/*.so bindings/python/opweave/ops.pyi codegen/opweave_codegen/kit

configure: .venv/installed
	$(CONFIGURE) -B build -DOPWEAVE_PYTHON=ON -DOPWEAVE_AVX512=$(AVX512) -DOPWEAVE_SSSE3=$(SSSE3) -DOPWEAVE_CUDA=$(CUDA) \
	  $(if $(CI),$(CI_OPTIONS),-DOPWEAVE_WERROR=OFF)

# CMake builds the module, so pip only links the sources and installs what they need.
.venv/installed: pyproject.toml | packages
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile 'pip>=23.1'
	$(call install_extras,dev)
	touch $@

.venv/torch: .venv/installed
	$(call install_extras,chat)
	touch $@

# Ubuntu has no package of Chromium that works without snap.
browser: .venv/installed
	scripts/install_packages.sh chromium || $(BIN)/playwright install --with-deps --only-shell chromium

# For examples/speak.py.
phonemiser:
	scripts/install_packages.sh espeak-ng

# clang-tidy 22 skips system headers, which makes it five times as fast. Without it, the default one serves.
checkers:
	scripts/install_packages.sh lld clang-tidy-22 || scripts/install_packages.sh lld clang-tidy

packages:
	@scripts/install_packages.sh
