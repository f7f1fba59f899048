"""Noticing a broken judge at no cost: it gives one grade to all, or is often at odds with gold or labels."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalcore.contracts.judge import Judge
from evalcore.contracts.matching import final_answer, holds_gold
from evalcore.inputs.task_groups import what_is_asked
from evalcore.results.cells import CellResults, once_per_cell
from evalcore.results.labels import PASS_MARK, has_answers, is_corrected, labels_of
from evalcore.results.trusted import find_trusted
from evalcore.stats.intervals import estimate
from evalcore.store.manifest import TIE, JudgeEntry
from evalcore.text import listed

_FEWEST_ANSWERS = 10
_MOST_ANSWERS = 200  # of a cell, since matching takes time
_USUAL_DISAGREEMENT = 0.3  # a sound judge does pass other spellings, which matching misses
_USUAL_DISAGREEMENT_WITH_LABELS = 0.1


class JudgeProblem(NamedTuple):
    cells: Sequence[CellResults]
    answers: int  # that were looked at
    only_score: float | None  # if all got the same
    with_gold: int  # how many of them could be matched
    passed_without_gold: int
    failed_with_gold: int


class LabelProblem(NamedTuple):
    cells: Sequence[CellResults]
    answers: int  # that have a label
    disagreements: int


def judge_problem(cells: Sequence[CellResults]) -> JudgeProblem | LabelProblem | None:
    """For cells that share a judge. Each is also looked at alone, as one vendor's answers may fool it."""
    return _problem_with_grades(cells) or _problem_with_labels(cells)


def judge_doubt(cells: Sequence[CellResults]) -> Iterator[str]:
    """A sentence if the judge looks broken, unless labels correct every score."""
    problem = judge_problem(cells)
    if problem is None or all(map(is_corrected, cells)):
        return
    whose = f" of {listed([cell.label for cell in problem.cells])}" if len(problem.cells) < len(cells) else ""
    if any(has_answers(cell) and not cell.standing for cell in cells):
        remedy = "Check it against your own labels: evalcore label FOLDER"
    else:
        remedy = "Try another: evalcore rejudge FOLDER judge.model=NAME"
    yield f"The judge {cells[0].judge.label} may be broken: {_symptom(problem, whose)}. {remedy}"


def _symptom(problem: JudgeProblem | LabelProblem, whose: str) -> str:
    if isinstance(problem, LabelProblem):
        return (
            f"your labels disagree with it on {problem.disagreements:,} of {problem.answers:,} answers{whose}"
        )
    if problem.cells[0].judge.pairing:
        return f"all {problem.answers:,} trials{whose} that were checked came to a tie"
    errors = []
    if problem.passed_without_gold:
        errors.append(f"passed {problem.passed_without_gold:,} without the gold in them")
    if problem.failed_with_gold:
        errors.append(f"failed {problem.failed_with_gold:,} with the gold in them")
    if problem.only_score is None:
        return f"of {problem.with_gold:,} answers{whose} that were checked, it {listed(errors)}"
    one_grade = f"it gave {problem.only_score:.0%} to all {problem.answers:,} trials{whose} that were checked"
    return ", and so ".join([one_grade, *errors])


def _problem_with_labels(cells: Sequence[CellResults]) -> LabelProblem | None:
    """Labels that correct nothing, as in a race, can still show that the judge is not to be believed."""
    for cell in cells:
        if cell.store.labels.scores and has_answers(cell) and not is_corrected(cell):
            answers = labels_of(cell).beside(cell.trials["score"])
            disagreements = answers["judge"] != answers["label"]
            if _is_shown_above(disagreements, _USUAL_DISAGREEMENT_WITH_LABELS):
                return LabelProblem([cell], len(answers), int(disagreements.sum()))
    return None


def _problem_with_grades(cells: Sequence[CellResults]) -> JudgeProblem | None:
    if not any(verdict and verdict.calls for cell in cells for verdict in cell.trials["verdict"]):
        return None  # no model graded anything
    together = pd.concat(map(_graded_answers, cells)).drop_duplicates()
    if _has_one_grade(together, cells[0].judge):
        disagreements = _disagreements(together)
        matching_confirms_it = not disagreements.empty and not disagreements.any()
        if not matching_confirms_it:
            return _problem(cells, together, only_score=together["score"].iloc[0])
    if _disagrees_often(together):
        return _problem(cells, together)
    for cell in cells:
        if _disagrees_often(_graded_answers(cell)):
            return _problem([cell], _graded_answers(cell))
    return None


def _has_one_grade(answers: pd.DataFrame, judge: JudgeEntry) -> bool:
    """One cell may well win every pair. A judge that goes by the order alone ties them all."""
    if judge.pairing and (answers["score"] != TIE).any():
        return False
    return answers["score"].nunique() == 1 and len(answers) >= _FEWEST_ANSWERS


def _disagreements(answers: pd.DataFrame) -> "pd.Series[bool]":
    with_gold = answers.dropna(subset="matches")
    return (with_gold["score"] >= PASS_MARK) != (with_gold["matches"] == 1)


def _disagrees_often(answers: pd.DataFrame) -> bool:
    return _is_shown_above(_disagreements(answers), _USUAL_DISAGREEMENT)


def _is_shown_above(disagreements: "pd.Series[bool]", share: float) -> bool:
    return len(disagreements) >= _FEWEST_ANSWERS and bool(estimate(disagreements).low > share)


def _problem(
    cells: Sequence[CellResults], answers: pd.DataFrame, only_score: float | None = None
) -> JudgeProblem:
    passed = answers["score"] >= PASS_MARK
    return JudgeProblem(
        cells=cells,
        answers=len(answers),
        only_score=only_score,
        with_gold=int(answers["matches"].count()),
        passed_without_gold=int((passed & (answers["matches"] == 0)).sum()),
        failed_with_gold=int((~passed & (answers["matches"] == 1)).sum()),
    )


@once_per_cell
def _graded_answers(cell: CellResults) -> pd.DataFrame:
    """Distinct answers that the judge's model graded. `matches` is unknown where matching cannot tell."""
    asked_a_model = cell.calls["slot"][cell.calls_by([cell.judge.label])].unique()
    graded = cell.trials.loc[asked_a_model, ["task", "answer", "score"]].dropna()
    can_match = not graded.empty and _grades_against_gold(cell.judge)
    spread_evenly = np.linspace(0, len(graded) - 1, min(len(graded), _MOST_ANSWERS)).round().astype(int)
    rows = []
    for task, reply, score in graded.iloc[spread_evenly].itertuples(index=False):
        answer = final_answer(reply)
        matches = holds_gold(answer, task.gold) if can_match else None
        rows.append((what_is_asked(task), answer, score, matches))
    answers = pd.DataFrame(rows, columns=["asked", "answer", "score", "matches"])
    return answers.astype({"score": float, "matches": float}).drop_duplicates()


def _grades_against_gold(entry: JudgeEntry) -> bool:
    """A judge that grades tasks without gold, or grades the hits, asks something that matching does not."""
    try:
        judge = find_trusted(Judge, str(entry.config.get("plugin")))
    except Exception:  # `JudgeHooks` warns of a judge that cannot be loaded
        return False
    return judge.needs_answer and judge.needs_gold and judge.applies is Judge.applies
