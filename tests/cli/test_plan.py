import re
from pathlib import Path

from tests.emulators.tavily import Tavily
from tests.emulators.vendor import Page
from tests.scenarios import QUICK, researcher


def misled_by_cats(messages, tools):
    reply = researcher(messages, tools)
    return "no" if isinstance(reply, str) and "Cats purr" in str(messages) else reply


def test_a_plan_needs_no_key_and_writes_nothing(cli, questions):
    result = cli("plan", *questions(100), "vendor=exa,tavily", "vendor.rps=2", "repeats=3")
    assert (result.code, Path("sweep").exists()) == (0, False)
    assert all(text in result.out for text in ("600 trials", "at least 2 min", "TAVILY_API_KEY", "80% power"))
    low, high = map(float, re.search(r"\(\$([\d.]+) to \$([\d.]+)\)", result.out).groups())
    assert 300 * 0.015 < low < high


def test_a_pilot_gives_real_costs_and_the_better_buy(cli, serve, exa, openai, questions):
    tavily = serve(Tavily())
    tavily.search = lambda query: [Page("https://example.com/cats", "Cats", "Cats purr.")]
    openai.reply = misled_by_cats
    command = [*questions(100), *QUICK, "vendor=exa,tavily", "solver=agent", "budget.searches=2"]
    command.append("model=gpt-4.1")
    cli(*command, "limit=12", "repeats=2", "out=pilot")
    out = cli("plan", *command, "--pilot", "pilot").out
    assert f"Estimated cost: ${100 * (2 * 0.015 + 6 * 0.0028):.2f}" in out
    assert "More tasks are the better buy" in out


def test_a_plan_says_when_the_run_will_upload(cli, questions, monkeypatch):
    command = ["plan", *questions(), "vendor=exa", "braintrust.project=search"]
    assert "Braintrust" not in cli(*command).out
    monkeypatch.setenv("BRAINTRUST_API_KEY", "bt-0123456789")
    assert "will upload its trials to Braintrust, project 'search'" in cli(*command).out
    assert "Braintrust" not in cli(*command, "braintrust.enabled=false").out
