import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.calls.models.clients import pick


@pytest.mark.parametrize(
    ("question", "passages", "sentence"),
    [
        ("Who painted it?", ["It is old. Ana did the painting. It is red."], "Ana did the painting."),
        ("tower Pisa", ["A tower stands. A tower falls. Pisa leans."], "Pisa leans."),
        ("Who won?", ["It rained. John F. Kennedy won in\n1960."], "John F. Kennedy won in 1960."),
        ("limit", ["Heading\n\nThe limit is 2.5 kg, e.g. a cat"], "The limit is 2.5 kg, e.g. a cat"),
        ("colour", ["Its colour is red.", "Its colour is blue."], "Its colour is red."),
        ("首都", ["天气很好。首都是北京。"], "首都是北京。"),
        ("anything", ["", " \n"], ""),
        ("anything", [], ""),
    ],
)
def test_picks_the_best_sentence(question, passages, sentence):
    assert pick(question, passages) == sentence


@given(st.text(), st.lists(st.text(), min_size=1))
def test_the_answer_is_always_a_quotation(question, passages):
    answer = pick(question, passages)
    assert any(answer in " ".join(passage.split()) for passage in passages)
    assert bool(answer) == any(passage.strip() for passage in passages)
