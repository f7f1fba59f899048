"""Measure evalcore beside a bare loop and Inspect AI. Name sections to run only those.

python benchmarks/run.py [cpu] [latency] [wall] [commands] [size] [scale] [gateway]

It exits with 1 if a target is missed.
"""

import json
import sys
from statistics import median, quantiles

from commands import commands
from harness import (
    CLIENTS,
    HERE,
    Target,
    bytes_from_vendors,
    bytes_on_disk,
    measure,
    rows,
    run,
    servers,
)


def cpu():
    """CPU per trial, ms: (1,000 trials - 10 trials) / 990, servers with no delay, median of 5."""

    def cpu_s(trials, tool, *overrides):
        with run(tool, trials, 32, env, "max_lag_ms=null", *overrides) as (usage, _):
            return usage.cpu_s

    # litellm has code for each family of models, so it also calls the one in inspect_task.py.
    cases = {
        "floor": ["floor"],
        "http": ["http", "model=gpt-4.1"],
        "litellm": ["litellm", "model=gpt-4.1"],
        "inspect": ["inspect"],
        "litellm, default model": ["litellm"],
    }
    runs = {name: [] for name in cases}
    with servers(0, 0) as env:
        for _ in range(5):  # the cases take turns, because a shared machine's speed drifts
            for name, case in cases.items():
                runs[name].append(1000 * (cpu_s(1000, *case) - cpu_s(10, *case)) / 990)
    ms = {name: median(runs[name]) for name in cases}
    for name in cases:
        ratios = f"{ms[name] / ms['floor']:.1f} x the floor, {ms[name] / ms['inspect']:.1%} of Inspect"
        yield f"{name:22} {ms[name]:5.1f}  {ratios}; runs: {[round(each, 1) for each in runs[name]]}"
    yield Target("http's CPU over Inspect AI's", ms["http"] / ms["inspect"], 1 / 6)
    yield Target("litellm's CPU over Inspect AI's", ms["litellm"] / ms["inspect"], 0.5)


def latency():
    """A 200 ms search as each tool reports it, p50 / p95 in ms, with a 300 ms model."""
    cases = [("floor", 256), ("inspect", 256)]
    cases += [(client, concurrency) for client in CLIENTS for concurrency in (16, 64, 256, 1024)]
    our_p50s = []
    our_p95s = []
    with servers(300, 200) as env:
        for tool, concurrency in cases:
            trials = min(2000, max(200, 4 * concurrency))
            with run(tool, trials, concurrency, env) as (_, folder):
                if tool in CLIENTS:
                    times = [call["latency_ms"] for call in rows(folder, "search")]
                else:
                    times = json.loads((folder / "latencies.json").read_text())
            p50 = median(times)
            p95 = quantiles(times, n=20)[-1]
            if tool in CLIENTS:
                our_p50s.append(p50)
                our_p95s.append(p95)
            yield f"{tool:8} at {concurrency:4}: {p50:.0f} / {p95:.0f}"
    yield Target("evalcore's worst p50 in ms", max(our_p50s), 210)
    yield Target("evalcore's worst p95 in ms", max(our_p95s), 240)


def wall():
    """Wall time after start-up for 640 trials at concurrency 32: 300 ms model, 200 ms search."""
    ideal_s = 640 / 32 * (3 * 0.3 + 2 * 0.2)
    with servers(300, 200) as env:
        for tool in CLIENTS:
            with run(tool, 640, 32, env) as (_, folder):
                trials = list(rows(folder, "trial"))
            took_s = max(t["ended_at"] for t in trials) - min(t["started_at"] for t in trials)
            yield f"{tool:8} {took_s:.1f} s, {took_s / ideal_s - 1:.1%} over the ideal {ideal_s:.0f} s"


