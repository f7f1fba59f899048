"""Clients are given only invented hosts. Real ones are only looked up in the list."""

import os
import socketserver
import threading
from base64 import b64encode
from pathlib import Path

import pytest

from evalcore import Backend, registry
from evalcore.contracts.filters import host_of
from evalcore.gateway import hosts
from evalcore.gateway.environment import through_the_proxy
from evalcore.gateway.hosts import Hosts
from tests.emulators.openai import OpenAI
from tests.gateway.reading import kept, trials

pytestmark = pytest.mark.usefixtures("no_reports")


def test_each_sdks_default_host_is_served():
    defaults = {
        "api.tavily.com": "tavily",
        "api.exa.ai": "exa",
        "api.openai.com": "openai",
        "api.anthropic.com": "anthropic",
        "openrouter.ai": "openrouter",
    }
    assert defaults.items() <= Hosts({}).served.items()


def test_no_backends_own_host_is_tunnelled():
    known = Hosts({})
    own = {host_of(registry.find(Backend, name).host) for name in registry.names(Backend)} - {""}
    assert [host for host in own if host not in known.served and not known.refusal(host)] == []


def test_a_provider_whose_key_is_passed_or_that_is_named_is_left_unread():
    gemini = "generativelanguage.googleapis.com"
    assert "Gemini" in Hosts({}).refusal(gemini)
    assert Hosts({}, {"GEMINI_API_KEY"}).refusal(gemini) is None
    assert "api.groq.com" not in Hosts({}, {"GROQ_API_KEY"}).served
    bedrock = Hosts({"unread": ["bedrock-runtime.eu-west-1.amazonaws.com"]})
    assert not any("BEDROCK" in variable for variable in bedrock.refusals_by_variable())
    assert Hosts({"unread": [gemini]}).leaves_a_provider_unread
    assert not Hosts({"unread": ["api.firecrawl.dev"]}).leaves_a_provider_unread


def test_no_exception_of_the_users_lets_a_served_or_refused_host_go_past():
    environment = through_the_proxy(
        {"NO_PROXY": "db.test, .vendor.test,*, s3.amazonaws.com,.com"}, Hosts({"exa": ["api.vendor.test"]})
    )
    assert environment["no_proxy"] == "db.test,127.0.0.1"


def test_calls_to_the_usual_addresses_reach_the_trial_with_whatever_key(run, exa, openai):
    code = """
        found = https("https://search.test/search", {"query": "widget"}, Authorization="Bearer mine")
        hits = found["results"]
        body = {"model": "gpt-4.1", "messages": [{"role": "user", "content": hits[0]["content"]}]}
        reply = https("https://model.test/v1/chat/completions", body, Authorization="Bearer mine")
        print(reply["choices"][0]["message"]["content"])
        keep(bundle=open(env["SSL_CERT_FILE"]).read(), path=env["SSL_CERT_FILE"])
    """
    summary = run(code, "solver.hosts.tavily=search.test", "solver.hosts.openai=[model.test,b.test]").summary

    assert (summary["score"][0], len(exa.requests)) == (1, 1)
    assert summary["model_cost_usd"][0] == pytest.approx(openai.billed_usd)
    assert kept()[0]["bundle"].count("BEGIN CERTIFICATE") > 50
    assert "PRIVATE KEY" not in kept()[0]["bundle"]
    assert not Path(kept()[0]["path"]).exists()


def test_another_provider_in_openais_format_is_metered_with_its_own_key(run, exa):
    code = """
        search()
        body = {"model": "openai/gpt-oss-120b", "messages": []}
        https("https://fast.test/openai/v1/chat/completions", body)
    """
    with OpenAI() as groq:
        groq.key = "gsk-groq-0123456789"
        groq.usd_per_million = {"input": 0.33, "cached": 0, "output": 0.71}  # the list's, at Groq
        os.environ |= {"GROQ_BASE_URL": f"{groq.url}/v1", "GROQ_API_KEY": groq.key}
        summary = run(code, "solver.hosts.groq=fast.test").summary

    assert groq.requests[0].json["model"] == "openai/gpt-oss-120b"
    assert summary["model_cost_usd"][0] == pytest.approx(groq.billed_usd)


@pytest.fixture
def echo():
    """It sends back what it gets. As a proxy, it first notes the request and accepts it."""
    heads = []

    class Echo(socketserver.BaseRequestHandler):
        def handle(self):
            while data := self.request.recv(1000):
                if data.startswith(b"CONNECT"):
                    heads.append(data.decode())
                    data = b"HTTP/1.1 200 OK\r\n\r\n"
                self.request.sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}", heads
        server.shutdown()


TUNNELS = """
    search()
    status, tunnel = connect(env["TARGET"])
    tunnel.sendall(b"unread")
    earlier = open("proxy").read() if os.path.exists("proxy") else env["HTTPS_PROXY"].replace("trial-", "")
    open("proxy", "w").write(env["HTTPS_PROXY"])
    refused, _ = connect(env["TARGET"], earlier)
    keep(status=status, echoed=tunnel.recv(100).decode(), without_a_live_token=refused)
"""


def test_other_hosts_are_tunnelled_for_a_live_token_only(run, exa, echo):
    os.environ["TARGET"], _ = echo
    run(TUNNELS, "concurrency=1", tasks=2)
    assert kept() == [{"status": 200, "echoed": "unread", "without_a_live_token": 407}] * 2


def test_through_the_users_own_proxy(run, exa, echo):
    address, heads = echo
    os.environ |= {"TARGET": "database.test:443", "HTTPS_PROXY": f"http://me:p%40ss@{address}"}
    run(TUNNELS)

    assert kept()[0]["echoed"] == "unread"
    assert heads[0].startswith("CONNECT database.test:443 ")
    assert b64encode(b"me:p@ss").decode() in heads[0]


def test_a_vendor_that_cannot_be_served_stops_the_run_by_name(run, exa, caplog, monkeypatch):
    monkeypatch.setitem(hosts._known()["unserved_search"], "Acme", ["*.acme.test"])
    run("search(); connect('api.acme.test:443'); print(50)", "concurrency=1", tasks=4)

    assert "the agent called Acme (api.acme.test)" in caplog.text
    assert [trial.status for trial in trials()] == ["unscored"]
