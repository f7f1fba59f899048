import json
import os
import time
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import pytest

import evalcore
from tests.emulators.market import ask
from tests.emulators.server import DROP, Emulator, Raw
from tests.emulators.vendor import Page
from tests.scenarios import QUICK, number, records, row, stored_text

pytestmark = pytest.mark.usefixtures("no_reports")


def once(reply):
    replies = [reply]
    return lambda request: replies.pop() if replies else None


def searches():
    return [record for record in records() if record.get("kind") == "search"]


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"Retry-After": "0.3"},
        lambda: {"retry-after-ms": "300"},
        lambda: {"X-RateLimit-Reset": "0.3, 1200000"},
        lambda: {"X-RateLimit-Reset": str(time.time() + 0.35)},
        lambda: {"x-ratelimit-reset-requests": "0m0.3s"},
        lambda: {"Retry-After": formatdate(time.time() + 1.4, usegmt=True)},
    ],
)
def test_a_rate_limit_is_waited_out_and_is_not_latency(exa, openai, questions, headers):
    exa.sabotage = lambda request: Raw(429, {}, headers()) if len(exa.requests) == 1 else None
    evalcore.run([*questions(1), *QUICK, "vendor=exa"])
    (search,) = searches()
    assert exa.requests[1].at - exa.requests[0].at >= 0.3
    assert search["started_at"] - records()[-2]["started_at"] >= 0 and search["retries"] == 1
    assert (row()["score"], row()["search_cost_usd"]) == (1, 0.007)


def test_a_smaller_plan_than_the_preset_assumes_gives_the_same_score(exa, openai, questions):
    accepted = []

    def limit(request):
        if sum(at > request.at - 0.1 for at in accepted) >= 3:
            return Raw(429, {"error": "slow down"})
        return accepted.append(request.at)

    exa.sabotage = limit
    evalcore.run([*questions(40), *QUICK, "vendor=exa", "vendor.rps=1000", "backoff_s=0.05"])
    assert (row()["score"], row()["scored"], len(accepted)) == (1, 40, 40)
    assert len(exa.requests) < 80


def test_presets_of_one_account_share_its_limit(exa, openai, questions):
    evalcore.run([*questions(5), *QUICK, "vendor=exa_auto,exa_fast", "vendor.rps=20"])
    starts = sorted(search["started_at"] for search in searches())
    assert starts[-1] - starts[0] >= 8.5 / 20


@pytest.mark.parametrize("headers", [{}, {"Retry-After": "86400"}])
def test_a_rate_limit_that_never_lifts_is_not_the_vendors_score(cli, exa, openai, questions, headers):
    exa.sabotage = lambda request: Raw(429, {}, headers)
    result = cli(*questions(), *QUICK, "vendor=exa", "backoff_s=0.001")
    assert (result.code, row()["unscored"], row()["vendor_errors"]) == (1, 3, 0)
    assert "lower `rps`" in result.err


def test_passing_failures_leave_the_score_as_it_was(exa, openai, questions):
    faults = [Raw(500), DROP, Raw(200, '{"results": [{"u'), Raw(200, "<html>"), Raw(200, {"changed": 1})]
    tries = Counter()

    def flaky(request):
        tries[number(request)] += 1
        return faults[number(request) % 5] if tries[number(request)] <= number(request) % 3 else None

    exa.sabotage = flaky
    evalcore.run([*questions(30), *QUICK, "vendor=exa", "backoff_s=0.1"])
    assert (row()["score"], row()["scored"], row()["vendor_errors"]) == (1, 30, 0)
    assert sum(search["retries"] for search in searches()) == 30


@pytest.mark.parametrize(
    ("reply", "tries", "says"),
    [(Raw(503), 5, "503"), (Raw(200, {}, delay_s=30), 2, "no reply within"), (Raw(400), 1, "400")],
)
def test_a_vendors_lasting_failure_on_one_task_is_a_miss(exa, openai, questions, reply, tries, says):
    exa.sabotage = lambda request: reply if number(request) == 0 else None
    sweep = evalcore.run([*questions(4), *QUICK, "vendor=exa", "vendor.timeout_s=1"])
    assert (row()["score"], row()["vendor_errors"], row()["unscored"]) == (0.75, 1, 0)
    assert (list(map(number, exa.requests)).count(0), len(openai.requests), sweep.complete) == (
        tries,
        3,
        True,
    )
    assert any(says in search["error"] for search in searches())


def test_an_endless_reply_is_cut_off(exa, openai, questions, monkeypatch):
    monkeypatch.setattr("evalcore.calls.http.MAX_REPLY_BYTES", 5000)
    exa.sabotage = lambda request: {"results": [], "pad": "x" * 5000} if number(request) == 0 else None
    evalcore.run([*questions(2), *QUICK, "vendor=exa"])
    assert row()["vendor_errors"] == 1


