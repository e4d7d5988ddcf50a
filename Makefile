PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: setup setup-dev demo test check bench messages

setup: .venv/.installed

setup-dev: .venv/.installed-dev

.venv/.installed: requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Berthline needs Python 3.11 or later: make PYTHON=/path/to/python3")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	@touch $@

.venv/.installed-dev: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@

# Another maker's VDA 5050 vehicles. Without npm, or without Mosquitto, their tests are skipped and say so.
.venv/vehicles/package.json: tests/steered/third_party/package.json | .venv/.installed
	@if command -v npm >/dev/null; then mkdir -p $(@D) && cp $< $@ && npm install --silent --ignore-scripts --prefix $(@D) || { rm -f $@; exit 1; }; fi

demo: setup
	@exec $(BIN)/python manage.py demo --port $(PORT)

# Without a browser, its tests are skipped and say so.
test: setup-dev .venv/vehicles/package.json
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || command -v google-chrome >/dev/null \
		|| $(BIN)/playwright install --no-shell chromium || true
	$(BIN)/pytest --numprocesses 2 $(ARGS)

bench: setup-dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

# These load the settings, which must not touch a real site's data.
check messages: export WES_DATA_DIR := $(CURDIR)/.venv/check-data
check messages: export DATABASE_URL :=

# Needs GNU gettext. The compiled file is committed, so that running Berthline does not.
messages: setup
	$(BIN)/python manage.py makemessages --locale zh_Hans --no-location --no-obsolete --no-wrap --ignore tests --ignore benchmarks
	$(BIN)/python manage.py compilemessages --locale zh_Hans --ignore .venv

check: setup-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python manage.py makemigrations --check --dry-run
