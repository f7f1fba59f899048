"""The few plain sentences that close a run."""

from collections.abc import Callable, Sequence

import pandas as pd

from evalcore.report.findings import phrases
from evalcore.report.findings.decision import Decision, Row
from evalcore.report.findings.doubts import pairs_in_doubt, trouble_sentences, unranked_sentences
from evalcore.report.findings.judge_doubts import (
    against_the_leader,
    not_borne_out_sentences,
    whether_labels_agree,
)
from evalcore.report.findings.more_tasks import what_would_settle_it
from evalcore.report.findings.scale import whether_the_margin_suits
from evalcore.report.formats import milliseconds, percent
from evalcore.results.cells import CellResults
from evalcore.results.trouble import unranked_reason
from evalcore.text import dollars, listed

_MOST_GAPS = 3  # that are spelled out for cells which stand side by side
_WHETHER_SEARCH_HELPS = {
    "better": "search helps",
    "worse": "search does harm here",
    "equivalent": "search adds nothing that matters here",
    "undecided": "it is not established that search helps",
}


def ranking_sentences(decision: Decision) -> list[str]:
    unranked = unranked_sentences(decision.cells.values())
    if decision.leader is None:
        doubts = trouble_sentences(pairs_in_doubt(decision.tested_pairs, decision.cells.values()))
        return [*doubts, *unranked, *_why_none_leads(decision)]
    about_the_leader = []
    for say in _ABOUT_THE_LEADER:
        about_the_leader += say(decision, decision.leader)
    doubts = _doubts_about_the_leader(decision, decision.leader)
    if doubts:
        return [*doubts, *unranked, *about_the_leader]
    return [*about_the_leader, *unranked]


def side_by_side_sentences(cells: Sequence[CellResults], pairs: pd.DataFrame) -> list[str]:
    """For cells that are compared but not ranked."""
    if len(cells) == 1:
        no_ranking = f"{cells[0].label} ran under its own conditions, so there is no ranking."
    else:
        no_ranking = "These cells ran under different conditions, so there is no ranking."
    doubts = trouble_sentences(pairs_in_doubt(pairs, cells))
    doubts += not_borne_out_sentences(pairs.to_dict("records"))
    return [*doubts, *unranked_sentences(cells), no_ranking, *_widest_established_gaps(pairs)]


def _doubts_about_the_leader(decision: Decision, leader: str) -> list[str]:
    others = list(decision.doubted_rivals)
    if decision.baseline and decision.is_in_doubt(decision.baseline):
        others.append(decision.baseline)
    pairs = [(decision.cells[leader], decision.cells[other]) for other in others]
    return not_borne_out_sentences(against_the_leader(decision)) + trouble_sentences(pairs)


def _who_leads(decision: Decision, leader: str) -> list[str]:
    if not decision.rivals:
        return [phrases.own_score(leader, decision.rows[leader])]
    runner_up = decision.rivals[0]
    pair = decision.leader_against[runner_up]
    score = percent(decision.rows[leader]["score"])
    if decision.rows[runner_up]["rank"] == decision.rows[leader]["rank"]:
        lead = f"{leader} and {runner_up} tie for the lead with {score}"
    else:
        lead = f"{leader} leads with {score}, {phrases.gap(pair)} {runner_up}"
    return [f"{lead} ({phrases.evidence(pair)}). {_how_sure(decision)}"]


def _how_sure(decision: Decision) -> str:
    not_beaten = decision.rivals_with_verdict("undecided", "worse")
    not_beaten += [label for label in decision.doubted_rivals if label not in not_beaten]
    beaten = decision.rivals_with_verdict("better")
    if decision.doubted_rivals and beaten:
        return (
            f"A lead over {listed(not_beaten)} is not established. "
            f"It beats {listed(beaten)} however those trials are counted."
        )
    if not_beaten:
        return f"A lead over {listed(not_beaten)} is not established."
    equivalent = decision.rivals_with_verdict("equivalent")
    if equivalent:
        margin = phrases.margin_in_points(decision.settings.margin)
        return f"It is equivalent to {listed(equivalent)}, within {margin}."
    return "The lead is established."


