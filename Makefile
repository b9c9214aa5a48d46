# Each target sets up all that it needs, in .venv. ARGS goes to the command: make test ARGS='-k go'

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
USER_ENV := .venv/.installed
DEV_ENV := .venv/.installed-dev
CLAUDE_VERSION := 2.1.358
CODEX_VERSION := 0.177.3
GEMINI_VERSION := 0.72.0
CLIENTS := .cache/clients/installed-$(CLAUDE_VERSION)-$(CODEX_VERSION)-$(GEMINI_VERSION)
HERMES_VERSION := 0.19.0
HERMES_ENV := .cache/hermes/installed-$(HERMES_VERSION)
NEO4J_JARS := .cache/neo4j/.copied

# Files whose tests call the code directly, with no daemon, server or command, and take seconds.
FAST_TESTS := tests/code tests/repo tests/util \
  tests/guard/test_policy.py tests/guard/test_snapshot.py \
  tests/hosts/test_patch.py tests/hosts/test_shell_*.py \
  tests/installer/test_comments.py tests/installer/test_entries.py tests/installer/test_settings.py \
  tests/knowledge/test_confidence.py tests/knowledge/test_similarity.py tests/knowledge/test_terms.py

# The tests start Python thousands of times, which is slow without cached bytecode.
unexport PYTHONDONTWRITEBYTECODE
# Scratch repositories and databases go to memory, where there is room and programs may run from it.
IN_MEMORY = $(shell findmnt -bno AVAIL,OPTIONS /dev/shm 2>/dev/null | awk '$$1 > 2e9 && !/noexec/ { print "TMPDIR=/dev/shm"; exit }')

.PHONY: demo downloads test test-fast test-browser test-clients test-hermes test-install test-neo4j lint bench

demo: $(USER_ENV)
	@"$(BIN)/memex" v1 demo

test: $(DEV_ENV)
	$(IN_MEMORY) "$(BIN)/pytest" -q -n auto --dist worksteal $(ARGS)

test-fast: $(DEV_ENV)
	$(IN_MEMORY) "$(BIN)/pytest" -q -n auto --dist worksteal $(FAST_TESTS) $(ARGS)

test-browser: $(DEV_ENV)
	"$(BIN)/pytest" -q tests/browser $(ARGS)

test-clients: $(DEV_ENV) $(CLIENTS)
	PATH="$(BIN):$$PATH" tests/clients/run $(ARGS)

test-hermes: $(DEV_ENV) $(HERMES_ENV)
	PATH="$(BIN):$$PATH" tests/hermes/run $(ARGS)

test-install: $(DEV_ENV)
	"$(BIN)/pytest" -q -n auto tests/install $(ARGS)

test-neo4j: $(DEV_ENV) $(NEO4J_JARS)
	"$(BIN)/pytest" -q tests/neo4j $(ARGS)

lint: $(DEV_ENV)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: $(DEV_ENV) $(NEO4J_JARS)
	"$(BIN)/python" -m bench $(ARGS)

downloads: $(CLIENTS) $(HERMES_ENV) $(NEO4J_JARS)

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "memex needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(USER_ENV): .venv/pyvenv.cfg pyproject.toml constraints.txt
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

$(DEV_ENV): .venv/pyvenv.cfg pyproject.toml constraints.txt
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@ $(USER_ENV)

# The tests run native binaries and one bundle, which need no install script.
$(CLIENTS):
	@command -v npm >/dev/null || { echo "The clients' tests need Node.js 20 or later, with npm." >&2; exit 1; }
	rm -rf $(@D)
	npm install --prefix $(@D) --no-package-lock --ignore-scripts --no-audit --no-fund --prefer-offline \
	  @anthropic-ai/claude-code@$(CLAUDE_VERSION) @openai/codex@$(CODEX_VERSION) @google/gemini-cli@$(GEMINI_VERSION)
	@touch $@

# Hermes pins its own dependencies, so it gets an environment of its own, as it has for users.
$(HERMES_ENV):
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14) and "Hermes needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check hermes-agent==$(HERMES_VERSION)
	@touch $@

$(NEO4J_JARS): tests/neo4j/pom.xml
	@command -v mvn >/dev/null || { echo "Neo4j's tests need Maven, and a JDK of version 17 or 21." >&2; exit 1; }
	rm -rf $(@D)/lib
	mvn --batch-mode --quiet --file $< dependency:copy-dependencies -DoutputDirectory="$(CURDIR)/$(@D)/lib"
	@touch $@
