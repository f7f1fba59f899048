import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalcore import Backend, Hit, Refusal, registry
from tests.emulators.market import ask, vendor
from tests.emulators.server import Emulator, Raw
from tests.emulators.valyu import Valyu
from tests.emulators.vendor import Page

KEY = "mine-key-0123456789"
ROW = {"url": "https://example.com/a", "title": "A", "text": ["One.", "Two."]}


@pytest.fixture
def api(serve):
    os.environ["MINE_API_KEY"] = KEY
    server = serve(Emulator())
    server.handle = lambda request: {"results": [ROW]}
    return server


def described(url="https://api.example/search", options=None, **search):
    endpoint = {"url": url, "request": {"q": "$query"}, "hits": "results", **search}
    config = {"name": "mine", "backend": "http", "api_key_env": "MINE_API_KEY"}
    return registry.build(Backend, {**config, "endpoints": {"search": endpoint}, **(options or {})}, "vendor")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"\"'\\&=#%+?/{} \né🙂", "$key", "$count", "${x}", "$$"])).map("".join))
def test_the_query_is_data_wherever_it_goes(api, query):
    request = {"q": "$query", "deep": [{"text": "$$5: $query", "n": "$count"}]}
    ask(described(f"{api.url}/s", request=request), "search", query, count=3)
    ask(described(f"{api.url}/s?a=$query&v=2", method="get"), "search", query)

    posted, got = api.requests[-2:]
    assert posted.json == {"q": query, "deep": [{"text": f"$5: {query}", "n": 3}]}
    assert (got.method, got.path, got.query) == ("GET", "/s", {"a": query, "v": "2", "q": query})


def test_the_key_may_be_a_header_or_a_field(api):
    ask(described(api.url), "search", "q")
    as_field = described(api.url, {"request_headers": {}}, request={"q": "$query", "key": "$key"})
    ask(as_field, "search", "q")

    usual, field = api.requests
    assert usual.headers["Authorization"] == f"Bearer {KEY}"
    assert (field.json["key"], field.headers.get("Authorization")) == (KEY, None)


@pytest.mark.parametrize("url", ["/v1/s", "https://api.example/v1/s"])
def test_base_url_and_params(url, api):
    outcome = ask(described(url, {"base_url": api.url, "params": {"depth": "$query"}}), "search", "q")

    assert (api.requests[0].path, api.requests[0].json) == ("/v1/s", {"q": "q", "depth": "$query"})
    assert outcome.value.hits == [Hit(url=ROW["url"], title="A", text="One.\nTwo.")]


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ({"results": []}, None),
        ({"total": 0}, None),
        ({"total": 1, "items": [ROW]}, "vendor"),
        ({"results": {"items": [ROW]}}, "vendor"),
        ({"results": [{"link": ROW["url"]}]}, "vendor"),
        (Raw(432, {}), "credit"),
        (Raw(400, {"results": []}), "rejected"),
    ],
)
def test_a_changed_reply_is_not_an_empty_one(reply, fault, api):
    api.handle = lambda request: reply

    outcome = ask(described(api.url, {"faults": {432: "credit"}}, empty_if="total == `0`"), "search", "q")

    assert (outcome.error and outcome.error.fault) == fault


@pytest.mark.parametrize(
    ("usage", "cost"),
    [({"usd": "0.25"}, 0.25), ({"usd": 0}, 0), ({"credits": 3}, 1.5), ({"usd": "n/a"}, None), (None, None)],
)
def test_the_cost_is_read_or_unknown(usage, cost, api):
    api.handle = lambda request: {"results": [ROW], "usage": usage}
    backend = described(api.url, {"price": {"credit": 0.5}}, cost_usd="usage.usd", credits="usage.credits")

    outcome = ask(backend, "search", "q")

    assert (len(outcome.value.hits), outcome.cost_usd) == (1, cost)


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"hits": "results["}, "vendor.endpoints.search.hits: .* is not JMESPath"),
        ({"fields": {"text": "jion(' ', parts)"}}, r"fields.text: JMESPath has no function jion\(\)"),
        ({"cost_usd": "sum(a, b)"}, r"sum\(\) takes 1"),
        ({"hits": None}, "add `hits"),
        ({"request": {"q": "$qeury"}}, r"Put \$query"),
        ({"url": "api.example/search"}, "must start with https://"),
        ({"url": "https://api.$query/search"}, "must start with https://"),
        ({"options": {"filter_fields": {"since": {"date_format": "%Y"}}}}, "since would not be sent"),
        ({"feilds": {}}, "Did you mean 'fields'"),
        ({"options": {"api_key_env": [], "request_headers": {"X-Api-Key": "$key"}}}, "api_key_env"),
    ],
)
def test_a_bad_description_is_refused(changes, told):
    with pytest.raises(Refusal, match=told) as refusal:
        described(**changes)
    assert KEY not in str(refusal.value)


