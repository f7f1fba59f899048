import json
import re
from pathlib import Path

import pytest

from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES
from tests.gateway.reading import calls, kept, report, trials
from tests.pages import file_text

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
    assert "a filter `include_domains` that the common filters cannot express" in report()


def test_a_spent_budget_is_an_ordinary_result(run, exa):
    code = """
        search()
        keep(exa=search(), mcp=mcp("web_search", query="more"), page=mcp("web_fetch", url="https://a.com"))
        print(50)
    """
    sweep = run(code, "budget.searches=1")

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
                send(url, {"query": "q"}, ["x-api-key: another"])[0],
                post("OPENAI", "/files", {})[0],
                post("OPENAI", "/responses", {}, method="GET")[0],
                post("EXA", "/search", ["q"])[0],
                post("EXA", "/search", {"query": "q", "numResults": "many"})[0],
            ],
        )
    """
    run(code, "concurrency=1", tasks=2)

    assert kept() == [{"host": "127.0.0.1", "statuses": [401, 401, 404, 404, 400, 400]}] * 2
    assert len(exa.requests) == 2
    assert not openai.requests


@pytest.mark.parametrize(("status", "counts_as"), [(500, "vendor_error"), (402, "unscored")])
def test_only_the_vendors_own_failure_is_a_miss(run, exa, status, counts_as):
    exa.sabotage = lambda request: Raw(status) if request.json["query"] == "mine" else None
    run('post("EXA", "/search", {"query": "mine"}); print("I do not know")', "retries=0")
    assert trials()[0].status == counts_as


def test_a_warning_quotes_no_private_question(run, exa):
    code = """
        search(**{question: True})
        post("EXA", "/search/" + question.replace(" ", "%20").replace("?", ""), {}, method="GET")
        post("OPENAI", "/embeddings", {})
        send(env["EVALCORE_MCP_URL"].removesuffix("mcp") + question.replace(" ", "-"), {})
        send(env["EVALCORE_MCP_URL"].removesuffix("mcp") + "search", {"query": "q", "filters": {question: 1}})
    """
    run(code, "dataset.private=true")

    assert "GET /exa/search/..., which is not served" in report()
    assert "POST /openai/v1/embeddings, which is not served" in report()
    for name in ("report.md", "report.html", "trials.csv"):
        assert not re.search("How.many.items", file_text(Path("sweep", name)))
