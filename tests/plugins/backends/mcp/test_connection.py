import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from evalcore import Refusal
from evalcore.plugins.backends.mcp import supervisor_script
from evalcore.plugins.backends.mcp.errors import shortened
from evalcore.secrets import read_api_key
from tests.emulators.mcp_servers import ExaMcp
from tests.emulators.server import DROP, Raw
from tests.emulators.vendor import Page
from tests.plugins.backends.mcp.calling import ask, build, hosted, program, search


@pytest.fixture
def server(serve):
    emulator = serve(ExaMcp())
    read_api_key(["EXA_API_KEY"])  # as a run does before it starts
    return emulator


def first(*results):
    """These results, and then the usual ones."""
    left = list(results)
    return lambda arguments: left.pop(0) if left else None


def pids(server):
    return {int(request.headers["Pid"]) for request in server.requests}


def has_ended(pid):
    for _ in range(100):
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if not state.strip() or state.strip().startswith("Z"):
            return True
        time.sleep(0.05)
    return False


def faults(outcome):
    return [one.fault for one in outcome.tries]


def test_a_program_is_started_once_with_its_own_key_alone(server, capfd, caplog):
    os.environ |= {"OPENAI_API_KEY": "another-key-0123456789", "NO_PROXY": "127.0.0.1"}
    server.search = lambda query: [Page("https://example.com/", query, f"Your key is {server.key}")]

    outcomes = ask(program(server), [search("a"), search("b")], search("c"))

    assert [outcome.value.hits[0].title for outcome in outcomes] == ["a", "b", "c"]
    assert outcomes[0].sent[0].body == {
        "name": "web_search_exa",
        "arguments": {"query": "a", "numResults": 8},
    }
    assert "Your key is [key]" in json.loads(outcomes[0].raw)["content"][0]["text"]
    assert server.key not in f"{outcomes[0].value} {capfd.readouterr()} {caplog.text}"
    variables = json.loads(server.requests[0].headers["Env"])
    assert "NO_PROXY" in variables
    assert "OPENAI_API_KEY" not in variables
    (pid,) = pids(server)
    assert has_ended(pid)


@pytest.mark.slow
def test_a_program_that_dies_is_restarted_once_outside_the_deadline_and_the_timing(server):
    def slow_restart(request):
        if server.calls and request.json["method"] == "server/discover":
            error = {"code": -32601, "message": "Method not found"}
            return Raw(200, {"jsonrpc": "2.0", "id": request.json["id"], "error": error}, delay_s=1.2)
        return None

    server.sabotage = slow_restart
    server.result = first(Raw(200, "", delay_s=5), Raw(200, "die"))

    outcomes = ask(program(server, timeout_s=1), [search("a"), search("b")], retries=1)

    for outcome in outcomes:
        assert faults(outcome) == ["network", None]
        assert "Crashed while using [key] (exit status 3)" in outcome.tries[0].error
        assert outcome.tries[1].latency_ms < 1000
    assert server.sessions == 2


@pytest.mark.parametrize("order", ["die", "die slowly"])
def test_the_error_quotes_all_that_a_dying_program_printed(order, server):
    server.result = first(Raw(200, order))
    (outcome,) = ask(program(server), search(), retries=1)
    assert outcome.tries[0].error == "the server's program ended: Crashed while using [key] (exit status 3)"


@pytest.mark.slow
def test_the_wait_for_a_programs_last_words_is_not_the_vendors_wait_or_timeout(server):
    server.result = first(Raw(200, "hang up"))
    (outcome,) = ask(program(server, timeout_s=1.5), search(), retries=1)
    assert faults(outcome) == ["network", None]
    assert outcome.tries[0].latency_ms < 1000


@pytest.mark.slow
def test_a_frozen_program_is_replaced_and_is_not_the_vendors_timeout(server):
    server.result = first(Raw(200, "freeze"))
    (outcome,) = ask(program(server, timeout_s=1), search(), retries=1)
    assert faults(outcome) == ["network", None]
    assert [has_ended(pid) for pid in pids(server)] == [True, True]


