"""Whether the margin suits the scores."""

from evalcore.report.findings.closing import phrases
from evalcore.report.findings.decision import Decision
from evalcore.report.tables import percent

_LARGE_SHARE = 0.25  # of the top score
_SUGGESTED_SHARE = 0.1


def whether_the_margin_suits(decision: Decision, leader: str) -> list[str]:
    if not decision.rivals:
        return []
    return large_margin_sentences(decision.settings.margin, decision.rows[leader]["score"])


def large_margin_sentences(margin: float, top_score: float) -> list[str]:
    if not 0 < _LARGE_SHARE * top_score < margin:
        return []
    suggested = float(f"{_SUGGESTED_SHARE * top_score:.1g}")
    return [
        f"The margin of {phrases.margin_in_points(margin)} is large beside a top score of "
        f"{percent(top_score)}, so a much weaker vendor can pass as equivalent. For one that suits these "
        f"scores: evalcore report FOLDER margin={suggested:g}"
    ]
