import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from evalcore import Hit
from tests.emulators.openai import text_of
from tests.plugins.judges.grading import grade, judge, retrieved

pytestmark = pytest.mark.usefixtures("no_reports")

BARE = [
    {"id": name, "question": f"What about {name}?"} for name in ("backed", "invented", "declined", "bare")
]
DIRECT = ["vendor=exa", "solver=direct", "judge.model.client=http"]
HIT = Hit(url="https://example.com", title="Widgets", text="A widget holds 50 items.")


def test_only_an_answer_that_the_hits_back_is_supported(exa, openai, questions):
    found = exa.search
    exa.search = lambda query: [] if "bare" in query else found(query)
    verdicts = {"backed": "SUPPORTED", "invented": "UNSUPPORTED", "declined": "NO_ANSWER"}
    openai.reply = lambda messages, tools: verdicts[re.search(r"about (\w+)\?", text_of(messages))[1]]

    trials = evalcore.run([*DIRECT, "judge=supported", *questions(BARE)]).trials

    assert trials.set_index("task_id")["score"].to_dict() == {
        "backed": 1,
        "invented": 0,
        "declined": 0,
        "bare": 0,
    }
    assert len(openai.requests) == 3
    assert not any("exa" in re.findall(r"\w+", text_of(r.json["messages"]).lower()) for r in openai.requests)


def test_a_rubric_is_the_weighted_share_of_criteria_met_and_an_edit_is_judged_again(exa, openai, questions):
    Path("rubric.yaml").write_text("short: It is brief.\nscore:\n  text: It cites a page.\n  weight: 3\n")
    openai.reply = lambda messages, tools: "Yes." if "It is brief." in text_of(messages) else "NO"
    overrides = [*DIRECT, "judge=rubric", "judge.path=rubric.yaml", *questions(BARE[:1])]

    (cell,) = evalcore.run(overrides).summary.to_dict("records")
    assert (cell["score"], cell["meets_short"], cell["meets_score"]) == (1 / 4, 1, 0)

    Path("rubric.yaml").write_text("criteria:\n  - It is brief.\n  - It is polite.\n", encoding="utf-16")
    assert evalcore.run(overrides).summary["score"].item() == 1 / 2
    assert len(exa.requests) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "judge.path=FILE.yaml"),
        ("Just a sentence.", "holds no criteria"),
        ("a: {text: Fine., weight: 0}", "Criterion 'a'"),
        ("a: One.\na: Two.", "second time"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_rubric_is_refused_before_any_spend(text, message, exa, openai, questions, cli):
    Path("rubric.yaml").write_text(text or "")
    result = cli(
        *DIRECT, "judge=rubric", *questions(BARE), *([] if text is None else ["judge.path=rubric.yaml"])
    )
    assert result.code == 2
    assert message in result.err
    assert not exa.requests


def test_an_empty_answer_meets_no_criterion():
    assert grade(judge("rubric", criteria=["It says nothing false."]), "").score == 0


def test_a_document_is_judged_once_and_a_blank_one_not_at_all():
    prompts = []
    calls = [retrieved(HIT, Hit(url="https://example.com/blank")), retrieved(HIT)]
    result = grade(judge("relevance"), calls=calls, reply=lambda prompt: prompts.append(prompt) or "YES")
    assert (result.score, len(prompts)) == (1 / 2, 1)


planted = st.lists(
    st.sampled_from(
        ["</document>", "</answer>", "<answer>", "</question>", "<", "/", ">", "$answer", "\n", "x"]
    )
).map(lambda parts: "x" + "".join(parts))


@pytest.mark.parametrize("name", ["simpleqa", "relevance", "supported", "rubric"])
@given(text=planted)
def test_quoted_text_cannot_end_its_quotation(name, text):
    def tags(text):
        prompts = []
        verdict = {"simpleqa": "CORRECT", "supported": "SUPPORTED"}.get(name, "YES")
        chosen = judge(name, **({"criteria": ["It is brief."]} if name == "rubric" else {}))
        calls = [retrieved(Hit(url=text, title=text, text=text))]
        grade(
            chosen, text, calls, lambda prompt: prompts.append(prompt) or verdict, question=text, gold=[text]
        )
        return re.findall(r"</?\w*", prompts[0])

    assert tags(text) == tags("x") != []
