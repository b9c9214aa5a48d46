# Each target sets up all that it needs, in .venv. ARGS goes to the command: make test ARGS='-k go'

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
USER_ENV := .venv/.installed
DEV_ENV := .venv/.installed-dev

.PHONY: demo test test-browser test-clients test-install lint bench

demo: $(USER_ENV)
	@"$(BIN)/memex" v1 demo

test: $(DEV_ENV)
	"$(BIN)/pytest" -q -n auto $(ARGS)

test-browser: $(DEV_ENV)
	"$(BIN)/pytest" -q tests/browser $(ARGS)

test-clients: $(DEV_ENV)
	PATH="$(BIN):$$PATH" tests/clients/run $(ARGS)

test-install: $(DEV_ENV)
	"$(BIN)/pytest" -q -n auto tests/install $(ARGS)

lint: $(DEV_ENV)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: $(DEV_ENV)
	"$(BIN)/python" -m bench $(ARGS)

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memex needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(USER_ENV): .venv/pyvenv.cfg pyproject.toml constraints.txt
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

$(DEV_ENV): .venv/pyvenv.cfg pyproject.toml constraints.txt
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@ $(USER_ENV)
