"""Company research, from the command line to the exported files."""

import json
import re
from pathlib import Path

import pytest

import evalcore
from tests.emulators.linkup import Linkup
from tests.emulators.openai import calls, text_of
from tests.emulators.server import Emulator, Raw
from tests.emulators.vendor import Page
from tests.pages import file_text
from tests.plugins.judges.grading import judge

EXPECTED = {"Acme": "AI_NATIVE", "Birch": "AI_AUGMENTED", "Cedar": "EXPLORING", "Dune": "NO_AI_SIGNALS"}
EXA = {"Acme": "AI_NATIVE", "Birch": "AI_AUGMENTED", "Cedar": "NO_AI_SIGNALS", "Dune": "UNCLEAR"}
LINKUP = {"Acme": "AI_NATIVE", "Birch": "AI_NATIVE", "Cedar": "AI_ADJACENT", "Dune": "UNCLEAR"}
EVIDENCE = "A <b>bold</b> | [link](https://example.com)"
RUN = [
    "experiment=company_research",
    "dataset.path=companies.csv",
    "model=gpt-4.1",
    "model.client=http",
    "model.price={input:2,output:10}",  # $0.003 a turn
    "vendor.rps=null",
    "retries=0",
    "out=sweep",
]


@pytest.fixture
def linkup(exa, openai, serve):
    """Each vendor's page states a label, and the model searches once and repeats it."""
    linkup = serve(Linkup())
    for vendor, labels in ((exa, EXA), (linkup, LINKUP)):
        vendor.search = lambda query, labels=labels: [
            Page("https://example.com", "T", f"Is {labels[query]}.")
        ]

    def reply(messages, tools):
        if len(messages) == 2:
            return calls(("web_search", {"query": re.search(r"has (\w+)", messages[1]["content"])[1]}))
        found = re.search(r"Is (\w+)\.", text_of(messages))
        return f"classification: {found and found[1]}\nadoption_score: 60\nprimary_evidence: {EVIDENCE}"

    openai.reply = reply
    return linkup


def write_companies(labelled=True):
    lines = [f"{name},{name.lower()}.example,{label * labelled}\n" for name, label in EXPECTED.items()]
    Path("companies.csv").write_text("company,domain,expected_classification\n" + "".join(lines))


def test_labels_are_scored_compared_and_exported(linkup, openai, cli):
    write_companies()

    assert cli(*RUN).code == 0

    sweep = evalcore.load("sweep")
    scores = sweep.summary.set_index("vendor")[["score", "within_one_step"]]
    assert scores.T.to_dict("list") == {"exa_auto": [2 / 4, 3 / 4], "linkup_standard": [1 / 4, 2 / 4]}
    tables = judge("company").tables(sweep.judged("company"))
    # Dune has no label from either vendor, which is no agreement.
    assert tables["Agreement on labels"].to_numpy().tolist() == [
        ["exa_auto and linkup_standard", 3, 1 / 3, 1 / 3]
    ]
    confusion = tables["Expected and given labels: linkup_standard"].set_index("expected").stack()
    assert confusion[confusion > 0].to_dict() == {
        ("AI_NATIVE", "AI_NATIVE"): 1,
        ("AI_AUGMENTED", "AI_NATIVE"): 1,
        ("EXPLORING", "AI_ADJACENT"): 1,
        ("NO_AI_SIGNALS", "no label"): 1,
    }
    assert tables["Companies side by side"].iloc[0].tolist() == [
        "Acme",
        "exa_auto",
        "AI_NATIVE",
        60,
        EVIDENCE,
    ]
    assert tables["Cost and time by company"].iloc[0, 2:6].tolist() == pytest.approx([1, 0.007, 0.006, 0.013])

    own_report = Path("sweep/report.md").read_text()
    assert cli("export", "sweep").code == 0
    results = json.loads(Path("sweep/export/raw_results.json").read_text())
    assert results[0] | {"latency_seconds": 0} == {
        "company": "Acme",
        "domain": "acme.example",
        "backend": "exa_auto",
        "classification": "AI_NATIVE",
        "confidence_score": 60,
        "primary_evidence": EVIDENCE,
        "search_calls": 1,
        "tool_calls_total": 2,
        "anthropic_input_tokens": 2000,
        "anthropic_output_tokens": 200,
        "anthropic_cost_usd": 0.006,
        "search_cost_usd": 0.007,
        "total_cost_usd": 0.013,
        "latency_seconds": 0,
        "raw_output": f"classification: AI_NATIVE\nadoption_score: 60\nprimary_evidence: {EVIDENCE}",
        "error": None,
    }
    assert [bool(result["error"]) for result in results] == [False] * 6 + [True] * 2
    report = Path("sweep/export/report.md").read_text()
    assert "| exa_auto and linkup_standard | 3 | 33% |" in report
    assert r"A \<b\>bold\</b\> \| \[link\](https://example.com)" in report
    assert Path("sweep/report.md").read_text() == own_report


