PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ARGS ?= features=lda model=svm

.PHONY: run test lint constraints

run: $(VENV)/.run
	$(BIN)/python -m sommelier $(ARGS)

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4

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

# With PyTorch in the environment, `make test` also runs the tests that need it.
$(VENV)/.transformer: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[transformer]' \
		sentence-transformers==6.3.0
	touch $@
