"""Reading format 1 as if it were format 2. Its files are never rewritten.

Format 1 has each call whole on its line. A chat there continues whichever chat came before it, and quotes
a call by its position among the calls that its trial, or its verdict, had made so far.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from pydantic_core import from_json

from evalcore.errors import Fault, Refusal
from evalcore.records import Call
from evalcore.store.manifest import CellEntry
from evalcore.store.schema import AnyRow, CallRow, TrialRow, VerdictRow

_LOST = "lost"  # the id of no call


def is_baseline(cell: CellEntry) -> bool:
    """Whether a cell's vendor has no abilities. Format 1 does not say, so there the plugin's name decides."""
    if cell.baseline is not None:
        return cell.baseline
    return cell.config["vendor"].get("backend") == "none"


def read_row(line: bytes, at: int) -> AnyRow:
    """A line as a row. A call's `text_at` is then the position of the line itself."""
    data = from_json(line, cache_strings="keys")
    if data["record"] == "call":
        usage = data["usage"] or {}
        data["wait_ms"] = data["latency_ms"]
        data["input_tokens"] = usage.get("input_tokens")
        data["output_tokens"] = usage.get("output_tokens")
        data["hits"] = min(len(data["hits"]), data["kept_hits"])
        data["shown_chars"] = len(data["shown"])
        data["text_at"] = at
    row: AnyRow = msgspec.convert(data, AnyRow)
    return row


class Format1Calls:
    """Whole calls from format 1's lines, with each reference by position turned into one by id."""

    def __init__(self, calls: Mapping[str, CallRow]) -> None:
        self._calls = calls
        # An attempt at a trial or a verdict is the ids of its calls, in the order in which it counted them.
        self._attempts: dict[str, Sequence[str]] = {}  # by the id of each call that the attempt made
        self._latest: dict[tuple[str, str | None], tuple[str, list[str]]] = {}  # with the name of its file

    @property
    def has_calls(self) -> bool:
        return bool(self._attempts)

    def see(self, rows: Sequence[AnyRow], file: str) -> None:
        for row in rows:
            if isinstance(row, CallRow):
                self._see_call(row)
            elif isinstance(row, TrialRow | VerdictRow):
                self._see_end(file, row.calls)

    def _see_call(self, row: CallRow) -> None:
        file, attempt = self._latest.get((row.trial, row.verdict), (row.file, []))
        if file != row.file:
            # A resumed attempt played back what was paid for, most likely in the same order.
            attempt = [call_id for call_id in attempt if self._calls[call_id].fault in (None, Fault.PAGE)]
        attempt.append(row.id)
        self._attempts[row.id] = attempt
        self._latest[row.trial, row.verdict] = row.file, attempt

    def _see_end(self, file: str, call_ids: Sequence[str]) -> None:
        """An attempt that ended has listed its calls, so their order is known."""
        for call_id in call_ids:
            if call_id in self._calls and self._calls[call_id].file == file:
                self._attempts[call_id] = call_ids

    def read(self, path: Path, row: CallRow) -> Call:
        try:
            with path.open("rb") as file:
                file.seek(row.text_at)
                data = from_json(file.readline())
            del data["format"], data["record"]
            if row.kind == "chat":
                attempt = self._attempts[row.id]
                self._refer_by_id(data["request"], earlier=attempt[: attempt.index(row.id)])
            return Call.model_validate(data)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Refusal(
                f"{path} is damaged on the line of the call {row.id}. "
                "Restore the file, or delete that line and resume."
            ) from error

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
