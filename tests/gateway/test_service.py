import textwrap
import time

import pytest

import evalcore
from tests.emulators.tavily import Tavily
from tests.gateway.market import knowing
from tests.gateway.reading import has_ended, kept, trials
from tests.scenarios import start, wait_until

pytestmark = pytest.mark.usefixtures("no_reports")

SERVES = """
with socket.create_server(("127.0.0.1", int(env["PORT"]))) as server:
    while True:
        connection, _ = server.accept()
        with connection, connection.makefile("rb") as file:
            head = list(iter(lambda: file.readline().decode().strip(), ""))
            if head:
                length = next(line.split()[1] for line in head if line.startswith("Content-Length"))
                reply = json.dumps(handle(head[0].split()[1], json.loads(file.read(int(length)))))
                connection.sendall(f"HTTP/1.0 200 OK\\r\\n\\r\\n{reply}".encode())
"""


@pytest.fixture
def service(agent, tmp_path):
    """Takes code that defines `handle(path, body)`."""

    def write(code, tasks=1):
        overrides = agent(textwrap.dedent(code) + SERVES, tasks)
        script = tmp_path / "agent.py"
        script.write_text(script.read_text().replace("question = sys.stdin.read()", ""))
        return [each.replace("=command", "=service") for each in overrides] + ["solver.has_model=false"]

    return write


def test_each_cell_has_copies_of_its_own_so_no_cache_is_shared(service, exa, serve):
    code = """
        cache = {}

        def handle(path, body):
            question = body["question"]
            if question not in cache:
                cache[question] = search(question)[0]["text"]
            keep(pid=os.getpid(), inputs=body["inputs"])
            return {"answer": "50" if "50" in cache[question] else "?", "sources": ["50"]}
    """
    knowing(exa, 4)
    knowing(serve(Tavily()), 1)
    sweep = evalcore.run([*service(code, tasks=4), "vendor=exa,tavily", "repeats=2"])

    assert sorted(sweep.summary["score"]) == [0.25, 1]
    pids = {each["pid"] for each in kept()}
    assert 2 <= len(pids) <= 4
    assert all(map(has_ended, pids))
    assert kept()[0]["inputs"] == {}


def test_trials_that_wait_for_a_copy_do_not_hold_up_the_one_that_has_it(service, exa):
    """Three trials wait for one search, and the next round's take their slots."""
    exa.sabotage = lambda request: time.sleep(1) if len(exa.requests) == 1 else None
    overrides = service("def handle(path, body): search(body['question']); return '50'", tasks=2)
    sharing_searches = "budget.hit_chars=100,200,300,400"
    sweep = evalcore.run([*overrides, "solver.copies=1", "concurrency=2", sharing_searches])
    assert (sweep.summary["score"].tolist(), len(exa.requests)) == ([1] * 4, 2)


def test_the_path_the_request_and_the_answer_can_be_named(service, exa):
    code = """
        def handle(path, body):
            search()
            keep(path=path, body=body)
            return {"messages": [{"content": "50"}]}
    """
    options = [
        "solver.path=/chat",
        "solver.request.input.text=$question",
        "solver.answer='messages[-1].content'",
    ]
    assert evalcore.run([*service(code), *options]).summary["score"][0] == 1
    assert kept() == [{"path": "/chat", "body": {"input": {"text": "How many items fit widget 0?"}}}]


def test_a_reply_without_the_answer_is_unscored_and_its_fields_are_named(service, exa):
    evalcore.run(service("def handle(path, body): search(); return {'output': '50'}"))
    assert trials()[0].error.endswith("nothing at solver.answer=answer. Its fields are: output")


def test_it_is_handed_the_columns_that_are_inputs(service, questions, exa):
    overrides = service("def handle(path, body): search(); keep(**body); return '50'")
    questions([{"question": "How many?", "answer": "50", "region": "eu", "email": "a@a.test"}])
    evalcore.run([*overrides, "dataset.columns.inputs=[region]"])
    assert kept() == [{"question": "How many?", "inputs": {"region": "eu"}}]


def test_a_copy_that_dies_or_hangs_is_replaced(service, exa):
    code = """
        def handle(path, body):
            search()
            keep(pid=os.getpid())
            if "0" in body["question"]:
                raise KeyError("gone")
            if "1" in body["question"]:
                time.sleep(60)
            return "50"
    """
    evalcore.run([*service(code, tasks=4), "solver.copies=1", "solver.timeout_s=1.5"])

    by_task = {trial.task_id: trial for trial in trials()}
    assert "KeyError: 'gone'" in by_task["t0"].error
    assert "ran past solver.timeout_s" in by_task["t1"].error
    assert by_task["t2"].answer == by_task["t3"].answer == "50"
    assert all(has_ended(each["pid"]) for each in kept())


def test_its_calls_outside_a_trial_belong_to_none_but_it_may_list_the_tools(service, exa, openai):
    code = """
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        tools = json.loads(send(env["EVALCORE_MCP_URL"], listing)[1])["result"]["tools"]
        keep(tools=len(tools), refused=[post("EXA", "/search", {"query": "q"})[0], chat()[0]])

        def handle(path, body):
            search()
            return {"answer": "50"}
    """
    evalcore.run(service(code))

    assert kept() == [{"tools": 2, "refused": [403, 403]}]
    assert (len(exa.requests), openai.requests) == (1, [])


@pytest.mark.parametrize(
    ("code", "override", "message"),
    [
        ("import missing", "solver.copies=1", "did not start.*No module named 'missing'"),
        ("", "solver.path=ask", "such as /ask"),
        ("", "solver.request.query=question", r"put \$question"),
    ],
)
def test_one_that_cannot_work_is_refused_before_any_spend(service, exa, code, override, message):
    with pytest.raises(evalcore.Refusal, match=message):
        evalcore.run([*service(code), override])
    assert not exa.requests


@pytest.mark.slow
def test_it_ends_with_evalcore(service, exa):
    code = "def handle(path, body): keep(pid=os.getpid()); search(); time.sleep(60)"
    with start(*service(code)) as process:
        wait_until(lambda: exa.requests)
        process.kill()
    assert has_ended(kept()[0]["pid"])
