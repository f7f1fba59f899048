import json
import re
from pathlib import Path

import pytest

from evalcore.contracts.solver import OTHER_OPTIONS
from tests.emulators.brave import Brave
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.gateway.reading import calls, kept, report, trials
from tests.pages import file_text

pytestmark = pytest.mark.usefixtures("no_reports")

EVERY_FORMAT = """
    page = "https://example.com/widgets"
    replies = [
        post("EXA", "/search", {"query": "widget", "contents": {"highlights": True}}),
        post("TAVILY", "/search", {"query": "widget"}),
        mcp("web_search", query="widget"),
        post("EXA", "/contents", {"urls": [page, page + "/gone"]}),
        post("TAVILY", "/extract", {"urls": [page, page + "/gone"]}),
        mcp("web_fetch", url=page),
        post("TAVILY", "/search", {"query": "broken"}),
    ]
    environment = json.dumps(dict(env), sort_keys=True).replace(env["EXA_API_KEY"], "")
    keep(replies=replies, environment=environment)
    print(50)
"""


def test_the_agent_cannot_tell_which_vendor_answered_in_any_format(run, exa, serve):
    tavily = serve(Tavily())
    for vendor in (exa, tavily):
        down = Raw(500, f"{vendor.backend} is down")
        vendor.sabotage = lambda request, down=down: down if request.json.get("query") == "broken" else None

    sweep = run(EVERY_FORMAT, "vendor=exa,tavily", "budget=search_fetch", "retries=0")

    first, second = kept()
    assert first == second
    assert exa.key not in first["environment"]
    assert list(sweep.summary["score"]) == [1, 1]
    as_exa, as_tavily, over_mcp, contents, extract, page, failed = first["replies"]
    assert json.loads(as_exa[1])["results"][0]["highlights"] == [PAGES[0].text]
    assert [row["content"] for row in json.loads(as_tavily[1])["results"]] == [page.text for page in PAGES]
    assert over_mcp["content"][0]["text"] == calls(trials()[0], "search")[2].shown
    assert [each["status"] for each in json.loads(contents[1])["statuses"]] == ["success", "error"]
    assert json.loads(extract[1])["results"][0]["raw_content"] == PAGES[0].text
    assert len(json.loads(extract[1])["failed_results"]) == 1
    assert PAGES[0].text in page["content"][0]["text"]
    assert json.loads(failed[1])["results"][0]["content"] == "Error: the search failed."


@pytest.mark.reports
def test_count_domains_and_dates_reach_the_vendor_and_the_rest_is_reported_once(run, exa):
    code = """
        asked = {"max_results": 1, "include_domains": ["example.com"], "start_date": "2026-01-31"}
        for _ in range(2):
            _, text = post("TAVILY", "/search", {"query": "widget", "search_depth": "advanced", **asked})
        keep(hits=len(json.loads(text)["results"]))
        search(includeDomains=["example.com/blog"])
    """
    exa.obeys_filters = False
    run(code, tasks=2)

    sent = exa.requests[0].json
    assert (sent["numResults"], sent["includeDomains"]) == (1, ["example.com"])
    assert sent["startPublishedDate"].startswith("2026-01-31")
    assert kept() == [{"hits": 1}] * 2
    assert report().count("search_depth") == 1
    assert "In 2 trials, the agent asked for `search_depth`" in report()
    assert "an entry of `include_domains` that is not a plain domain, which was widened" in report()


@pytest.mark.reports
def test_a_spent_budget_is_an_ordinary_result(run, exa):
    code = """
        search()
        keep(exa=search(), mcp=mcp("web_search", query="more"), page=mcp("web_fetch", url="https://a.com"))
        print(50)
    """
    sweep = run(code, "budget=search_only", "budget.searches=1")

    (told,) = kept()
    assert "budget for web_search is spent" in told["exa"][0]["text"]
    assert "budget for web_search is spent" in told["mcp"]["content"][0]["text"]
    assert not told["mcp"].get("isError")
    assert len(exa.requests) == 1
    assert sweep.summary["score"][0] == 1
    assert trials()[0].out_of_budget
    assert "budget.fetches is 0. Use budget=search_fetch" in report()


def test_only_a_live_token_and_the_known_routes_are_served(run, exa, openai):
    code = """
        search()
        url = env["EXA_BASE_URL"] + "/search"
        finished = open("address").read() if os.path.exists("address") else url.replace("trial-", "trial-0")
        open("address", "w").write(url)
        keep(
            host=url.split("/")[2].split(":")[0],
            statuses=[
                send(finished, {"query": "q"})[0],
                post("OPENAI", "/files", {})[0],
                post("OPENAI", "/responses", {}, method="GET")[0],
                post("EXA", "/search", ["q"])[0],
                post("EXA", "/search", {"query": "q", "numResults": "many"})[0],
            ],
        )
    """
    run(code, "concurrency=1", tasks=2)

    assert kept() == [{"host": "127.0.0.1", "statuses": [401, 404, 404, 400, 400]}] * 2
    assert len(exa.requests) == 2
    assert not openai.requests


@pytest.mark.parametrize(("status", "counts_as"), [(500, "vendor_error"), (402, "unscored")])
def test_only_the_vendors_own_failure_is_a_miss(run, exa, status, counts_as):
    exa.sabotage = lambda request: Raw(status) if request.json["query"] == "mine" else None
    run('post("EXA", "/search", {"query": "mine"}); print("I do not know")', "retries=0")
    assert trials()[0].status == counts_as


