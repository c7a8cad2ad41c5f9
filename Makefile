# `make run` and `make test` set up .venv themselves. Pass options as ARGS, as in `make run ARGS="--port 8600"`.

# The pinned versions are tested on Python 3.11, so that one is preferred.
PYTHON ?= $(shell for p in python3.11 python3 python3.12 python3.13 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
INSTALLED := .venv/.installed
NODE_TOOLS := node_modules/.package-lock.json
PIP_INSTALL := $(BIN)/pip install --disable-pip-version-check --constraint constraints.txt
# An index that holds a particular build of torch. pytorch.org lists one for CPUs and for each kind of GPU.
TORCH_INDEX ?=

.PHONY: run test check format setup constraints

run: $(INSTALLED)
	@exec $(BIN)/sourcedesk serve $(ARGS)

# One thread a process, since two model tests that each spin on every core are many times slower.
# Three processes keep two cores busy, since many tests wait for a server or a worker.
test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

check: $(INSTALLED) $(NODE_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

format: $(INSTALLED) $(NODE_TOOLS)
	$(BIN)/ruff check --fix
	$(BIN)/ruff format
	npm run --silent format

setup: $(INSTALLED)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Sourcedesk needs Python 3.11 or newer; name it with PYTHON=..." >&2; exit 1; }
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Sourcedesk and its libraries into .venv. The first time takes a few minutes."
	$(if $(TORCH_INDEX),$(PIP_INSTALL) --extra-index-url $(TORCH_INDEX) torch)
	$(PIP_INSTALL) --editable ".[dev]"
	@# An editable install is not compiled by pip, and where Python may not write bytecode every command would pay for it.
	@$(BIN)/python -m compileall -q core db dashboard migrations sourcedesk
	@touch $@

# The linter and type checker of the dashboard's scripts. Only `check` and `format` need Node.js.
$(NODE_TOOLS): package-lock.json
	npm ci --no-audit --no-fund --ignore-scripts

# Pins what is in .venv now. A build's local tag, such as +cpu, is dropped so that every build of torch fits.
constraints:
	{ echo "# The tested versions, written by \`make constraints\`."; \
	  $(BIN)/pip freeze --exclude-editable | sed 's/+[a-z0-9.]*$$//'; } > constraints.txt
