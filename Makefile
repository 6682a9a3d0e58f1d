PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test check

# devlint exits with 1 when it has findings, which is what the example is there to show.
example: .venv/.installed
	cd docs/example && { ../../$(BIN)/devlint --output-format full; test $$? -eq 1; }

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

check: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict devlint rules

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

# test-tube asks for torch, pandas and tensorboard, which only its logging module uses.
.venv/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps test-tube==0.7.5
	touch $@ .venv/.installed
