from pathlib import Path

import pytest

import evalcore
from tests.emulators.firecrawl import Firecrawl, scraped
from tests.emulators.server import Raw
from tests.emulators.vendor import Page
from tests.scenarios import records

LONG = "menu " * 5000 + "A widget holds 50 items. It is blue."
COMMAND = ["dataset=file", "dataset.path=pages.csv", "solver=fetch", "vendor.rps=null", "out=sweep"]


@pytest.fixture(autouse=True)
def pages(exa):
    exa.fetch = lambda url: None if "gone" in url else Page(url, "Widgets", LONG)
    Path("pages.csv").write_text(
        "url,answers\nhttps://example.com/a,50 items|is blue\nhttps://example.com/b,is blue|is red\n"
        "https://example.com/gone,50 items\n"
    )


def test_the_score_is_the_share_of_phrases_on_the_whole_page(no_reports):
    trials = evalcore.run([*COMMAND, "vendor=exa", "judge=contains,answer_recall"]).trials
    assert trials["score"].tolist() == trials["answer_recall_score"].tolist() == [1, 0.5, 0]


def test_a_question_beside_the_url_is_the_objective(no_reports):
    Path("pages.csv").write_text("question,url,answer\nWhat colour?,https://example.com/a,blue\n")
    sweep = evalcore.run([*COMMAND, "vendor=exa", "judge=contains", "dataset.columns.inputs=[url]"])
    (call,) = (record for record in records() if record.get("kind") == "fetch")
    assert call["request"] == {"url": "https://example.com/a", "objective": "What colour?"}
    assert sweep.trials["score"].tolist() == [1]


def test_a_task_with_no_url_is_not_the_vendors_miss(cli, exa):
    Path("pages.csv").write_text("question,answer\nWhat colour?,blue\n")
    result = cli(*COMMAND, "vendor=exa", "judge=contains")
    assert (bool(result.code), exa.requests) == (True, [])
    assert "dataset.columns.question=COLUMN" in result.out + result.err


def test_a_redirect_does_not_lead_into_an_excluded_domain(serve, no_reports):
    reply = scraped("https://short.test/x", "Set", "50 items")
    reply["data"]["metadata"]["url"] = "https://answers.test/set"
    serve(Firecrawl()).sabotage = lambda request: Raw(200, reply)
    sweep = evalcore.run(
        [*COMMAND, "vendor=firecrawl", "judge=contains", "filters.exclude_domains=[answers.test]"]
    )
    assert sweep.trials["answer"].tolist() == [""] * 3


def test_the_table_shows_failures_latency_and_length():
    sweep = evalcore.run([*COMMAND, "vendor=exa", "judge=contains"])
    row = sweep.summary.iloc[0]
    assert (row["failed_fetches"], row["page_chars_median"]) == (1, pytest.approx(len(LONG), abs=50))
    report = Path("sweep/report.md").read_text()
    assert all(heading in report for heading in ("Failed fetches", "Median characters", "p95 ms"))