@pytest.mark.reports
def test_a_warning_quotes_no_private_question(run, exa):
    code = """
        search(**{question: True})
        post("EXA", "/search/" + question.replace(" ", "%20").replace("?", ""), {}, method="GET")
        post("OPENAI", "/files", {})
        send(env["EVALCORE_MCP_URL"].removesuffix("mcp") + question.replace(" ", "-"), {})
        send(env["EVALCORE_MCP_URL"].removesuffix("mcp") + "search", {"query": "q", "filters": {question: 1}})
    """
    run(code, "dataset.private=true")

    assert "GET /exa/search/..., which is not served" in report()
    assert "POST /openai/v1/files, which is not served" in report()
    for name in ("report.md", "report.html", "trials.csv"):
        assert not re.search("How.many.items", file_text(Path("sweep", name)))


def test_a_request_keeps_its_meaning(run, exa):
    code = """
        for fields in (
            {"days": 7, "topic": "general", "language": "de"},
            {"days": 7, "topic": "news"},
            {"exclude_domains": ["spam.test", "forum.test/threads"]},
            {"include_domains": ["example.com/item"]},
        ):
            post("TAVILY", "/search", {"query": "widget", **fields})
        keep(hit=search(contents={"highlights": True}, userLocation={"country": "DE"})[0])
    """
    exa.obeys_filters = False
    run(code)

    general, news, excluding, including, located = (request.json for request in exa.requests)
    assert "startPublishedDate" not in general
    assert "startPublishedDate" in news
    assert (excluding["excludeDomains"], including["includeDomains"]) == (["spam.test"], ["example.com"])
    assert located["userLocation"] == "DE"
    assert "filters" not in calls(trials()[0], "search")[0].request
    assert {"text", "highlights"} & set(kept()[0]["hit"]) == {"highlights"}


@pytest.mark.parametrize(
    ("fields", "vendor", "advice"),
    [
        ({"search_depth": "advanced"}, "tavily", "use vendor=tavily_advanced"),
        ({}, "tavily", "use vendor=tavily_basic"),
        ({"topic": "news"}, "tavily_basic", "use vendor=tavily_basic vendor.params.topic=news"),
        ({"search_depth": "advanced", "include_answer": False}, "tavily_advanced", None),
    ],
)
def test_its_own_vendor_with_other_options_is_named_with_the_preset_that_matches(
    run, serve, fields, vendor, advice
):
    serve(Tavily())
    run(f"post('TAVILY', '/search', {fields | {'query': 'widget'}})", f"vendor={vendor}")

    warnings = [warning for call in calls(trials()[0], "tool") for warning in call.warnings]
    assert [warning.partition("To match them, ")[2] for warning in warnings] == ([advice] if advice else [])
    assert all(warning.startswith(OTHER_OPTIONS) for warning in warnings)


GREEDY = """
    hits = [search(f"try {n}", numResults=12) for n in range(7)][-1]
    mcp("web_search", query="with no count")
    page = json.loads(post("EXA", "/contents", {"urls": ["https://example.com/0"]})[1])["results"][0]
    turns = [chat(f"turn {n}")[0] for n in range(35)].count(200)
    keep(hits=len(hits), hit_chars=len(hits[0]["text"]), page_chars=len(page["text"]), turns=turns)
"""


@pytest.mark.parametrize(
    ("limits", "got"),
    [
        ([], {"hits": 12, "hit_chars": 20_000, "page_chars": 20_000, "turns": 35}),
        (
            ["budget.hits=3", "budget.turns=2"],
            {"hits": 3, "hit_chars": 20_000, "page_chars": 20_000, "turns": 3},
        ),
    ],
)
def test_it_gets_what_it_asks_for_but_for_the_limits_that_are_named(run, exa, openai, limits, got):
    pages = [Page(f"https://example.com/{n}", "Long", "x" * 20_000) for n in range(30)]
    exa.search = lambda query: pages
    exa.fetch = lambda url: pages[0]
    run(GREEDY, "budget=as_asked", *limits)

    assert kept() == [got]
    assert exa.requests[7].json["numResults"] == min(8, got["hits"])


def test_a_runaway_is_stopped_and_the_estimate_does_not_expect_one(agent, exa, cli):
    overrides = agent("for n in range(105): search(f'try {n}')")
    usual, as_asked = (cli("plan", *overrides, f"budget={name}").out for name in ("search_only", "as_asked"))
    assert re.findall(r"\$[\d.]+", as_asked) == re.findall(r"\$[\d.]+", usual)

    assert cli(*overrides, "budget=as_asked").code == 0
    assert len(exa.requests) == 100


def test_a_fetch_uses_the_vendor_and_one_that_cannot_fetch_is_stopped(run, exa, serve, caplog):
    serve(Brave())
    code = "mcp('web_fetch', url='https://example.com/widgets'); print(50)"
    run(code, "budget=as_asked", "vendor=exa,brave", "concurrency=1", tasks=3)

    assert sorted(trial.status for trial in trials()) == ["ok"] * 3 + ["unscored"]
    assert "this vendor cannot fetch" in caplog.text
