"""Scores a company's AI-adoption label where the true one is given, and sets the vendors side by side.

A trial with no valid label scores 0, also on `within_one_step`. Agreement is counted repeat by repeat.
"""

from itertools import combinations
from typing import TYPE_CHECKING

from evalcore import Case, Grade, Judge, Task, final_answer

from ..solvers.company import LABELS, as_label

if TYPE_CHECKING:
    from pandas import DataFrame

_NO_LABEL = "no label"


class CompanyLabel(Judge):
    version = 2
    needs_gold = False

    async def grade(self, case: Case) -> Grade:
        given = as_label(case.answer)
        expected = as_label(case.task.gold[0])
        if not given or not expected:
            return Grade(score=0, reason="No valid label was given.", scores={"within_one_step": 0})
        if given == expected:
            reason = f"Labelled {given}, as expected."
        else:
            reason = f"Labelled {given}, and not {expected}."
        is_near = _steps(given, expected) <= 1
        return Grade(score=given == expected, reason=reason, scores={"within_one_step": is_near})

    def applies(self, task: Task) -> bool:
        return bool(task.gold and as_label(task.gold[0]))

    def evidence(self, task: Task, text: str) -> None:
        return None  # a label is a judgement, which no page holds

    def tables(self, trials: "DataFrame") -> "dict[str, DataFrame]":
        trials = _with_labels(trials)
        tables = {**_by_company(trials), "Agreement on labels": agreement(trials)}
        for cell, rows in trials[trials["score"].notna()].groupby("cell", sort=False):
            tables[f"Expected and given labels: {cell}"] = _confusion(rows)
        return {title: table for title, table in tables.items() if not table.empty}


def _with_labels(trials: "DataFrame") -> "DataFrame":
    labels = [as_label(final_answer(answer)) or _NO_LABEL for answer in trials["answer"]]
    return trials.assign(label=labels)


def _steps(a: str, b: str) -> int:
    return abs(LABELS.index(a) - LABELS.index(b))


def _widest_gap(labels: list[str]) -> int:
    return max(_steps(a, b) for a, b in combinations(labels, 2))


def _by_company(trials: "DataFrame") -> "dict[str, DataFrame]":
    """Two tables and not one, so that each fits a terminal."""
    trials = trials.sort_values(["row", "repeat"], kind="stable", ignore_index=True)
    table = trials.assign(
        company=trials["inputs"].map(lambda inputs: inputs.get("company")).fillna(trials["task_id"]),
        adoption_score=[output.get("adoption_score") for output in trials["output"]],
        evidence=[output.get("primary_evidence", "") for output in trials["output"]],
        total_cost_usd=trials["search_cost_usd"] + trials["model_cost_usd"],
    ).astype({"adoption_score": "Int64", "searches": "Int64"})
    which = ["company", "cell"]
    if trials["repeat"].nunique() > 1:
        which.append("repeat")
    costs = ["searches", "search_cost_usd", "model_cost_usd", "total_cost_usd", "seconds"]
    return {
        "Companies side by side": table[[*which, "label", "adoption_score", "evidence"]],
        "Cost and time by company": table[[*which, *costs]],
    }


def agreement(trials: "DataFrame") -> "DataFrame":
    """For each pair of cells, and for all at once. Two trials that gave no label do not agree."""
    import pandas as pd

    cells = list(trials["cell"].unique())
    labelled = _with_labels(trials).loc[lambda rows: rows["label"] != _NO_LABEL]
    labels = labelled.pivot(index=["task_id", "repeat"], columns="cell", values="label")
    labels = labels.reindex(columns=cells).fillna(_NO_LABEL)
    groups = {f"{a} and {b}": [a, b] for a, b in combinations(cells, 2)}
    if len(cells) > 2:
        groups["all"] = cells
    rows = []
    for between, group in groups.items():
        given = [[label for label in row if label != _NO_LABEL] for row in labels[group].to_numpy()]
        gaps = pd.Series([_widest_gap(company) for company in given if len(company) > 1])
        shares = {"same_label": (gaps == 0).mean(), "within_one_step": (gaps <= 1).mean()}
        rows.append({"between": between, "compared": len(gaps), **shares})
    return pd.DataFrame(rows)


def _confusion(trials: "DataFrame") -> "DataFrame":
    """A row for each expected label, and a column for each given one."""
    import pandas as pd

    expected = trials["gold"].map(as_label)
    counts = pd.crosstab(expected.to_numpy(), trials["label"].to_numpy())
    columns = list(LABELS)
    if _NO_LABEL in counts:
        columns.append(_NO_LABEL)
    table = counts.reindex(index=list(LABELS), columns=columns, fill_value=0)
    return table.rename_axis(index="expected", columns=None).reset_index()
