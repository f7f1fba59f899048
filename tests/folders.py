"""Writes a sweep's folder from a description of its results, for cases that are worked out by hand."""

import csv
import itertools
from dataclasses import dataclass, field
from pathlib import Path

from evalcore import Sweep
from evalcore.identity import digest, verdict_key
from evalcore.records import Call, Grade, Hit, Task, Trial, Usage, Verdict
from evalcore.settings import Settings
from evalcore.store.cells import tasks_text, write_tasks
from evalcore.store.manifest import CellEntry, JudgeEntry, Manifest, write_manifest
from evalcore.store.writer import Writer


@dataclass
class Run:
    """One trial. `status="missing"` leaves it unwritten, and a number stands for `Run(score)`."""

    score: float | None = 1
    status: str = "ok"
    answer: str | None = None
    error: str = ""
    cause: str | None = None
    flags: tuple = ()
    scores: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)
    others: dict = field(default_factory=dict)  # further judges' scores, by label
    calls: list | None = None  # fields of each call, in place of the cell's usual search and chat


@dataclass
class Cell:
    """`runs` has an item for each task: a run, or a list with one for each repeat."""

    vendor: str
    runs: list
    label: str = ""
    dataset: str = "quiz"
    model: str = "reader"
    budget: str = "search_only"
    solver: str = "rag"
    judges: tuple = ("exact",)
    search_usd: float | None = 0.005
    model_usd: float | None = 0.001
    latency_ms: float = 200
    lag_ms: float = 0
    private: bool = False
    judge_asks_a_model: bool = False
    tasks: list | None = None
    dataset_tasks: int | None = None

    def usual_calls(self):
        hits = (Hit(url="https://example.com", text="x" * 40),)
        search = {"kind": "search", "cost_usd": self.search_usd, "latency_ms": self.latency_ms}
        search |= {"lag_ms": self.lag_ms, "hits": hits, "kept_hits": 1, "shown": "x" * 40}
        usage = Usage(input_tokens=900, output_tokens=100)
        chat = {"kind": "chat", "cost_usd": self.model_usd, "usage": usage, "latency_ms": 1000}
        chat["request"] = {"kept": 0, "messages": []}
        return [chat] if self.vendor == "none" else [search, chat]


def task(number, **fields):
    usual = {"id": f"t{number}", "question": f"Question {number}?", "gold": ("right",), "row": number}
    return Task(**usual | fields)


def write_sweep(cells, folder="sweep", at=0, **settings):
    """`at` is when it ran, in seconds."""
    folder = Path(folder)
    folder.mkdir(parents=True)
    writer = Writer(folder, 1)
    entries = [_write_cell(folder, writer, cell, at) for cell in cells]
    writer.close()
    about = {"id": folder.name, "name": folder.name, "created_at": at, "commands": [["-m", "vendor=a,b"]]}
    write_manifest(folder, Manifest(**about, settings=Settings(**settings), cells=entries))
    return folder


def _write_cell(folder, writer, cell, at):
    runs = [item if isinstance(item, list) else [item] for item in cell.runs]
    tasks = cell.tasks or [task(number) for number in range(len(runs))]
    write_tasks(folder, tasks)
    names = {axis: getattr(cell, axis) for axis in ("dataset", "vendor", "model", "budget", "solver")}
    entry = CellEntry(
        id=digest(names),
        label=cell.label or cell.vendor,
        names=names,
        variants=names,
        options={axis: {} for axis in names},
        config={axis: {"name": name} for axis, name in names.items()}
        | {"vendor": {"name": cell.vendor, "backend": cell.vendor}},
        overrides={},
        setup=digest(names),
        budget={},
        judges=[JudgeEntry(label=name, key=name, config={"plugin": name}) for name in cell.judges],
        tasks=tasks_text(tasks)[0],
        dataset_tasks=cell.dataset_tasks,
        repeats=len(runs[0]),
        private=cell.private,
        baseline=cell.vendor == "none",
    )
    for repeat, number in itertools.product(range(entry.repeats), range(len(tasks))):
        run = runs[number][repeat]
        run = run if isinstance(run, Run) else Run(run)
        if run.status != "missing":
            _write_trial(writer, cell, entry, tasks[number], repeat, run, at)
    return entry


def _write_trial(writer, cell, entry, task, repeat, run, at):
    key, times = entry.trial_key(task, repeat), {"started_at": at, "ended_at": at + 1}
    blank = {"trial": key, "digest": "", "started_at": 0, "latency_ms": 0, "request": {}}
    made = cell.usual_calls() if run.calls is None else run.calls
    calls = [Call(id=writer.new_id(), **blank | fields) for fields in made]
    answer = ("right" if run.score else f"{cell.vendor}'s guess") if run.answer is None else run.answer
    ids = [call.id for call in calls if not call.verdict]
    outcome = {"status": run.status, "answer": answer, "error": run.error, "calls": ids}
    trial = Trial(id=writer.new_id(), key=key, task_id=task.id, repeat=repeat, **outcome, **times)
    for record in (*calls, trial):
        writer.append(record)
    grades = {label: Grade(score=score) for label, score in run.others.items()}
    grades[cell.judges[0]] = Grade(score=run.score, reason=answer, scores=run.scores, details=run.details)
    for label, grade in grades.items() if run.status != "unscored" else ():
        outcome = {"grade": grade, "cause": run.cause, "flags": run.flags, "trial_id": trial.id}
        if cell.judge_asks_a_model:
            chat = {"kind": "chat", "verdict": label, "cost_usd": 0, "request": {"kept": 0, "messages": []}}
            call = Call(id=writer.new_id(), **blank | chat)
            writer.append(call)
            outcome["calls"] = [call.id]
        writer.append(Verdict(id=writer.new_id(), key=verdict_key(key, label, task), **outcome, **times))


def load(*cells, **settings):
    return Sweep(write_sweep(cells, **settings))


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
