"""The coding boards end to end, with a scripted model that uses whatever the vendor showed it."""

import json
import re
from pathlib import Path

import pytest

import evalcore
from tests.emulators.market import EMULATORS
from tests.emulators.openai import OpenAI, calls, text_of
from tests.emulators.server import Raw
from tests.emulators.vendor import Page

pytestmark = pytest.mark.usefixtures("no_reports")

PAGES = {
    "paging": Page("https://example.com/paging", "Paging", "Pass opt_next_cursor."),
    "sorting": Page("https://example.com/sorting", "Sorting", "Pass opt_order_by."),
}
ON_BOTH = "firecrawl tinyfish nimble_lite nimble_standard you_highlights you_highlights_core"
SEARCH_ONLY = "parallel_turbo parallel_fast exa_fast exa_instant tavily_fast brave linkup_fast perplexity_low"
SEARCH_FETCH = (
    "parallel_basic parallel_advanced exa_auto exa_deep tavily_basic tavily_advanced linkup_standard "
    "perplexity_high"
)
QUICK = ["vendor.rps=null", "backoff_s=0", "max_lag_ms=null", "out=sweep"]
PLAIN_MODEL = ["model=gpt-4.1", "model.client=http"]


def coder(messages, tools):
    """Searches for the ticket, opens its page if it may and has to, then writes the name that it saw."""
    ticket = messages[1]["content"]
    results = [message for message in messages if message["role"] == "tool"]
    name = re.search(r"opt_\w+", text_of(results))
    if tools and not results:
        return calls(("web_search", {"query": ticket}))
    if "web_fetch" in tools and len(results) == 1 and not name:
        return calls(("web_fetch", {"url": PAGES[ticket].url, "objective": ""}))
    return f"```python\n# source: {PAGES[ticket].url}\nget({name[0] if name else 'guess'}=1)\n```"


@pytest.fixture(autouse=True)
def tickets(isolated, monkeypatch):
    items = [
        {"id": name, "prompt": name, "outfile": "a.py", "required": re.findall(r"opt_\w+", page.text)}
        for name, page in PAGES.items()
    ]
    catalog = Path("root/web-search/coding/tasks/catalog.json")
    catalog.parent.mkdir(parents=True)
    catalog.write_text(json.dumps({"defaults": {"max_fetches": 5}, "items": items}))
    monkeypatch.setenv("DATASETS_ROOT", "root")
    return catalog


@pytest.fixture
def vendors(serve, openai):
    """Each vendor's excerpt has the name for paging. For sorting it takes a fetch, except at Exa."""
    openai.reply = coder
    names = ["brave", "exa", "firecrawl", "linkup", "nimble", "parallel", "perplexity", "tavily", "tinyfish"]
    served = {name: serve(EMULATORS[name]()) for name in [*names, "you"]}
    excerpts = PAGES | {"sorting": PAGES["sorting"]._replace(text="About sorting.")}
    for emulator in served.values():
        emulator.search = lambda query: [excerpts[query]]
        emulator.fetch = {page.url: page for page in PAGES.values()}.get
    served["exa"].search = lambda query: [PAGES[query]]
    return served


