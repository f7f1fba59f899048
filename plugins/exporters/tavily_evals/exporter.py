"""A CSV file for each cell, and a summary, for each of that tool's two kinds of evaluation.

- simpleqa/ is for sweeps judged by simpleqa, exact or contains, and document_relevance/ for relevance. Each
  holds summary.csv and CELL_KIND_results.csv.
- A vendor's error is a miss, and an unscored trial is left out. A cell too incomplete to be ranked has an
  empty `accuracy` or `relevant_docs_percentage`.
- Each repeat has its own row, and the files then gain a `repeat` column.
- `relevant_docs_percentage` is the pooled share, which does not see queries with no hits. A query's `grade`
  is its own share, from 0 to 1.
"""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore import Exporter, write_csv

from ..shared.judged import WITHHELD, judge_labels, judged_by
from .config import read_presets

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalcore import Sweep

_JUDGES = {"simpleqa": ("simpleqa", "exact", "contains"), "document_relevance": ("relevance",)}
_ANSWER_COLUMNS = ["index", "question", "reference_answer", "predicted_answer", "is_correct", "grade"]


class TavilyEvals(Exporter):
    def suits(self, sweep: "Sweep") -> bool:
        return any(judge_labels(sweep, *judges) for judges in _JUDGES.values())

    def export(self, sweep: "Sweep", folder: Path) -> list[Path]:
        paths = []
        for kind in _JUDGES:
            paths += _export(sweep, kind, folder / kind)
        return paths

    def presets(self, config: Path) -> dict[str, dict[str, Any]]:
        return read_presets(config)


def _export(sweep: "Sweep", kind: str, folder: Path) -> list[Path]:
    import pandas as pd

    timestamp = f"{datetime.fromtimestamp(sweep.manifest.created_at, UTC):%Y-%m-%d %H:%M:%S}"
    files: dict[str, DataFrame] = {}
    summary = []
    for cell, trials in judged_by(sweep, *_JUDGES[kind]).items():
        trials = trials[trials["score"].notna()]
        if cell in sweep.withheld:
            trials = trials.assign(question=WITHHELD, gold=WITHHELD, answer=WITHHELD)
        if kind == "simpleqa":
            rows, totals = _answers(trials)
        else:
            rows, totals = _documents(trials, sweep.manifest.name)
        if (trials["repeat"] > 0).any():
            rows["repeat"] = trials["repeat"]
        files[_file_name(cell, kind, files)] = rows
        summary.append({"provider": cell, **totals, "timestamp": timestamp})
    if summary:
        files["summary.csv"] = pd.DataFrame(summary)
    for name, frame in files.items():
        write_csv(folder / name, frame)
    return [folder / name for name in files]


def _answers(trials: "DataFrame") -> "tuple[DataFrame, dict[str, Any]]":
    correct = trials["score"] == 1
    not_attempted = (trials["answer"] == "") | (trials["status"] == "vendor_error")
    grades = correct.map({True: "CORRECT", False: "INCORRECT"}).mask(not_attempted, "NOT_ATTEMPTED")
    if "grade" in trials:  # the judge's own grade comes first
        grades = trials["grade"].fillna(grades)
    rows = _common(trials).assign(
        reference_answer=trials["gold"],
        predicted_answer=trials["answer"],
        is_correct=correct,
        grade=grades,
    )
    accuracy = round(correct.mean(), 3) if _is_complete(trials) else None
    totals = {"accuracy": accuracy, "correct_count": correct.sum(), "total_count": len(trials)}
    return rows[[*_ANSWER_COLUMNS, "token_count", "token_avg"]].copy(), totals


def _documents(trials: "DataFrame", app_name: str) -> "tuple[DataFrame, dict[str, Any]]":
    counts = trials.reindex(columns=["relevant", "documents"]).sum()  # absent if no trial was judged
    relevant = int(counts["relevant"])
    documents = int(counts["documents"])
    percentage = round(100 * relevant / documents, 2) if documents else 0
    totals = {
        "relevant_docs_percentage": percentage if _is_complete(trials) else None,
        "relevant_docs_count": relevant,
        "total_docs_count": documents,
        "app_name": app_name,
    }
    return _common(trials).assign(grade=trials["score"]), totals


def _common(trials: "DataFrame") -> "DataFrame":
    tokens = trials["retrieved_tokens"]
    hits = trials["hits"]
    tokens_per_hit = tokens / hits.where(hits > 0)
    rows = trials[["row", "question"]].rename(columns={"row": "index"})
    return rows.assign(token_count=tokens.round().astype("Int64"), token_avg=tokens_per_hit.round(1))


def _is_complete(trials: "DataFrame") -> bool:
    """These files cannot say that a run was cut short, so such a cell's score is left empty."""
    return bool(trials["complete"].any())


def _file_name(cell: str, kind: str, taken: "dict[str, DataFrame]") -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", cell.lower()).strip("_")[:100]
    name = f"{stem}_{kind}_results.csv"
    if name in taken:
        return f"{stem}_{len(taken) + 1}_{kind}_results.csv"
    return name
