# A thin front for CMake. Each target first installs the Debian packages that it lacks.

BUILD_PACKAGES := g++ cmake ninja-build pkg-config libfmt-dev libsimdjson-dev nlohmann-json3-dev libyaml-dev \
                  zlib1g-dev libboost-dev libboost-program-options-dev libboost-graph-dev libeigen3-dev \
                  coinor-libclp-dev libabsl-dev libre2-dev libtomlplusplus-dev libjemalloc-dev libjs-dygraphs tzdata
TEST_PACKAGES := $(BUILD_PACKAGES) libgtest-dev libgmock-dev librapidcheck-dev
BENCH_PACKAGES := $(BUILD_PACKAGES) libbenchmark-dev python3 python3-yaml jq
LINT_PACKAGES := $(TEST_PACKAGES) libbenchmark-dev clang-format clang-tidy
SANITIZER_PACKAGES := clang libclang-rt-dev
RELEASE_PACKAGES := $(BUILD_PACKAGES) libbz2-dev liblapack-dev libblas-dev gfortran dpkg-dev python3-venv
PAGE_TEST_PACKAGES := chromium firefox-esr fonts-dejavu-core poppler-utils
PYTHON_TEST_PACKAGES := fonts-dejavu-core git jq

JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
VENV ?= build/venv
KUBE ?= build/kube
ACTIONLINT ?= build/actionlint
REPOSITORY ?= $(GITHUB_REPOSITORY)
FUZZ_TARGETS ?= quantity duration cron selector yaml snapshot scenario instance
FUZZ_SECONDS ?= 60
WORKLOADS := $(patsubst %,build/workloads/%.json,fleet-3000 fleet-10000 fleet-100000 mix-1000 mix-10000 groups-5000 \
                                                 running-15000 running-150000 settled-3000 settled-15000 settled-150000 \
                                                 day-karpenter day-groups days-10 $(if $(TRACE),day-trace)) \
             $(if $(DUMP),build/workloads/gigabyte.json build/workloads/gigabyte.yaml)

.PHONY: all dev packages demo release wheel tools tool-packages test test-library test-pages test-python test-live test-release sanitized sanitize races fuzz bench growth bench-python fidelity lint format clean
.NOTPARALLEL:

all: packages
	cmake --preset release --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS) --target provsim

packages:
	@tools/install-packages $(BUILD_PACKAGES)

# An unoptimised build-dev/provsim, which rebuilds in seconds after an edit. TARGET=provsim_tests builds its tests.
dev:
	@tools/install-packages $(TEST_PACKAGES) clang
	cmake --preset dev --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build build-dev -j $(JOBS) --target $(or $(TARGET),provsim)

demo: all
	build/provsim predict scenarios/web-scale-out/cluster.yaml --scale shop/web=40

# This platform's archive and wheel, checksums and a krew manifest, in build/release. It shares the objects of build/.
release: $(VENV)/.packaging
ifeq ($(shell uname -s),Darwin)
	CXX=$${CXX:-clang++} CMAKE_PREFIX_PATH="$$CONDA_PREFIX" cmake --preset release --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS) --target provsim
else
	@tools/install-packages $(RELEASE_PACKAGES)
	@tools/release/fetch-source libsimdjson-dev build/simdjson
	cmake --preset release --log-level=WARNING -DPROVSIM_SIMDJSON_SOURCE=build/simdjson $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS) --target provsim_static
endif
	rm -rf build/release
	$(VENV)/bin/python -B tools/release/package.py build build/release
	$(VENV)/bin/python -B tools/release/index.py build/release --repository "$(REPOSITORY)"

# What `pip install .` builds, for the tests. It shares build/, so whatever is compiled already stays.
wheel: packages $(VENV)/.installed
	rm -rf build/dist
	CXX=$${CXX:-c++} CMAKE_ARGS="$(CMAKE_FLAGS)" CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) \
	  $(VENV)/bin/pip wheel --quiet --no-deps --no-build-isolation --config-settings build-dir=build --wheel-dir build/dist .

# All that the linters and the tests need.
tools: tool-packages node_modules/.installed $(VENV)/.installed $(KUBE)/bin/helm

tool-packages:
	@tools/install-packages $(LINT_PACKAGES) $(SANITIZER_PACKAGES) $(PAGE_TEST_PACKAGES) $(PYTHON_TEST_PACKAGES) $(RELEASE_PACKAGES)

$(VENV)/.installed: tools/requirements.txt
	@tools/install-packages python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-compile -r $<
	@touch $@

# The one package of those that a release needs.
$(VENV)/.packaging: tools/requirements.txt
	@tools/install-packages python3-venv
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet --no-compile $$(grep ^scikit-build-core $<)
	@touch $@

$(ACTIONLINT)/bin/actionlint:
	@command -v micromamba >/dev/null || { echo "actionlint and ShellCheck are installed by micromamba, which is not in PATH." \
	  "Install it, or set ACTIONLINT to a folder whose bin/ has actionlint and shellcheck." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(ACTIONLINT)) --override-channels --channel conda-forge \
	  actionlint shellcheck

$(KUBE)/bin/helm:
	@command -v micromamba >/dev/null || { echo "The API server, kubectl and Helm are installed by micromamba, which is not in PATH." \
	  "Install it, or set KUBE to a folder whose bin/ has etcd, kube-apiserver, kubectl and helm." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath $(KUBE)) --override-channels --channel conda-forge \
	  kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm etcd

node_modules/.installed: package.json
	@command -v npm >/dev/null || tools/install-packages npm
	npm install --silent --no-package-lock --no-audit --no-fund
	@touch $@

test: test-library test-pages

