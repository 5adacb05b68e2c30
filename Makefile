PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench

run: $(VENV)/has-app
	$(BIN)/tdlab serve $(ARGS)

test: $(VENV)/has-test
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/engine.py
	$(BIN)/python benchmarks/family.py
	$(BIN)/python benchmarks/studies.py
	$(BIN)/python benchmarks/routes.py
	$(BIN)/python benchmarks/solving.py
	$(BIN)/python benchmarks/problems.py
	$(BIN)/python benchmarks/features.py
	PYTHONPATH=tests $(BIN)/python benchmarks/page.py
	PYTHONPATH=tests $(BIN)/python benchmarks/classroom.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tdlab needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable '.[$*]'
	touch $@