def test_half_an_emoji_and_line_separators_survive(cli, exa, openai, questions):
    exa.search = lambda query: [Page("https://example.com", "\ud83d", "a\u2028b\x00\x85")]
    openai.reply = lambda messages, tools: "x\ud83d\u2028y"
    assert cli(*questions(1), *QUICK, "vendor=exa").code == 0
    assert evalcore.load("sweep").trials.answer.tolist() == ["x\ufffd\u2028y"]
    assert "a\u2028b\x00\x85" in openai.requests[0].json["messages"][1]["content"]


def test_the_proxy_variable_is_honoured(serve, exa, openai, questions):
    proxy = serve(Emulator())
    proxy.handle = lambda request: {"results": []}
    os.environ |= {"HTTP_PROXY": proxy.url, "NO_PROXY": "", "no_proxy": ""}
    evalcore.run([*questions(1), "vendor=exa", "model=lexical", "judge=exact"])
    assert (len(proxy.requests), exa.requests) == (1, [])


def test_a_bad_ca_variable_is_refused(cli, exa, openai, questions):
    os.environ["SSL_CERT_FILE"] = "absent.pem"
    result = cli(*questions(1), *QUICK, "vendor=exa")
    assert (result.code, "SSL_CERT_FILE" in result.err) == (2, True)


@pytest.mark.parametrize("client", ["http", "litellm"])
@pytest.mark.reports
def test_a_key_that_a_model_echoes_is_stored_nowhere(cli, exa, openai, questions, client):
    openai.sabotage = once(Raw(400, {"error": {"message": f"bad {openai.key}"}}))
    openai.reply = lambda messages, tools: f"the key is {openai.key}"
    result = cli(*questions(2), *QUICK, "vendor=exa", f"model.client={client}")
    stored = stored_text()
    assert "bad [key]" in result.err
    assert openai.key not in stored + result.out + result.err


@pytest.mark.parametrize(
    ("overrides", "usd"),
    [
        ([], 0.007),
        (["vendor.params.type=deep"], 0.012),
        (["vendor.params.numResults=12"], 0.009),
        (["vendor.price.search=0.5"], 0.5),
        (["vendor.params.type=unheard_of"], None),
        (["vendor.params.contents.summary=true"], None),
    ],
)
def test_a_list_price_follows_its_parameters_or_is_unknown(exa, openai, questions, overrides, usd):
    exa.sabotage = lambda request: {"results": [{"url": "https://example.com"}]}
    evalcore.run([*questions(1), *QUICK, "vendor=exa", *overrides])
    assert json.dumps(searches()[0]["cost_usd"] and round(searches()[0]["cost_usd"], 6)) == json.dumps(usd)


def test_latency_leaves_out_our_own_parsing(exa):
    class SlowReader(evalcore.Backend):
        async def search(self, query, count, http):
            await http.post("/search", {"query": query})
            time.sleep(0.2)
            return evalcore.Reply()

    exa.sabotage = lambda request: {"results": []}
    began_at = time.perf_counter()
    (only_try,) = ask(SlowReader(base_url=exa.url), "search", "q").tries
    assert only_try.latency_ms <= 1000 * (time.perf_counter() - began_at) - 200


def test_a_call_keeps_its_request_its_deadline_and_each_try(exa, openai, questions):
    exa.sabotage = once(Raw(503, "Busy", {"X-Request-Id": "edge-7"}))
    evalcore.run([*questions(1), *QUICK, "vendor=exa", "vendor.timeout_s=9"])
    search, chat = (record for record in records() if record["record"] == "call")
    assert search["sent"] == [{"method": "POST", "url": f"{exa.url}/search", "body": exa.requests[1].json}]
    assert search["deadline_s"] == 9
    assert [(each["status"], each["request_id"], each["error"]) for each in search["tries"]] == [
        (503, "edge-7", "HTTP 503: Busy"),
        (200, "r1", ""),
    ]
    (sent,) = chat["sent"]
    assert sent["url"] == f"{openai.url}/v1/chat/completions"
    del openai.requests[0].json["messages"]  # they are stored apart
    assert sent["body"] == openai.requests[0].json


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.reports
def test_a_key_in_the_request_or_a_password_in_the_address_is_stored_nowhere(
    serve, openai, questions, method
):
    server = serve(Emulator())
    server.handle = lambda request: {"results": [{"url": "https://example.com"}]}
    os.environ["MINE_API_KEY"] = "mine/key+0123456789"
    address = server.url.replace("//", "//me:hunter2@")
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/mine.yaml").write_text(
        "price: {search: 0}\n"
        "backend: http\napi_key_env: MINE_API_KEY\nrequest_headers: {X-Client: mine}\nendpoints:\n"
        f"  search: {{url: /find, method: {method}, request: {{q: $query, key: $key}}, hits: results}}\n"
    )
    assert evalcore.run([*questions(1), *QUICK, "vendor=mine", f"vendor.base_url={address}"]).complete
    assert "0123456789" in str([server.requests[0].query, server.requests[0].json])
    assert "/find" in searches()[0]["sent"][0]["url"]
    assert "0123456789" not in stored_text()
    assert "hunter2" not in stored_text()