def size():
    """A folder's size beside the bytes that the vendor sent, on real prose."""
    with servers(0, 0) as env:
        for trials in (500, 5_000):
            with run("http", trials, 32, env, "max_lag_ms=null") as (_, folder):
                sent = bytes_from_vendors(folder)
                whole = bytes_on_disk(folder / "sweep")
                records = bytes_on_disk(folder / "sweep" / "records")
            yield (
                f"{trials:6} trials: sent {sent / 1e6:.1f} MB, whole folder {whole / 1e6:.1f} MB, "
                f"records {records / 1e6:.1f} MB ({records / sent:.2f} of what was sent)"
            )
            yield Target(f"a whole folder of {trials:,} trials over what was sent", whole / sent, 1)


def scale():
    """Ten times the trials, with model.client=http and servers with no delay."""
    summary = [sys.executable, "-c", "import evalcore; evalcore.load('sweep').summary"]
    with servers(0, 0) as env:
        for trials in (5_000, 50_000):
            with run("http", trials, 32, env, "max_lag_ms=null") as (usage, folder):
                stored_mb = bytes_on_disk(folder / "sweep" / "records") / 1e6
                summary_s = median(measure(summary, folder).wall_s for _ in range(3))
            sizes = f"peak {usage.peak_mib:.0f} MiB for {stored_mb:.0f} MB of records"
            yield f"{trials:6} trials: {usage.wall_s:.1f} s, {sizes}, summary in {summary_s:.1f} s"
    yield Target("the time to load the summary of 50,000 trials in s", summary_s, 6)
    yield Target("the peak memory of 50,000 trials in MB", usage.peak_mib * 2**20 / 1e6, 750)


def gateway():
    """An agent's wait beyond the vendor's own latency, its CPU, and a 200 ms search with 16 agents; in ms."""

    def agents(name, trials, *overrides):
        solver = ["solver=function", f"solver.function={HERE / 'agents.py'}:{name}"]
        return run("http", trials, 16, env, *solver, "solver.hosts.tavily=search.test", *overrides)

    def cpu_s(trials):
        solver = ["solver=function", f"solver.function={HERE / 'openai_agent.py'}:answer"]
        with run("http", trials, 2, env, *solver) as (usage, _):
            return usage.cpu_s

    with servers(0, 0) as env:
        for name in ("exa", "tavily", "mcp", "proxy"):
            with agents("timed", 1, f"solver.env.FORMAT={name}", "budget.searches=1000") as (_, folder):
                (trial,) = rows(folder, "trial")
                vendors_ms = [call["latency_ms"] for call in rows(folder, "search")]
            waits_ms = json.loads(trial["answer"])
            added = [wait - vendors for wait, vendors in zip(waits_ms, vendors_ms, strict=True)]
            yield f"{name:8} adds {median(added):.2f} / {quantiles(added, n=20)[-1]:.2f} (p50 / p95)"
        yield Target("what the proxy adds to a search in ms", median(added), 5)
        yield Target(
            "the CPU of a trial that imports openai in ms", 1000 * (cpu_s(210) - cpu_s(10)) / 200, 50
        )
    with servers(0, 200) as env, agents("blocking", 64) as (_, folder):
        times = [call["latency_ms"] for call in rows(folder, "search")]
        trials = list(rows(folder, "trial"))
    starts = [trial["started_at"] for trial in trials]
    most = max(sum(t["started_at"] <= start < t["ended_at"] for t in trials) for start in starts)
    yield f"{len(times)} searches, with up to {most} agents at once"
    yield Target("the p50 with busy agents in ms", median(times), 210)
    yield Target("the p95 with busy agents in ms", quantiles(times, n=20)[-1], 240)


def main(names):
    sections = {section.__name__: section for section in (cpu, latency, wall, commands, size, scale, gateway)}
    if not set(names) <= set(sections):
        sys.exit(f"The sections are: {', '.join(sections)}.")
    missed = []
    for name in names or sections:
        print(sections[name].__doc__, flush=True)
        for line in sections[name]():
            print(f"  {line}", flush=True)
            if isinstance(line, Target) and line.missed:
                missed.append(line)
    if missed:
        sys.exit("\n".join(["", *map(str, missed)]))


if __name__ == "__main__":
    main(sys.argv[1:])
