"""Why trials were lost, where cells do well, and whether the winner depends on how we count."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import pandas as pd

from evalcore.records import Status
from evalcore.report.cells import CellResults
from evalcore.report.comparisons import compare_pairs, seen_from
from evalcore.report.flags import Flagged
from evalcore.report.tables import Format, Table, percent, points

Scoring: TypeAlias = Callable[[CellResults], "pd.Series[float]"]

CAUSES = {
    "vendor_error": "Vendor error",
    "never_retrieved": "Never retrieved",
    "cut_by_budget": "Cut by our budget",
    "misread": "Shown but misread",
    "out_of_budget": "Out of budget",
    "": "Cause unknown",
}
_MOST_VALUES = 12  # of a metadata column that is picked unasked
_MOST_COLUMNS = 4


def causes(cells: Sequence[CellResults]) -> Table:
    rows = []
    for cell in cells:
        frame = cell.grades.frame
        lost = frame["cause"][frame["score"] < 1]
        if frame["score"].notna().any() and not cell.is_baseline:
            counts = {heading: int((lost == cause).sum()) for cause, heading in CAUSES.items()}
            rows.append({"Cell": cell.label, "Lost": len(lost), **counts})
    table = pd.DataFrame(rows, columns=["Cell", "Lost", *CAUSES.values()])
    note = "Trials short of full marks. The cause is unknown where the gold cannot be looked for in the hits."
    return Table("causes", "Causes of loss", table if table["Lost"].any() else table[:0], note)


def robustness(cells: Sequence[CellResults], leader: str, flagged: Flagged, margin: float) -> Table:
    """The ranking again under other ways to count. `cells` are all the ranked ones, best first."""
    contenders = [cell.label for cell in cells if not cell.is_baseline] or [cell.label for cell in cells]
    rows = []
    for name, scoring in _scorings(cells, flagged) if len(contenders) > 1 else ():
        scores = pd.DataFrame({cell.label: cell.task_scores(scoring(cell)) for cell in cells})
        means = scores[contenders].mean().round(10).dropna().sort_values(ascending=False, kind="stable")
        if len(means) < 2:
            rows.append({"Counting": name, "Holds": "nothing left"})
            continue
        best, second = means.index[:2]
        pairs = seen_from(compare_pairs(scores, list(combinations(scores.columns, 2)), margin), best)
        tied = means.iloc[0] == means.iloc[1] == means.get(leader)
        rows.append(
            {
                "Counting": name,
                "Holds": "tie" if tied else "yes" if best == leader else "no",
                "Leader": best,
                "Score": means.iloc[0],
                "Next": second,
                "Gap": pairs["diff"][second],
                "Tasks": pairs["tasks"][second],
                "Verdict": pairs["verdict"][second],
            }
        )
    note = (
        f"Holds says whether {leader} still has the top score; the verdict, whether the gap is established."
    )
    formats: dict[str, Format] = {"Score": percent, "Gap": points}
    return Table("robustness", "Does the winner hold?", pd.DataFrame(rows), note, formats)


def upsets(table: Table) -> list[str]:
    """A sentence for each way of counting in a robustness table that changes the leader."""
    return [
        f"{row['Counting']}, {row['Leader']} has the top score instead."
        for row in table.frame.to_dict("records")
        if row["Holds"] == "no"
    ]


def _scorings(cells: Sequence[CellResults], flagged: Flagged) -> Iterator[tuple[str, Scoring]]:
    def score(cell: CellResults) -> "pd.Series[float]":
        return cell.grades.frame["score"]

    labels = {cell.label for cell in cells}
    suspect = {task_id for label, task_id in flagged if label in labels}
    no_gold = {
        task_id
        for cell in cells
        for task_id in cell.attempts["task_id"][cell.grades.scored & score(cell).isna()]
    }

    def unscored(cell: CellResults) -> "pd.Series[bool]":
        return ~cell.grades.scored & ~cell.attempts["task_id"].isin(no_gold)

    yield "As reported", score
    yield (
        "With vendor errors left out",
        lambda cell: score(cell).mask(cell.grades.frame["status"] == Status.VENDOR_ERROR),
    )
    yield "With unscored trials as misses", lambda cell: score(cell).mask(unscored(cell), 0)
    yield "With flagged tasks removed", lambda cell: score(cell).mask(cell.attempts["task_id"].isin(suspect))
    for label in list(cells[0].judges)[1:]:
        if all(label in cell.judges and cell.judges[label].complete for cell in cells):
            yield f"Judged by {label}", _by_judge(label)


def _by_judge(label: str) -> Scoring:
    return lambda cell: cell.judges[label].frame["score"]


def breakdowns(cells: Sequence[CellResults], columns: Sequence[str]) -> Iterator[Table]:
    """Scores by metadata, with a row for each value and a column for each cell."""
    scores = {cell.label: cell.task_scores().to_numpy() for cell in cells}
    for column in columns:
        tasks = pd.concat(
            pd.DataFrame(
                {"cell": cell.label, "score": scores[cell.label], "value": _values(cell, column)}
            ).explode("value")
            for cell in cells
        )
        groups = tasks.dropna().groupby(["value", "cell"])["score"]
        means = groups.mean().unstack().reindex(columns=list(scores))
        counts = groups.count().groupby("value").max().rename("Tasks")
        frame = pd.concat([counts, means], axis=1).iloc[(-counts.to_numpy()).argsort(kind="stable")]
        frame = frame.rename_axis(f"{column} (metadata)" if column in frame else column).reset_index()
        note = "Small groups are noisy, and these gaps are not tested."
        yield Table("by", f"Scores by {column}", frame, note, dict.fromkeys(scores, percent))


def metadata_columns(cells: Sequence[CellResults]) -> list[str]:
    return list(dict.fromkeys(name for cell in cells for task in cell.tasks for name in task.metadata))


def telling_columns(cells: Sequence[CellResults]) -> list[str]:
    """The metadata columns that sort tasks into a few groups with short names."""
    cell = max(cells, key=lambda cell: len(cell.tasks))
    most = min(_MOST_VALUES, len(cell.tasks) // 2)
    found = {name: set().union(*_values(cell, name)) for name in metadata_columns([cell])}
    few = [name for name, values in found.items() if 1 < len(values) <= most and max(map(len, values)) <= 60]
    return few[:_MOST_COLUMNS]


def _values(cell: CellResults, column: str) -> list[list[str]]:
    """Each task's values in a column. A list puts a task in several groups."""

    def each(value: Any) -> list[str]:
        parts = value if isinstance(value, list) else [value]
        return list(dict.fromkeys(str(part) for part in parts if part not in (None, ""))) or ["(none)"]

    return [each(task.metadata.get(column)) for task in cell.tasks]
