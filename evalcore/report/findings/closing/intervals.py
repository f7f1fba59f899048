"""The scores, gaps and intervals that a recommendation rests on."""

import pandas as pd

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.decision import Decision, Row
from evalcore.report.tables import percent
from evalcore.text import listed

_WHETHER_SEARCH_HELPS = {
    "better": "search helps",
    "worse": "its search does harm here",
    "equivalent": "its search adds nothing that matters here",
    "undecided": "it is not established that its search helps",
}


def who_leads(decision: Decision, leader: str) -> list[str]:
    if not decision.rivals:
        return [phrases.own_score(leader, decision.rows[leader])]
    runner_up = decision.rivals[0]
    pair = decision.leader_against[runner_up]
    score = percent(decision.rows[leader]["score"])
    tied = [rival for rival in decision.rivals if decision.share_a_rank(leader, rival)]
    evidence = phrases.evidence(pair)
    if len(tied) > 1:
        evidence = f"{leader} against {runner_up}: {evidence}"
    if tied:
        lead = f"{listed([leader, *tied])} tie for the lead with {score}"
    elif pair["diff"] < 0:
        lead = f"{leader} scored {score}, but is {phrases.gap(pair)} {runner_up} on the tasks that they share"
    else:
        lead = f"{leader} leads with {score}, {phrases.gap(pair)} {runner_up}"
    return [f"{lead} ({evidence}). {_how_sure(decision, leader, tied)}".strip()]


def _how_sure(decision: Decision, leader: str, tied: list[str]) -> str:
    not_beaten = decision.rivals_with_verdict("undecided", "worse")
    not_beaten += [label for label in decision.doubted_rivals if label not in not_beaten]
    not_beaten = [label for label in not_beaten if label not in tied]
    beaten = decision.rivals_with_verdict("better")
    equivalent = decision.rivals_with_verdict("equivalent")
    subject = leader if tied else "It"
    sentences = []
    if not_beaten:
        sentences.append(f"A lead over {listed(not_beaten)} is not established.")
    elif equivalent:
        margin = phrases.margin_in_points(decision.settings.margin)
        sentences.append(f"{subject} is equivalent to {listed(equivalent)}, within {margin}.")
    elif not tied:
        sentences.append("The lead is established.")
    if decision.doubted_rivals and beaten:
        sentences.append(f"{subject} beats {listed(beaten)} however those trials are counted.")
    return " ".join(sentences)


def own_scores(decision: Decision) -> list[str]:
    """For a leaderboard on which nothing leads."""
    if decision.all_scored_zero:
        return []
    measured = [label for label, cell in decision.cells.items() if not cell.unranked]
    with_score = [label for label in measured if pd.notna(decision.rows[label]["score"])]
    sentences = []
    for label in with_score:
        name = f"The no-search baseline, {label}," if decision.cells[label].is_baseline else label
        sentences.append(phrases.own_score(name, decision.rows[label]))
    return sentences


def whether_search_helps(decision: Decision, leader: str) -> list[str]:
    if decision.baseline is None:
        return []
    return [whether_search_helps_sentence(leader, decision.leader_against[decision.baseline])]


def whether_search_helps_sentence(label: str, against_baseline: Row) -> str:
    gap = f"{phrases.gap(against_baseline)} no search ({phrases.evidence(against_baseline)})"
    return f"{label} is {gap}: {_WHETHER_SEARCH_HELPS[against_baseline['verdict']]}."