def table(title, nth=1):
    """The rows of the nth table with this title in report.md."""
    after = Path("sweep/report.md").read_text().replace("\\", "").split(title)[nth]
    rows = re.search(r"(^\|.*\n)+", after, re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def test_the_search_only_board(vendors):
    summary = evalcore.run(["experiment=coding_search_only", "repeats=1", *PLAIN_MODEL, *QUICK]).summary

    expected = {name: 1 if name.startswith("exa") else 0.5 for name in f"{SEARCH_ONLY} {ON_BOTH}".split()}
    assert dict(zip(summary.vendor, summary.score, strict=True)) == expected
    assert set(summary.scored) == {2}
    assert set(summary.tokens_median) == {2200}  # two turns of 1,100


@pytest.mark.slow
@pytest.mark.reports
def test_the_search_and_fetch_board(vendors):
    vendors["tavily"].fetch = lambda url: None

    summary = evalcore.run(["experiment=coding_search_fetch", "repeats=1", *PLAIN_MODEL, *QUICK]).summary

    expected = {name: 0.5 if "tavily" in name else 1 for name in f"{SEARCH_FETCH} {ON_BOTH}".split()}
    assert dict(zip(summary.vendor, summary.score, strict=True)) == expected
    assert set(summary.scored) == {2}
    efficient = [(rank, tokens) for rank, _, _, _, tokens in table("Most token-efficient")]
    assert efficient == [("1", "2,200")] * 2 + [("3", "2,750")] * 12  # Exa needs no third turn


@pytest.mark.reports
def test_completion_is_the_mean_and_sample_sd_over_repeats(vendors):
    once = [[PAGES["sorting"]]]
    vendors["brave"].search = lambda query: [PAGES[query]] if query == "paging" else once and once.pop()
    vendors["exa"].delay_s = 0.2

    evalcore.run(["experiment=coding_search_only", "vendor=brave,exa_fast", *PLAIN_MODEL, *QUICK])

    # Brave's repeats score 100, 50 and 50.
    accurate = [row[:3] for row in table("Most accurate")]
    assert accurate == [["1", "exa_fast", "100.0% ± 0.0"], ["2", "brave", "66.7% ± 28.9"]]
    times = {cell: int(ms.replace(",", "")) for _, cell, _, ms, _ in table("Fastest")}
    assert times["exa_fast"] >= 200
    assert list(times.values()) == sorted(times.values())


@pytest.mark.reports
def test_a_stopped_vendor_is_not_ranked_and_the_boards_are_ranked_apart(vendors):
    vendors["tavily"].sabotage = lambda request: Raw(401, {"detail": {"error": "Unauthorized"}})
    sweep = ["dataset=tickets", "vendor=exa,tavily", "budget=search_only,search_fetch"]

    evalcore.run([*sweep, *PLAIN_MODEL, *QUICK])

    for board in (1, 2):
        ((_, cell, completion, _, _),) = table("Most accurate", board)
        assert ("exa" in cell, completion) == (True, "100.0%")


def test_a_tickets_own_budget_holds_and_a_leading_query_is_counted(vendors, openai, tickets):
    catalog = json.loads(tickets.read_text())
    catalog["items"][0]["max_searches"] = 2
    tickets.write_text(json.dumps(catalog))
    vendors["exa"].search = lambda query: [PAGES["sorting"]]
    query = {"query": "OPT_NEXT_CURSOR"}
    openai.reply = lambda messages, tools: calls(("web_search", query)) if tools else "pass"

    sweep = evalcore.run(["dataset=tickets", "vendor=exa", *PLAIN_MODEL, *QUICK])

    assert len(vendors["exa"].requests) == 2 + 5
    assert sweep.summary.gold_token_queries.tolist() == [2]


def test_the_boards_model_runs_on_azure_when_both_variables_are_set(vendors, openai, monkeypatch):
    with OpenAI() as azure:
        azure.key, azure.reply = "azure-key-0123456789", coder
        monkeypatch.setenv("AZURE_OPENAI_NEXTGEN_DEPLOYMENT_URL", f"{azure.url}/v1")
        monkeypatch.setenv("AZURE_OPENAI_NEXTGEN_DEPLOYMENT_KEY", azure.key)
        summary = evalcore.run(["experiment=coding_search_fetch", "vendor=firecrawl", *QUICK]).summary

    assert summary.score.tolist() == [1]
    assert not openai.requests
    assert [(r.path, r.json["model"]) for r in azure.requests] == [("/v1/responses", "gpt-5.6-sol")] * 15


def test_with_no_tickets_the_examples_are_offered(cli, vendors, monkeypatch):
    monkeypatch.delenv("DATASETS_ROOT")
    result = cli("experiment=coding_search_only", "vendor=exa")
    assert result.code == 2
    assert "dataset=stdlib_tickets" in result.err


def test_an_example_ticket_is_solved_with_local_search_and_not_from_memory(openai):
    def reply(messages, tools):
        if tools and len(messages) == 2:
            return calls(("web_search", {"query": "copytree when the destination exists"}))
        return "# source: https://pydoc.invalid/shutil.copytree\ncopytree(a, b, dirs_exist_ok=True)"

    openai.reply = reply
    task = ["dataset=stdlib_tickets", "ids=merge_into_existing_folder"]

    summary = evalcore.run([*task, "vendor=local,none", *PLAIN_MODEL, *QUICK]).summary.set_index("vendor")

    assert summary.score.to_dict() == summary.strict.to_dict() == {"local": 1, "none": 0}


def test_selftest_passes_the_examples_and_finds_a_broken_gold_file(cli, tickets):
    (tickets.parent / "paging/gold").mkdir(parents=True)
    (tickets.parent / "paging/gold/a.py").write_text("get(page=1)")

    result = cli("selftest", "dataset=stdlib_tickets,tickets")

    said = " ".join(result.out.split())
    assert result.code == 1
    assert "12 of 12 pass" in said
    assert "paging: the gold file fails (missing: opt_next_cursor)" in said
