"""A judge sees when a hit was published if the model did."""

import pytest

import evalcore
from evalcore import Hit
from evalcore.calls.shown import show_hits
from tests.emulators.openai import text_of
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import Page
from tests.plugins.judges.grading import grade, judge, retrieved


@pytest.mark.parametrize("with_dates", [True, False])
def test_a_judge_of_hits(with_dates):
    hit = Hit(url="https://example.test/a", text="Good.", published="2025-01-01")
    call = retrieved(hit).model_copy(update={"shown": show_hits([hit], None, with_dates=with_dates)})
    result = grade(
        judge("relevance"), calls=[call], reply=lambda text: "YES" if "2025-01-01" in text else "NO"
    )
    assert result.score == with_dates


@pytest.mark.parametrize("with_dates", [True, False])
def test_the_preference_judge(serve, exa, openai, questions, no_reports, with_dates):
    serve(Tavily())
    exa.search = lambda query: [Page("https://example.test/a", "A", "Good.", "2025-01-01")]
    openai.reply = lambda messages, tools: "TIE"
    command = ["vendor=exa,tavily", "solver=retrieve", "judge=preference", "judge.model.client=http"]
    evalcore.run([*questions(1), *command, f"budget.show_dates={with_dates}"])
    prompts = [text_of(request.json["messages"]) for request in openai.requests]
    assert ["2025-01-01" in prompt for prompt in prompts] == [with_dates] * 2
