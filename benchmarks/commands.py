"""What a user waits for in each command and Python call, on a small input and a large one."""

import csv
import random
import shutil
import sys
import tempfile
from itertools import chain
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median

from harness import EVALCORE, Target, measure, servers, sweep

IMPORT_PANDAS = [sys.executable, "-c", "import pandas"]
TIMES = 3
WORDS = topics["types"].split()
READER = ["solver=rag", "model.client=http", "max_lag_ms=null"]
GRID = ["budget.hits=range(1,26)", "vendor.params.type=fast,auto"]
MANY_CELLS = [
    "vendor=glob([exa*,tavily*,par*,linkup*,nimble*,you*,brave*,serper,perp*,fire*,tiny*])",
    "model=gpt-4.1,gpt-5.6-sol,claude-sonnet-4-6",
]
LARGE_FILE = ["vendor=exa,tavily", "dataset=file", "dataset.path=large.csv"]


def commands():
    """CPU as a multiple of `import pandas`, which is timed just before each run; median of 3."""
    with tempfile.TemporaryDirectory() as folder, servers(0, 0) as env:
        env |= {"TAVILY_API_KEY": "tvly-unused", "EVALCORE_CACHE": f"{folder}/cache"}
        write_inputs(Path(folder), env)

        def timed(name, command, at_most=None, most_mb=None, expect=0, on_a_copy_of=None, also=()):
            runs = []
            for _ in range(TIMES):
                if on_a_copy_of:
                    shutil.rmtree(Path(folder, "copy"), ignore_errors=True)
                    shutil.copytree(Path(folder, on_a_copy_of), Path(folder, "copy"))
                unit = measure(IMPORT_PANDAS, folder)
                runs.append((unit, measure(command, folder, env | dict(also), expect)))
            imports = median(usage.cpu_s / unit.cpu_s for unit, usage in runs)
            peak_mb = max(usage.peak_mib for _, usage in runs) * 2**20 / 1e6
            cpu_s = median(usage.cpu_s for _, usage in runs)
            yield f"{name:42} {imports:5.1f} ({cpu_s:.1f} s, {peak_mb:.0f} MB)"
            if at_most:
                yield Target(name, imports, at_most)
            if most_mb:
                yield Target(f"{name}, in MB", peak_mb, most_mb)

        def cli(*arguments):
            return [*EVALCORE, *arguments]

        def python(code):
            return [sys.executable, "-c", f"import evalcore; {code}"]

        yield from timed("--help", cli("--help"))
        yield from timed("list", cli("list"), at_most=2)
        yield from timed("list sweeps", cli("list", "sweeps", "100"))
        yield from timed("refusing a missing key", cli("vendor=exa,brave"), expect=2)
        yield from timed("the demo", cli())
        yield from timed("selftest", cli("selftest"))
        yield from timed(
            "plan of 87 cells", cli("plan", "dataset=file", "dataset.path=small.csv", *MANY_CELLS)
        )
        yield from timed("plan limit=100 of 200,000 rows", cli("plan", *LARGE_FILE, "limit=100"), 8, 300)
        yield from timed("refusing all 200,000 rows", cli(*LARGE_FILE, "limit=null"), at_most=12, expect=2)
        yield from timed("tasks limit=100 of 200,000 rows", cli("tasks", *LARGE_FILE, "limit=100"))
        yield from timed("import-config", cli("import-config", "config.json", "--force"))
        yield from timed("evalcore.run() of the demo", python("evalcore.run()"))
        for count in (10, 1000):
            drafting = ["--documents", "copy", "--count", str(count), "model.client=http"]
            generate = cli("generate", "copy/fresh.jsonl", *drafting)
            yield from timed(f"generate {count:,} questions", generate, on_a_copy_of="documents")
        yield from timed("idle resume of 100 trials", cli("resume", "100/sweep"), at_most=3)
        yield from timed("idle resume of 10,000 trials", cli("resume", "10,000/sweep"))
        yield from timed("report on 50 cells of 20 trials", cli("report", "grid/sweep"), at_most=5)
        for size in ("100", "10,000"):
            stored, later = f"{size}/sweep", f"{size} later/sweep"
            rejudge = cli("rejudge", "copy", "judge=contains")
            at_most = 10 if size == "10,000" else None
            yield from timed(f"rejudge of {size} trials", rejudge, at_most, on_a_copy_of=stored)
            yield from timed(f"report on {size} trials", cli("report", stored))
            yield from timed(f"show, of {size} trials", cli("show", stored, "widget 7?"))
            yield from timed(f"label, of {size} trials", cli("label", "copy"), on_a_copy_of=stored)
            yield from timed(f"compare, of {size} trials", cli("compare", stored, later))
            yield from timed(f"trend, of {size} trials", cli("trend", stored, later))
            yield from timed(f"export of {size} trials", cli("export", "copy", "--format", "evidence"))
            yield from timed(f"decide on {size} scores", cli("decide", f"{size}/scores.csv"))
            yield from timed(f"load().summary of {size} trials", python(f"evalcore.load('{stored}').summary"))
            yield from timed(f"load().hits of {size} trials", python(f"evalcore.load('{stored}').hits"))
            compare = python(f"evalcore.compare('{stored}', '{later}').passed")
            yield from timed(f"evalcore.compare() of {size} trials", compare)
            decide = python(f"import pandas; evalcore.decide(pandas.read_csv('{size}/scores.csv'))")
            yield from timed(f"evalcore.decide() on {size} scores", decide)
            key = {"BRAINTRUST_API_KEY": env["KEY_FOR_PUSH"]}
            yield from timed(f"push of {size} trials", cli("push", "copy"), on_a_copy_of=stored, also=key)


def write_inputs(folder, env):
    rng = random.Random(0)
    (folder / "config.json").write_text('{"exa": {"type": "fast"}, "tavily": {"max_results": 3}}')
    (folder / "documents").mkdir()
    for n in range(1000):
        text = f"crane{n} {' '.join(random.Random(n).choices(WORDS, k=500))} It is 41 metres."
        (folder / "documents" / f"{n}.txt").write_text(text)
    for name, rows in (("small", 100), ("large", 200_000)):
        questions = ((f"{' '.join(rng.choices(WORDS, k=14))} {n}?", rng.choice(WORDS)) for n in range(rows))
        write_csv(folder / f"{name}.csv", ["question", "answer"], questions)
    sweeps = [(f"{tasks:,}{when}", tasks, []) for tasks in (100, 10_000) for when in ("", " later")]
    for name, tasks, overrides in (*sweeps, ("grid", 20, GRID)):
        own = folder / name
        own.mkdir()
        measure([*EVALCORE, *sweep(own, tasks), *READER, *overrides], own, env)
        scores = ((task, vendor, rng.randrange(2)) for task in range(tasks // 4) for vendor in "abcd")
        write_csv(own / "scores.csv", ["task", "vendor", "score"], scores)


def write_csv(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(chain([header], rows))
