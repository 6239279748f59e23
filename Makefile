# `make run` and `make test` need only Python 3.11 to 3.14. The first use sets up .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run ui test test-slow lint

run: .venv/.run
	@$(BIN)/explain-eval run $(ARGS)

ui: .venv/.run
	@$(BIN)/explain-eval ui $(ARGS)

test: .venv/.test
	$(BIN)/pytest -q -n 2 --dist worksteal $(ARGS)

# Needs Chromium, Redis and PostgreSQL; .ci/run installs them.
test-slow: .venv/.workers
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow $(ARGS)

lint: .venv/.workers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("Python 3.11 to 3.14 is needed; name one with: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import platform as p, sys; (p.system(), p.machine()) != ("Darwin", "x86_64") or sys.exit("numba has no wheel for Intel Macs; use a Linux container, or on Apple silicon an arm64 Python")'
	@$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing explain-eval into .venv, once. This takes a minute or two." >&2
	@$(INSTALL) --editable .
	@touch $@

.venv/.test: .venv/.run
	@$(INSTALL) --editable '.[dev]'
	@touch $@

.venv/.workers: .venv/.test
	@$(INSTALL) --editable '.[dev,workers]'
	@touch $@
