"""Trials that differ in code, prompts, servers or time are not set against each other."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import evalcore
from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.plan.test_changes import SOLVER, write_plugin
from tests.scenarios import QUICK, let_days_pass, number, row
from tests.store.write_fixture import AGENT as RELEASED_AGENT
from tests.store.write_fixture import FORMATS, model, pages

pytestmark = pytest.mark.usefixtures("no_reports")

PRELUDE = (Path(__file__).parents[1] / "gateway" / "agents" / "prelude.py").read_text()
AGENT = """
import helper

search(question)
for name in sys.argv[1:]:
    print(time.time(), file=open(name, "a"))
print(helper.ANSWER or open("prompt.txt").read())
"""


@pytest.fixture
def tavily(serve):
    return serve(Tavily())


@pytest.fixture
def agent(questions):
    """The overrides for an agent that answers 49, from a module or else from a prompt file."""
    Path("agent.py").write_text(PRELUDE + AGENT)
    Path("helper.py").write_text("ANSWER = ''")
    Path("prompt.txt").write_text("49")

    def overrides(arguments=""):
        run = f"{shlex.quote(sys.executable)} -S -B agent.py {arguments}"
        no_model = "solver.has_model=false"
        return [*questions(2), "vendor=exa", "judge=exact", "solver=command", f"solver.run={run}", no_model]

    return overrides


def doubts(folder="sweep"):
    cells = evalcore.load(folder).cells
    return {cell.entry.names["vendor"]: cell.trials["doubt"].tolist() for cell in cells}


def scores():
    return evalcore.load("sweep").summary.score.tolist()


def test_a_vendor_is_not_added_after_an_edit_until_the_old_trials_are_played_again(cli, exa, tavily, agent):
    cli(*agent())
    Path("helper.py").write_text("ANSWER = '50'")

    finishing = cli("resume", "sweep")
    assert (finishing.code, scores()) == (0, [0])
    assert "this has changed: the agent's helper.py." in finishing.err
    assert "The results are those from before." in finishing.err

    for command in (["resume", "sweep", "vendor=tavily"], agent()):
        refused = cli(*command)
        assert refused.code == 2
        assert "solver.ignore=[FILE]" in refused.err
        assert "Use redo=stale to run 2 stored trials again too. The estimate is then $" in refused.err
    assert "A run would be refused" in cli("plan", "sweep", "vendor=tavily").out
    assert not tavily.requests

    assert cli("resume", "sweep", "vendor=tavily", "redo=stale").code == 0
    assert (scores(), len(exa.requests), len(tavily.requests)) == ([1, 1], 2, 2)
    assert doubts() == {"exa_auto": ["", ""], "tavily_fast": ["", ""]}


def test_what_an_agent_writes_and_what_lies_beside_it_are_no_edits(cli, exa, tavily, agent, questions):
    Path("steps.jsonl").write_text("from an earlier day")
    first = cli(*agent("agent.log steps.jsonl memory.txt"), "concurrency=1")
    assert first.code == 0
    Path("results.csv").write_text("A new table.")
    Path("notes.md").write_text("A thought.")
    Path("steps.jsonl").write_text("from another sweep")
    questions(
        [{"id": f"t{n}", "question": f"How many items fit widget {n}?", "answer": "49"} for n in range(2)]
    )
    for change in ("repeats=2", "vendor=tavily", "repeats=3"):
        assert cli("resume", "sweep", change).code == 0
    assert (len(exa.requests), scores()) == (6, [1, 1])


def test_an_edit_is_seen_in_a_moved_agent_and_in_a_variant(cli, exa, agent):
    cli(*agent())
    Path("prompt.txt").write_text("50")
    assert cli("resume", "sweep", "solver.env.MODE=bold").code == 2
    Path("moved").mkdir()
    for name in ("agent.py", "helper.py", "prompt.txt"):
        shutil.move(name, "moved")
    assert cli("resume", "sweep", "solver.folder=moved", "repeats=2").code == 2


def test_an_agents_version_stands_for_its_code(cli, exa, tavily, agent):
    cli(*agent(), "solver.version=v1")
    Path("agent.py").write_text(PRELUDE + AGENT + "# a remark")
    assert cli("resume", "sweep", "vendor=exa,tavily").code == 0
    assert len(exa.requests) == 2


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_edited_prompt_buys_new_answers_and_no_search(cli, exa, tavily, openai, questions, workers):
    Path("mine.txt").write_text("Guess. $documents $question")
    openai.reply = lambda messages, tools: "49" if "Guess" in str(messages) else "50"
    cli(*questions(2), *QUICK, "vendor=exa", "solver.prompt=mine.txt")
    Path("mine.txt").write_text("Read. $documents $question")
    assert cli("resume", "sweep", "vendor=tavily").code == 2
    assert cli("resume", "sweep", "vendor=tavily", "redo=stale", f"workers={workers}").code == 0
    assert (scores(), len(exa.requests), len(openai.requests)) == ([1, 1], 2, 6)


def test_a_copy_of_the_prompt_from_before_an_edit_is_a_cell_of_its_own(cli, exa, openai, questions):
    Path("mine.txt").write_text("Guess. $documents $question")
    openai.reply = lambda messages, tools: "49" if "Guess" in str(messages) else "50"
    cli(*questions(2), *QUICK, "vendor=exa", "solver.prompt=mine.txt")
    shutil.copy("mine.txt", "old.txt")
    Path("mine.txt").write_text("Read. $documents $question")
    cli("resume", "sweep", "redo=stale")
    cli("resume", "sweep", "solver.prompt=old.txt")
    assert sorted(scores()) == [0, 1]


def test_an_edited_plugin_needs_no_new_version(cli, exa, questions):
    write_plugin("mine", SOLVER.format(version=1, answer='"49"'))
    cli(*questions(2), *QUICK, "vendor=exa", "solver=mine")
    write_plugin("mine", SOLVER.format(version=1, answer='"50"'))
    assert "this has changed: plugins/mine.py." in cli("resume", "sweep", "repeats=2").err
    cli("resume", "sweep", "redo=stale")
    assert (row()["score"], len(exa.requests)) == (1, 2)


def test_an_edited_backends_replies_are_neither_replayed_nor_reused(cli, openai, questions):
    backend = """
