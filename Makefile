PYTHON ?= python3
BIN := .venv/bin
ENV := .venv/.installed
# The real vouch is the oracle for tests and the peer for benchmarks. It gets its own environment.
ORACLE := .venv-vouch/.installed
HOSTS := .hosts/.installed
# ONNX Runtime has no build for Python 3.15 yet, so the semantic tests skip there.
EXTRAS = $(shell $(PYTHON) -c 'import sys; print("dev,semantic" if sys.version_info < (3, 15) else "dev")')

.PHONY: demo test test-hosts test-oldest lint bench docs screenshots constraints

demo: $(ENV)
	$(BIN)/vouch-tui demo

test: $(ENV) $(ORACLE)
	$(BIN)/pytest -q -n auto

# The real Claude Code, Codex and Gemini CLI. It needs npm and bubblewrap.
test-hosts: $(ENV) $(HOSTS)
	AGENT_HOSTS=.hosts/node_modules/.bin $(BIN)/pytest -q tests/hosts

# The oldest version that pyproject.toml allows of each library, on tests that use them all.
test-oldest: $(ORACLE)
	$(PYTHON) -m venv .venv-oldest
	sed -nE 's/^    "([a-z0-9-]+)(\[[a-z]+\])?>=([0-9.]+),<[0-9.]+",$$/\1==\3/p' pyproject.toml \
		| grep -v pytest > .venv-oldest/versions.txt
	.venv-oldest/bin/pip install --quiet --constraint .venv-oldest/versions.txt --editable . \
		hypothesis pytest pytest-asyncio pytest-xdist
	.venv-oldest/bin/pytest -q -n auto tests/test_docs.py tests/net tests/query \
		tests/shell/test_filtering.py tests/shell/test_deciding.py tests/agent/test_server.py \
		-k 'not snapshot and not reference'

lint: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(ENV) $(ORACLE)
	$(BIN)/python -m benchmarks $(BENCH)

docs: $(ENV)
	$(BIN)/python -m docs.commands
	$(BIN)/python -m docs.keys > docs/keys.md

screenshots: $(ENV)
	$(BIN)/python -m screenshots.generate

constraints: $(ENV)
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(ENV): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

$(HOSTS): tests/hosts/package.json
	mkdir -p .hosts
	cp $< .hosts/
	npm install --prefix .hosts --no-audit --no-fund --no-package-lock
	touch $@

$(ORACLE):
	$(PYTHON) -m venv .venv-vouch
	.venv-vouch/bin/pip install --quiet vouch-kb==1.5.0
	touch $@
