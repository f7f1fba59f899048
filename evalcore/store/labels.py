"""The sheets that were drawn for labelling, and the labels that came back."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from evalcore.store.paths import inside, replace_file
from evalcore.store.schema import LabelRow, LabelSheetRow
from evalcore.store.writer import next_run


class StoredLabels(msgspec.Struct):
    sheets: list[LabelSheetRow] = []  # the oldest first
    scores: dict[str, float] = {}  # by item; the last label of each counts

    def add(self, row: LabelRow | LabelSheetRow) -> None:
        if isinstance(row, LabelRow):
            self.scores[row.item] = row.score
        else:
            self.sheets.append(row)

    def drawn_items(self) -> set[str]:
        return {item for sheet in self.sheets for items in sheet.items.values() for item in items}

    def started(self) -> dict[str, tuple[str, ...]]:
        """For each question that has any label, its items on the first sheet that had a labelled one."""
        started: dict[str, tuple[str, ...]] = {}
        for sheet in self.sheets:
            for question, items in sheet.items.items():
                if any(item in self.scores for item in items):
                    started.setdefault(question, items)
        return started


def write_labels(folder: Path, rows: Sequence[LabelRow | LabelSheetRow]) -> None:
    """In a records file of their own, which is written whole or not at all. The caller holds the lock."""
    if rows:
        text = msgspec.json.Encoder().encode_lines(rows).decode()
        replace_file(inside(folder, "records", f"{next_run(folder):05d}-0.jsonl"), text)
