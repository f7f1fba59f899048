"""What vendors say about a request that they served all the same."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.plugins.backends.shared.fields import read_warnings
from tests.emulators.market import EMULATORS, ask, vendor
from tests.emulators.vendor import PAGES
from tests.scenarios import QUICK, stored_text

TEXTS = {"search": "widget limit", "fetch": PAGES[0].url, "answer": "How many items fit?"}
EXA = {
    "warnings": [{"code": "FIELD_IGNORED", "path": "category", "message": "It has no effect."}],
    "notices": [{"code": "RESTRICTIONS_RELAXED", "path": None, "message": "site: was dropped."}],
}
EXA_TEXTS = ("FIELD_IGNORED: category: It has no effect.", "RESTRICTIONS_RELAXED: site: was dropped.")
PARALLEL = {"warnings": [{"type": "input_validation_warning", "message": "At most 20.", "detail": None}]}
RESPELLED = "The query's spelling was changed. vendor.params.spellcheck=false turns that off."


def add_to_replies(emulator, fields):
    emulator.sabotage = lambda request: emulator.handle(request) | fields


@pytest.mark.parametrize(
    ("name", "kind", "fields", "warnings"),
    [
        ("exa", "search", EXA, EXA_TEXTS),
        ("exa", "fetch", EXA, EXA_TEXTS),
        ("exa", "answer", EXA, EXA_TEXTS),
        ("parallel", "search", PARALLEL, ("input_validation_warning: At most 20.",)),
        ("parallel", "fetch", PARALLEL, ("input_validation_warning: At most 20.",)),
        ("firecrawl", "search", {"warning": "Few results."}, ("Few results.",)),
        ("firecrawl", "fetch", {"data": {"markdown": "Text.", "warning": "Partial."}}, ("Partial.",)),
        ("brave_web", "search", {"query": {"original": "wigdet", "altered": "widget"}}, (RESPELLED,)),
        (
            "searxng",
            "search",
            {"unresponsive_engines": [["google", "timeout"]]},
            ("The engine google did not respond, so its hits are missing.",),
        ),
    ],
)
def test_a_warning_comes_back_with_the_hits(name, kind, fields, warnings, serve):
    backend = vendor(name)
    emulator = serve(EMULATORS[backend.backend]())
    plain = ask(backend, kind, TEXTS[kind]).value
    add_to_replies(emulator, fields)

    warned = ask(backend, kind, TEXTS[kind]).value

    assert (plain.warnings, warned.warnings) == ((), warnings)
    assert len(warned.hits) == len(plain.hits) > 0


def test_a_warning_is_stored_and_kept_from_the_model(exa, openai, questions, cli):
    add_to_replies(exa, {"notices": [{"message": f"Ignored category for {exa.key}"}]})

    result = cli(*questions(2), *QUICK, "vendor=exa", "solver=rag")

    assert result.code == 0
    assert exa.key not in stored_text() + result.out + result.err
    assert "Ignored category" not in str([request.json for request in openai.requests])
    assert "Ignored category for [key]" in stored_text()


def test_a_notice_with_no_message_is_kept_as_it_came_and_once():
    assert read_warnings([{"field": "größe"}, {"field": "größe"}], None) == ('{"field": "größe"}',)


NAMES = st.sampled_from(["code", "type", "path", "message", "detail"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(JSON)
def test_a_notice_of_any_shape_becomes_text(notice):
    assert all(isinstance(text, str) and text for text in read_warnings(notice))