def test_without_labels_there_is_no_score_but_the_tables_still_show(linkup, cli):
    write_companies(labelled=False)
    linkup.sabotage = lambda request: (
        Raw(500) if "Birch" in json.dumps([request.json, request.query]) else None
    )

    assert cli(*RUN).code == 0

    summary = evalcore.load("sweep").summary
    assert summary["score"].isna().all()
    assert summary["vendor_errors"].sum() == 1
    report = Path("sweep/report.md").read_text()
    assert "Companies side by side" in report
    assert "Agreement on labels" in report
    assert "Expected and given" not in report


def test_a_private_list_of_companies_stays_out_of_reports_and_exports(linkup, cli):
    write_companies()

    assert cli(*RUN, "dataset.private=true", "limit=2").code == 0
    assert cli("export", "sweep").code == 0

    for name in ("report.md", "report.html", "export/report.md", "export/raw_results.json"):
        assert not re.search(r"(?i)acme|birch|cedar|dune|bold&|bold\\?<", file_text(Path("sweep", name)))


class Claude(Emulator):
    """Anthropic's Messages API. It searches, forgets the profile, and gives it when reminded."""

    def env(self):
        return {"ANTHROPIC_API_BASE": self.url, "ANTHROPIC_API_KEY": "sk-ant-0123456789"}

    def handle(self, request):
        sent = json.dumps(request.json["messages"])
        if (
            '"text": ""' in sent
            or '"content": []' in sent
            or ("tool_use" in sent and not request.json.get("tools"))
        ):
            return Raw(400, {"type": "error", "error": {"type": "invalid_request_error", "message": "No."}})
        profile = "classification: EXPLORING\nadoption_score: 9\nprimary_evidence: A job post."
        if "tool_result" not in sent:
            content = [
                {"type": "tool_use", "id": "toolu_1", "name": "web_search", "input": {"query": "Acme"}}
            ]
        else:
            content = [{"type": "text", "text": profile if "cannot be used" in sent else "I have searched."}]
        reply = {"id": "m1", "type": "message", "role": "assistant", "model": request.json["model"]}
        stop_reason = "end_turn" if "tool_result" in sent else "tool_use"
        usage = {"input_tokens": 1000, "output_tokens": 100}
        return {**reply, "content": content, "stop_reason": stop_reason, "usage": usage}


def test_one_company_with_the_experiments_own_model(linkup, serve, cli):
    claude = serve(Claude())

    result = cli(
        "experiment=company_research", "dataset.company=Acme", "dataset.domain=acme.example", "out=sweep"
    )

    assert result.code == 0, result.err
    assert len(re.findall(r"Acme +\w+ +EXPLORING +9 +A job post", result.out)) == 2
    assert {request.json["model"] for request in claude.requests} == {"claude-sonnet-4-6"}
    assert evalcore.load("sweep").summary["model_cost_usd"].tolist() == pytest.approx([3 * 0.0045] * 2)
