PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The tests run in two processes, so each keeps its linear algebra to one thread.
PYTEST := PATH="$(abspath $(BIN)):$$PATH" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile

.PHONY: demo test e2e lint benchmark

demo: $(VENV)/.runtime
	$(BIN)/mercer demo

test: $(VENV)/.dev
	$(PYTEST) -m "not e2e"

e2e: $(VENV)/.dev
	$(PYTEST) -m e2e

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: $(VENV)/.runtime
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
