"""Taking a filled sheet back. It is stored whole or not at all."""

from pathlib import Path
from typing import NamedTuple

from evalcore.errors import Refusal
from evalcore.report.labelling.sheet import FilledRow, read_sheet, score_of
from evalcore.store.labels import write_labels
from evalcore.store.reader import Store
from evalcore.store.schema import FORMAT, LabelRow

_MOST_PROBLEMS = 10


class Read(NamedTuple):
    labels: int
    changed: int  # of those, how many replace another label
    blank: int  # answers on the sheet that still have none


def store_labels(store: Store, path: Path) -> Read:
    """A blank leaves an earlier label as it is."""
    rows = read_sheet(path)
    scores = _scores(rows, store, path)
    before = store.labels.scores
    fresh = {item: score for item, score in scores.items() if before.get(item) != score}
    write_labels(store.folder, [LabelRow(format=FORMAT, item=item, score=fresh[item]) for item in fresh])
    on_the_sheet = {row.item for row in rows} & store.labels.drawn_items()
    blank = on_the_sheet - scores.keys() - before.keys()
    return Read(len(scores), len(fresh.keys() & before.keys()), len(blank))


def _scores(rows: list[FilledRow], store: Store, path: Path) -> dict[str, float]:
    drawn = store.labels.drawn_items()
    if not any(row.item in drawn for row in rows):
        raise Refusal(
            f"{path} is no sheet of {store.folder}: none of its items was drawn there. "
            f"Check both paths, or draw one with: evalcore label {store.folder}"
        )
    scores: dict[str, float] = {}
    places: dict[str, str] = {}
    problems = []
    for row in rows:
        if not row.label:
            continue
        try:
            score = score_of(row.label)
        except Refusal as refusal:
            problems.append(f"{row.place}: {refusal}. Write y or n, or a share from 0 to 1.")
            continue
        if row.item not in drawn:
            problems.append(f"{row.place}: the item {row.item[:40]!r} was never drawn. Restore that cell.")
        elif scores.setdefault(row.item, score) != score:
            problems.append(f"{row.place}: {places[row.item]} gives the same item another label. Keep one.")
        places.setdefault(row.item, row.place)
    if problems:
        raise _refusal(path, problems)
    if not scores:
        raise Refusal(f"{path} holds no label. Write y or n in its column 'label', and save it.")
    return scores


def _refusal(path: Path, problems: list[str]) -> Refusal:
    lines = [f"{path.name}, {problem}" for problem in problems[:_MOST_PROBLEMS]]
    if len(problems) > _MOST_PROBLEMS:
        lines.append(f"And {len(problems) - _MOST_PROBLEMS:,} more rows.")
    lines.append("Nothing was stored, and the file is as you left it. Fix it and read it again.")
    return Refusal("\n".join(lines))
