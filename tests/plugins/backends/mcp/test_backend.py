import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from evalcore import Refusal
from evalcore.calls.vendor import VendorQuery
from evalcore.cli.selftest.live import vendors_to_call
from tests.emulators.mcp_servers import ExaMcp, FirecrawlMcp, PerplexityMcp, said
from tests.emulators.server import Raw
from tests.plugins.backends.mcp.calling import ask, build, hosted, preset
from tests.scenarios import QUICK, records, row, stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

SECRET = "written-in-0123456789-0123456789"
NOWHERE = {"command": ["no-such-server"]}


def write_vendor(**options):
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/mine.yaml").write_text(yaml.safe_dump({**preset("mcp_exa"), "name": "mine", **options}))


def searching(**options):
    return {"tools": {"search": {"name": "find", "arguments": {"q": "$query"}, **options}}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": None}, "no server is described"),
        ({"base_url": f"http://127.0.0.1/{SECRET}/v2/mcp"}, "looks like a key"),
        ({"env": {}}, "keyless tier"),
        ({"base_url": "http://127.0.0.1", "request_headers": {}}, "keyless tier"),
        ({"api_key_env": None}, "$key is used"),
        (searching(), "give either `hits`"),
        (searching(hits="json", arguments={}), "Put $query"),
        (searching(labels={"start": "("}), "not a regular expression"),
        (searching(labels={"start": "(?P<link>.+)"}), "(?P<url>"),
    ],
)
def test_a_bad_description_is_refused(options, message):
    with pytest.raises(Refusal, match=re.escape(message)) as refusal:
        build("mcp_exa", **NOWHERE | options)
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (searching(hits="json"), "no tool 'find'.*web_search_exa"),
        ({"params": {"type": "fast"}}, "no argument 'type'. It takes: query, numResults"),
    ],
)
def test_what_the_server_lacks_is_refused_before_any_call(options, message, serve):
    with pytest.raises(Refusal, match=message):
        ask(hosted(serve(ExaMcp()), **options))


def test_a_tool_can_answer(serve):
    server = serve(PerplexityMcp())
    tool = {"name": "perplexity_ask", "arguments": {"messages": [{"content": "$query"}]}, "answer": "text"}
    (outcome,) = ask(hosted(server, tools={"answer": tool}), VendorQuery("answer", "How many?"))
    assert (outcome.value.answer, outcome.cost_usd) == ("50", None)


def test_a_missing_key_is_refused_although_the_server_has_a_keyless_tier(cli, questions):
    write_vendor(**NOWHERE)
    result = cli(*questions(1), "vendor=mine", "solver=rag", "model=lexical", "judge=contains")
    assert result.code == 2
    assert "EXA_API_KEY, for mine" in result.err


@pytest.mark.reports
def test_a_key_in_the_url_is_stored_nowhere(cli, serve, openai, questions):
    server = serve(ExaMcp())
    write_vendor(base_url=f"{server.url}/mcp?apiKey=$key")

    assert cli(*questions(1), "vendor=mine", "solver=rag", *QUICK).code == 0

    call = next(record for record in records() if record.get("kind") == "search")
    assert call["sent"][0]["url"] == f"{server.url}/mcp?apiKey=[key]"
    assert "Widget API" in call["raw"]
    assert server.key not in stored_text()


def test_a_program_that_keeps_dying_leaves_no_miss_and_its_command_needs_trust(cli, serve, openai, questions):
    server = serve(ExaMcp())
    server.result = lambda arguments: Raw(200, "die")
    write_vendor(command=server.command(), env={"EXA_API_KEY": "$key", "NODE_OPTIONS": "-r x"}, cwd=".")

    cli(*questions(1), "vendor=mine", "solver=rag", "retries=0", *QUICK)

    assert {record["status"] for record in records() if record["record"] == "trial"} <= {"unscored"}
    assert "Crashed while using [key]" in stored_text()
    assert server.key not in stored_text()

    shutil.rmtree("conf")
    shutil.rmtree(os.environ["EVALCORE_CACHE"])
    server.requests.clear()
    server.result = lambda arguments: None
    result = cli("resume", "sweep")
    assert (result.code, server.requests) == (2, [])
    for option in ("vendor.command=", "vendor.env.NODE_OPTIONS=", "vendor.cwd="):
        assert option in result.err

    assert cli("resume", "sweep", "trust=true").code == 0
    assert row()["score"] == 1


def test_selftest_starts_a_server_only_if_it_is_named(serve):
    backend = hosted(serve(ExaMcp()))
    assert vendors_to_call([], [backend]) == []
    assert vendors_to_call([backend], []) == [backend]


def test_listing_does_not_import_the_client():
    code = "import sys; from evalcore.cli import main; main(['list']); print('mcp' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "mcp_tavily" in printed
    assert printed.endswith("False\n")


URL = "https://example.test/item/1"
PLAIN_TOOLS = {
    "search": {"name": "web_search_exa", "arguments": {"query": "$query"}, "hits": "json.results"},
    "fetch": {"name": "web_fetch_exa", "arguments": {"urls": ["$url"]}, "fields": {"text": "text"}},
}


def replying(serve, result):
    server = serve(ExaMcp())
    server.result = lambda arguments: result
    return hosted(server, tools=PLAIN_TOOLS, errors=[])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Error 402: insufficient credits", "credit"),
        ("Error: 429 Too Many Requests. Rate limit exceeded, retry after 0s", "rate"),
        ('{"error": "Search failed", "detail": "Invalid API key"}', "access"),
    ],
)
def test_an_error_needs_no_flag(serve, text, fault):
    outcomes = ask(replying(serve, said(text)), VendorQuery("search", "q"), VendorQuery("fetch", URL))
    assert [outcome.tries[0].fault for outcome in outcomes] == [fault, fault]


def test_a_page_about_errors_is_no_error(serve):
    text = "Error 402: insufficient credits. " + "Here is how to mend that. " * 30
    search, fetch = ask(replying(serve, said(text)), VendorQuery("search", "q"), VendorQuery("fetch", URL))
    assert (search.tries[0].fault, fetch.value.hits[0].text) == ("vendor", text)


@pytest.mark.parametrize("before", [[], ["Page downloaded."]])
def test_an_embedded_resource_is_read(serve, before):
    result = said(*before)
    result["content"].append({"type": "resource", "resource": {"uri": URL, "text": "The word is fig."}})
    (outcome,) = ask(replying(serve, result), VendorQuery("fetch", URL))
    assert outcome.value.hits[0].text.endswith("The word is fig.")


def test_firecrawls_page_has_the_address_that_a_redirect_led_to(serve):
    server = serve(FirecrawlMcp())
    about = {"sourceURL": "https://short.test/x", "url": URL, "statusCode": 200}
    server.result = lambda arguments: said(json.dumps({"markdown": "Text.", "metadata": about}))
    (outcome,) = ask(hosted(server), VendorQuery("fetch", "https://short.test/x"))
    assert outcome.value.hits[0].url == URL
