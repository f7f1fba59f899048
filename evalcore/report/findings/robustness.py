"""Whether the winner depends on how we count."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

import pandas as pd

from evalcore.records import Status
from evalcore.report.findings.flags import Flagged
from evalcore.report.tables import Format, Table, percent, points
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import compare_pairs, seen_from
from evalcore.results.groups import contenders

Scoring: TypeAlias = Callable[[CellResults], "pd.Series[float]"]


def robustness(cells: Sequence[CellResults], leader: str, flagged: Flagged, margin: float) -> Table:
    """The ranking again under other ways to count. `cells` are all the ranked ones, best first."""
    rivals = [cell.label for cell in contenders(cells)]
    rows = []
    for name, scoring in _scorings(cells, flagged) if len(rivals) > 1 else ():
        scores = pd.DataFrame({cell.label: cell.task_scores(scoring(cell)) for cell in cells})
        means = scores[rivals].mean().round(10).dropna().sort_values(ascending=False, kind="stable")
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
