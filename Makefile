BIN := .venv/bin
# Once a lab is broken, every later test would wait for it in vain.
PYTEST := $(BIN)/pytest --durations=30 --maxfail=5
# The tests start Python often, and without this it compiles the sources each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up down test test-all bench sim soak record lab-images images lint unit cli tools web

up: cli web
	$(BIN)/moorage lab up

down: cli
	$(BIN)/moorage lab down --all

# The machine holds one lab at a time, so tests that start their own run apart.
test:
	$(MAKE) --jobs=2 --output-sync lab-images lint unit
	$(PYTEST) tests/integration -m "not own_lab and not slow"
	$(PYTEST) tests/integration -m "own_lab and not slow"

test-all: test
	$(PYTEST) tests/integration -m "not own_lab and slow"
	$(PYTEST) tests/integration -m "own_lab and slow"

lab-images: cli web
	$(BIN)/moorage lab build

images: cli web
	$(BIN)/moorage iso build

bench: tools web
	$(BIN)/python -m moorage_lab.bench build/bench.json

sim: cli
	$(BIN)/moorage sim ha --seeds 100000 --jobs $$(nproc)

soak: cli web
	$(BIN)/python -m moorage_lab.soak build/soak.json $(SOAK)

record: tools
	$(BIN)/python tests/released/record.py

lint: tools web/node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix web run check

unit: tools
	$(PYTEST) tests/unit

cli: .venv/cli.stamp
tools: .venv/tools.stamp

web: web/node_modules/.package-lock.json
	npm --prefix web run build

.venv/cli.stamp: pyproject.toml requirements.txt scripts/install-packages
	scripts/install-packages lab
	python3 -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/tools.stamp: .venv/cli.stamp
	scripts/install-packages test
	$(BIN)/pip install --quiet --requirement requirements.txt
	command -v chromium | grep -qv ^/snap/ || $(BIN)/playwright install --with-deps chromium
	touch $@

web/node_modules/.package-lock.json: web/package-lock.json | .venv/cli.stamp
	npm --prefix web ci --include=dev --no-audit --no-fund
