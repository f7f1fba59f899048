import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.plugins.judges.grading import grade, judge


@pytest.mark.parametrize(
    ("answer", "gold", "exact", "contains"),
    [
        ("the Eiffel Tower.", ["Eiffel tower"], 1, 1),
        ("Zürich", ["Bern", "Zurich"], 1, 1),
        ("1,000", ["1000"], 1, 1),
        ("It holds 50 items.", ["50"], 0, 1),
        ("150", ["50"], 0, 0),
        ("3.50", ["50"], 0, 0),
        ("-5", ["5"], 0, 0),
        ("Parisian", ["Paris"], 0, 0),
        ("C", ["C++"], 0, 0),
        ("", ["50"], 0, 0),
    ],
)
def test_exact_and_contains(answer, gold, exact, contains):
    assert grade(judge("exact"), answer, gold=gold).score == exact
    assert grade(judge("contains"), answer, gold=gold).score == contains


@pytest.mark.parametrize("separator", [" ", ","])
def test_listing_every_candidate_does_not_pass_contains(separator):
    def years(count):
        return separator.join(f"y{1900 + n}" for n in range(count))

    assert grade(judge("contains"), years(80), gold=["y1950"]).score == 1
    assert "judge.max_words" in grade(judge("contains"), years(81), gold=["y1950"]).reason
    assert grade(judge("contains"), years(81), gold=["y1950"]).score == 0
    assert grade(judge("contains", max_words=None), years(81), gold=["y1950"]).score == 1


@pytest.mark.parametrize(
    ("answer", "gold", "f1"),
    [("red fox", ["quick red fox jumps"], 2 / 3), ("red red", ["blue", "red"], 2 / 3), ("cat", ["dog"], 0)],
)
def test_token_f1(answer, gold, f1):
    assert grade(judge("f1"), answer, gold=gold).score == pytest.approx(f1)


@given(st.text(max_size=300).filter(str.strip))
def test_an_accepted_answer_always_passes(gold):
    for name in ("exact", "contains", "f1"):
        assert (
            grade(judge(name, **({"max_words": 1} if name == "contains" else {})), gold, gold=[gold]).score
            == 1
        )