def test_the_bare_name_says_what_to_write(cli, questions):
    code, _, err = cli(*questions(1), "vendor=http", "model=lexical", "judge=contains")

    assert code == 2
    assert "conf/vendor/NAME.yaml" in err


@pytest.mark.parametrize(
    ("expression", "meta", "warnings"),
    [
        ("meta.notes", {"notes": ["Old.", {"code": "IGNORED", "message": "No."}]}, ("Old.", "IGNORED: No.")),
        ("[meta.a, meta.b]", {"b": "Old."}, ("Old.",)),
        ("join(', ', meta.notes)", None, ()),
    ],
)
def test_warnings_are_read_and_never_cost_the_hits(expression, meta, warnings, api):
    api.handle = lambda request: {"results": [ROW], "meta": meta}

    reply = ask(described(api.url, warnings=expression), "search", "q").value

    assert (len(reply.hits), reply.warnings) == (1, warnings)


def test_reading_warnings_changes_no_key():
    assert described(warnings="notes").essentials() == described().essentials()


@pytest.mark.parametrize(("kind", "fault"), [("fetch", "page"), ("search", "access")])
def test_a_fault_rule_holds_for_its_own_endpoint_alone(kind, fault, api):
    api.handle = lambda request: Raw(404, {"detail": "Gone"})
    rules = {"credit": "contains(body.absent, 'credit')", "page": "status == `404`"}
    endpoints = {
        "search": {"url": f"{api.url}/v1/pages", "request": {"q": "$query"}, "hits": "results"},
        "fetch": {"url": f"{api.url}/v1/pages/$url?full=1", "method": "GET", "fault_if": rules},
    }

    outcome = ask(described(options={"endpoints": endpoints}), kind, "https://example.com/a?b=c")

    assert outcome.error.fault == fault


def test_valyu_is_priced_by_the_hits_asked_for_and_only_for_the_web():
    def listed(**params):
        backend = vendor("valyu", params=params)
        return backend.price.listed("search", backend, backend.count(8))

    assert [listed(), listed(max_num_results=20)] == pytest.approx([0.012, 0.03])
    assert listed(search_type="all") is None


def test_valyus_structured_content_is_kept_as_json(serve):
    serve(Valyu()).search = lambda query: [Page(ROW["url"], "A", [{"close": 50}])]

    outcome = ask(vendor("valyu"), "search", "q")

    assert (outcome.value.hits[0].text, outcome.cost_usd) == ('[{"close":50}]', 0.0015)


def test_filters_reach_a_search_and_an_answer(api):
    api.handle = lambda request: {"results": [ROW], "text": "50"}
    request = {"q": "$query", "policy": {"safe": True}}
    options = {
        "params": {"depth": 2},
        "filter_fields": {"include_domains": "policy.sites", "calls": ["search", "answer"]},
        "endpoints": {
            "search": {"url": api.url, "request": request, "hits": "results"},
            "answer": {"url": api.url, "request": request, "answer": "text"},
        },
    }

    for kind in ("search", "answer"):
        ask(described(options=options), kind, "q", include_domains="example.com")

    search, answer = api.requests
    assert answer.json == {"q": "q", "policy": {"safe": True, "sites": ["example.com"]}}
    assert search.json == answer.json | {"depth": 2}
