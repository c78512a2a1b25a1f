PYTHON ?= python3
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# An active conda environment made from environment.yml replaces .venv.
ifneq ($(wildcard $(CONDA_PREFIX)/conda-meta/nbval-*.json),)
ENVIRONMENT := $(CONDA_PREFIX)
else
ENVIRONMENT := .venv
endif
RUN := $(ENVIRONMENT)/bin/python
READY := $(ENVIRONMENT)/.creep-select-ready
BUILD := $(RUN) -m tools.build

# Kernels come from this environment, and not from the user's home.
export JUPYTER_PREFER_ENV_PATH := 1
export PATH := $(abspath $(ENVIRONMENT))/bin:$(PATH)
# Notebooks run in parallel, and a progress bar would change their outputs.
all paper accept reproduce study bench: export TQDM_DISABLE := 1
all paper accept reproduce study test repeats: export OPENBLAS_NUM_THREADS := 1

# make would read a dollar sign in a user's path. GNU make 3.81 takes these only as two lines.
override DATA := $(value DATA)
export DATA

# The catalogue's notebooks, slowest first. A user's own copy of one draws nothing into figures/.
CATALOGUE := tools/notebooks.toml
LISTED := $(shell awk -F'[][]' '/^\[/ {print $$2}' $(CATALOGUE))
NAMES := $(basename $(notdir $(foreach name,$(LISTED),$(wildcard notebooks/$(name).ipynb))))
EXECUTED := $(NAMES:%=build/notebooks/%.ipynb)
RUNNER := tools/build.py tools/catalogue.py tools/execute.py tools/solutions.py $(CATALOGUE)
SIMULATED := data/stb410-simulated.csv data/p92-simulated.csv
TABLES := $(filter-out $(SIMULATED),$(wildcard data/*.csv))
STORED := $(shell awk -F'"' '/^\[/ {print $$2}' tools/stored_results.toml)
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all paper run-notebooks executed test accept reproduce repeats study setup lab site lint \
	bench lock clean help
.DELETE_ON_ERROR:

all: paper ## Run each stale notebook into build/, redraw figures/, and build the paper
	@cat build/map-notice.txt

paper: run-notebooks ## Build build/paper.pdf from the notebooks' outputs
	$(RUN) -m tools.paper build/paper.pdf

run-notebooks: $(READY)
	@$(BUILD) check-map
	@$(BUILD) dependencies $(NAMES)
	@$(MAKE) $(PARALLEL) executed
	@$(BUILD) publish $(NAMES)

test: $(READY) ## Run the tests, and check the committed notebooks with nbval
	$(RUN) -m pytest -n auto --maxprocesses 4 --dist loadscope --no-loadscope-reorder \
		--nbval --nbval-current-env $(NAMES:%=notebooks/%.ipynb) tests analysis

accept: run-notebooks ## Replace the committed notebooks' outputs with the fresh ones
	$(BUILD) accept $(NAMES)

reproduce: $(READY) ## Recompute everything: simulated tables, stored results, notebooks and paper
	rm -rf build/notebooks
	@$(MAKE) $(PARALLEL) --always-make --old-file=$(READY) $(SIMULATED)
	@$(MAKE) --no-print-directory repeats
	@$(MAKE) --no-print-directory all

repeats: $(READY) ## Recompute and stamp the stored results of tools/stored_results.toml
	@$(BUILD) check-map
	@$(MAKE) $(PARALLEL) $(STORED:%=recompute/%)

study: $(READY) ## Run the study on your table: DATA=file [MAX_STRESS=150] [CONSTANT=20] [OPTIONS=…]
	@$(RUN) -m tools.study $(OPTIONS)

setup: $(READY) ## Build .venv from the pinned requirements

# tools/lab saves the explorer's widget state with its notebook, which otherwise reopens with an error.
lab: $(READY) ## Open the project in JupyterLab, at the notebooks
	$(RUN) -m jupyter lab --FileContentsManager.preferred_dir=notebooks \
		--LabApp.app_settings_dir=tools/lab $(OPTIONS)

site: $(READY) ## Build the notebooks and the docs into a static site, in build/site
	rm -rf build/site build/sphinx build/jupyter_execute
	$(RUN) -m sphinx -q -W --keep-going -c tools/site -d build/sphinx . build/site
	@echo "Open build/site/index.html"

lint: $(READY) ## Run ruff on all code and notebooks, and mypy on the source
	$(RUN) -m ruff check .
	$(RUN) -m ruff format --check .
	$(RUN) -m mypy

bench: $(READY) ## Time the search against its peers, into build/bench
	$(RUN) -m benchmarks.run build/bench

lock: ## Regenerate requirements.txt from pyproject.toml (needs uv)
	uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command "make lock" pyproject.toml -o requirements.txt

clean: ## Empty build/, except for your study
	test ! -d build || find build/ -mindepth 1 -maxdepth 1 ! -name study ! -name '.study*' -exec rm -rf {} +

help: ## List these commands
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1|\2/p' Makefile | awk -F'|' '{printf "%-14s %s\n", $$1, $$2}'

$(READY): requirements.txt pyproject.toml
ifeq ($(ENVIRONMENT),.venv)
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: make PYTHON=…" if sys.version_info < (3, 11) else 0)'
	test -x $(RUN) || $(PYTHON) -m venv .venv
	$(RUN) -m pip install --quiet -r requirements.txt
endif
	$(RUN) -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

data/stb410-simulated.csv: analysis/sakurai/simulate.py data/sakurai_table1.csv \
		data/sakurai_printed.csv | $(READY)
	$(RUN) -m analysis.sakurai.simulate $@

data/p92-simulated.csv: analysis/p92/simulate.py | $(READY)
	$(RUN) -m analysis.p92.simulate $@

recompute/%:
	$(RUN) -m tools.stored_results $*

executed: $(EXECUTED)
	@:

$(EXECUTED): build/notebooks/%.ipynb: notebooks/%.ipynb $(RUNNER) $(TABLES) $(SIMULATED) $(READY)
	$(BUILD) run $*

# The modules that each notebook imports.
-include build/dependencies.mk

# A module that has since been deleted is no error.
analysis/%.py: ;
