PYTHON ?= python3
VENV ?= .venv
# Extra arguments for `meson setup`, such as MESON_ARGS=-Dwerror=true.
MESON_ARGS ?=
# What `make test-all` runs on.
VERSIONS ?= 3.11 3.12 3.13 3.14 3.14t 3.15
KERNEL_TESTS := tests/formats/json tests/engine/test_text.py tests/engine/test_runs.py -k 'not million'

BIN := $(abspath $(VENV))/bin
BUILD_DIR := $(abspath $(VENV))/build
PIP := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check
OPTIONAL := $(addprefix $(VENV)/has-,oracles orjson integrations tables)
export PATH := $(BIN):$(PATH)

.PHONY: help build demo test test-all leaks coverage covered lint format docs bench bench-compare fuzz clean

help:
	@echo 'make demo [FILE=data.json]  round-trip a JSON or JSON Lines file, and time it'
	@echo 'make test [ARGS=...]        run the tests'
	@echo 'make test-all               run them on every supported CPython'
	@echo 'make leaks                  look for leaks over 100,000 calls of each kind'
	@echo 'make coverage               report the lines of src/ that the tests reach'
	@echo 'make lint                   check the formatting, the types and the C code'
	@echo 'make format                 reformat the C and Python code'
	@echo 'make docs                   build the manual as a site, in build/site'
	@echo 'make bench [ARGS=...]       race other libraries'
	@echo 'make bench-compare BASE=... compare the speed with that of a commit'
	@echo 'make fuzz [ARGS=...]        run the fuzzers; ARGS=--help lists the choices'
	@echo 'make clean                  remove what was built'

# The build directory is kept, so this compiles only what has changed.
build: $(VENV)/has-build
	@echo 'Building tercel into $(VENV) (the first build takes about a minute)'
	@$(PIP) --no-build-isolation --no-deps -Cbuild-dir="$(BUILD_DIR)" \
		$(addprefix -Csetup-args=,$(MESON_ARGS)) .

demo: build
	@python examples/demo.py $(if $(FILE),"$(FILE)")

test: build $(VENV)/has-test $(OPTIONAL)
	python -m pytest $(ARGS)

test-all:
	@set -e; for version in $(VERSIONS); do \
		interpreter=$$(tools/find_python.sh $$version); \
		$(MAKE) test PYTHON="$$interpreter" VENV=.venv-$$version; \
	done

leaks:
	TERCEL_LEAK_CALLS=100000 $(MAKE) test ARGS='tests/engine/test_memory.py -k nothing_leaks $(ARGS)'

coverage:
	$(MAKE) covered VENV=.venv-coverage CC=gcc \
		MESON_ARGS='-Db_coverage=true -Doptimization=0 -Dc_args=-Dalways_inline=unused'

covered: build $(VENV)/has-test $(VENV)/has-coverage $(OPTIONAL)
	find "$(BUILD_DIR)" -name '*.gcda' -delete
	python -m pytest -k 'not million' --ignore tests/integrations
	TERCEL_INTERNALS=0 python -m pytest $(KERNEL_TESTS)
	set -e; for simd in $$(python -c 'import tercel; print(*tercel.build_info()["simd_available"][:-1])'); do \
		TERCEL_SIMD=$$simd python -m pytest $(KERNEL_TESTS); \
	done
	gcovr --filter src/ --merge-lines --merge-mode-functions=separate --fail-under-line 95 \
		--gcov-ignore-parse-errors=all "$(BUILD_DIR)"

lint: build $(VENV)/has-lint $(VENV)/has-test $(VENV)/has-bench
	python tools/lint.py "$(BUILD_DIR)" $(ARGS)

format: $(VENV)/has-lint
	find src bench fuzz tests -name '*.[ch]' -exec clang-format -i {} +
	ruff check --select I --fix --quiet
	ruff format --quiet

# The reference is read from the sources, so this needs no build. A broken link or anchor fails it.
docs: $(VENV)/has-docs
	python tools/gather_site.py
	zensical build --clean --strict
	@echo 'To read it, run: python3 -m http.server --bind 127.0.0.1 --directory build/site'

bench: build $(VENV)/has-bench
	python bench/run.py $(ARGS)

bench-compare: build
	python bench/compare.py $(if $(BASE),--base "$(BASE)") $(addprefix --meson-arg=,$(MESON_ARGS)) $(ARGS)

fuzz: $(VENV)/has-build $(VENV)/has-test $(VENV)/has-tables
	python fuzz/run.py $(ARGS)

clean:
	rm -rf "$(VENV)" build dist

$(VENV)/has-pip:
	@$(PYTHON) -m venv "$(VENV)"
	@$(PIP) 'pip>=25.1'
	@touch $@

# These have no wheels for some platforms, and the tests can do without them.
$(OPTIONAL): $(VENV)/has-%: pyproject.toml $(VENV)/has-pip
	@$(PIP) --only-binary :all: --group $* 2>/dev/null && touch $@ || \
		echo 'The tests that need the dependency group `$*` will be skipped.'

# Installs one of the dependency groups in pyproject.toml.
$(VENV)/has-%: pyproject.toml $(VENV)/has-pip
	@$(PIP) --group $*
	@touch $@