from evalcore import Backend, Hit, Reply

class Mine(Backend):
    async def search(self, query, count, http):
        return Reply(hits=[Hit(url="https://example.com", text="{}")], cost_usd=0)
"""
    openai.reply = lambda messages, tools: "50" if "fifty" in str(messages) else "49"
    write_plugin("mine", backend.format("forty-nine"))
    assert cli(*questions(2), *QUICK, "vendor=mine", "max_cost_usd=null").code == 0
    write_plugin("mine", backend.format("fifty"))
    cli("resume", "sweep", "redo=stale")
    assert scores() == [1]


@pytest.mark.parametrize(("service", "searches", "chats"), [(Exa, 4, 2), (OpenAI, 2, 4)])
def test_another_server_behind_a_variable_is_asked_again(
    cli, serve, exa, openai, questions, service, searches, chats
):
    cli(*questions(2), *QUICK, "vendor=exa")
    other = serve(service())
    assert (cli("resume", "sweep").code, cli("resume", "sweep", "repeats=2").code) == (0, 2)
    assert not other.requests
    cli("resume", "sweep", "redo=stale")
    searched = len(exa.requests) + len(other.requests) * (service is Exa)
    chatted = len(openai.requests) + len(other.requests) * (service is OpenAI)
    assert (searched, chatted) == (searches, chats)


def test_a_renewal_that_is_cut_short_leaves_the_other_trials_doubtful(cli, serve, exa, openai, questions):
    cli(*questions(4), *QUICK, "vendor=exa")
    other = serve(Exa())
    other.sabotage = lambda request: Raw(402) if len(other.requests) > 2 else None
    cli("resume", "sweep", "redo=stale", "concurrency=1")
    assert sorted(doubts()["exa_auto"]) == ["", "", "other_conditions", "unscored"]


def test_a_late_vendor_needs_fresh_rivals(cli, exa, tavily, openai, questions):
    cli(*questions(2), *QUICK, "vendor=exa")
    let_days_pass(90)
    refused = cli("resume", "sweep", "vendor=tavily")
    assert (refused.code, tavily.requests) == (2, [])
    assert "would meet 2 stored trials whose searches are older than max_age_days=14" in refused.err
    assert cli("resume", "sweep", "vendor=tavily", "redo=stale").code == 0
    assert (len(exa.requests), doubts()["exa_auto"]) == (4, ["", ""])


def test_age_matters_only_between_rivals_on_a_task(cli, exa, tavily, openai, questions):
    cli(*questions(3), *QUICK, "vendor=exa,tavily", "limit=2")
    let_days_pass(90)
    assert cli("resume", "sweep", "repeats=2", "vendor=exa").code == 2
    for index, change in enumerate(
        ["repeats=2", "limit=3", "model=gpt-4.1", "repeats=2 vendor=exa max_age_days=100"]
    ):
        folder = shutil.copytree("sweep", f"copy{index}")
        assert cli("resume", folder, *change.split()).code == 0, change
        assert {doubt for found in doubts(folder).values() for doubt in found} == {""}, change


def test_a_sweep_is_finished_at_any_age_and_only_its_split_rounds_are_renewed(
    cli, exa, tavily, openai, questions
):
    tavily.sabotage = lambda request: Raw(401) if number(request) == 1 else None
    cli(*questions(3), *QUICK, "vendor=exa,tavily")
    tavily.sabotage = lambda request: None
    let_days_pass(90)
    assert cli("resume", "sweep").code == 0
    assert doubts() == {"exa_auto": ["", "too_old", ""], "tavily_fast": ["", "", ""]}
    cli("resume", "sweep", "redo=stale")
    assert (doubts()["exa_auto"], len(exa.requests)) == (["", "", ""], 4)


def test_old_searches_are_not_borrowed(cli, exa, openai, questions):
    cli(*questions(2), *QUICK, "vendor=exa")
    let_days_pass(90)
    result = cli(*questions(2), *QUICK, "vendor=exa", "out=later", "reuse=sweep")
    assert ("older than max_age_days=14" in result.err, len(exa.requests)) == (True, 4)


def test_a_released_folder_keeps_its_verdicts_and_is_doubtful_beside_another_server(cli, exa, openai):
    shutil.copytree(FORMATS / "2", "sweep")
    before = doubts()
    cli("resume", "sweep", "trust=true")
    assert doubts() == before
    exa.search, openai.reply = pages, model
    assert cli("resume", "sweep", "repeats=3", "max_age_days=100000").code != 2
    assert "other_conditions" in doubts()["exa_auto"]


def test_a_released_agent_that_has_moved_is_asked_for_and_then_serves_every_cell(cli, exa, openai):
    shutil.copytree(FORMATS / "2-command", "sweep")
    another_vendor = ["sweep", "trust=true", "vendor=exa_fast", "max_age_days=100000"]
    assert "is not there. Set solver.folder." in cli("resume", *another_vendor).err
    Path("moved").mkdir()
    Path("moved/agent.py").write_text(RELEASED_AGENT)
    assert "refused" not in cli("plan", *another_vendor, "solver.folder=moved").out
    Path("moved/agent.py").write_text(RELEASED_AGENT + "# a remark")
    assert "run 36 stored trials again" in cli("plan", *another_vendor, "solver.folder=moved").out


def test_the_server_of_any_provider_is_a_condition_of_an_agent(cli, exa, agent, monkeypatch):
    cli(*agent())
    monkeypatch.setenv("GROQ_BASE_URL", "http://groq.test/v1")
    assert "this has changed: the address of groq." in cli("resume", "sweep", "repeats=2").err


def test_a_prompt_that_is_edited_during_a_run_is_no_output(cli, exa, tavily, agent):
    exa.sabotage = lambda request: Path("prompt.txt").write_text("50") and None
    cli(*agent())
    assert "the agent's prompt.txt" in cli("resume", "sweep", "vendor=tavily").err


def test_a_trial_that_met_an_early_edit_is_played_again_though_the_edit_is_undone(cli, exa, agent):
    exa.sabotage = lambda request: None if exa.requests[1:] else Path("prompt.txt").write_text("50") and None
    assert cli(*agent(), "concurrency=1").code == 1
    Path("prompt.txt").write_text("49")
    assert cli("resume", "sweep").code == 2
    assert cli("resume", "sweep", "redo=stale").code == 0
    assert (scores(), len(exa.requests)) == ([0], 2)


@pytest.mark.parametrize("trials_at_first", [2, 4])
def test_a_prompt_that_is_saved_in_two_trials_running_is_an_edit(cli, exa, agent, trials_at_first):
    def save_twice(request):
        if len(exa.requests) <= 2:
            Path("prompt.txt").write_text(str(52 - len(exa.requests)))

    exa.sabotage = save_twice
    result = cli(*agent(), "concurrency=1", f"repeats={trials_at_first // 2}")
    if trials_at_first == 2:  # no trial has yet left it alone
        result = cli("resume", "sweep", "repeats=2")
    assert result.code == 1
    assert "the agent's prompt.txt changed" in result.err
    assert cli("resume", "sweep").code == 2
    assert cli("resume", "sweep", "redo=stale").code == 0
    assert (scores(), len(exa.requests)) == ([1], 4)


@pytest.mark.slow
@pytest.mark.parametrize("two", ["workers=2", "solver.env.MODE=a,b"])
def test_an_early_edit_that_is_seen_twice_is_no_output(cli, exa, agent, two):
    waits = "search(question)\nwhile open('prompt.txt').read() != '50': time.sleep(0.01)\nprint(50)"
    Path("agent.py").write_text(PRELUDE + waits)
    exa.sabotage = lambda request: (
        Path("prompt.txt").write_text("50") and None if len(exa.requests) == 2 else None
    )
    cli(*agent(), two, "concurrency=4")
    Path("prompt.txt").write_text("51")
    assert "the agent's prompt.txt" in cli("plan", "sweep", "repeats=2").out


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_a_stop_for_a_file_that_the_agent_seldom_writes_says_how_to_go_on(cli, exa, agent, workers):
    def write_in_later_trials(request):
        if exa.requests[1:]:
            Path("errors", f"day {len(exa.requests)}.txt").write_text("It failed.")

    Path("errors").mkdir()
    Path("errors/day 1.txt").write_text("It failed.")
    exa.sabotage = write_in_later_trials
    stopped = cli(*agent(), "concurrency=1", "repeats=3")
    advice = re.search(r"resume with ('.*'), which loses nothing", " ".join(stopped.err.split()))[1]
    assert cli("resume", "sweep", *shlex.split(advice), f"workers={workers}", "concurrency=2").code == 0
    assert (doubts(), len(exa.requests)) == ({"exa_auto": [""] * 6}, 6)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows the file behind a tee")
@pytest.mark.parametrize("redirection", [">> saved/run.txt 2>&1", "2>&1 | tee saved/out.md", "| tee out.md"])
def test_evalcores_own_output_is_not_the_agents(cli, exa, agent, redirection):
    Path("saved").mkdir()
    Path("saved/run.txt").write_text("From an earlier day.")
    command = shlex.join([sys.executable, "-m", "evalcore", *agent(), "concurrency=1"])
    subprocess.run(["bash", "-o", "pipefail", "-c", f"{command} {redirection}"], check=True)
    assert cli("resume", "sweep", "repeats=2").code == 0


def test_the_server_of_a_later_judge_is_a_condition_too(cli, serve, exa, tavily, openai, questions):
    openai.reply = lambda messages, tools: "INCORRECT"
    cli(*questions(2), "model=lexical", "judge=exact", "vendor=exa")
    cli("rejudge", "sweep", "judge=simpleqa", "judge.model.client=http")
    serve(OpenAI()).reply = lambda messages, tools: "CORRECT"
    assert cli("resume", "sweep", "vendor=tavily").code == 2
    cli("resume", "sweep", "vendor=tavily", "redo=stale")
    assert (scores(), len(exa.requests)) == ([1, 1], 2)


def test_one_members_new_server_renews_only_its_own_searches(cli, serve, exa, tavily, openai, questions):
    cli(*questions(2), *QUICK, "vendor=tavily+exa")
    other = serve(Exa())
    cli("resume", "sweep", "redo=stale")
    assert (len(other.requests), len(tavily.requests)) == (2, 2)


def test_a_late_fallback_needs_fresh_rivals(cli, exa, tavily, openai, questions):
    cli(*questions(2), *QUICK, "vendor=tavily")
    let_days_pass(90)
    assert cli("resume", "sweep", "vendor.fallback=exa").code == 2
