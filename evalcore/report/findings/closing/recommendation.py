"""What to do after a run of fixed size, in one paragraph. It goes by the verdicts alone."""

from evalcore.report.findings.closing.offers import Offers
from evalcore.report.findings.closing.pick import Pick
from evalcore.report.findings.decision import Decision
from evalcore.results.cells import candidates
from evalcore.text import listed


def recommendation(decision: Decision, offers: Offers) -> str:
    leader = decision.leader
    if leader is None or not decision.rivals:
        sentences = _without_a_comparison(decision, offers)
    elif decision.has_doubts:
        sentences = _in_doubt(decision, offers, leader)
    elif better := decision.rivals_with_verdict("worse"):
        sentences = [
            f"No vendor can be recommended: {leader} has the top score, but loses to {listed(better)} on "
            "the tasks that they share. Run them all on the same tasks: evalcore resume FOLDER limit=N"
        ]
    elif decision.pick is None:
        sentences = _too_slow(decision, offers, leader)
    else:
        sentences = Pick(decision, offers, leader, decision.pick).sentences()
    return " ".join(sentences)


def all_scored_zero(labels: list[str], *, are_all: bool = True) -> list[str]:
    who = "every vendor" if are_all and len(labels) > 1 else listed(labels)
    return [
        f"No vendor can be recommended, because {who} scored 0%.",
        "Read a trial with evalcore show, to check the judge and the gold.",
    ]


def _in_doubt(decision: Decision, offers: Offers, leader: str) -> list[str]:
    """The doubts have been said just before."""
    missing = [label for label in decision.doubted_rivals if label not in decision.rivals]
    if decision.unconfirmed_rivals:
        why = "while the judge's verdicts are in doubt"
    elif missing == decision.doubted_rivals:
        why = f"yet, because {listed(missing)} could still be the best"
    else:
        why = "while those trials are in doubt"
    top_score = decision.rows[leader]["score"]
    is_outscored = any(decision.rows[label]["score"] > top_score for label in missing)
    scope = "of those that are ranked" if is_outscored else "so far"
    top = f"{leader} has the top score {scope}: {offers.offer(leader)}."
    return [f"No vendor can be recommended {why}.", top, *offers.too_slow([leader])]


def _too_slow(decision: Decision, offers: Offers, leader: str) -> list[str]:
    top = f"{leader} has the top score ({offers.score(leader)}), but {offers.slowness(leader)}."
    fast = [label for label in decision.rivals if offers.is_fast_enough(label)]
    if not fast:
        return ["No vendor is shown to be fast enough.", top, "Raise max_latency_ms, or add a faster vendor."]
    return [
        "No vendor is shown to be both good and fast enough.",
        top,
        f"If that limit is firm, {fast[0]} has the top score within it: {offers.offer(fast[0])}.",
        *offers.monthly_bill(fast[0]),
    ]


def _without_a_comparison(decision: Decision, offers: Offers) -> list[str]:
    vendors = candidates(list(decision.cells.values()))
    measured = [cell.label for cell in vendors if not cell.unranked]
    with_score = [label for label in measured if offers.has_score(label)]
    if not measured:
        return ["No vendor can be recommended, because too little was measured."]
    if not with_score:
        return [
            "No vendor can be recommended, because no task has the gold that the judge needs.",
            "Add the gold or choose another judge, and run: evalcore rejudge FOLDER",
        ]
    if all(decision.rows[label]["score"] == 0 for label in with_score):
        return all_scored_zero(with_score, are_all=len(with_score) == len(vendors))
    if len(with_score) > 1:
        top = f"{with_score[0]} has the top score: {offers.offer(with_score[0])}."
        return ["No vendor can be recommended, because they could not be tested against each other.", top]
    rivals = [cell.label for cell in vendors if cell.label != with_score[0]]
    return _only_one(decision, offers, with_score[0], rivals)


def _only_one(decision: Decision, offers: Offers, label: str, rivals: list[str]) -> list[str]:
    """None of the rivals is ranked, though they may have scores."""
    state = "has a score to go by" if any(map(offers.has_score, rivals)) else "was measured"
    sentences = [
        f"Only {label} {state}: {offers.offer(label)}.",
        *offers.monthly_bill(label),
        *offers.too_slow([label]),
        *offers.doubt_that_search_helps(decision.leader_against),
    ]
    if no_need := offers.no_need_to_search(decision.leader_against):
        return [no_need, *sentences]
    if rivals:
        return [*sentences, "There is no ranking until another is measured too."]
    return [*sentences, "To see whether another is a better buy: evalcore resume FOLDER vendor=NAME"]
