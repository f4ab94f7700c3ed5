# Every target sets up .venv first, if it has to.
PYTHON ?= python3
TARGET ?= escrow
TIME ?= $(if $(RUNS),,30)
BIN := .venv/bin
READY := .venv/.installed
EXAMPLE := --config harness/targets/$(TARGET)/praxis.toml --out artifacts/$(TARGET)
LIMITS := $(if $(TIME),--budget-secs $(TIME)) $(if $(RUNS),--iterations $(RUNS)) $(if $(JOBS),--parallel $(JOBS))

.PHONY: setup fuzz test smoke minimize targets bench

setup: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

fuzz: $(READY)
	$(BIN)/praxis fuzz $(EXAMPLE) $(LIMITS) $(wildcard corpus/$(TARGET)) $(if $(filter --%,$(ARGS)),,--) $(ARGS)

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto

smoke: $(READY)
	scripts/run_ci_smoke.sh

minimize: $(READY)
	$(BIN)/praxis corpus minimize $(EXAMPLE) --into corpus/$(TARGET) --min-inputs 10

targets: $(READY)
	$(BIN)/python scripts/build_targets.py

bench: $(READY)
	$(BIN)/python scripts/benchmark.py $(ARGS)
