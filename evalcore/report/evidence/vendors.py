"""What each vendor is sent: which cells are its own, and their failed calls and lost trials as plain data.

Each field is chosen by name, so one that the records gain later is not sent unseen. Model calls, tool
calls and a trial's own error are never taken: they hold the user's prompts and their agent's output.
Nor are the gold, or the answer, score and reason that give it away: a vendor may meet the question again.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from evalcore.contracts.options import lookup
from evalcore.records import Call, SentRequest, Try
from evalcore.report.sharing import PATH_MARK
from evalcore.results.cells import CellResults
from evalcore.store.vendors import backends

WITHHELD = "[private]"

# One preset can be pointed at several companies, such as a model's own search at two providers.
_TELL_COMPANIES_APART = ("backend", "base_url", "command", "model.name")

_GOLD_WAS_IN_THE_HITS = ("misread", "cut_by_budget")

_ANY_PATH = re.compile(r"""(?:file://|(?<![\w./:~-])~?)/[^\s/'"]+/[^\s'"]*|\b[A-Za-z]:\\[^\s'"]+""")

_LONGEST_FILE_NAME = 60
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Setup:
    """A cell under a number. Its label would show how it differs from other vendors' cells."""

    number: int
    cell: CellResults

    @property
    def is_private(self) -> bool:
        return self.cell.entry.private

    @property
    def grades(self) -> pd.DataFrame | None:
        """The first judge's that grades a trial by itself. A judge of pairs speaks of the other vendor."""
        for judge in self.cell.entry.judges:
            if judge.pairing is None:
                return self.cell.grades[judge.label]
        return None

    @cached_property
    def calls(self) -> pd.DataFrame:
        """All that went to the vendor, also for trials that were done again."""
        return self.cell.calls[self.cell.calls["account"] == "search"]

    def lost_slots(self) -> set[int]:
        """The planned trials that fell short of full marks."""
        if self.grades is None:
            return set()
        return set(self.grades.index[self.grades["score"] < 1])

    def listed_losses(self) -> dict[int, str]:
        """The cause of each loss that the zip shows, by slot. The others would point to the gold."""
        if self.grades is None:
            return {}
        tasks = self.cell.trials["task"].to_dict()
        causes = {}
        for slot, score, cause in self.grades[["score", "cause"]].query("score < 1").itertuples():
            task = tasks[slot]
            is_partly_gold = score > 0 and (task.gold or task.urls or task.expected)
            if not is_partly_gold and cause not in _GOLD_WAS_IN_THE_HITS:
                causes[slot] = cause
        return causes


@dataclass(frozen=True)
class Vendor:
    name: str
    file_name: str
    setups: list[Setup]


def vendors_of(cells: Iterable[CellResults]) -> list[Vendor]:
    """A race's cells are taken whole, since a call can fail on a task that the race does not count."""
    groups: dict[tuple[str, str], list[CellResults]] = defaultdict(list)
    for cell in cells:
        is_one_vendor = len(backends(cell.entry.config["vendor"])) == 1  # no vendor is sent another's calls
        if is_one_vendor and not cell.is_baseline:
            company = [lookup(cell.entry.config["vendor"], option) for option in _TELL_COMPANIES_APART]
            groups[cell.entry.names["vendor"], repr(company)].append(cell.as_planned)

    vendors: list[Vendor] = []
    for (name, _), own_cells in groups.items():
        file_name = _file_name(name, taken={vendor.file_name.lower() for vendor in vendors})
        setups = [Setup(number, cell) for number, cell in enumerate(own_cells, 1)]
        vendors.append(Vendor(name, file_name, setups))
    return vendors


def _file_name(name: str, taken: set[str]) -> str:
    """It is safe on any system, also on one that ignores case."""
    stem = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[:_LONGEST_FILE_NAME].strip("._-") or "vendor"
    if _WINDOWS_DEVICE.match(stem):
        stem = f"vendor_{stem}"
    file_name = f"{stem}.zip"
    number = 1
    while file_name.lower() in taken:
        number += 1
        file_name = f"{stem}-{number}.zip"
    return file_name


def trials_to_send(setup: Setup) -> Iterator[dict[str, Any]]:
    """One at a time. A lost trial has all of its vendor calls, and any other only those that had trouble."""
    lost = setup.listed_losses()
    calls = setup.calls
    had_trouble = calls["fault"].notna() | (calls["retries"] > 0) | calls["is_empty_search"]
    chosen = calls[had_trouble | (calls["used"] & calls["slot"].isin(lost))]
    call_ids = defaultdict(list)
    for slot, call_id in zip(chosen["slot"], chosen["id"], strict=True):
        call_ids[slot].append(call_id)

    tasks = setup.cell.tasks
    trials = setup.cell.trials["trial"].to_dict()
    first_slot = setup.cell.trials.index[0]
    for slot in sorted({*lost, *call_ids}):
        repeat, position = divmod(slot - first_slot, len(tasks))
        data: dict[str, Any] = {"setup": setup.number, "task": position + 1, "repeat": repeat + 1}
        data["task_id"] = _unless_private(setup, tasks[position].id)
        if slot in lost:
            data["question"] = _unless_private(setup, tasks[position].question)
            data["cause"] = lost[slot] or None
        used = trials[slot].calls if trials[slot] else ()
        data["calls"] = [
            _call(setup, call, call.id in used) for call in setup.cell.store.read_calls(call_ids[slot])
        ]
        yield data


def utc_time(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        return "unknown"


def _call(setup: Setup, call: Call, is_used: bool) -> dict[str, Any]:
    is_reused = call.original_started_at is not None
    last_status = call.tries[-1].status if call.tries else None
    return {
        "kind": call.kind,
        "sent_at": utc_time(call.original_started_at or call.started_at),
        "latency_ms": call.latency_ms,
        "deadline_s": call.deadline_s,
        "fault": call.fault,
        "error": _error(setup, call.error, last_status),
        "retries": call.retries,
        "reused": is_reused,
        "in_final_attempt": is_used,
        "asked_for": _unless_private(setup, call.request),
        "sent": [_request(setup, sent) for sent in call.sent],
        "tries": [_try(setup, each) for each in call.tries],
        "hits": len(call.hits) + len(call.dropped),
        "warnings": _unless_private(setup, call.warnings),
        "raw_reply": _unless_private(setup, call.raw),
        "shown_to_model": _unless_private(setup, call.shown),
    }


def _try(setup: Setup, attempt: Try) -> dict[str, Any]:
    return {
        "sent_at": utc_time(attempt.started_at),
        "latency_ms": attempt.latency_ms,
        "status": attempt.status,
        "request_id": attempt.request_id,
        "fault": attempt.fault,
        "error": _error(setup, attempt.error, attempt.status),
    }


def _request(setup: Setup, sent: SentRequest) -> dict[str, Any]:
    url = sent.url
    if url.startswith("stdio:"):  # the rest is a command on this machine
        url = "stdio"
    elif setup.is_private:  # the path may hold the query too
        url = _origin(url)
    return {"method": sent.method, "url": url, "body": _unless_private(setup, sent.body)}


def _origin(url: str) -> str:
    try:
        parts = urlsplit(url)
    except ValueError:
        return WITHHELD
    return f"{parts.scheme}://{parts.netloc}/{WITHHELD}"


def _error(setup: Setup, error: str, status: int | None) -> Any:
    """With no reply, the error was written here, and may quote a plugin or a server's program."""
    return _unless_private(setup, error if status else _ANY_PATH.sub(PATH_MARK, error))


def _unless_private(setup: Setup, value: Any) -> Any:
    """All of it goes, since a reply can echo a question in ways that no search would find."""
    return WITHHELD if setup.is_private and value else value
