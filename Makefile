PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/has-package
	$(BIN)/framegrep search "gate 12" examples/harbour.mp4 --model builtin --db .venv/demo-db

# The tests that need PyTorch are skipped until it is there: `make lint` installs it.
test: .venv/has-dev
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/has-dev .venv/has-training
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/has-package: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q framegrep
	touch $@

.venv/has-dev .venv/has-training: .venv/has-%: .venv/has-package
	$(BIN)/pip install --quiet --group $*
	touch $@
