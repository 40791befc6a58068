PYTHON ?= python3
BIN := .venv/bin
BROWSER_SOURCES := $(shell find static templates -path static/dist -prune -o -print)

.PHONY: install run test lint bench wheel

install: .venv/installed static/dist/app.css

run: install
	$(BIN)/skinapp serve --demo $(ARGS)

test: install
	npm test
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings
	npm run check

bench: install .venv/installed-peers
	$(BIN)/python -m benchmarks $(PART)

wheel: install
	$(BIN)/python -m build --wheel

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("skinapp needs Python 3.11 or newer.")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement requirements.txt --editable '.[dev]'
	touch $@

.venv/installed-peers: .venv/installed
	$(BIN)/pip install --requirement requirements.txt --editable '.[bench]'
	touch $@

node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo "skinapp needs Node.js 20 or newer to build its viewer."; exit 1; }
	npm ci

static/dist/app.css: node_modules/.package-lock.json $(BROWSER_SOURCES)
	npm run build -- --clean
