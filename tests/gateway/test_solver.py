import _thread
import os
import signal
from pathlib import Path

import pytest

import evalcore
from evalcore.config.expand import expand
from evalcore.plan.planning import make_plan
from tests.emulators.tavily import Tavily
from tests.gateway.reading import calls, has_ended, kept, report, trials
from tests.scenarios import start, wait_until

pytestmark = pytest.mark.usefixtures("no_reports")

HANGS_WITH_A_CHILD = """
    child = os.fork()
    if child:
        print("thinking", file=sys.stderr, flush=True)
        keep(pids=[os.getpid(), child])
        search("ready")
    time.sleep(60)
"""


@pytest.mark.parametrize(
    "line",
    [
        "python agent.py --tags a,b --mode=fast",
        """A=1 ./agent 'x, y' "z" ${HOME} $EVALCORE_MCP_URL \\${x} [1] {a:b}""",
        "'my agent' 'and more'",
    ],
)
def test_a_command_is_taken_as_it_was_typed(line):
    (draft,), _ = expand(["vendor=exa", "solver=command", f"solver.run={line}"])
    assert draft.config["solver"]["run"] == line


@pytest.mark.parametrize(
    ("overrides", "budget"),
    [
        ("solver=command", "as_asked"),
        ("solver=service dataset=file", "as_asked"),
        ("solver=function dataset=python_docs", "as_asked"),
        ("solver=command budget=search_only", "search_only"),
        ("solver=command dataset=multihop", "as_asked"),
        ("solver=function dataset=frames", "as_asked"),
        ("solver=command dataset=frames budget=search_fetch", "search_fetch"),
        ("solver=command experiment=coding_search_fetch", "search_fetch"),
        ("solver=rag dataset=frames", "search_fetch"),
        ("solver=agent dataset=file", "search_only"),
    ],
)
def test_an_own_agent_gets_what_it_asks_for_unless_a_budget_is_named(overrides, budget):
    (draft,), _ = expand(["vendor=exa", *overrides.split()])
    assert draft.name("budget") == budget


def test_neither_a_question_nor_the_gold_nor_an_api_key_leaks_into_the_command(agent, exa, questions, cli):
    os.environ |= {"SERPER_API_KEY": "serper-0123456789", "COPY": f"https://a.com/?key={exa.key}"}
    os.environ["PINECONE_API_KEY"] = "the-agents-own-0123456789"
    *overrides, command = agent("search(); keep(question=question, env=dict(env), arguments=sys.argv[1:])")
    question = "Is it $(touch made) or `touch made`; touch made?"
    questions([{"question": question, "answer": "the-gold"}])

    evalcore.run([*overrides, command + " a,b '${x}' ${MODE}", "solver.env.MODE=1,true"])
    assert cli("resume", "sweep", "repeats=2").code == 0

    assert not Path("made").exists()
    arguments = sorted(each["arguments"] for each in kept())
    assert arguments == [["a,b", "${x}", "1"]] * 2 + [["a,b", "${x}", "true"]] * 2
    seen = kept()[0]
    assert seen["question"] == seen["env"]["EVALCORE_QUESTION"] == question
    assert seen["env"]["EVALCORE_INPUTS"] == "{}"
    assert seen["env"]["SERPER_API_KEY"] == seen["env"]["EXA_API_KEY"]
    assert seen["env"]["PINECONE_API_KEY"] == "the-agents-own-0123456789"
    assert not any(secret in str(seen) for secret in (exa.key, "serper-0123456789", "the-gold"))


def test_nor_does_the_api_key_of_another_cells_vendor(run, exa):
    os.environ |= {"FIRST": exa.key, "SECOND": "second-key-0123456789"}
    exa.sabotage = lambda request: {"results": [{"url": "https://example.com"}]}
    Path("conf/vendor").mkdir(parents=True)
    for name in ("first", "second"):
        variable = f"'${{oc.decode:{name.upper()}}}'"  # which only composing the preset reveals
        Path(f"conf/vendor/{name}.yaml").write_text(f"backend: exa\napi_key_env: {variable}\n")
    run("search(); keep(api_keys=[env['FIRST'], env['SECOND']])", "vendor=first,second", "max_cost_usd=null")
    assert [api_key[:6] for each in kept() for api_key in each["api_keys"]] == ["trial-"] * 4


def test_the_agents_files_and_version_are_in_the_key_and_its_log_is_not(agent):
    *overrides, command = agent("print(1)")

    def setup(*more):
        return make_plan([*overrides, f"{command} --prompt=prompt.txt 2>> log", *more]).cells[0].entry.setup

    Path("prompt.txt").write_text("Be brief.")
    first = setup()
    Path("log").write_text("A line.")
    assert setup("solver.timeout_s=5") == first
    assert setup("solver.version=2") != first
    Path("prompt.txt").write_text("Be long.")
    assert setup() != first


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_edit_stops_the_run_and_nothing_paid_for_is_lost(agent, exa, cli, workers):
    overrides = agent("search(question); print(50)", tasks=3)
    code = Path("agent.py").read_text()
    edited = code.replace("print(50)", "print(49)")
    exa.sabotage = lambda request: Path("agent.py").write_text(edited) and None

    stopped = cli(*overrides, f"concurrency={workers}", f"workers={workers}")
    assert (stopped.code, "the agent's agent.py changed during the run" in stopped.err) == (1, True)
    assert {trial.status for trial in trials()} == {"unscored"}

    exa.sabotage = lambda request: None
    Path("agent.py").write_text(code)
    assert cli("resume", "sweep").code == 0
    assert (evalcore.load("sweep").summary["score"][0], len(exa.requests)) == (1, 3)


