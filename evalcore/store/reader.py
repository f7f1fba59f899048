"""Reading a folder. Only an index stays in memory; a call's text is read when it is asked for."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple

from pydantic_core import from_json

from evalcore.bulk import in_bulk
from evalcore.errors import Refusal
from evalcore.identity import verdict_key
from evalcore.records import Call, Status, Task, Trial, Verdict
from evalcore.store.manifest import CellEntry, JudgeEntry, check_format, read_manifest, read_tasks


class CallRow(NamedTuple):
    """A call without its text."""

    id: str
    trial: str
    verdict: str | None
    kind: str
    started_at: float
    latency_ms: float
    lag_ms: float
    retries: int
    cost_usd: float | None
    input_tokens: int | None
    output_tokens: int | None
    fault: str | None
    hits: int  # kept
    shown_chars: int
    finish_reason: str | None
    warnings: tuple[str, ...]
    deadline_s: float | None
    wait_ms: float  # all its tries together, without our own queueing and back-off
    possibly_billed_tries: int
    possibly_billed_usd: float | None  # None if any of those tries has no known price
    path: Path
    offset: int


class Slot(NamedTuple):
    """A planned trial, with its record if it has one."""

    task: Task
    repeat: int
    key: str
    trial: Trial | None

    @property
    def finished(self) -> bool:
        return self.trial is not None and self.trial.status != Status.UNSCORED


class Records:
    """An index of a folder's records, which may be empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.calls: dict[str, CallRow] = {}  # by id
        self.trials: dict[str, Trial] = {}  # the last of each key
        self._verdicts: dict[str, Verdict] = {}
        self._read: dict[Path, tuple[int, int]] = {}  # bytes and lines
        self.refresh()

    @in_bulk()
    def refresh(self) -> list[CallRow | Trial | Verdict]:
        """Take in what has been written since the last look, and return it."""
        paths = sorted((self.folder / "records").glob("*.jsonl"))
        return [record for path in paths for record in self._scan(path)]

    def slots(self, cell: CellEntry, tasks: list[Task]) -> Iterator[Slot]:
        """Every trial that a cell plans, repeat by repeat. Repeats count from 0."""
        for repeat in range(cell.repeats):
            for task in tasks:
                key = cell.trial_key(task, repeat)
                yield Slot(task, repeat, key, self.trials.get(key))

    def verdict(self, slot: Slot, judge: JudgeEntry) -> Verdict | None:
        """A judge's last word on a slot's present trial and present gold."""
        verdict = self._verdicts.get(verdict_key(slot.key, judge.key, slot.task))
        return verdict if verdict and slot.trial and verdict.trial_id == slot.trial.id else None

    def read_calls(self, ids: Iterable[str]) -> list[Call]:
        """Whole calls, such as a trial's or a verdict's `calls`."""
        calls = []
        for row in (self.calls[call_id] for call_id in ids):
            with row.path.open("rb") as file:
                file.seek(row.offset)
                data = from_json(file.readline())
            del data["format"], data["record"]
            calls.append(Call.model_validate(data))
        return calls

    def spent_usd(self) -> float:
        """All known spend, including unfinished trials and those that the plan no longer holds."""
        return sum(call.cost_usd or 0 for call in self.calls.values())

    def possibly_billed_usd(self) -> float:
        """The likely cost of the failed tries that a service may have billed."""
        return sum(call.possibly_billed_usd or 0 for call in self.calls.values())

    def _scan(self, path: Path) -> Iterator[CallRow | Trial | Verdict]:
        offset, number = self._read.get(path, (0, 0))
        try:
            file = path.open("rb", buffering=1 << 20)
        except FileNotFoundError:  # a writer removed it, having written nothing
            return
        with file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):  # torn by a crash, or still being written
                    break
                number += 1
                try:
                    if not line.isspace():
                        yield self._index(from_json(line, cache_strings="keys"), path, offset)
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    fix = "Restore the file, or delete that line and resume."
                    raise Refusal(f"{path}, line {number}, is damaged. {fix}") from error
                offset += len(line)
        self._read[path] = offset, number

    def _index(self, data: dict[str, Any], path: Path, offset: int) -> CallRow | Trial | Verdict:
        check_format(data.pop("format"), path)
        kind = data.pop("record")
        if kind == "call":
            row = self.calls[data["id"]] = _call_row(data, path, offset)
            return row
        if kind == "verdict":
            verdict = self._verdicts[data["key"]] = Verdict.model_validate(data)
            return verdict
        trial = Trial.model_validate(data)
        if not all(call_id in self.calls for call_id in trial.calls):  # a damaged line was deleted
            trial = trial.model_copy(
                update={"status": Status.UNSCORED, "error": "A call is lost.", "calls": ()}
            )
        self.trials[trial.key] = trial
        return trial


def _call_row(data: dict[str, Any], path: Path, offset: int) -> CallRow:
    usage = data["usage"] or {}
    tries = data.get("tries") or [{"latency_ms": data["latency_ms"], "possibly_billed": False}]
    possible_costs = [each["possible_cost_usd"] for each in tries if each["possibly_billed"]]
    return CallRow(
        data["id"],
        intern(data["trial"]),
        data["verdict"],
        intern(data["kind"]),
        data["started_at"],
        data["latency_ms"],
        data["lag_ms"],
        data["retries"],
        data["cost_usd"],
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        data["fault"],
        min(len(data["hits"]), data["kept_hits"]),
        len(data["shown"]),
        data["finish_reason"],
        tuple(data.get("warnings", ())),
        data.get("deadline_s"),
        sum(each["latency_ms"] for each in tries),
        len(possible_costs),
        None if None in possible_costs else sum(possible_costs),
        path,
        offset,
    )


class Store(Records):
    """A sweep's folder: its records, and the manifest that says which of them count."""

    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self._tasks = {name: read_tasks(folder, name) for name in {c.tasks for c in self.manifest.cells}}
        super().__init__(folder)

    def tasks(self, cell: CellEntry) -> list[Task]:
        return self._tasks[cell.tasks]
