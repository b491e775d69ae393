PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test test-slow lint paper worlds publish benchmarks schema docs

demo: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES) --configfile configs/demo.yaml --quiet rules host

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 8 --dist worksteal

test-slow: $(INSTALLED)
	$(BIN)/pytest -q -m slow -rs

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakemake --lint

paper: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES)

worlds: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES) --configfile configs/worlds.yaml

publish: paper worlds
	rm -rf results/published figures/published
	mkdir -p $(foreach part,promotion experiments worlds,results/published/$(part) figures/published/$(part))
	cp results/paper/*.md results/paper/*.csv results/paper/*.tex results/paper/summary.nc results/published/
	cp results/paper/promotion/* results/published/promotion/
	cp figures/paper/*.png figures/paper/*.gif figures/published/
	cp figures/paper/promotion/*.png figures/published/promotion/
	cp results/paper/experiments/* results/published/experiments/
	cp figures/paper/experiments/*.png figures/published/experiments/
	cp results/worlds/*_overall.* results/worlds/*_by_world.csv results/published/worlds/
	cp figures/worlds/*.png figures/published/worlds/
	$(BIN)/python -m docgen

benchmarks: $(INSTALLED)
	$(BIN)/pip install --quiet -c constraints.txt -e ".[benchmarks]"
	$(BIN)/python -m benchmarks

schema: $(INSTALLED)
	$(BIN)/cext3 schema > study.schema.json

docs: $(INSTALLED)
	$(BIN)/python -m docgen

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cext3 needs Python 3.11 or later; name one with: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