def test_a_slow_search_is_the_vendors_timeout(server):
    server.result = first(Raw(200, "", delay_s=5))
    (outcome,) = ask(program(server, timeout_s=1), search(), retries=1)
    assert faults(outcome) == ["timeout", None]
    assert outcome.tries[0].possibly_billed
    assert server.sessions == 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-server"], "no-such-server cannot be run"),
        (["sh", "-c", "echo Bad $EXA_API_KEY >&2; exit 1"], r"It printed: Bad \[key\] \(exit status 1\)"),
        (["sh", "-c", "cat >/dev/null"], "no reply within 1 s"),
    ],
)
def test_a_program_that_never_starts_is_refused(command, message, server):
    with pytest.raises(Refusal, match=f"mcp_exa.*{message}"):
        ask(build("mcp_exa", command=command, start_timeout_s=1))


def test_what_a_server_leaves_behind_is_ended(server, tmp_path):
    command = ["sh", "-c", 'sleep 60 & echo $! > pid; exec "$@"', "sh", *server.command()]
    ask(program(server, command=command, cwd=str(tmp_path)), search())
    assert has_ended(int(Path("pid").read_text()))


def test_a_server_ends_when_evalcore_is_killed():
    command = [sys.executable, "-IS", supervisor_script.__file__, "sh", "-c", "echo $$; exec sleep 60"]
    code = f"import subprocess; subprocess.run({command}, start_new_session=True)"
    with subprocess.Popen([sys.executable, "-ISc", code], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        parent.send_signal(signal.SIGKILL)
    assert has_ended(pid)


NO_SESSION = {"code": -32000, "message": "Bad Request: No valid session ID provided"}


@pytest.mark.parametrize(
    ("reply", "fault", "status"),
    [
        (Raw(429, "Slow down", {"Retry-After": "0"}), "rate", 429),
        (Raw(503, "<html>Down</html>"), "vendor", 503),
        (Raw(200, "<html>Sign in</html>"), "vendor", 200),
        (DROP, "vendor", None),
        (Raw(404, "No such session"), "network", None),
        (Raw(400, {"jsonrpc": "2.0", "id": None, "error": NO_SESSION}), "network", None),
    ],
)
def test_a_hosted_servers_failure_is_tried_again(reply, fault, status, server):
    server.result = first(reply)
    (outcome,) = ask(hosted(server), search(), retries=1)
    assert faults(outcome) == [fault, None]
    assert outcome.tries[0].status == status
    assert server.sessions == (2 if fault == "network" else 1)


def test_a_hosted_server_that_refuses_the_key_is_refused_without_showing_it(server):
    os.environ["EXA_API_KEY"] = "wrong-key-0123456789"
    read_api_key(["EXA_API_KEY"])  # as a run does before it starts
    with pytest.raises(Refusal, match=r"HTTP 401.*\[key\]"):
        ask(hosted(server, base_url=f"{server.url}/?apiKey=$key"))


def test_a_hosted_server_that_is_not_there_is_refused(server):
    with ExaMcp() as gone:
        backend = hosted(gone)
    with pytest.raises(Refusal, match="Check `base_url`"):
        ask(backend)


def test_a_large_event_is_read_up_to_the_size_limit(server, monkeypatch):
    monkeypatch.setattr("evalcore.calls.http.MAX_REPLY_BYTES", 1_500_000)
    server.streams = True
    server.search = lambda query: [Page("https://example.com/", "Big", "x" * int(query))]
    large, too_large = ask(hosted(server), search("1200000"), search("1600000"))
    assert len(large.value.hits[0].text) == 1_200_000
    assert (too_large.error.fault, too_large.raw) == ("vendor", None)


def test_a_long_line_is_not_cut_in_the_middle_of_a_key():
    for start in range(260, 300):
        line = shortened("x" * start + " exa-key-0123456789" * 3)
        assert "exa-" not in line.replace("exa-key-0123456789", "")
    assert shortened("key" * 200) == "[...]"
