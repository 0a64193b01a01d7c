# Each target sets up what it needs in .venv, so a fresh clone needs only Python 3.11+ and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Each core has a process of its own, so the numerical libraries need no threads.
PYTEST = OMP_NUM_THREADS=1 $(1)/bin/pytest --numprocesses auto --maxprocesses 4
FLOORS = $(shell $(PYTHON) -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*project["dependencies"], *project["optional-dependencies"]["api"])' | sed 's/>=/==/g')

# Python compiles the few modules that are used, in less time than pip would take for them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-published test-lowest lint docs bench

demo: $(VENV)/.with-test
	$(BIN)/fairness-card validate examples/intersectional/card.yaml

test: $(VENV)/.with-test
	$(call PYTEST,$(VENV)) --dist worksteal

# Needs Chromium, pdflatex and a network: it downloads small models.
test-slow: $(VENV)/.with-test $(VENV)/.with-test-slow $(VENV)/.with-docs
	$(call PYTEST,$(VENV)) --dist loadfile -m "(real_model or toolchain or slow) and not published"

# Needs the published audits in ../shared/cases, and fails without them.
test-published: $(VENV)/.with-test
	$(call PYTEST,$(VENV)) --dist worksteal -m published

# The quick tests, on the oldest release of each dependency that pyproject.toml allows.
test-lowest: $(VENV)-lowest/.ready
	$(call PYTEST,$(VENV)-lowest) --dist worksteal

lint: $(VENV)/.with-test $(VENV)/.with-test-slow $(VENV)/.with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

docs: $(VENV)/.with-docs
	$(BIN)/python docs/generate.py
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: $(VENV)/.with-test $(VENV)/.with-test-slow
	$(BIN)/python benchmarks

# Later releases of check-jsonschema need a newer click than they declare.
$(VENV)-lowest/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --no-compile --editable ".[test]" $(FLOORS) "check-jsonschema<0.35"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[$*]"
	touch $@
