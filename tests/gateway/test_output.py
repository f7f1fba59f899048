import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.gateway.output import picked_answer, without_escape_codes


@pytest.mark.parametrize(
    ("output", "path", "answer"),
    [
        ('{"answer": "a"}\n{"answer": "b", "from": {"answer": "c"}}', "answer", "b"),
        ('{"cut off\nResult: {"answer": 0}', "answer", "0"),
        ('{"messages": [{"content": "q"}, {"content": "a"}]}', "messages[-1].content", "a"),
        ('{"name": "Acme"}', "@", '{"name": "Acme"}'),
        ('{"answer": "a"}\nThat is all.', "answer", None),
        ('Send it {"limit": 50}', "answer", None),
        ("def f(): return {}", "answer", None),
    ],
)
def test_only_an_object_at_the_end_is_read(output, path, answer):
    assert picked_answer(output, path) == answer


def test_an_object_without_the_answer_is_never_graded_whole():
    with pytest.raises(LookupError, match="Its fields are: output, sources"):
        picked_answer('{"output": "banana", "sources": ["It holds 50."]}', "answer")


@given(log=st.text('{}[]":, \\\na'), answer=st.text(), indent=st.sampled_from([None, 2]))
def test_no_log_changes_the_answer(log, answer, indent):
    assert picked_answer(f"{log}\n{json.dumps({'answer': answer}, indent=indent)}", "answer") == answer


@pytest.mark.parametrize(
    "said", ["\x1b[1;32mfig\x1b[0m", "\x1b[0mfig", "\x1b]8;;http://a.test\x1b\\fig\x1b]8;;\x07", "\x1b(Bfig"]
)
def test_escape_codes_are_no_part_of_an_answer(said):
    assert without_escape_codes(said) == "fig"
