# Needs only Python 3.11 or later. uv is installed into .tools/ if it is not on the PATH.
PYTHON ?= python3
UV := $(shell command -v uv || echo .tools/bin/uv)

# The tests start evalcore many times, and would compile it afresh each time.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-latest lint format wheel benchmark

demo: .venv/.synced
	.venv/bin/python -m evalcore

test: .venv/.synced
	.venv/bin/pytest -n 3 --dist worksteal

test-slow: .venv/.synced
	.venv/bin/pytest -n 3 --dist worksteal -m 'slow and not opt_in'

# Both of those, on the newest versions that `pip install .` would pick, which uv.lock does not.
test-latest: | $(UV)
	$(UV) venv --clear --python $(PYTHON) .tools/latest
	$(UV) pip install --python .tools/latest --upgrade --compile-bytecode --editable . --group dev
	.tools/latest/bin/pytest -n 3 --dist worksteal -m 'not opt_in'

lint: .venv/.synced
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

format: .venv/.synced
	.venv/bin/ruff check --fix
	.venv/bin/ruff format

# Builds the wheel, installs it outside the checkout, and runs the demo and four sweeps from it.
wheel: .venv/.synced
	UV=$(abspath $(UV)) .venv/bin/pytest -m opt_in tests/test_install.py -k wheel

benchmark: .venv/.synced
	UV=$(abspath $(UV)) .venv/bin/python benchmarks/run.py

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --compile-bytecode --python $(PYTHON)
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
