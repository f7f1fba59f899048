import functools
import shlex
import sys
import textwrap
from pathlib import Path

import pytest

import evalcore
from evalcore.gateway import solver

PRELUDE = (Path(__file__).parent / "agents" / "prelude.py").read_text()

_variables_found_once = functools.cache(solver.vendors_api_key_variables)


@pytest.fixture
def agent(questions, monkeypatch):
    """Write an agent that may use the names in agents/prelude.py, and give the overrides that run it."""
    monkeypatch.setattr(solver, "vendors_api_key_variables", _variables_found_once)  # it reads every preset

    def write(code, tasks=1):
        Path("agent.py").write_text(PRELUDE + textwrap.dedent(code))
        run = f"{shlex.quote(sys.executable)} -S agent.py"
        return [*questions(tasks), "vendor=exa", "judge=exact", "solver=command", f"solver.run={run}"]

    return write


@pytest.fixture
def run(agent):
    return lambda code, *overrides, tasks=1: evalcore.run([*agent(code, tasks), *overrides])
