"""Older folders, read as if they had the present format. No other module knows of them.

Their records are never rewritten. `sweep.json` is, when the sweep is continued.

Format 1 has each call whole on its line. A chat there continues whichever chat came before it, and quotes a
call by its position among the calls that its trial, or its verdict, had made so far. Format 2 has the present
rows, and differs only in `sweep.json`.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalcore.errors import Fault, Refusal
from evalcore.records import Call

FORMAT = 3

_LOST = "lost"  # the id of no call
_DEADLINE = re.compile(r"no reply within (\S+) s")


def check_format(version: int, path: Path) -> None:
    if version > FORMAT:
        raise Refusal(
            f"{path} has format {version}, and this evalcore reads up to {FORMAT}. Upgrade evalcore."
        )


def migrate_manifest(manifest: dict[str, Any]) -> None:
    if manifest["format"] < 3:
        manifest["races_by_vendor"] = bool(manifest["settings"].get("race"))
    for cell in manifest["cells"]:
        if manifest["format"] < 3:
            cell["predates_conditions"] = True
        cell.pop("first_deadlines_s", None)
        if cell.get("baseline") is None:
            cell["baseline"] = cell["config"]["vendor"].get("backend") == "none"


class _SeenCall(NamedTuple):
    file: str
    kind: str
    fault: str | None


class RowMigration:
    """It is given a folder's rows in the order in which they were written."""

    def __init__(self) -> None:
        self._calls: dict[str, _SeenCall] = {}  # by id
        # An attempt at a trial or a verdict is the ids of its calls, in the order in which it counted them.
        self._attempts: dict[str, Sequence[str]] = {}  # by the id of each call that the attempt made
        self._latest: dict[tuple[str, str | None], tuple[str, list[str]]] = {}  # with the name of its file

    @property
    def has_unnoted_secrets(self) -> bool:
        """Whether keys may have been made from secrets that `sweep.json` has since lost without a note."""
        return bool(self._calls)

    def migrated(self, row: dict[str, Any], file: str) -> dict[str, Any]:
        if row["format"] > 1:
            return row
        if row["record"] != "call":
            self._see_end(row["calls"], file)
            return row
        self._see_call(row, file)
        return _figures(row)

    def whole_call(self, row: dict[str, Any]) -> Call | None:
        """The call that a line holds, or None if its text is in a block."""
        if row["format"] > 1:
            return None
        if row["kind"] == "chat":
            attempt = self._attempts[row["id"]]
            self._refer_by_id(row["request"], earlier=attempt[: attempt.index(row["id"])])
        return Call.model_validate(row, extra="ignore")

    def _see_call(self, row: dict[str, Any], file: str) -> None:
        owner = row["trial"], row["verdict"]
        last_file, attempt = self._latest.get(owner, (file, []))
        if last_file != file:
            # A resumed attempt played back what was paid for, most likely in the same order.
            attempt = [call_id for call_id in attempt if self._calls[call_id].fault in (None, Fault.PAGE)]
        attempt.append(row["id"])
        self._calls[row["id"]] = _SeenCall(file, row["kind"], row.get("fault"))
        self._attempts[row["id"]] = attempt
        self._latest[owner] = file, attempt

    def _see_end(self, call_ids: Sequence[str], file: str) -> None:
        """An attempt that ended has listed its calls, so their order is known."""
        for call_id in call_ids:
            if call_id in self._calls and self._calls[call_id].file == file:
                self._attempts[call_id] = call_ids

    def _refer_by_id(self, request: dict[str, Any], earlier: Sequence[str]) -> None:
        if request.get("kept"):
            # A call whose line was deleted may have been the chat.
            chats = [each for each in earlier if each not in self._calls or self._calls[each].kind == "chat"]
            request["continues"] = chats[-1] if chats else _LOST
        for message in request.get("messages", ()):
            for part in message.get("parts", ()):
                if isinstance(part, dict) and "shown" in part:
                    position = part["shown"]
                    part["shown"] = earlier[position] if position < len(earlier) else _LOST


def _figures(call: dict[str, Any]) -> dict[str, Any]:
    """The row of a whole call. Format 1 timed only the last try, and kept no hit's date."""
    usage = call["usage"] or {}
    deadline = _DEADLINE.fullmatch(call.get("error", ""))
    row = {name: value for name, value in call.items() if name not in ("raw", "shown", "request", "message")}
    return row | {
        "wait_ms": call["latency_ms"],
        "untimed_tries": call.get("retries", 0),
        "deadline_s": float(deadline[1]) if deadline else None,
        "input_tokens": usage.get("input_tokens"),
        "output_tokens": usage.get("output_tokens"),
        "hits": min(len(call["hits"]), call["kept_hits"]),
        "dates_read": False,
        "shown_chars": len(call["shown"]),
    }
