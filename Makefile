PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4
BENCHMARKS := against_vbench network_share every_metric scaling
export PROFILE ONLY VIDEOS STRICT

.PHONY: help install reproduce book lab test test-notebooks verify lint benchmark constraints

help: ## Show this list
	@grep -E '^[a-z-]+:.*## ' Makefile | sed 's/:.*## /\t/' | expand -t 17

install: $(INSTALLED) ## Build .venv with the pinned versions

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[book,dev]'
	touch $@

reproduce: install ## Score, store results and build the book (PROFILE=, ONLY=, VIDEOS=, STRICT=1)
	$(BIN)/python -m kinemetric.book reproduce

book: install ## Build the book from stored results, scoring nothing (PROFILE=)
	$(BIN)/python -m kinemetric.book publish

lab: install ## Open the notebooks in JupyterLab
	$(BIN)/jupyter lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root)

test: install ## Run the quick tests
	$(PYTEST) -m 'not slow and not notebook'

test-notebooks: install ## Run each notebook on small folders
	$(PYTEST) -m notebook

verify: install ## Run the slow checks: whole clips, memory, the book in a browser
	$(BIN)/pytest -m slow

lint: install ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The peers' own pins clash with ours, and the functions that are timed need none of them.
benchmark: install ## Time every metric, also beside the vbench package (ONLY=, CLIP=, ARGS=--help)
	test -d .venv/peers/pyiqa || $(BIN)/python -m pip install --quiet --no-deps --upgrade \
		--target .venv/peers -r benchmarks/peers/requirements.txt
	$(foreach part,$(or $(ONLY),$(BENCHMARKS)),PYTHONPATH=benchmarks:tests:.venv/peers:$(PEERS) \
		$(BIN)/python benchmarks/$(part).py $(if $(CLIP),--clip "$(CLIP)") $(ARGS) &&) true

constraints: install ## Bring constraints.txt in line with pyproject.toml, keeping its pins
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-annotate --no-header --quiet --output-file constraints.txt
