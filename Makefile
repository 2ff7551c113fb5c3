# Every target does all the set-up that it needs, in .venv.

BIN := .venv/bin
PYTHON ?= $(shell for python in python3.11 python3.12 python3 python; do \
	$$python -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null \
	&& echo $$python && break; done)
TEST_WORKERS ?= 2
HAS_JAVA := $(BIN)/python -c 'from quadwatch.jobs.java import find_java; find_java()' 2>/dev/null
HAS_MAVEN := $(BIN)/python -c 'from quadwatch.jobs.jars import find_maven; find_maven()' 2>/dev/null

.PHONY: demo test lint bench setup java maven chromium pins

demo: setup
	$(BIN)/quadwatch demo --out out/demo --overwrite

# A file's tests share their runs of Flink, so each file goes whole to one worker.
test: setup maven chromium
	OMP_NUM_THREADS=1 $(BIN)/pytest -n $(TEST_WORKERS) --dist loadfile --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

bench: setup maven
	$(BIN)/python benchmarks/throughput.py

setup: java
	@$(BIN)/quadwatch setup

# Where neither way works, `quadwatch setup` says what to install.
java: .venv/installed
	@$(HAS_JAVA) || ! command -v apt-get >/dev/null || [ "$$(id -u)" != 0 ] || \
		{ apt-get update -qq && apt-get install -y -qq openjdk-17-jre-headless; } || true
	@$(HAS_JAVA) || ! command -v micromamba >/dev/null || \
		micromamba create -y -q -p "$(CURDIR)/.venv/java" -c conda-forge openjdk=17 || true

# Only Kafka needs it. Where neither way works, the first command that does says what to install.
maven: java
	@$(HAS_MAVEN) || ! command -v apt-get >/dev/null || [ "$$(id -u)" != 0 ] || \
		{ apt-get update -qq && apt-get install -y -qq maven; } || true
	@$(HAS_MAVEN) || ! command -v micromamba >/dev/null || \
		micromamba create -y -q -p "$(CURDIR)/.venv/maven" -c conda-forge maven || true

# Only the browser tests need it. Without apt, Playwright fetches its own.
chromium: .venv/installed
	@command -v chromium >/dev/null || ! command -v apt-get >/dev/null || [ "$$(id -u)" != 0 ] || \
		{ apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } || true
	@command -v chromium >/dev/null || $(BIN)/playwright install --only-shell chromium

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

$(BIN)/pip:
	@[ -n "$(PYTHON)" ] || { echo "Quadwatch needs Python 3.11 or 3.12: install one, or set PYTHON" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# Records the versions that are in .venv now.
pins:
	{ echo "# The versions that Quadwatch is tested with. Renew with: make pins"; \
		$(BIN)/pip freeze --all --exclude-editable --exclude pip; } > constraints.txt
