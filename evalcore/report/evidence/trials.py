"""A vendor's failed calls and lost trials as plain data.

Each field is chosen by name, so one that the records gain later is not sent unseen. Model calls, tool
calls and a trial's own error are never taken: they hold the user's prompts and their agent's output.
Nor are the gold, or the answer, score and reason that give it away: a vendor may meet the question again.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from evalcore.records import Call, SentRequest, Try
from evalcore.report.evidence.scrubbing import without_any_path
from evalcore.report.evidence.vendors import Setup
from evalcore.results.trouble import is_empty_search
from evalcore.store.reader import Store

WITHHELD = "[private]"


def trials_to_send(setup: Setup, store: Store) -> Iterator[dict[str, Any]]:
    """One at a time. A lost trial has all of its vendor calls, and any other only those that had trouble."""
    lost = setup.listed_losses()
    calls = setup.calls
    had_trouble = calls["fault"].notna() | (calls["retries"] > 0) | is_empty_search(calls)
    chosen = calls[had_trouble | (calls["used"] & calls["slot"].isin(lost))]
    call_ids = defaultdict(list)
    for slot, call_id in zip(chosen["slot"], setup.cell.call_ids[chosen.index], strict=True):
        call_ids[slot].append(call_id)

    tasks = setup.cell.tasks
    for slot in sorted({*lost, *call_ids}):
        repeat, position = divmod(slot, len(tasks))
        trial = setup.cell.trial_rows[slot]
        data: dict[str, Any] = {"setup": setup.number, "task": position + 1, "repeat": repeat + 1}
        if slot in lost:
            data["question"] = _unless_private(setup, tasks[position].question)
            data["cause"] = lost[slot] or None
        used = trial.calls if trial else ()
        data["calls"] = [_call(setup, call, call.id in used) for call in store.read_calls(call_ids[slot])]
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
    return _unless_private(setup, error if status else without_any_path(error))


def _unless_private(setup: Setup, value: Any) -> Any:
    """All of it goes, since a reply can echo a question in ways that no search would find."""
    return WITHHELD if setup.is_private and value else value
