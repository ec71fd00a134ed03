PYTHON ?= python3
BIN := .venv/bin
# One more than there are CPUs, since tests also wait.
WORKERS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))

.PHONY: demo test test-conda test-long test-live lint

demo: .venv/installed
	$(BIN)/autoresearch-nb demo "$$(mktemp -d)/autoresearch-demo"

test: .venv/installed
	$(BIN)/python -m pytest -n $(WORKERS) --dist worksteal $(OPTIONS)

test-conda: .venv/installed
	$(BIN)/python -m pytest -n auto -m "conda and not long"

test-long: .venv/installed
	$(BIN)/python -m pytest -n auto -m long

test-live: .venv/installed
	tests/live/install
	$(BIN)/python -m pytest -m live -v tests/live

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[dev]"
	touch $@
