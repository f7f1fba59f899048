"""What a judge of pairs makes of the order and the length of the two sides."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evalcore.report.findings.titles import with_scope
from evalcore.report.tables import Format, ReportTable, interval, percent, percent_or_unknown, whole
from evalcore.results.cells import CellResults
from evalcore.results.preferences import Contest
from evalcore.stats.intervals import estimate
from evalcore.text import plural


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
        "At equal length is a fit. It is unknown for a vendor that is always the longer, or the shorter. "
        "Longer answers may really be better, so the score is not adjusted."
    )
    formats = {"Median characters": whole, "Win rate": percent, "At equal length": percent_or_unknown}
    return ReportTable(
        "judge", f"Length and win rate under {contest.label}", pd.DataFrame(rows), note, formats
    )
