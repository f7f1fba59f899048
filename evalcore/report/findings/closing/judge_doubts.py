"""What is said about the judge: that it looks broken, and what a person's labels make of its verdicts."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.decision import Decision, Row
from evalcore.report.tables import percent, signed_interval
from evalcore.results.cells import CellResults
from evalcore.results.comparisons import NOT_BORNE_OUT
from evalcore.results.judge_check import JudgeProblem, LabelProblem, judge_problem
from evalcore.results.labels import has_answers
from evalcore.results.rankings import ranking_groups
from evalcore.results.sweep import SweepResults
from evalcore.text import listed, plural

_MOST_GAPS = 3  # that are spelled out; the table of corrected gaps has the rest
_BY_THE_LABELS = {
    "better": "which is established",
    "worse": "which is established",
    "equivalent": "which is within the margin",
    "undecided": "which is not established",
}


def broken_judge_sentences(sweep: SweepResults) -> Iterator[str]:
    corrected = set(sweep.summary["cell"][sweep.summary["corrected_score"].notna()])
    for group in ranking_groups(sweep.cells):
        problem = judge_problem(group)
        if problem is None:
            continue
        whose = ""
        if len(problem.cells) < len(sweep.cells):
            whose = f" of {listed([cell.label for cell in problem.cells])}"
        sentence = f"The judge {group[0].judge.label} may be broken: {_symptom(problem, whose)}."
        if all(cell.label in corrected for cell in group):
            yield f"{sentence} Go by the scores that your labels correct."
        else:
            yield f"{sentence} So its scores establish nothing. {_how_to_check(group)}"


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


def _how_to_check(cells: Sequence[CellResults]) -> str:
    advice = "Try it on planted answers with evalcore selftest --live, or use another with evalcore rejudge."
    if any(has_answers(cell) and not cell.standing for cell in cells):
        advice += " Your own labels settle it: evalcore label FOLDER"
    return advice


def not_borne_out_sentences(pairs: Iterable[Row]) -> list[str]:
    """For rows of the comparisons. They are said first."""
    withdrawn = [pair for pair in pairs if pair["caveat"] == NOT_BORNE_OUT]
    if not withdrawn:
        return []
    verdicts = _names(withdrawn)
    gaps = [_corrected_gap(pair) for pair in withdrawn[:_MOST_GAPS]]
    sentences = [" ".join([f"Your labels do not bear out the judge's verdict on {verdicts}.", *gaps])]
    unclear = [pair for pair in withdrawn if _is_too_wide_to_tell(pair)]
    if unclear:
        sentences.append(f"They are too few to show that the judge is wrong on {_names(unclear)}, either.")
    return sentences


def _names(pairs: Sequence[Row]) -> str:
    return listed([f"{pair['a']} against {pair['b']}" for pair in pairs])


def against_the_leader(decision: Decision) -> list[Row]:
    return [pair | {"b": label} for label, pair in decision.leader_against.items()]


def whether_labels_agree(decision: Decision, leader: str) -> list[str]:
    """Where they do not, that has been said first."""
    row = decision.rows[leader]
    if pd.isna(row["corrected_score"]) or decision.unconfirmed_rivals:
        return []
    if not decision.rivals:
        ends = f"95% interval {percent(row['corrected_ci_low'])} to {percent(row['corrected_ci_high'])}"
        return [f"Corrected by your labels, {leader} scored {percent(row['corrected_score'])} ({ends})."]
    runner_up = decision.leader_against[decision.rivals[0]] | {"b": decision.rivals[0]}
    if not runner_up["corrected_verdict"]:
        return []
    sentence = _corrected_gap(runner_up)
    if all(decision.leader_against[label]["corrected_verdict"] == "better" for label in decision.rivals):
        sentence += " The winner holds."
    return [sentence]


def _corrected_gap(pair: Row) -> str:
    gap = phrases.gap({"tasks": pair["tasks"], "diff": pair["corrected_diff"]})
    ends = signed_interval((pair["corrected_ci_low"], pair["corrected_ci_high"]))
    return (
        f"Corrected by your labels on {plural(pair['labelled_tasks'], 'task')}, {pair['a']} is {gap} "
        f"{pair['b']} (95% interval {ends}), {_BY_THE_LABELS[pair['corrected_verdict']]}."
    )


def _is_too_wide_to_tell(pair: Row) -> bool:
    holds_the_gap = pair["corrected_ci_low"] <= pair["diff"] <= pair["corrected_ci_high"]
    return bool(holds_the_gap and pair["corrected_verdict"] == "undecided")
