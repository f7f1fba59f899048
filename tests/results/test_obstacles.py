"""A vendor that was not measured gets its cause and its fix, through the real engine."""

from pathlib import Path

from tests.emulators.server import Raw


def said(text):
    return " ".join(text.split())


def test_a_rejected_key_is_named_by_its_variable_in_place_of_the_raw_reply(cli, exa, questions):
    exa.sabotage = lambda request: Raw(401, {"requestId": "r1", "error": "Invalid API key"})
    result = cli("-m", "vendor=exa,none", "model=lexical", "judge=contains", *questions(2))
    assert "exa_auto was not measured: exa_auto refused access" in said(result.out)
    assert "Check the API key in EXA_API_KEY" in said(result.out)
    assert "Once the cause is fixed, finish it with: evalcore resume sweep" in result.err
    assert "requestId" not in result.out + Path("sweep/report.md").read_text(encoding="utf-8")


def test_a_rejected_model_key_is_the_cause_for_every_vendor(cli, exa, openai, questions):
    openai.sabotage = lambda request: Raw(401, {"error": {"message": "Incorrect API key provided"}})
    options = ["model.client=http", "judge=contains", "concurrency=1"]
    result = cli("-m", "vendor=exa,exa_fast", *options, *questions(2))
    assert "were not measured: the model's API refused access" in said(result.out)
    assert "OPENAI_API_KEY" in result.out


def test_rejected_options_are_not_met_with_advice_to_resume(cli, exa, questions):
    exa.sabotage = lambda request: Raw(400, {"error": "Unknown category"})
    result = cli("vendor=exa", "model=lexical", "judge=contains", *questions(6))
    assert "Correct vendor.params" in said(result.out)
    assert "evalcore resume" not in said(result.out + result.err)
