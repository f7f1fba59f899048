"""The rules of a comparison: what is decided with no judge, and what a trial's pairs make its grade."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from evalcore.contracts.pair_judge import Side
from evalcore.engine.trial.pairs.contestants import Contestant
from evalcore.records import Grade, Status
from evalcore.resume.matchups import Matchup
from evalcore.store.pairing import TIE
from evalcore.store.schema import PreferenceRow

POINTS = {"first": 1.0, "second": 0.0, "tie": TIE}
"""For the trial that is shown first, by the winner."""

_OUTCOMES = {1.0: "won", 0.0: "lost", TIE: "tied"}


class Meeting(NamedTuple):
    matchup: Matchup
    opponent: Contestant
    preference: PreferenceRow


def compared_text(side: Side, *, of_hits: bool) -> str:
    """What a judge goes by, to tell whether two sides are the same, and which is the longer."""
    if of_hits:
        return "\n".join(f"{hit.url}\n{hit.title}\n{hit.text}" for hit in side.hits)
    return side.answer.strip()


def without_judge(first: Contestant, second: Contestant, *, of_hits: bool) -> tuple[float, str] | None:
    """The points of `first` and the reason, where the pair needs no judge."""
    first_failed = first.trial.status == Status.VENDOR_ERROR
    second_failed = second.trial.status == Status.VENDOR_ERROR
    if first_failed and second_failed:
        return POINTS["tie"], "Both vendors failed."
    if first_failed or second_failed:
        return POINTS["second" if first_failed else "first"], "A vendor that fails loses."

    first_text = compared_text(first.side, of_hits=of_hits)
    second_text = compared_text(second.side, of_hits=of_hits)
    if first_text == second_text and first.side.output == second.side.output:
        return POINTS["tie"], "The hits are identical." if of_hits else "The answers are identical."
    if bool(first_text) != bool(second_text):
        reason = "A search with no hits loses." if of_hits else "An empty answer loses."
        return POINTS["first" if first_text else "second"], reason
    return None


def grade_of(key: str, meetings: Sequence[Meeting]) -> Grade:
    """Of the trial with this key. Only a race's anchor meets nobody."""
    if not meetings:
        return Grade(score=POINTS["tie"], reason="This is the anchor, which ties with itself.")
    score = fmean(meeting.preference.points(key) for meeting in meetings)
    return Grade(score=score, reason="\n".join(_account(key, meeting) for meeting in meetings))


def doubtful_points(key: str, meetings: Sequence[Meeting]) -> float:
    """The part of the score that was taken from opponents who met trouble."""
    points = [meeting.preference.points(key) for meeting in meetings if meeting.opponent.is_troubled]
    return sum(points) / len(meetings) if points else 0.0


def _account(key: str, meeting: Meeting) -> str:
    own = meeting.preference.sides[key]
    other = meeting.preference.sides[meeting.matchup.opponent]
    against = f"Against {meeting.matchup.opponent_label}"
    if not meeting.preference.is_judged:
        return f"{against}, it {_OUTCOMES[own.points]}. {own.reason}"
    shown_first = f"{against}, shown first, it {_OUTCOMES[own.points]}. {own.reason}"
    shown_second = f"{against}, shown second, it {_OUTCOMES[1 - other.points]}. {other.reason}"
    return f"{shown_first.strip()}\n{shown_second.strip()}"
