"""The judges beside a person's labels, and the figures that the labels correct."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from evalcore.report.tables import Format, ReportTable, interval, percent, points, signed_interval
from evalcore.results.cells import CellResults
from evalcore.results.labels import labels_of
from evalcore.results.sweep import SweepResults

_SCORE_FORMATS: dict[str, Format] = {
    "Agreement": percent,
    "Score": percent,
    "Corrected": percent,
    "95% interval": interval,
}
_GAP_FORMATS: dict[str, Format] = {"Gap": points, "Corrected": points, "95% interval": signed_interval}


def label_tables(sweep: SweepResults, cells: Sequence[CellResults]) -> Iterator[ReportTable]:
    if not sweep.store.labels.scores:
        return
    labelled = [cell for cell in cells if labels_of(cell).scores.notna().any()]
    if labelled:
        yield _cells_table(labelled, sweep.summary.set_index("cell"))
        yield _gaps_table(sweep.comparisons)
        yield _judges_table(labelled)


def _cells_table(cells: Sequence[CellResults], summary: pd.DataFrame) -> ReportTable:
    rows = []
    for cell in cells:
        figures = summary.loc[cell.label]
        row = {"Vendor": cell.label, "Tasks": figures["labelled_tasks"]}
        row |= _agreement(labels_of(cell).beside(cell.trials["score"]))
        if summary["corrected_score"].notna().any():
            row["Score"] = figures["score"]
            row["Corrected"] = figures["corrected_score"]
            row["95% interval"] = (figures["corrected_ci_low"], figures["corrected_ci_high"])
        rows.append(row)
    note = (
        "A false pass is an answer that the judge passed and you failed. The corrected score estimates what "
        "your labels on every task would give."
    )
    return ReportTable("judge", "The judge against your labels", pd.DataFrame(rows), note, _SCORE_FORMATS)


def _gaps_table(pairs: pd.DataFrame) -> ReportTable:
    pairs = pairs[pairs["corrected_verdict"] != ""]
    columns = {
        "A": pairs["a"],
        "B": pairs["b"],
        "Labelled tasks": pairs["labelled_tasks"],
        "Gap": pairs["diff"],
        "Corrected": pairs["corrected_diff"],
        "95% interval": list(zip(pairs["corrected_ci_low"], pairs["corrected_ci_high"], strict=True)),
        "Corrected verdict": pairs["corrected_verdict"],
    }
    note = "A minus B, in points."
    return ReportTable("judge", "Gaps corrected by your labels", pd.DataFrame(columns), note, _GAP_FORMATS)


def _judges_table(cells: Sequence[CellResults]) -> ReportTable:
    """Empty unless the cells have several judges."""
    of_answers = [label for label, judge in cells[0].judges.items() if not judge.pairing]
    judges = [judge for judge in of_answers if all(judge in cell.judges for cell in cells)]
    frame = pd.DataFrame()
    if len(judges) > 1:
        scores = {cell: _scores_by_all(cell, judges) for cell in cells}
        rows = []
        for judge in judges:
            answers = pd.concat(labels_of(cell).beside(scores[cell][judge]) for cell in cells)
            rows.append({"Judge": judge, **_agreement(answers.drop_duplicates())})
        frame = pd.DataFrame(rows).sort_values("Agreement", ascending=False, kind="stable")
    note = (
        "On the answers that all of them graded. Labels that you used to choose or tune a judge flatter it, "
        "and its correction."
    )
    return ReportTable("judge", "Which judge agrees best", frame, note, _SCORE_FORMATS)


def _scores_by_all(cell: CellResults, judges: Sequence[str]) -> pd.DataFrame:
    """A column for each judge, with no score for a trial that any of them left out."""
    scores = pd.DataFrame({judge: cell.grades[judge]["score"] for judge in judges})
    return scores.dropna().reindex(scores.index)


def _agreement(answers: pd.DataFrame) -> dict[str, Any]:
    return {
        "Answers": len(answers),
        "Agreement": (answers["judge"] == answers["label"]).mean(),
        "False passes": int((answers["judge"] & ~answers["label"]).sum()),
        "False fails": int((~answers["judge"] & answers["label"]).sum()),
    }
