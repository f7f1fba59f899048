"""A judge sees when a hit was published if the model did."""

import pytest

from evalcore import Hit
from evalcore.calls.shown import show_hits
from tests.plugins.judges.grading import grade, judge, retrieved


@pytest.mark.parametrize("with_dates", [True, False])
def test_a_judge_of_hits(with_dates):
    hit = Hit(url="https://example.test/a", text="Good.", published="2025-01-01")
    call = retrieved(hit).model_copy(update={"shown": show_hits([hit], None, with_dates=with_dates)})
    result = grade(
        judge("relevance"), calls=[call], reply=lambda text: "YES" if "2025-01-01" in text else "NO"
    )
    assert result.score == with_dates
