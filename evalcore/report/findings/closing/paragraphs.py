"""The closing text of a leaderboard, in order: what is in doubt, what to do, and then the evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from evalcore.report.findings.closing import intervals
from evalcore.report.findings.closing.doubts import pairs_in_doubt, trouble_sentences
from evalcore.report.findings.closing.judge_doubts import (
    against_the_leader,
    not_borne_out_sentences,
    whether_labels_agree,
)
from evalcore.report.findings.closing.margin import whether_the_margin_suits
from evalcore.report.findings.closing.more_tasks import what_would_settle_it
from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.closing.other_axes import other_axis_sentences
from evalcore.report.findings.closing.recommendation import recommendation
from evalcore.report.findings.closing.unmeasured import Unmeasured
from evalcore.report.findings.decision import Decision
from evalcore.results.cells import CellResults

_MOST_OFFERS = 4  # that are spelled out for cells which stand side by side

_DETAILS = (
    whether_the_margin_suits,
    intervals.who_leads,
    whether_labels_agree,
    what_would_settle_it,
    intervals.whether_search_helps,
)
"""In the order in which they are said. Each gives no sentence where it has nothing to say."""


class Closing(NamedTuple):
    """Paragraphs."""

    doubts: list[str]  # that may have decided the verdict
    recommendation: str
    details: list[str]


def ranking_closing(decision: Decision, offers: Offers, unmeasured: Unmeasured) -> Closing:
    doubts = _doubts(decision)
    details = offers.fewer_tasks(decision.candidates)
    missing = unmeasured.sentences(decision.cells.values())
    if doubts or decision.has_doubts or not decision.rivals:
        doubts += missing
    else:
        details += missing
    if decision.leader:
        for say in _DETAILS:
            details += say(decision, decision.leader)
    else:
        details += intervals.own_scores(decision)
    return Closing(doubts, recommendation(decision, offers), details)


def side_by_side_closing(
    cells: Sequence[CellResults], pairs: pd.DataFrame, offers: Offers, unmeasured: Unmeasured, margin: float
) -> Closing:
    """For cells that are compared but not ranked."""
    doubts = trouble_sentences(pairs_in_doubt(pairs, cells))
    doubts += not_borne_out_sentences(pairs.to_dict("records"))
    doubts += unmeasured.sentences(cells)
    if len(cells) == 1:
        no_ranking = f"{cells[0].label} ran under its own conditions, so there is no ranking."
    else:
        no_ranking = "These ran under different conditions, so there is no ranking."
    results = other_axis_sentences(pairs, cells, offers, margin)

    measured = [cell for cell in cells if not cell.unranked and offers.has_score(cell.label)]
    details = []
    for cell in measured[:_MOST_OFFERS]:
        details.append(
            " ".join([f"{cell.label}: {offers.offer(cell.label)}.", *offers.monthly_bill(cell.label)])
        )
    details += offers.too_slow([cell.label for cell in measured])
    if results:
        return Closing(doubts, " ".join(results), [*details, no_ranking])
    return Closing(doubts, no_ranking, details)


def _doubts(decision: Decision) -> list[str]:
    """A cell that is not ranked is explained apart."""
    if decision.leader is None:
        return trouble_sentences(pairs_in_doubt(decision.tested_pairs, decision.cells.values()))
    others = [label for label in decision.doubted_rivals if label in decision.rivals]
    if decision.baseline and decision.is_in_doubt(decision.baseline):
        others.append(decision.baseline)
    pairs = [(decision.cells[decision.leader], decision.cells[other]) for other in others]
    return not_borne_out_sentences(against_the_leader(decision)) + trouble_sentences(pairs)
