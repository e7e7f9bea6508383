PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test test-slow test-slurm lint docs bench

run: $(READY)
	$(BIN)/snakemake --cores $(CORES)

test: $(READY)
	$(BIN)/pytest -n auto --dist loadscope

test-slow: $(READY)
	$(BIN)/pytest -m slow -n auto

# As root, with Slurm installed: see docs/clusters.md.
test-slurm: $(READY)
	unshare -nm tests/slurm.sh

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

docs: $(READY)
	$(BIN)/python -m secateur.config.reference

bench: $(READY) .venv-autogluon/ready
	$(BIN)/pip install --quiet -c envs/requirements.txt celer interpret-core piqp shap skglm skrub tl2cgen
	$(BIN)/python -m benchmarks $(SECTIONS)

$(READY): envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps -e .
	$(BIN)/python -m compileall -q src
	touch $@

.venv-autogluon/ready:
	$(PYTHON) -m venv .venv-autogluon
	.venv-autogluon/bin/pip install --quiet 'autogluon.tabular[lightgbm,catboost]==1.6.3' xgboost-cpu
	touch $@
