"""The subdomain checks here meet only a fake resolver and a fake transport."""

import socket
from types import SimpleNamespace

import httpx
import pytest

import evalcore
from tests.emulators.openai import calls

pytestmark = pytest.mark.usefixtures("no_reports")

ONE = ["dataset=companies", "dataset.company=Acme", "dataset.domain=acme.example", "model.client=http"]
PROFILE = "classification: AI_AUGMENTED\nadoption_score: 42\nprimary_evidence: It ships a summariser."
PUBLIC = "93.184.216.34"


def research(openai, *replies, overrides=("vendor=exa",)):
    """The trial in which the model gives these replies, the last one for ever."""
    script = iter(replies)
    openai.reply = lambda messages, tools: next(script, replies[-1])
    (trial,) = evalcore.run([*ONE, *overrides]).judged("company").to_dict("records")
    return trial


def test_a_decorated_profile_is_read(exa, openai):
    reply = (
        "Here it is.\n```\n**classification:** ai-native\n- **Adoption_Score**: 85/100\n"
        "primary_evidence: One: two.\nsources_checked:\n- https://acme.example/a\n- https://acme.example/b\n```"
    )
    trial = research(openai, reply)
    assert (trial["answer"], trial["output"]["adoption_score"]) == ("AI_NATIVE", 85)
    assert trial["output"]["primary_evidence"] == "One: two."
    assert trial["output"]["sources_checked"] == "- https://acme.example/a\n- https://acme.example/b"
    assert len(openai.requests) == 1


def test_an_invalid_profile_gets_a_reminder_that_names_the_problem(exa, openai):
    problems = {
        PROFILE.replace("AI_AUGMENTED", "AI_AUGMENTED or AI_NATIVE"): "classification must be",
        PROFILE.replace("42", "142"): "adoption_score must be",
        PROFILE.replace("42", "0.42"): "adoption_score must be",
        PROFILE.replace("It ships a summariser.", ""): "primary_evidence is missing",
    }
    trial = research(openai, *problems, PROFILE, overrides=["vendor=exa", "solver.reminders=4"])
    assert trial["answer"] == "AI_AUGMENTED"
    for problem, request in zip(problems.values(), openai.requests[1:], strict=True):
        assert problem in request.json["messages"][-1]["content"]


@pytest.mark.parametrize(("turns", "requests"), [(20, 3), (1, 2)])
def test_reminders_end_at_their_limit_or_the_budgets(turns, requests, exa, openai):
    trial = research(openai, "It is hard to say.", overrides=["vendor=exa", f"budget.turns={turns}"])
    assert (trial["status"], trial["answer"], len(openai.requests)) == ("ok", "", requests)
    assert trial["output"]["raw_output"] == "It is hard to say."


def test_a_tool_call_in_place_of_the_profile_does_not_spoil_the_next_reminder(exa, openai):
    trial = research(openai, "It is hard to say.", calls(("web_search", {"query": "q"})), PROFILE)
    assert (trial["status"], trial["answer"], exa.requests) == ("ok", "AI_AUGMENTED", [])


def test_the_baseline_has_no_tools(openai):
    assert research(openai, PROFILE, overrides=["vendor=none"])["answer"] == "AI_AUGMENTED"
    assert not openai.requests[0].json.get("tools")


@pytest.fixture
def network(monkeypatch):
    """`addresses` is all of DNS, and `respond` every HTTPS server."""
    fake = SimpleNamespace(addresses={}, looked_up=[], requests=[], respond=lambda: httpx.Response(200))
    real_lookup = socket.getaddrinfo

    def look_up(host, port, *args, **kwargs):
        if host == "127.0.0.1":  # the emulators
            return real_lookup(host, port, *args, **kwargs)
        fake.looked_up.append(host)
        if host.rstrip(".") not in fake.addresses:
            raise socket.gaierror("unknown name")
        return [(0, 0, 0, "", (address, port)) for address in fake.addresses[host.rstrip(".")]]

    async def send(self, request):
        fake.requests.append(request)
        return fake.respond()

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", send)
    return fake


def check(openai, *hosts, checks=30):
    """What the model is told about each host."""
    asked = calls(*(("check_subdomain", {"subdomain": host}) for host in hosts))
    research(openai, asked, PROFILE, overrides=["vendor=exa", f"solver.subdomain_checks={checks}"])
    return [
        message["content"] for message in openai.requests[-1].json["messages"] if message["role"] == "tool"
    ]


def test_the_request_goes_to_the_address_that_was_checked(exa, openai, network):
    network.addresses = {"docs.acme.example": ["10.0.0.1", PUBLIC]}

    told = check(openai, "docs", "https://DOCS.acme.example/path", "gone.acme.example")

    assert told == ["docs.acme.example is live: HTTP 200."] * 2 + ["gone.acme.example has no public address."]
    assert len(network.looked_up) == 3
    assert {
        (r.method, str(r.url), r.headers["Host"], r.extensions["sni_hostname"]) for r in network.requests
    } == {("HEAD", f"https://{PUBLIC}/", "docs.acme.example", "docs.acme.example")}


def test_a_host_outside_the_domain_is_not_even_looked_up(exa, openai, network):
    hosts = [
        "other.example",
        "notacme.example",
        "acme.example.other.example",
        "other.example/.acme.example",
        "other.example#.acme.example",
        "other.example\\.acme.example",
        "acme.example@other.example",
        "docs.acme.example:8443",
        "192.0.2.1",
        "[2001:db8::1]",
        "a..acme.example",
    ]
    assert set(check(openai, *hosts)) == {"Error: only hosts under acme.example can be checked."}
    assert not network.looked_up
    assert not network.requests


def test_no_address_that_is_not_public_is_connected_to(exa, openai, network):
    addresses = (
        "127.0.0.2 10.0.0.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 255.255.255.255 "
        "::1 :: fe80::1 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    )
    network.addresses = {f"h{n}.acme.example": [address] for n, address in enumerate(addresses.split())}
    assert check(openai, *network.addresses) == [
        f"{host} has no public address." for host in network.addresses
    ]
    assert not network.requests


def test_a_redirect_is_reported_and_not_followed(exa, openai, network):
    network.addresses = {"app.acme.example": [PUBLIC], "inside.acme.example": ["10.0.0.1"]}
    network.respond = lambda: httpx.Response(302, headers={"Location": "https://inside.acme.example/"})
    assert check(openai, "app") == [
        "app.acme.example is live: HTTP 302, redirecting to https://inside.acme.example/"
    ]
    assert len(network.requests) == 1


def test_a_failed_check_is_an_answer_and_checks_run_out(exa, openai, network):
    def refuse():
        raise httpx.ConnectError("refused")

    network.addresses, network.respond = {"app.acme.example": [PUBLIC]}, refuse
    first, second = check(openai, "app", "app", checks=1)
    assert "no HTTPS connection" in first
    assert "budget for check_subdomain is spent" in second
