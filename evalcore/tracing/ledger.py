"""What Braintrust holds of each trace, so that only changes are sent and stale spans can be deleted."""

import json
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    """An empty version or digest means that a request was begun, and may or may not have arrived."""

    experiment: str
    trace: str
    version: str
    spans: dict[str, str]  # a digest of each, by id


class Ledger:
    """An append-only file, in which a trace's last line counts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: dict[tuple[str, str], Entry] = {}
        for line in path.read_bytes().splitlines() if path.exists() else ():
            try:
                entry = Entry(*json.loads(line))
            except (ValueError, TypeError):  # torn by a kill, so the trace is simply sent again
                continue
            self._entries[entry.experiment, entry.trace] = entry

    def get(self, experiment: str, trace: str) -> Entry:
        return self._entries.get((experiment, trace)) or Entry(experiment, trace, "", {})

    def held(self) -> list[Entry]:
        """The traces that have, or may have, spans in Braintrust."""
        return [entry for entry in self._entries.values() if entry.spans]

    def write(self, entries: list[Entry]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            # The line break comes first, to end a torn line.
            file.write("".join("\n" + json.dumps(entry, separators=(",", ":")) for entry in entries))
        self._entries.update(((entry.experiment, entry.trace), entry) for entry in entries)
