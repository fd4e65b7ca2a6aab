PYTHON ?= python3
BIN := .venv/bin
SUPPORTED := GNN Explorer needs Python 3.11 or later, and a torch 2.11 or later for it: 64-bit Linux, Windows, or a Mac \
with Apple silicon. There is none for an Intel Mac. To try another Python: rm -r .venv; make run PYTHON=python3.13

.PHONY: run install test test-js test-all bench pictures

run: install
	$(BIN)/gnn-explorer $(ARGS)

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { echo "$(SUPPORTED)" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	@echo "Installing the tested versions. This takes a few minutes."
	@$(BIN)/pip install --quiet -r requirements.txt || \
	  echo "The tested versions cannot be installed here. Trying the ranges in pyproject.toml." >&2
	@$(BIN)/pip install --quiet --editable ".[chem]" || { echo "The install failed; pip says why above. $(SUPPORTED)" >&2; exit 1; }
	touch $@

# Already there, unless the install fell back to the ranges.
$(BIN)/pytest: | .venv/installed
	test -x $@ || $(BIN)/pip install --quiet --editable ".[dask,test]"

test: install $(BIN)/pytest test-js
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup -m 'not slow'

ifneq ($(shell command -v npm),)
test-js: node_modules/.package-lock.json
	npm test
else
test-js:
	@echo "Skipped the browser code's checks: they need Node.js 20.19 or newer."
endif

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

test-all: test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup -m slow

# One small picture of each page, in docs/pictures.
pictures: install $(BIN)/pytest
	$(BIN)/python docs/make_pictures.py

bench: install
	$(BIN)/python -m benchmarks $(ONLY)
