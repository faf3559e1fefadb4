PYTHON ?= python3
BIN := .venv/bin
DEMO ?= artillery
GRAPHICS := xvfb xdotool libgl1 libglx-mesa0 libgl1-mesa-dri libegl1 libegl-mesa0 libglu1-mesa \
	libfontconfig1 fonts-dejavu-core
WINE := wine wine64

.PHONY: demo test test-windows kernels checks bench graphics wine

demo: .venv/play
	$(BIN)/crepe-demo $(DEMO)

test: checks kernels graphics
	$(BIN)/pytest -q -n auto --maxprocesses 8

# The Windows build of Python under Wine. See docs/platforms.md.
test-windows: .venv/test graphics wine
	$(BIN)/python -m tests.run_under_wine $(PYTEST_ARGS)

# The kernels are compiled once, and not in each of pytest's workers. With `make --jobs 2`, these
# two targets take about the same time, because `checks` compiles the aiming kernels.
kernels: .venv/test
	$(BIN)/python -m compileall -q crepe adapters demos benchmarks
	$(BIN)/python -c "from crepe_adapters import Arrow, Breakable, Cloth, Jelly, explode, \
		liquid, tactics; import crepe; crepe.Scene()"

checks: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
	$(BIN)/python -c "from crepe_adapters.aiming.kernels import bank_shots, launch_solver, \
		trajectory_search"

bench: .venv/bench graphics
	$(BIN)/python -m benchmarks $(NAMES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/play: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/test .venv/bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e '.[$(@F)]'
	touch $@

graphics:
	$(call install_packages,$(GRAPHICS),Drawing)

wine:
	$(if $(shell command -v wine),,$(call install_packages,$(WINE),The Windows test run))

# Installs the Debian packages $(1) as root, or where sudo needs no password. Otherwise it prints
# the command to run.
define install_packages
@if command -v apt-get >/dev/null && ! dpkg -s $(1) >/dev/null 2>&1; then \
	[ "$$(id -u)" = 0 ] || as_root="sudo -n"; \
	{ $$as_root apt-get update -qq && $$as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends $(1); } >/dev/null \
	|| echo "$(2) needs these. Run: sudo apt-get install $(1)"; \
fi
endef
