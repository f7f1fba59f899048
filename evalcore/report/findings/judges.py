"""The judges: their own scores and tables, their biases, and a person's labels beside them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import pandas as pd

from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import (
    Format,
    ReportTable,
    interval,
    percent,
    percent_or_unknown,
    points,
    signed_interval,
    whole,
)
from evalcore.results.cells import CellResults
from evalcore.results.labels import has_answers, is_labelled_selectively, labels_of, void_labels
from evalcore.results.preferences import Contest
from evalcore.results.rankings import conditions, is_enough_to_rank
from evalcore.results.summary import LAST_OWN_COLUMN
from evalcore.results.sweep import Sweep
from evalcore.stats.correction import FEWEST_LABELS
from evalcore.stats.intervals import estimate
from evalcore.text import listed, plural

_TASK_COLUMNS = {"task_id", "question", "gold", "answer"}
_SCORE_FORMATS: dict[str, Format] = {
    "Agreement": percent,
    "Score": percent,
    "Corrected": percent,
    "95% interval": interval,
}
_GAP_FORMATS: dict[str, Format] = {"Gap": points, "Corrected": points, "95% interval": signed_interval}


def further_scores_table(summary: pd.DataFrame) -> ReportTable:
    first_of_judges = list(summary.columns).index(LAST_OWN_COLUMN) + 1
    scores = summary.iloc[:, first_of_judges:].dropna(axis=1, how="all")
    has_any = scores.notna().any(axis=1)
    frame = pd.concat([summary["cell"].rename("Vendor"), scores], axis=1)[has_any]
    return ReportTable(
        "scores", "Further scores", frame, "From the judges, under their names in summary.csv."
    )


def judges_tables(sweep: Sweep, cells: Sequence[CellResults]) -> Iterator[ReportTable]:
    groups: dict[tuple[Hashable, str], list[CellResults]] = defaultdict(list)
    for cell in cells:
        for judge in cell.judges:
            groups[conditions(cell), judge].append(cell)
    for (_, judge), group in groups.items():
        is_private = any(cell.label in sweep.withheld for cell in group)
        for title, frame in sweep.judge_hooks.tables(group, judge).items():
            if is_private and _may_hold_task_text(frame, group):
                continue
            yield with_scope(ReportTable("judge", title, frame, f"From the judge {judge}."), group, cells)


def _may_hold_task_text(frame: pd.DataFrame, cells: Sequence[CellResults]) -> bool:
    """It cannot if it has a row for each cell at most, and no words but the cells' names."""
    if len(frame) > len(cells) or _TASK_COLUMNS & set(frame.columns):
        return True
    names = {name for cell in cells for name in (cell.label, *cell.entry.names.values())}
    values = frame.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    other_texts = {str(value) for value in values} - names
    return any(character.isalpha() for text in other_texts for character in text)


def bias_sentences(contests: Sequence[Contest], sweep: Sweep) -> Iterator[str]:
    """What was found of length and order, unless a decision has said it."""
    said = " ".join(board.decision.text for board in sweep.leaderboards)
    for contest in contests:
        found = [bias for bias in (contest.length_bias(), contest.order_bias()) if bias and bias not in said]
        if found:
            yield " ".join(found)


def win_rate_notes(contests: Sequence[Contest]) -> list[str]:
    notes = []
    for contest in contests:
        if contest.anchor:
            against = f"against {contest.anchor}, the anchor, whose own is 50% by definition"
        else:
            against = "against the others in its table, so 50% is average"
        notes.append(
            f"Under judge={contest.label} a score is a win rate {against}. A tie counts as half. "
            "It says which the judge prefers, and not whether any is good."
        )
        done = {is_enough_to_rank(cell.trials["finished"].sum(), len(cell.trials)) for cell in contest.cells}
        if len(contest.cells) > 2 and not contest.anchor and len(done) > 1:
            notes.append(
                "A win rate needs the opponents' trials too. To score the others without an unfinished "
                "vendor, name only them: evalcore resume FOLDER -m vendor=A,B"
            )
    return list(dict.fromkeys(notes))


def bias_tables(contests: Sequence[Contest], all_cells: Sequence[CellResults]) -> Iterator[ReportTable]:
    for contest in contests:
        if not contest.judged.empty:
            yield with_scope(_bias_table(contest), contest.cells, all_cells)
            yield with_scope(_length_table(contest), contest.cells, all_cells)


