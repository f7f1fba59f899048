"""Agents on other people's SDKs and frameworks, which uv and npm install outside the project.

Set AGENT_PACKAGES to a folder to keep what is installed. Their tracing, telemetry and update checks are
turned off, and every address that they are given is on loopback.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evalcore
from tests.emulators.exa import Exa
from tests.emulators.linkup import Linkup
from tests.emulators.tavily import Tavily
from tests.gateway.market import Models, knowing

pytestmark = pytest.mark.opt_in

AGENTS = Path(__file__).parent / "agents"
OUTSIDE = dict(os.environ)  # before the tests clear it, since an installer may need a proxy
PACKAGES = {
    "sdks": ["exa-py==2.29.0", "tavily-python==0.8.5", "openai==3.76.1", "anthropic==2.25.0"],
    "pydantic-ai": ["pydantic-ai-slim[openai,mcp]==2.82.0"],
    "openai-agents": ["openai-agents==0.28.0"],
}
NODE_PACKAGES = ["@modelcontextprotocol/sdk@1.32.3", "exa-js@2.28.0", "openai@6.49.0"]
QUIET = {
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "OTEL_SDK_DISABLED": "true",
    "FASTMCP_TELEMETRY_MODE": "off",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "PYDANTIC_AI_NO_BANNER": "1",
}


@pytest.fixture
def home(tmp_path):
    return Path(OUTSIDE.get("AGENT_PACKAGES") or tmp_path)


def python_with(name, home):
    uv = shutil.which(OUTSIDE.get("UV", "uv")) or pytest.skip("uv is not installed")
    for arguments in (
        ["venv", "--allow-existing", "-p", sys.executable, home / name],
        ["pip", "install", "-p", home / name, *PACKAGES[name]],
    ):
        subprocess.run([uv, "-q", *arguments], check=True, env=OUTSIDE)
    return home / name / "bin" / "python"


def command(*words):
    return ["solver=command", f"solver.run={shlex.join(map(str, words))}"]


@pytest.fixture
def check(questions, serve):
    def run(solver):
        os.environ.update(QUIET)
        for vendor, tasks in ((Exa(), 2), (Tavily(), 1), (Linkup(), 0)):
            knowing(serve(vendor), tasks)
        models = Models(serve)
        options = ["vendor=exa,tavily,linkup", "budget=search_fetch", "judge=exact", "concurrency=2"]
        sweep = evalcore.run([*questions(2), *options, *solver])

        summary = sweep.summary
        assert sweep.complete
        scores = {
            cell.partition("_")[0]: score for cell, score in zip(summary.cell, summary.score, strict=True)
        }
        assert scores == {"exa": 1, "tavily": 0.5, "linkup": 0}
        assert summary["model_cost_usd"].sum(skipna=False) == models.bill

    return run


def test_exa_py_and_openai_with_no_line_changed(check, home):
    check(command(python_with("sdks", home), AGENTS / "exa_openai.py"))


def test_tavily_and_anthropic_streaming(check, home):
    check(command(python_with("sdks", home), AGENTS / "tavily_anthropic.py"))


def test_pydantic_ai_over_mcp(check, home):
    function = f"solver.function={AGENTS / 'on_pydantic_ai.py'}:answer"
    check(["solver=function", function, f"solver.python={python_with('pydantic-ai', home)}"])


def test_openai_agents_over_mcp(check, home):
    check(command(python_with("openai-agents", home), AGENTS / "on_openai_agents.py"))


def test_node(check, home):
    npm = shutil.which("npm") or pytest.skip("npm is not installed")
    folder = home / "node"
    folder.mkdir(exist_ok=True)
    install = [npm, "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--silent"]
    subprocess.run([*install, *NODE_PACKAGES], check=True, env=OUTSIDE)
    check(command("node", shutil.copy(AGENTS / "agent.mjs", folder)))
