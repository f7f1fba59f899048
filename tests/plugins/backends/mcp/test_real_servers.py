"""Vendors' own servers from npm, with their API pointed at our emulators.

    npm install --ignore-scripts --prefix /tmp/servers @perplexity-ai/mcp-server@1.2.1 firecrawl-mcp@3.22.2
    MCP_NODE_MODULES=/tmp/servers/node_modules pytest -m opt_in tests/plugins/backends/mcp

Read a new version before running it here: the guard on connections does not reach into Node.
"""

import json
import os
from pathlib import Path
from unittest.mock import ANY

import pytest

import evalcore
from evalcore import Filters
from evalcore.calls.vendor import VendorQuery
from tests.emulators import firecrawl, perplexity
from tests.emulators.vendor import PAGES, Page
from tests.plugins.backends.mcp.calling import ask, build, preset, search
from tests.scenarios import QUICK

pytestmark = pytest.mark.opt_in

REDIRECTED = {
    "mcp_perplexity": (perplexity.Perplexity, "PERPLEXITY_BASE_URL"),
    "mcp_firecrawl": (firecrawl.Firecrawl, "FIRECRAWL_API_URL"),
}
AWKWARD = [
    Page("https://example.com/1", "Größe **7** & <b>", "One.\n\n2. **bold**\nURL: x"),
    Page("https://example.com/2", "No text", ""),
    Page("https://example.com/3", "Last", "It holds 50 items."),
]


@pytest.fixture
def real(serve, tmp_path):
    """The API's emulator, and the options that run the installed server against it."""

    def start(name):
        if not os.environ.get("MCP_NODE_MODULES"):
            pytest.skip("MCP_NODE_MODULES does not name a folder with the servers")
        package, _, version = preset(name)["command"][-1].rpartition("@")
        folder = Path(os.environ["MCP_NODE_MODULES"], package)
        assert json.loads((folder / "package.json").read_text())["version"] == version
        emulator, variable = REDIRECTED[name]
        api = serve(emulator())
        env = preset(name)["env"] | {variable: api.url}
        return api, {"command": ["node", str(folder / "dist" / "index.js")], "env": env, "cwd": str(tmp_path)}

    return start


@pytest.mark.parametrize("name", REDIRECTED)
def test_the_model_is_shown_the_same_as_over_http(name, real, openai, questions):
    api, options = real(name)
    api.search = lambda query: AWKWARD
    if name == "mcp_perplexity":  # its server fails on a hit whose date is null
        rows = [{"url": page.url, "title": page.title, "snippet": page.text} for page in AWKWARD]
        rows[0]["date"] = rows[1]["date"] = "2026-01-31"
        api.sabotage = lambda request: {"results": rows}
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/real.yaml").write_text(json.dumps({"defaults": [name, "_self_"], **options}))

    sweep = evalcore.run([*questions(1), f"vendor={api.backend},real", "solver=rag", *QUICK])

    over_http, over_mcp = [request.json for request in openai.requests]
    assert over_mcp == over_http
    assert "It holds 50 items" in str(over_mcp)
    assert sweep.calls[sweep.calls.kind == "search"].cost_usd.nunique(dropna=False) == 1


@pytest.mark.parametrize(("name", "module"), [("mcp_perplexity", perplexity), ("mcp_firecrawl", firecrawl)])
def test_the_apis_errors_mean_the_same_as_over_http(name, module, real):
    api, options = real(name)
    failures = {failure.name: failure for failure in module.ERRORS if failure.kind == "search"}
    asked = []

    def fail(request):
        failure = failures[request.json["query"]]
        has_waited = failure.fault == "rate" and failure in asked
        asked.append(failure)
        return None if has_waited else failure.reply

    api.sabotage = fail
    outcomes = ask(build(name, **options), *map(search, failures))
    assert [outcome.tries[0].fault for outcome in outcomes] == [one.fault for one in failures.values()]


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        ("mcp_perplexity", {"search_domain_filter": ["-example.org"], "country": "DE"}),
        ("mcp_firecrawl", {"query": "widgets -site:example.org", "tbs": ANY}),
    ],
)
def test_filters_reach_the_api(name, sent, real):
    api, options = real(name)
    backend = build(name, **options)
    wanted = Filters(exclude_domains="example.org", since="2026-01-31", country="DE")
    ask(backend, search(filters=backend.filter_fields.sendable("search", wanted, {})[0]))
    assert {field: api.requests[0].json[field] for field in sent} == sent


def test_firecrawl_fetches(real):
    _, options = real("mcp_firecrawl")
    queries = [VendorQuery("fetch", url) for url in (PAGES[0].url, "https://example.com/gone")]
    good, gone = ask(build("mcp_firecrawl", **options), *queries)
    assert (good.value.hits[0].text, good.cost_usd) == (PAGES[0].text, 0.005)
    assert (gone.error.fault, gone.cost_usd) == ("page", 0.005)
