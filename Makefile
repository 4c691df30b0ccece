PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo run test lint bench

demo: .venv/with-base
	$(BIN)/paperpace demo $(ARGS)

run: .venv/with-base
	$(BIN)/paperpace run --history 1y $(ARGS)

test: .venv/with-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: .venv/with-bench
	for name in $(or $(ARGS),engine auto sweep perceptron daemon page download commands); do \
	  $(BIN)/python benchmarks/$$name.py || exit; \
	done

# The environment grows by the extra that a target needs, so the demo installs no test tools.
.venv/with-%: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("paperpace needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.$(filter-out [base],[$*])'
	touch $@
