"""Measure evalcore beside a bare loop and Inspect AI. Name sections to run only those.

python benchmarks/run.py [cpu] [latency] [wall] [startup] [scale]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
INSPECT = ["inspect-ai==0.3.298", "openai", "aiohttp"]
EVALCORE = [sys.executable, "-m", "evalcore"]
CLIENTS = ["http", "litellm"]


class Usage(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def measure(command, folder, env=(), expect=0):
    clean = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    with Path(folder, "output.txt").open("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=clean | dict(env), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) != expect:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read()}")
    return Usage(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


@contextmanager
def servers(model_ms, search_ms):
    command = [sys.executable, "-m", "benchmarks.servers", str(model_ms), str(search_ms)]
    with subprocess.Popen(command, cwd=HERE.parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())


@cache
def inspect_python():
    uv, home = os.environ.get("UV", "uv"), HERE.parent / ".tools" / "inspect"
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, home], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "-p", home, *INSPECT], check=True)
    return home / "bin" / "python"


def sweep(folder, trials):
    rows = ({"question": f"How many items fit widget {n}?", "answer": "50"} for n in range(trials))
    Path(folder, "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = "dataset=file dataset.path=tasks.jsonl solver=agent judge=exact"
    return [*data.split(), "vendor=exa", "vendor.rps=null", "max_cost_usd=null", "out=sweep"]


@contextmanager
def run(tool, trials, concurrency, env, *overrides):
    """`tool` is floor, inspect, or one of evalcore's model clients. Gives its usage and its folder."""
    with tempfile.TemporaryDirectory() as folder:
        if tool in CLIENTS:
            options = [f"model.client={tool}", f"concurrency={concurrency}", *overrides]
            command = [*EVALCORE, *sweep(folder, trials), *options]
        else:
            program = [sys.executable, HERE / "floor.py"]
            program = [inspect_python(), HERE / "inspect_task.py"] if tool == "inspect" else program
            command = [*program, str(trials), str(concurrency), folder]
        yield measure(command, folder, env), Path(folder)


def records(folder, kind):
    lines = (line for path in folder.glob("sweep/records/*") for line in path.read_bytes().splitlines())
    return [record for record in map(json.loads, lines) if kind in (record["record"], record.get("kind"))]


def cpu():
    """CPU per trial, ms: (1,000 trials - 10 trials) / 990, servers with no delay, median of 3."""

    def cpu_s(tool, trials):
        with run(tool, trials, 32, env, "max_lag_ms=null") as (usage, _):
            return usage.cpu_s

    tools = ["floor", *CLIENTS, "inspect"]
    with servers(0, 0) as env:  # the tools take turns, because a shared machine's speed drifts
        rounds = [{tool: (cpu_s(tool, 1000) - cpu_s(tool, 10)) / 0.99 for tool in tools} for _ in range(3)]
    ms = {tool: median(each[tool] for each in rounds) for tool in tools}
    for tool in tools:
        ratios = f"{ms[tool] / ms['floor']:.1f} x the floor, {ms[tool] / ms['inspect']:.1%} of Inspect"
        yield f"{tool:8} {ms[tool]:5.1f}  {ratios}; runs: {[round(each[tool], 1) for each in rounds]}"


def latency():
    """A 200 ms search as each tool reports it, p50 / p95 in ms, with a 300 ms model."""
    cases = [("floor", 256), ("inspect", 256), *((c, n) for c in CLIENTS for n in (16, 64, 256, 1024))]
    with servers(300, 200) as env:
        for tool, concurrency in cases:
            with run(tool, min(2000, max(200, 4 * concurrency)), concurrency, env) as (_, folder):
                if tool in CLIENTS:
                    times = [call["latency_ms"] for call in records(folder, "search")]
                else:
                    times = json.loads((folder / "latencies.json").read_text())
            yield f"{tool:8} at {concurrency:4}: {median(times):.0f} / {quantiles(times, n=20)[-1]:.0f}"


def wall():
    """Wall time after start-up for 640 trials at concurrency 32: 300 ms model, 200 ms search."""
    ideal_s = 640 / 32 * (3 * 0.3 + 2 * 0.2)
    with servers(300, 200) as env:
        for tool in CLIENTS:
            with run(tool, 640, 32, env) as (_, folder):
                trials = records(folder, "trial")
            took_s = max(t["ended_at"] for t in trials) - min(t["started_at"] for t in trials)
            yield f"{tool:8} {took_s:.1f} s, {took_s / ideal_s - 1:.1%} over the ideal {ideal_s:.0f} s"


def startup():
    """Wall seconds, median of 5."""
    with tempfile.TemporaryDirectory() as folder:
        vendors = "vendor=glob([exa*,tavily*,par*,linkup*,nimble*,you*,brave*,serper,perp*,fire*,tiny*])"
        cells = [*sweep(folder, 100), vendors, "model=gpt-4.1,gpt-5.6-sol,claude-sonnet-4-6"]
        cases = {"--help": ["--help"], "list": ["list"], "missing key": ["-m", "vendor=exa,tavily"]}
        for name, args in (cases | {"plan": ["plan", *cells]}).items():
            expect = 2 if name == "missing key" else 0
            wall_s = median(measure(EVALCORE + args, folder, expect=expect).wall_s for _ in range(5))
            yield f"{name:12} {wall_s:.2f}"
        yield next(line for line in Path(folder, "output.txt").read_text().splitlines() if "cells," in line)


def scale():
    """Ten times the trials, with model.client=http and servers with no delay."""
    summary = [sys.executable, "-c", "import evalcore; evalcore.load('sweep').summary"]
    with servers(0, 0) as env:
        for trials in (5_000, 50_000):
            with run("http", trials, 32, env, "max_lag_ms=null") as (usage, folder):
                stored_mb = sum(path.stat().st_size for path in folder.glob("sweep/records/*")) / 1e6
                summary_s = measure(summary, folder).wall_s
            sizes = f"peak {usage.peak_mb:.0f} MB for {stored_mb:.0f} MB of records"
            yield f"{trials:6} trials: {usage.wall_s:.1f} s, {sizes}, summary in {summary_s:.1f} s"


if __name__ == "__main__":
    sections = {section.__name__: section for section in (cpu, latency, wall, startup, scale)}
    for name in sys.argv[1:] or sections:
        print(sections[name].__doc__, flush=True)
        for line in sections[name]():
            print(f"  {line}", flush=True)
