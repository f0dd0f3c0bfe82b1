BIN := .venv/bin
PYTHON ?= python3
FRONTEND := $(shell find frontend -name node_modules -prune -o -name schema.d.ts -o -type f -print)

.PHONY: setup run servers stack bench test test-only check check-python check-frontend format

setup: .venv/installed
	@sh infra/system-libraries.sh

.venv/installed: pyproject.toml constraints.txt infra/install.sh infra/build_dashboard.py $(FRONTEND)
	@PYTHON="$(PYTHON)" sh infra/install.sh
	@touch $@

run: setup
	$(BIN)/grape up --first-run $(if $(PORT),--port $(PORT))

servers: setup
	@sh infra/servers.sh

stack: servers
	$(BIN)/python infra/stack.py

bench: setup
	$(BIN)/python benchmarks/bench.py $(ARGS)

check: check-python check-frontend

check-python: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-frontend: setup
	cd frontend && npm run check

test: check
	@$(MAKE) --no-print-directory test-only

test-only: setup
	@sh infra/browser.sh
	cd frontend && npm test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder --durations=25

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	cd frontend && npm run format
