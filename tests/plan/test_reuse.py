"""No search is bought twice."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

import evalcore
from tests.emulators.exa import Exa
from tests.emulators.openai import calls
from tests.emulators.server import Raw
from tests.emulators.vendor import PAGES, Page
from tests.scenarios import QUICK, number, queries, row
from tests.store.write_fixture import FORMATS

pytestmark = pytest.mark.usefixtures("no_reports")

TWO_BY_TWO = ["model=gpt-4.1,gpt-6-luna", "budget.hit_chars=10,1200"]


@pytest.fixture
def command(exa, openai, questions):
    """A vendor whose hits differ every time."""
    exa.search = lambda query: [
        Page("https://example.com", f"Reply {len(exa.requests)}", "It holds 50 items.")
    ]
    return [*questions(10), *QUICK, "vendor=exa"]


def text(result):
    return " ".join((result.out + result.err).split())


@pytest.mark.reports
def test_two_models_and_two_cuts_read_the_same_hits_for_one_search(cli, exa, openai, command):
    exa.delay_s = 0.02
    assert "30 of the searches are reused" in text(cli("plan", *command, *TWO_BY_TWO))
    result = cli(*command, *TWO_BY_TWO)
    assert (result.code, len(exa.requests), len(openai.requests)) == (0, 10, 40)
    prompts = {request.json["messages"][-1]["content"] for request in openai.requests}
    assert (len(prompts), sum("50 items" in prompt for prompt in prompts)) == (20, 10)

    sweep = evalcore.load("sweep")
    assert sweep.summary.search_cost_usd.sum() == pytest.approx(0.07)
    assert sweep.summary.search_cost_per_1000_tasks_usd.tolist() == pytest.approx([7] * 4)
    assert sweep.summary.search_ms_p95.nunique() == 1
    assert sweep.summary.search_ms_p50.min() >= 20
    assert "30 of the 40 vendor calls reused an earlier reply, which saved $0.21." in text(
        cli("report", "sweep", "--verbose")
    )


@pytest.mark.parametrize(
    "apart",
    [
        "repeats=2",
        "budget.hits=4,8",
        "vendor.params.type=fast,auto",
        "filters.exclude_domains=[a.org],[b.org]",
    ],
)
def test_repeats_and_other_requests_are_searched_afresh(exa, command, apart):
    evalcore.run([*command, "limit=3", apart])
    assert len(exa.requests) == 6


def test_reuse_false_buys_every_search(exa, command):
    evalcore.run([*command, "limit=2", *TWO_BY_TWO, "reuse=false"])
    assert len(exa.requests) == 8


def test_a_resume_with_a_new_cut_is_priced_and_run_without_searching(cli, exa, command):
    cli(*command, "model=lexical", "model.client=lexical")
    assert "It costs nothing." in cli("plan", "sweep", "budget.hit_chars=10").out
    assert "Estimated cost: $0.0700" in cli("plan", "sweep", "budget.hit_chars=10", "reuse=false").out
    assert (cli("resume", "sweep", "budget.hit_chars=10").code, len(exa.requests)) == (0, 10)


def test_an_edited_prompt_reads_the_stored_hits(cli, exa, openai, command):
    for wording in ("Answer.", "Answer briefly."):
        Path("prompt.md").write_text(wording)
        assert cli(*command, "limit=3", "solver.prompt=prompt.md", "redo=stale").code == 0
    assert (len(exa.requests), len(openai.requests)) == (3, 6)


@pytest.mark.reports
def test_another_folder_lends_its_searches(cli, exa, command, monkeypatch):
    cli(*command, "limit=4", "out=march")
    days_later = time.time() + 9 * 86400
    monkeypatch.setattr(time, "time", lambda: days_later)
    result = cli(*command, "limit=6", "reuse=march")
    assert (len(exa.requests), row()["search_cost_usd"]) == (6, pytest.approx(0.014))
    assert "4 of the searches are reused" in text(result)

    shutil.rmtree("march")
    assert cli("show", "sweep", evalcore.load("sweep").trials.task_id[0]).code == 0
    refused = cli("resume", "sweep", "limit=7")
    assert (refused.code, "set reuse=true" in refused.err, len(exa.requests)) == (2, True, 6)


def test_a_folder_to_borrow_from_needs_trust_in_someone_elses_sweep(cli, command):
    cli(*command, "limit=1", "out=march")
    cli(*command, "limit=1", "reuse=march")
    os.environ["EVALCORE_CACHE"] = "another-user"
    assert "reuse.folder=" in cli("resume", "sweep").err


def test_another_server_is_another_vendor(cli, serve, command):
    cli(*command, "limit=2", "out=march")
    other = serve(Exa())
    cli(*command, "limit=2", "reuse=march")
    assert len(other.requests) == 2


def test_a_failure_is_not_shared(exa, command):
    exa.sabotage = lambda request: Raw(400) if len(exa.requests) == 1 else None
    sweep = evalcore.run([*command, "limit=1", *TWO_BY_TWO, "concurrency=2"])
    assert (len(exa.requests), sorted(sweep.summary.vendor_errors)) == (2, [0, 0, 0, 1])


def test_cells_that_wait_for_a_search_outlast_its_vendors_outage(exa, command):
    exa.sabotage = lambda request: Raw(503) if 1 < len(exa.requests) < 9 else None
    sweep = evalcore.run([*command, "limit=3", *TWO_BY_TWO, "concurrency=1", "max_outage_s=30"])
    assert (sweep.complete, sweep.summary.search_cost_usd.sum()) == (True, pytest.approx(0.021))


def test_a_redo_does_not_reuse_an_empty_search(cli, exa, command):
    exa.search = lambda query: [] if number(exa.requests[-1]) == 0 else PAGES
    cli(*command, "end=3", "budget.hit_chars=10,1200")
    assert evalcore.load("sweep").summary.empty_searches.tolist() == [1, 1]
    exa.search = lambda query: PAGES
    exa.requests.clear()
    cli("resume", "sweep", "redo=vendor_errors")
    assert (evalcore.load("sweep").summary.empty_searches.tolist(), len(exa.requests)) == ([0, 0], 1)


def test_an_agents_new_query_is_searched_live(exa, openai, command):
    def search_twice(messages, tools):
        own_query = openai.requests[-1].json["model"]
        both = calls(("web_search", {"query": "shared"}), ("web_search", {"query": own_query}))
        return both if len(messages) == 2 else "50"

    openai.reply = search_twice
    evalcore.run([*command, "limit=1", "solver=agent", "model=gpt-4.1,gpt-6-luna"])
    assert sorted(queries(exa)) == ["gpt-4.1", "gpt-6-luna", "shared"]


def test_a_format_1_folders_searches_are_reused(cli, exa, openai):
    shutil.copytree(FORMATS / "1-judges", "sweep")
    before = len(json.loads(Path("sweep/sweep.json").read_text())["cells"])
    assert cli("resume", "sweep", "budget.hit_chars=10", "judge=exact", "trust=true").code == 0
    assert (len(evalcore.load("sweep").summary), exa.requests) == (2 * before, [])


@pytest.mark.slow
def test_workers_share_a_search_only_within_its_vendor_and_a_later_run_reuses_it(exa, command):
    two_vendors = [*command, "limit=2", "vendor.params.type=fast,auto"]
    evalcore.run([*two_vendors, "budget.hit_chars=10,1200", "workers=2"])
    assert sorted(request.json["type"] for request in exa.requests) == ["auto", "auto", "fast", "fast"]
    evalcore.run([*two_vendors, "budget.hit_chars=20"])
    assert len(exa.requests) == 4
