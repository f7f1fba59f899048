import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore import contains_phrase
from evalcore.contracts.matching import holds_gold


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("It was in PARIS, France.", "the Paris", True),
        ("a comparison", "Paris", False),
        ("Café Müller", "cafe muller", True),
        ("about 1,000 of them", "1000", True),
        ("1.5 million", "5", False),
        ("1.5 million", "1", False),
        ("-5 degrees", "5", False),
        ("from 1973-74", "1973", True),
        ("written in C++", "C", False),
        ("首都は東京です", "東京", True),
        ("vitamin A helps", "A", True),
        ("it is a vitamin", "A", False),
        ("use the % operator", "%", True),
        ("anything", "", False),
    ],
)
def test_phrases_match_as_whole_words(text, phrase, expected):
    assert contains_phrase(text, phrase) == expected


@given(st.text(min_size=1).filter(str.strip))
def test_a_text_contains_itself(text):
    assert contains_phrase(text, text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [("a hit\n\nin New\nYork", True), ("what is New\n\nYork has walls", False)],
)
def test_gold_may_span_lines_but_not_two_hits(text, expected):
    assert holds_gold(text, ["Boston", "New York"]) is expected


def test_a_sentence_is_not_looked_for():
    sentence = "it rained on the day that the bridge was opened"
    assert holds_gold(sentence, [sentence]) is None
