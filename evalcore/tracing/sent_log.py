"""What Braintrust holds of each trace, so that only changes are sent and stale spans can be deleted."""

import json
from pathlib import Path
from typing import NamedTuple


class SentTrace(NamedTuple):
    """An empty version or digest means that a request was begun, and may or may not have arrived."""

    experiment: str
    trace: str
    version: str
    spans: dict[str, str]  # a digest of each, by id


class SentLog:
    """An append-only file, in which a trace's last line counts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._traces: dict[tuple[str, str], SentTrace] = {}
        lines = path.read_bytes().splitlines() if path.exists() else []
        for line in lines:
            try:
                self._remember(SentTrace(*json.loads(line)))
            except (ValueError, TypeError):  # torn by a kill, so the trace is simply sent again
                continue

    def get(self, experiment: str, trace: str) -> SentTrace:
        return self._traces.get((experiment, trace)) or SentTrace(experiment, trace, "", {})

    def with_spans(self) -> list[SentTrace]:
        """The traces that have, or may have, spans in Braintrust."""
        return [sent for sent in self._traces.values() if sent.spans]

    def write(self, traces: list[SentTrace]) -> None:
        # The line break comes first, to end a torn line.
        lines = ["\n" + json.dumps(sent, separators=(",", ":")) for sent in traces]
        with self._path.open("a", encoding="utf-8") as file:
            file.write("".join(lines))
        for sent in traces:
            self._remember(sent)

    def _remember(self, sent: SentTrace) -> None:
        self._traces[sent.experiment, sent.trace] = sent
