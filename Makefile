PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ARGS ?= features=lda model=svm

PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: run test test-all lint constraints

run: $(VENV)/.run
	$(BIN)/python -m sommelier $(ARGS)

# test_transformer.py is ignored, not deselected, since collecting it would import PyTorch.
test: $(VENV)/.dev
	$(PYTEST) -m 'not pytorch and not slow' --ignore tests/models/test_transformer.py

test-all: $(VENV)/.transformer
	$(PYTEST)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Needs uv. One file pins every supported Python and platform.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@ $(VENV)/.run

$(VENV)/.transformer: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[transformer]' \
		sentence-transformers==6.3.0
	touch $@