test-library:
	@tools/install-packages $(TEST_PACKAGES)
	cmake --preset release --log-level=WARNING -DPROVSIM_TESTS=ON $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS) --target provsim_tests
	ctest --preset release -j $(JOBS) --progress

# Every kind of page, in Chromium and Firefox.
test-pages: all $(VENV)/.installed node_modules/.installed
	@tools/install-packages $(PAGE_TEST_PACKAGES)
	$(VENV)/bin/pytest tests/pages

# The wheel and its package, the notebooks and the manual's commands.
test-python: wheel
	@tools/install-packages $(PYTHON_TEST_PACKAGES)
	$(VENV)/bin/pip install --quiet --no-deps --force-reinstall build/dist/*.whl
	PATH="$(abspath $(VENV))/bin:$$PATH" pytest tests/python

# The real kubectl, Helm and AWS CLI, on files and against servers on loopback.
test-live: all $(VENV)/.installed $(KUBE)/bin/helm
	PATH="$(abspath $(KUBE))/bin:$(abspath $(VENV))/bin:$$PATH" pytest tests/live

# The release's files, the CI jobs' scripts on local repositories, and the workflows.
test-release: all release $(VENV)/.installed $(ACTIONLINT)/bin/actionlint
	@tools/install-packages git curl jq
	PATH="$(abspath $(ACTIONLINT))/bin:$(abspath $(VENV))/bin:$$PATH" pytest tests/release

sanitized:
	@tools/install-packages $(TEST_PACKAGES) $(SANITIZER_PACKAGES)
	cmake --preset debug --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build --preset debug -j $(JOBS)

sanitize: sanitized
	ctest --preset debug -j $(JOBS) --progress

races:
	@tools/install-packages $(TEST_PACKAGES)
	cmake --preset threads --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build build-threads -j $(JOBS)
	RC_PARAMS=seed=1 TSAN_OPTIONS=halt_on_error=1 build-threads/provsim_tests --gtest_brief=1

fuzz:
	@tools/install-packages $(BUILD_PACKAGES) $(SANITIZER_PACKAGES)
	cmake --preset fuzz --log-level=WARNING $(CMAKE_FLAGS)
	cmake --build build-fuzz -j $(JOBS) --target provsim_fuzzer
	echo $(FUZZ_TARGETS) | tr ' ' '\n' | xargs -P $(JOBS) -I {} tests/fuzz/run build-fuzz/provsim_fuzzer {} $(FUZZ_SECONDS)

# docs/performance.md describes CATALOG, REFERENCE, AUTOSCALER_REFERENCE, TRACE and DUMP, which are all optional.
bench:
	@tools/install-packages $(BENCH_PACKAGES)
	cmake --preset release --log-level=WARNING -DPROVSIM_BENCH=ON $(CMAKE_FLAGS)
	cmake --build --preset release -j $(JOBS) --target provsim_bench provsim_packing_bench
	@$(MAKE) --no-print-directory $(WORKLOADS)
	build/provsim_bench build/workloads "$(CATALOG)" "$(REFERENCE)" "$(AUTOSCALER_REFERENCE)"
	build/provsim_packing_bench --benchmark_counters_tabular

# Ten times the size in each dimension, or in those that DIMENSIONS names.
growth: all
	@tools/install-packages python3 python3-yaml time
	python3 -B bench/fidelity/growth.py build/provsim $(DIMENSIONS)

bench-python: wheel build/workloads/running-150000.json
	@tools/install-packages $(PAGE_TEST_PACKAGES)
	$(VENV)/bin/pip install --quiet --no-deps --force-reinstall build/dist/*.whl
	$(VENV)/bin/python -B -W ignore bench/package_bench.py build/workloads/running-150000.json

# Compares provsim with the real controllers. docs/fidelity.md describes PARTS and the other variables.
fidelity: $(if $(PROVSIM),,all)
	@tools/install-packages python3 python3-yaml
	@$(MAKE) --no-print-directory --keep-going -f bench/fidelity/Makefile $(PARTS)

build/workloads/gigabyte.%: bench/fidelity/enlarge.py $(DUMP)
	@mkdir -p $(@D)
	python3 -B bench/fidelity/enlarge.py $(DUMP) $@

build/workloads/settled-%.json: bench/fidelity/workload.py bench/fidelity/objects.py
	@mkdir -p $(@D)
	python3 -B bench/fidelity/workload.py running $* $@ --settled

build/workloads/day-%.json: bench/fidelity/days.py bench/fidelity/objects.py $(TRACE)
	@mkdir -p $(@D)
	python3 -B bench/fidelity/days.py $* $@ $(if $(TRACE),--trace $(TRACE))

build/workloads/days-%.json: bench/fidelity/days.py bench/fidelity/objects.py
	@mkdir -p $(@D)
	python3 -B bench/fidelity/days.py karpenter $@ --days $*

build/workloads/%.json: bench/fidelity/workload.py bench/fidelity/objects.py
	@mkdir -p $(@D)
	python3 -B bench/fidelity/workload.py $(subst -, ,$*) $@

lint: $(VENV)/.installed node_modules/.installed
	@tools/install-packages $(LINT_PACKAGES)
	cmake --preset release --log-level=WARNING -DPROVSIM_TESTS=ON -DPROVSIM_BENCH=ON $(CMAKE_FLAGS)
	PATH="$(abspath $(VENV))/bin:$$PATH" tools/lint $(JOBS)

format: node_modules/.installed
	node_modules/.bin/biome format --write
	find libsim tests bench examples -name '*.[ch]pp' -exec clang-format -i {} +

clean:
	rm -rf build build-dev build-debug build-threads build-fuzz