def _which_to_pick(decision: Decision, leader: str) -> list[str]:
    if not decision.rivals:
        return []
    if decision.has_doubts:
        return ["No cheapest pick is named while that is in doubt."]
    within = _within_the_limits(decision)
    if not decision.shortlist:
        took_ms: float = decision.rows[leader]["wait_ms_p95"]
        why = "has no measured latency" if pd.isna(took_ms) else f"takes {milliseconds(took_ms)} ms"
        return [f"None is shown to be {within}: {leader} {why}."]
    if decision.pick is None:
        return [
            f"No priced cell is shown to be {within}: the cost of {listed(decision.shortlist)} is unknown."
        ]

    price = f"{dollars(decision.prices[decision.pick])} per 1,000 tasks"
    if decision.priced_by_search_alone:
        price += " for search alone"
    if len(decision.shortlist) == 1:
        return [f"{decision.pick} costs {price}, and no other is shown to be {within}."]
    sentences = [f"The cheapest shown to be {within} is {decision.pick}, at {price}."]
    unpriced = [label for label in decision.shortlist if label not in decision.prices]
    if unpriced:
        sentences.append(f"That leaves out {listed(unpriced)}, whose cost is unknown.")
    return sentences


def _within_the_limits(decision: Decision) -> str:
    settings = decision.settings
    text = f"within {phrases.margin_in_points(settings.margin)} of the lead"
    if settings.max_latency_ms is not None:
        text += f" and within {settings.max_latency_ms:,g} ms at p95"
    return text


def _whether_search_helps(decision: Decision, leader: str) -> list[str]:
    if decision.baseline is None:
        return []
    return [whether_search_helps_sentence(leader, decision.leader_against[decision.baseline])]


def whether_search_helps_sentence(label: str, against_baseline: Row) -> str:
    gap = f"{phrases.gap(against_baseline)} no search ({phrases.evidence(against_baseline)})"
    return f"{label} is {gap}: {_WHETHER_SEARCH_HELPS[against_baseline['verdict']]}."


_ABOUT_THE_LEADER: tuple[Callable[[Decision, str], list[str]], ...] = (
    _who_leads,
    whether_labels_agree,
    whether_the_margin_suits,
    what_would_settle_it,
    _which_to_pick,
    _whether_search_helps,
)
"""In the order in which they are said. Each gives no sentence where it has nothing to say."""


def _why_none_leads(decision: Decision) -> list[str]:
    if decision.all_scored_zero:
        advice = "Read a trial with evalcore show, to check the judge and the gold."
        return [f"Every ranked cell scored 0%, so none leads. {advice}"]
    usable = [label for label, cell in decision.cells.items() if not unranked_reason(cell)]
    with_score = [label for label in usable if pd.notna(decision.rows[label]["score"])]
    sentences = []
    if len(decision.cells) > 1 or not usable:
        sentences.append("There is no ranking.")
    if usable and not with_score:
        sentences.append("There are no scores, because no task has the gold that the judge needs.")
    return sentences + [phrases.own_score(label, decision.rows[label]) for label in with_score]


def _widest_established_gaps(pairs: pd.DataFrame) -> list[str]:
    tested = pairs[pairs["complete"].astype(bool)]
    if tested.empty:
        return []
    established = tested[tested["verdict"].isin(["better", "worse"])]
    if established.empty:
        return ["No gap that matters is established between them."]
    widest = established.sort_values("diff", key=abs, ascending=False).head(_MOST_GAPS)
    return [
        f"{pair['a']} is {phrases.gap(pair)} {pair['b']} ({phrases.evidence(pair)}), which is established."
        for pair in widest.to_dict("records")
    ]
