"""What a win rate means, and how far the judge of pairs can be trusted."""

from collections.abc import Iterator, Sequence

import pandas as pd

from evalcore.report.tables import percent
from evalcore.results.preferences import Contest
from evalcore.results.rankings import is_enough_to_rank
from evalcore.stats.intervals import estimate
from evalcore.store.manifest import TIE


def win_rate_sentences(contests: Sequence[Contest]) -> list[str]:
    sentences = [sentence for contest in contests for sentence in _sentences(contest)]
    return list(dict.fromkeys(sentences))


def _sentences(contest: Contest) -> Iterator[str]:
    if contest.anchor:
        against = f"against {contest.anchor}, the anchor, whose own is 50% by definition"
    else:
        against = "against the others in its table, so 50% is average"
    yield (
        f"Under judge={contest.label} a score is a win rate {against}. A tie counts as half. "
        "It says which the judge prefers, and not whether any is good."
    )
    if len(contest.cells) > 2 and not contest.anchor and _has_one_behind(contest):
        yield (
            "A win rate needs the opponents' trials too. To score the others without an unfinished vendor, "
            "name only them: evalcore resume FOLDER -m vendor=A,B"
        )
    first = contest.first_place_points()
    if _is_biased(first):
        yield (
            f"The side that the judge {contest.label} saw first had a win rate of {percent(first.mean())}. "
            "Judging both orders keeps that from making a winner, but it shrinks real gaps, so unequal "
            "vendors can look equivalent. A stronger judge.model may help."
        )
    longer = contest.longer_side_points()
    if _is_biased(longer):
        yield (
            f"The longer side of a pair had a win rate of {percent(longer.mean())} under {contest.label}. "
            "That may be merit or bias, so see the win rates at equal length."
        )


def _has_one_behind(contest: Contest) -> bool:
    """Whether some cells have most of their trials, and some do not."""
    return (
        len({is_enough_to_rank(cell.trials["finished"].sum(), len(cell.trials)) for cell in contest.cells})
        > 1
    )


def _is_biased(points: "pd.Series[float]") -> bool:
    found = estimate(points)
    return bool(found.low > TIE or found.high < TIE)
