"""Running one tool against the emulators, and reading what it used and what it stored."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
INSPECT = ["inspect-ai==0.3.298", "openai", "aiohttp"]
EVALCORE = [sys.executable, "-m", "evalcore"]
CLIENTS = ["http", "litellm"]


class Usage(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mib: float


class Target(NamedTuple):
    """A section yields these among its lines of text."""

    name: str
    measured: float
    at_most: float

    @property
    def missed(self):
        return self.measured > self.at_most

    def __str__(self):
        outcome = "MISSED" if self.missed else "met"
        return f"{outcome}: {self.name} is {self.measured:.3g}, and the target is at most {self.at_most:.3g}"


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
    uv = os.environ.get("UV", "uv")
    home = HERE.parent / ".tools" / "inspect"
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, home], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--compile-bytecode", "-p", home, *INSPECT], check=True)
    return home / "bin" / "python"


def sweep(folder, trials):
    """Write that many tasks, and give the overrides that run them."""
    rows = ({"question": f"How many items fit widget {n}?", "answer": "50"} for n in range(trials))
    Path(folder, "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = "dataset=file dataset.path=tasks.jsonl solver=agent judge=exact"
    return [*data.split(), "vendor=exa", "vendor.rps=null", "max_cost_usd=null", "out=sweep"]


@contextmanager
def run(tool, trials, concurrency, env, *overrides):
    """`tool` is floor, inspect, or one of evalcore's model clients. Gives its usage and its folder."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [str(trials), str(concurrency), folder]
        if tool == "floor":
            command = [sys.executable, HERE / "floor.py", *arguments]
        elif tool == "inspect":
            command = [inspect_python(), HERE / "inspect_task.py", *arguments]
        else:
            options = [f"model.client={tool}", f"concurrency={concurrency}", *overrides]
            command = [*EVALCORE, *sweep(folder, trials), *options]
        yield measure(command, folder, env), Path(folder)


def rows(folder, kind):
    """A run's rows of one kind, such as `trial`, or its calls of one kind, such as `search`."""
    for path in folder.glob("sweep/records/*.jsonl"):
        with path.open("rb") as file:
            for row in map(json.loads, file):
                if kind in (row["record"], row.get("kind")):
                    yield row


def bytes_on_disk(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def bytes_from_vendors(folder):
    """The bodies of the vendor's replies, as the sweep has stored them."""
    from evalcore.store.reader import Store  # late, since a child's peak memory starts from ours

    records = Store(folder / "sweep")
    return sum(len(records.read_calls([row["id"]])[0].raw.encode()) for row in rows(folder, "search"))
