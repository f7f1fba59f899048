"""Agents on other people's SDKs and frameworks, which uv and npm install outside the project.

Set AGENT_PACKAGES to a folder to keep what is installed. In the installed copies, each vendor's host is
replaced by an invented one. The agents run with telemetry off, in a network namespace that has only loopback.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import evalcore
from evalcore.gateway.hosts import Hosts
from tests.emulators.exa import Exa
from tests.emulators.linkup import Linkup
from tests.emulators.tavily import Tavily
from tests.gateway.market import Models, knowing

pytestmark = pytest.mark.opt_in

ROOT = Path(__file__).parents[2]
AGENTS = Path(__file__).parent / "agents"
OUTSIDE = dict(os.environ)  # before the tests clear it, since an installer may need a proxy
PACKAGES = {
    "sdks": ["exa-py==2.29.0", "tavily-python==0.8.5", "openai==3.76.1", "anthropic==2.25.0"],
    "pydantic-ai": ["pydantic-ai-slim[openai,mcp]==2.82.0"],
    "openai-agents": ["openai-agents==0.28.0"],
    "langchain": [
        "langchain==1.7.1",
        "langchain-openai==1.8.11",
        "langchain-tavily==0.2.18",
        "fastapi==0.170.9",
        "uvicorn==0.58.0",
    ],
    "llama-index": [
        "llama-index-core==0.14.26",
        "llama-index-llms-openai==0.9.1",
        "llama-index-tools-tavily-research==0.6.0",
    ],
}
NODE_PACKAGES = {
    "node": ["@modelcontextprotocol/sdk@1.32.3", "exa-js@2.28.0", "openai@6.49.0"],
    "vercel": ["ai@6.0.347", "@ai-sdk/anthropic@3.0.146", "@tavily/core@0.7.13", "zod@4.6.7"],
}
FORMATS = ("exa", "tavily", "openai", "anthropic")
INVENTED_HOSTS = {host: f"{name.replace('_', '-')}.test" for host, name in Hosts({}).served.items()}
WITHOUT_OUR_ADDRESSES = "unset OPENAI_BASE_URL OPENAI_API_BASE OPENAI_API_URL TAVILY_BASE_URL;"
QUIET = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "true",
    "OTEL_SDK_DISABLED": "true",
    "FASTMCP_TELEMETRY_MODE": "off",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "PYDANTIC_AI_NO_BANNER": "1",
}


IN_A_NAMESPACE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.fixture
def home(tmp_path):
    return Path(OUTSIDE.get("AGENT_PACKAGES") or tmp_path)


def invent_hosts(folder):
    real = re.compile("|".join(map(re.escape, INVENTED_HOSTS)).encode())
    for path in folder.rglob("*"):
        if path.suffix in (".py", ".js", ".mjs", ".cjs") and path.is_file():
            text, count = real.subn(lambda host: INVENTED_HOSTS[host[0].decode()].encode(), path.read_bytes())
            if count:
                path.unlink()  # it may be a link into the installer's cache
                path.write_bytes(text)


def python_with(name, home):
    uv = shutil.which(OUTSIDE.get("UV", "uv")) or pytest.skip("uv is not installed")
    for arguments in (
        ["venv", "--allow-existing", "-p", sys.executable, home / name],
        ["pip", "install", "-p", home / name, *PACKAGES[name]],
    ):
        subprocess.run([uv, "-q", *arguments], check=True, env=OUTSIDE)
    invent_hosts(home / name)
    return home / name / "bin" / "python"


def beside_node_packages(name, home, agent):
    npm = shutil.which("npm") or pytest.skip("npm is not installed")
    folder = home / name
    folder.mkdir(exist_ok=True)
    install = [npm, "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--silent"]
    subprocess.run([*install, *NODE_PACKAGES[name]], check=True, env=OUTSIDE)
    invent_hosts(folder)
    return shutil.copy(AGENTS / agent, folder)


def command(*words):
    return ["solver=command", f"solver.run={shlex.join(map(str, words))}"]


@pytest.fixture
def check(questions):
    def run(solver):
        if not (shutil.which("unshare") and shutil.which("ip")):
            pytest.skip("a network namespace needs unshare and ip")
        hosts = [f"solver.hosts.{name}={name}.test" for name in FORMATS]
        options = ["vendor=exa,tavily,linkup", "budget=as_asked", "judge=exact", "concurrency=2"]
        overrides = json.dumps([*questions(2), *options, *hosts, *solver])
        environment = os.environ | QUIET | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{ROOT}"}
        subprocess.run(
            [*IN_A_NAMESPACE, sys.executable, "-m", "tests.gateway.test_real_agents", overrides],
            check=True,
            env=environment,
        )

    return run


def test_exa_py_and_openai(check, home):
    check(command(python_with("sdks", home), AGENTS / "exa_openai.py"))


def test_tavily_and_anthropic_streaming(check, home):
    check(command(python_with("sdks", home), AGENTS / "tavily_anthropic.py"))


def test_pydantic_ai_over_mcp(check, home):
    function = f"solver.function={AGENTS / 'on_pydantic_ai.py'}:answer"
    check(["solver=function", function, f"solver.python={python_with('pydantic-ai', home)}"])


def test_openai_agents_over_mcp(check, home):
    check(command(python_with("openai-agents", home), AGENTS / "on_openai_agents.py"))


def test_langchain_as_a_command_through_the_proxy_alone(check, home):
    line = f'{python_with("langchain", home)} {AGENTS / "on_langchain.py"} "$EVALCORE_QUESTION"'
    check(["solver=command", f"solver.run={WITHOUT_OUR_ADDRESSES} {line}"])


def test_langchain_behind_fastapi(check, home):
    line = f"{python_with('langchain', home)} -m uvicorn on_fastapi:app --port $PORT"
    options = ["solver.path=/ask", "solver.request.text=$question", "solver.answer=output"]
    check(["solver=service", f"solver.run={line}", f"solver.folder={AGENTS}", *options])


def test_llama_index_with_its_own_search_tool(check, home):
    function = f"solver.function={AGENTS / 'on_llama_index.py'}:answer"
    check(["solver=function", function, f"solver.python={python_with('llama-index', home)}"])


def test_node(check, home):
    check(command("node", beside_node_packages("node", home, "agent.mjs")))


def test_vercels_ai_sdk_with_claude(check, home):
    agent = beside_node_packages("vercel", home, "on_vercel.mjs")
    check(["solver=command", f'solver.run=node {agent} "$EVALCORE_QUESTION"'])


def check_in_the_namespace(overrides):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with ExitStack() as emulators:

        def serve(emulator):
            os.environ.update(emulators.enter_context(emulator).env())
            return emulator

        for vendor, tasks in ((Exa(), 2), (Tavily(), 1), (Linkup(), 0)):
            knowing(serve(vendor), tasks)
        models = Models(serve)
        sweep = evalcore.run(overrides)

    summary = sweep.summary
    assert sweep.complete
    scores = {cell.partition("_")[0]: score for cell, score in zip(summary.cell, summary.score, strict=True)}
    assert scores == {"exa": 1, "tavily": 0.5, "linkup": 0}
    assert summary["model_cost_usd"].sum(skipna=False) == models.bill


if __name__ == "__main__":
    check_in_the_namespace(json.loads(sys.argv[1]))
