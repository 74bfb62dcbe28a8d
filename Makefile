# CrewAI needs a Python below 3.14. Name an interpreter with `make run PYTHON=/path/to/python`.
SUITABLE := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= python3 python3.13 python3.12 python3.11 python
BIN := .venv/bin
INSTALLED := .venv/.installed
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)

.PHONY: run install test test-protocol test-tools test-model test-cluster lint bench images constraints

run: $(INSTALLED)
	@$(BIN)/moot run fraud/high-value-new-device

install: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest

test-protocol: $(INSTALLED)
	$(BIN)/pytest tests/runtime

test-tools: $(INSTALLED)
	$(BIN)/pytest tests/tools

test-model: $(INSTALLED)
	$(if $(MOOT_TEST_MODEL_URL),$(BIN)/pytest tests/model,@echo "Skipped: set MOOT_TEST_MODEL_URL (see docs/testing.md)")

# On the cluster in KUBECONFIG, with images that it has or can pull: see docs/kubernetes.md.
test-cluster: $(INSTALLED)
	MOOT_TEST_CLUSTER=1 $(BIN)/pytest tests/providers tests/cluster

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python -m bench.runs
	$(BIN)/python -m bench.scale
	$(BIN)/python -m bench.routes $(if $(YARDSTICK),--yardstick "$(YARDSTICK)")

images:
	for part in catalog compiler hosting; do docker build --target $$part --tag moot-$$part:$(VERSION) . || exit; done

# Pins what is missing and keeps the other pins. `make constraints UPGRADE=1` moves them all.
constraints: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate $(if $(UPGRADE),--upgrade) --output-file constraints.txt

# Compiled bytecode halves the time that the frameworks take to import.
$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing Moot and the agent frameworks into .venv" >&2
	@$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt \
		--editable ".[frameworks,dev]"
	@touch $@

$(BIN)/uv:
	@for python in $(PYTHON); do \
		if "$$python" -c '$(SUITABLE)' 2>/dev/null; then \
			echo "Making .venv with $$("$$python" --version)" >&2; \
			exec "$$python" -m venv .venv; \
		fi; \
	done; \
	echo "The bundled agents need Python 3.11, 3.12 or 3.13 (CrewAI does not run on 3.14). Tried: $(PYTHON)." >&2; \
	echo "Install one, for example with 'uv python install 3.13' or 'brew install python@3.13', and run make again," >&2; \
	echo "or name one: make run PYTHON=/path/to/python3.13" >&2; \
	exit 1
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