@pytest.mark.reports
def test_crashes_are_unscored_and_the_report_says_which_vendor_has_more(run, exa, serve):
    serve(Tavily()).search = lambda query: [] if "1" in query else exa.search(query)
    sweep = run("search(question)[0]; print(50)", "vendor=exa,tavily", tasks=2)

    (crashed,) = [trial for trial in trials() if trial.status == "unscored"]
    assert crashed.error.endswith("exited with status 1: IndexError: list index out of range")
    assert calls(crashed, "tool")[0].shown.startswith("Traceback")
    assert list(sweep.summary["score"]) == [1, 1]
    assert "tavily_fast is incomplete" in report()


def test_a_hang_ends_the_whole_process_group(run, exa):
    run(HANGS_WITH_A_CHILD, "solver.timeout_s=1")

    assert trials()[0].status == "unscored"
    assert "ran past solver.timeout_s (1 s): thinking" in trials()[0].error
    assert all(map(has_ended, kept()[0]["pids"]))


def test_so_does_ctrl_c(agent, exa, cli):
    exa.sabotage = lambda request: _thread.interrupt_main() if request.json["query"] == "ready" else None
    assert cli(*agent(HANGS_WITH_A_CHILD)).code == 130
    assert all(map(has_ended, kept()[0]["pids"]))
    assert not trials()


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGKILL], ids=lambda number: number.name)
def test_and_so_does_the_death_of_evalcore(agent, exa, number):
    with start(*agent(HANGS_WITH_A_CHILD)) as process:
        wait_until(lambda: exa.requests)
        process.send_signal(number)
    assert all(map(has_ended, kept()[0]["pids"]))


def test_a_child_that_holds_the_output_open_is_not_waited_for(run, exa):
    sweep = run(
        "search(); print(50, flush=True); child = os.fork(); child or time.sleep(60); keep(child=child)"
    )
    assert sweep.summary["score"][0] == 1
    assert has_ended(kept()[0]["child"])


def test_the_answer_is_picked_from_the_json_that_ends_the_output_and_the_rest_is_a_log(run, exa):
    code = r"""
        search()
        print("I read that it holds 50")
        print(json.dumps({"result": {"text": "\x1b[1;32mbanana\x1b[0m"}}, indent=2))
    """
    sweep = run(code, "judge=contains", "solver.answer=result.text")

    assert (trials()[0].answer, sweep.summary["score"][0]) == ("banana", 0)
    assert "it holds 50" in calls(trials()[0], "tool")[0].request["text"]


def test_output_has_a_limit(run, exa):
    run("search()\nwhile True: print('50' * 1000)")
    assert "wrote over 1,000,000 bytes" in trials()[0].error


def test_an_agent_that_never_searches_is_stopped_with_the_ways_to_reach_us(run, exa, caplog):
    run("keep(); print(50)", "concurrency=1", tasks=20)

    assert 5 <= len(kept()) <= 6
    assert {trial.status for trial in trials()} == {"unscored"}
    assert "solver.hosts.tavily=HOST" in caplog.text


def test_a_trial_without_a_search_counts_once_another_has_searched(run, exa):
    code = """
        if os.path.exists("kept.jsonl"):
            search()
        keep()
        print(50)
    """
    run(code, "concurrency=1", tasks=2)
    assert [trial.status for trial in trials()] == ["ok", "ok"]


def test_a_command_in_a_folder_from_elsewhere_is_not_run_without_trust(run, exa, cli, tmp_path):
    run("search(); keep()")
    os.environ["EVALCORE_CACHE"] = str(tmp_path / "another user")

    refused = cli("resume", "sweep", "repeats=2")
    assert "solver.run=" in refused.err
    assert "trust=true" in refused.err
    assert len(kept()) == 1


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("solver.run=null", "give the agent's command"),
        ("solver.run=node 'agent.js", "quote that is not closed"),
        ("solver.run=no-such-program agent.js", "'no-such-program', which is not a program"),
        ("solver.answer=a..b", "write a JMESPath"),
        ("solver.hosts.tavli=search.test", "Did you mean 'tavily'"),
        ("solver.hosts.exa='search.test/v1'", "is not a domain"),
        ("solver.env.OPENAI_BASE_URL=http://localhost", "cannot be set"),
    ],
)
def test_a_bad_option_is_refused_before_any_spend(run, exa, override, message):
    with pytest.raises(evalcore.Refusal, match=message):
        run("search()", override)
    assert not Path("sweep").exists()
