"""The package works once installed outside the checkout. `make wheel` runs the first of these."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.emulators.mcp_servers import TavilyMcp
from tests.scenarios import row

ROOT = Path(__file__).parent.parent
ONLINE = dict(os.environ)  # installing needs the package index, which the tests' own environment bars

pytestmark = pytest.mark.opt_in

SERVICE = """
import json, os, httpx
from http.server import BaseHTTPRequestHandler, HTTPServer

class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["question"]
        reply = httpx.post(os.environ["TAVILY_BASE_URL"] + "/search", json={"query": question})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply.json()["results"][0]["content"].encode())

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Agent).serve_forever()
"""


def uv(*args):
    subprocess.run([ONLINE.get("UV", "uv"), "-q", *args], env=ONLINE, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_two_agents_and_an_mcp_vendor(exa, openai, serve, questions, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        uv("build", "--out-dir", "dist", ROOT)
        (package,) = Path("dist").glob("*.whl")
        top_level = {name.partition("/")[0] for name in zipfile.ZipFile(package).namelist()}
        assert {name for name in top_level if not name.endswith(".dist-info")} == {"evalcore"}
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", package)

    def run(*args):
        return subprocess.run(
            ["env/bin/evalcore", *args], check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    run("experiment=demo", "out=demo")
    assert row("local", "demo")["rank"] == 1
    run(*questions(), "vendor=exa", "judge=exact", "solver=agent")
    assert row()["score"] == 1

    agent = ["solver=function", f"solver.function={ROOT / 'examples' / 'no_key.py'}:answer"]
    run(*questions(), "vendor=exa", "judge=contains", *agent, "out=agent")
    assert row(folder="agent")["score"] == 1

    Path("service.py").write_text(SERVICE)
    service = ["solver=service", "solver.run=env/bin/python service.py", "solver.has_model=false"]
    run(*questions(), "vendor=exa", "judge=contains", *service, "out=service")
    assert row(folder="service")["score"] == 1

    server = serve(TavilyMcp())
    run(
        *questions(),
        "vendor=mcp_tavily",
        f"vendor.command={json.dumps(server.command())}",
        "judge=exact",
        "out=mcp",
    )
    assert row(folder="mcp")["score"] == 1
    assert len(server.calls) == 3

    run("selftest")
    run("plan", "experiment=coding_search_fetch", "dataset=stdlib_tickets")
