import shlex
import sys
import textwrap
from pathlib import Path

import pytest

import evalcore

PRELUDE = (Path(__file__).parent / "agents" / "prelude.py").read_text()


@pytest.fixture
def agent(questions):
    """Write an agent that may use the names in agents/prelude.py, and give the overrides that run it."""

    def write(code, tasks=1):
        Path("agent.py").write_text(PRELUDE + textwrap.dedent(code))
        run = f"{shlex.quote(sys.executable)} -S agent.py"
        return [*questions(tasks), "vendor=exa", "judge=exact", "solver=command", f"solver.run={run}"]

    return write


@pytest.fixture
def run(agent):
    return lambda code, *overrides, tasks=1: evalcore.run([*agent(code, tasks), *overrides])
