PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests run in two processes, so each keeps its linear algebra to one thread.
PYTEST := PATH="$(abspath $(BIN)):$$PATH" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile

.PHONY: demo test e2e verify lint lowest benchmark

demo: $(VENV)/.runtime
	$(BIN)/mercer demo

test: $(VENV)/.dev
	$(PYTEST) -m "not e2e"

e2e: $(VENV)/.dev
	$(PYTEST) -m e2e

verify: $(VENV)/.runtime
	$(BIN)/mercer verify --mutate

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# The floors in pyproject.toml must be true: with them, a class is graded, reported and exported.
lowest: $(VENV)/.dev
	rm -rf build/lowest
	$(BIN)/uv venv --quiet --python $(BIN)/python build/lowest/venv
	$(BIN)/uv pip install --quiet --python build/lowest/venv --resolution lowest-direct --compile-bytecode .
	cd build/lowest && venv/bin/mercer grade --help >/dev/null && venv/bin/mercer demo
	cd build/lowest/demo && ../venv/bin/mercer grade && ../venv/bin/mercer export --partial && ../venv/bin/mercer verify 02_psd

benchmark: $(VENV)/.dev
	$(BIN)/python benchmarks/grading.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Mercer needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	$(BIN)/python -m compileall -q checks autograder
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev,cluster]"
	$(BIN)/python -m compileall -q checks autograder
	touch $@ $(VENV)/.runtime
