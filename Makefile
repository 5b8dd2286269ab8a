# `make demo` and `make test` need only Python 3.11+ and make. Both create .venv themselves.
RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(firstword $(foreach p,python3.13 python3.12 python3 python3.11 python,\
	$(shell $(p) -c '$(RECENT)' 2>/dev/null && echo $(p))))
BIN := .venv/bin
INSTALL ?= $(BIN)/python -m pip install --quiet

.PHONY: demo quick test lint

demo: .venv/installed
	@rm -rf out/demo && mkdir -p out/demo
	@if $(BIN)/autograder doctor >out/demo/doctor.txt 2>&1; then sandbox=; else sandbox=--no-sandbox; \
	echo "This machine has no sandbox (out/demo/doctor.txt says why), so the demo runs without one."; fi; \
	AUTOGRADER_DATABASE=sqlite:///out/demo/gradebook.db \
	$(BIN)/autograder grade regularization examples/class --out out/demo $$sandbox

quick: .venv/installed-dev
	$(BIN)/python -m pytest -m quick tests/framework

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "This needs Python 3.11 or later: make PYTHON=/path/to/it"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) -e '.[dev]'
	@touch $@ .venv/installed
