PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed
# Neighbouring tests stay with one worker, which then makes their fixtures once.
PARALLEL ?= --numprocesses 2 --dist worksteal

.PHONY: help install demo test test-quick lint data benchmarks config picture screenshot test-slurm test-arm

help:  ## List the targets.
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 18

install: $(INSTALLED)  ## Make .venv and install lstmcore with the tools for development.

demo: $(INSTALLED)  ## Train on the built-in sample.
	$(BIN)/lstmcore train --config config/demo.yaml

test: $(INSTALLED)  ## Run all tests.
	$(BIN)/pytest $(PARALLEL)

test-quick: $(INSTALLED)  ## Run the tests that are not marked slow (under two minutes).
	$(BIN)/pytest $(PARALLEL) -m 'not slow'

lint: $(INSTALLED)  ## Check style, types and layers.
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

data: $(INSTALLED)  ## Fetch the public data for the benchmarks and some tests into build/data.
	$(BIN)/python -m benchmarks data

benchmarks: $(INSTALLED)  ## Print the tables of docs/benchmarks.md (hours; ARGS=--help for less).
	$(BIN)/python -m benchmarks $(ARGS)

config: $(INSTALLED)  ## Generate config/config.yaml from the settings' descriptions.
	$(BIN)/python -m lstmcore.config.template > config/config.yaml.new
	mv config/config.yaml.new config/config.yaml

picture: $(INSTALLED)  ## Draw the rules' graph for docs/workflow.md (needs Graphviz).
	$(BIN)/snakemake --rulegraph dot --configfile docs/maintainers/rulegraph.yaml | dot -Tsvg > docs/pictures/rulegraph.svg

screenshot: $(INSTALLED)  ## Renew the pictures and output of docs/tutorial.md (needs Tesseract, Chromium and Junicode).
	$(BIN)/python -m tests.docs.renew

test-slurm: $(INSTALLED)  ## Test the cluster profiles on a private Slurm (Debian, as root).
	scripts/with-slurm tests/workflow/test_slurm.py

test-arm:  ## Test the kernels and a tiny run on emulated Arm (Debian, as root).
	scripts/on-arm -m pytest tests/test_arm.py tests/engine/test_gradients.py -k 'not finite_differences and not naive'

# An environment that an older Python made is replaced.
RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null

$(INSTALLED): pyproject.toml constraints.txt .python-version
	@$(BIN)/python $(RECENT) || $(PYTHON) $(RECENT) || \
		{ echo "lstmcore needs Python 3.14. Name one: make PYTHON=/path/to/python3.14"; exit 1; }
	@test -x $(BIN)/pip && $(BIN)/python $(RECENT) || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@