def _bias_table(contest: Contest) -> ReportTable:
    measures = {
        "Win rate of the side shown first": contest.first_place_points(),
        "Win rate of the longer side": contest.longer_side_points(),
        "Pairs whose two orders name opposite winners": contest.opposite_winners(),
        "Replies that call a tie": contest.ties(),
    }
    rows = []
    for name, by_task in measures.items():
        if not by_task.empty:
            found = estimate(by_task)
            ends = (float(found.low), float(found.high))
            rows.append(
                {"Measure": name, "Value": by_task.mean(), "95% interval": ends, "Tasks": len(by_task)}
            )
    unjudged = len(contest.pairs) - len(contest.judged)
    note = f"A win rate of 50% is no bias. From the {plural(len(contest.judged), 'pair')} that it saw."
    if unjudged:
        note += (
            f" Another {unjudged:,} needed no judge: the sides were identical, or one was empty or failed."
        )
    formats: dict[str, Format] = {"Value": percent, "95% interval": interval}
    return ReportTable("judge", f"Is the judge {contest.label} biased?", pd.DataFrame(rows), note, formats)


def _length_table(contest: Contest) -> ReportTable:
    rows = []
    for cell in contest.cells:
        scores = cell.grades[contest.label]["score"]
        rows.append(
            {
                "Vendor": cell.label,
                "Median characters": contest.median_length(cell),
                "Win rate": cell.group_scores(scores).mean(),
                "At equal length": contest.at_equal_length(cell),
            }
        )
    note = (
        "At equal length is a fit, which is unknown for a vendor that is always the longer, or the shorter. "
        "The score is not adjusted."
    )
    formats = {"Median characters": whole, "Win rate": percent, "At equal length": percent_or_unknown}
    return ReportTable(
        "judge", f"Length and win rate under {contest.label}", pd.DataFrame(rows), note, formats
    )


def agreement_sentence(sweep: Sweep) -> Iterator[str]:
    """How often the judge agrees with a person's labels, and whether those correct the scores."""
    if not sweep.store.labels.scores:
        return
    if all(cell.judge.pairing for cell in sweep.cells):
        yield "Your labels are kept, but cannot check or correct a win rate."
        return
    answers = pd.concat(
        labels_of(cell).beside(cell.trials["score"]) for cell in sweep.cells
    ).drop_duplicates()
    sentences = list(_why_not_corrected(sweep)) or ["The scores are corrected by them."]
    if not answers.empty:
        share = (answers["judge"] == answers["label"]).mean()
        agreement = f"The judge agrees with your labels on {share:.0%} of {plural(len(answers), 'answer')}."
        sentences.insert(0, agreement)
    yield " ".join(sentences)


def label_notes(sweep: Sweep) -> Iterator[str]:
    stored = sweep.store.labels
    if not stored.scores or all(cell.judge.pairing for cell in sweep.cells):
        return
    if void := void_labels(sweep.cells):
        yield f"{void:,} of your {len(stored.scores):,} labels are void, as their answer or gold has changed."
    present = {item for cell in sweep.cells for item in labels_of(cell).items.dropna()}
    if blank := len(present - stored.scores.keys()):
        yield (
            f"The tasks that you began to label have {plural(blank, 'answer')} without a label, and count "
            "only for the cells whose answers all have one. Skipping the hard ones biases a correction."
        )
    if sum(int(cell.trials["scored"].sum()) for cell in sweep.cells) > stored.sheets[-1].trials:
        yield "Trials were added after the sheet was drawn. Cover them too with: evalcore label FOLDER"


def _why_not_corrected(sweep: Sweep) -> Iterator[str]:
    corrected = set(sweep.summary["cell"][sweep.summary["corrected_score"].notna()])
    cells = [cell for cell in sweep.cells if cell.label not in corrected and has_answers(cell)]
    if any(cell.standing for cell in cells):
        yield "Labels do not correct a race, since the judge's scores decided when it stopped."
    fixed_size = [cell for cell in cells if not cell.standing]
    outdated = [cell.label for cell in fixed_size if labels_of(cell).is_outdated]
    up_to_date = [cell for cell in fixed_size if cell.label not in outdated]
    selective = [cell.label for cell in up_to_date if is_labelled_selectively(cell)]
    too_few = [cell.label for cell in up_to_date if cell.label not in selective]
    if outdated:
        yield (
            f"There is no correction for {listed(outdated)}, because too many answers are newer than your "
            "labels. Label those too: evalcore label FOLDER"
        )
    if selective:
        yield (
            f"There is no correction for {listed(selective)}, because the answers that you labelled differ "
            "from those left blank, as they do if the sheet was sorted first. Label the rest too."
        )
    if too_few:
        yield f"There is no correction for {listed(too_few)}: it needs labels on {FEWEST_LABELS} tasks."


def label_tables(sweep: Sweep, cells: Sequence[CellResults]) -> Iterator[ReportTable]:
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
