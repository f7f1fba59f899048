"""GPT Researcher's process, with a stand-in package in a real virtual environment."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import evalcore
from evalcore import Backend, Hit, Refusal, registry
from evalcore.config.presets import Presets
from tests.emulators.market import ask
from tests.scenarios import stored_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX paths and signals")

# The question says how it behaves. It notes what it was given in $HOME/seen.json.
STAND_IN = """
import asyncio, http.client, json, os, pathlib, subprocess

class GPTResearcher:
    def __init__(self, query, report_type, config_path, verbose):
        self.query = query
        config = json.loads(pathlib.Path(config_path).read_text())
        if query == "browse":
            subprocess.Popen(["sleep", "60"])
        seen = dict(query=query, report_type=report_type, config=config)
        seen.update(env=dict(os.environ), pid=os.getpid())
        pathlib.Path.home().joinpath("seen.tmp").write_text(json.dumps(seen))
        pathlib.Path.home().joinpath("seen.tmp").rename(pathlib.Path.home() / "seen.json")

    async def conduct_research(self):
        print("Researching...", self.query.removeprefix("nothing"))
        if self.query in ("hang", "browse"):
            await asyncio.sleep(60)
        if self.query == "crash":
            raise RuntimeError("no luck with " + os.environ["TAVILY_API_KEY"])
        return ["A note.", "Another."]

    async def write_report(self, custom_prompt):
        return "50" if self.query in custom_prompt and self.query != "mute" else ""

    def get_source_urls(self):
        return [] if self.query.startswith(("nothing", "prefetched")) else ["https://example.com/a"]

    def get_research_sources(self):
        bare = {"url": "https://example.com/a"}
        if self.query.startswith(("nothing", "unreadable")):
            return []
        if self.query == "prefetched":
            return [bare]
        return [{**bare, "title": "A", "raw_content": "Fifty."}, bare]

    def get_costs(self):
        return 0.01
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    home = tmp_path_factory.mktemp("gptr env")
    venv.create(home, symlinks=True)
    package = next(home.glob("lib/python*/site-packages")) / "gpt_researcher"
    (package / "actions").mkdir(parents=True)
    (package.parent / "gpt_researcher-0.15.1.dist-info").mkdir()
    (package.parent / "gpt_researcher-0.15.1.dist-info" / "METADATA").write_text("Version: 0.15.1")
    (package / "__init__.py").write_text(STAND_IN)
    (package / "actions" / "retriever.py").write_text("get_retriever = {'tavily': 1, 'exa': 1}.get")
    return home / "bin" / "python"


@pytest.fixture(autouse=True)
def environment(isolated, python, tmp_path):
    keys = {"OPENAI_API_KEY": "openai-key-0123456789", "TAVILY_API_KEY": "tavily-key-0123456789"}
    os.environ.update(keys, GPTR_PYTHON=str(python), HOME=str(tmp_path))


def gptr(name="gptr", **options):
    return registry.build(Backend, Presets().preset("vendor", name) | {"rps": None} | options, "vendor")


def seen():
    return json.loads(Path("seen.json").read_text())


async def until_started():
    async with asyncio.timeout(30):
        while not Path("seen.json").exists():
            await asyncio.sleep(0.02)


@pytest.mark.slow
def test_it_runs_a_trial_whose_cost_is_unknown(questions):
    sweep = evalcore.run([*questions(1), "vendor=gptr", "solver=direct", "judge=exact", "max_cost_usd=null"])

    assert list(sweep.trials.score) == [1]
    assert sweep.summary.search_cost_usd.isna().all()
    assert "GPT Researcher 0.15.1" in stored_text()


def test_the_question_is_data_and_the_sources_come_back():
    question = 'What\'s "$question" in 日本語; `echo x`?'

    reply = ask(gptr(), "answer", question).value

    assert seen()["query"] == question
    assert (reply.answer, reply.hits) == ("50", [Hit(url="https://example.com/a", title="A", text="Fifty.")])


def test_a_source_whose_text_came_with_the_search_counts_and_the_version_is_told():
    reply = ask(gptr(), "answer", "prefetched").value

    assert (reply.answer, reply.hits) == ("50", [Hit(url="https://example.com/a")])
    assert "GPT Researcher 0.15.1" in reply.warnings[0]


def test_the_evals_preset_answers_with_the_notes_of_deep_research():
    Path("mine.json").write_text('{"scraper": "browser", "temperature": 1}')

    reply = ask(gptr("gptr_evals", config_path="mine.json"), "answer", "Why?").value

    assert (reply.answer, seen()["report_type"]) == ("A note.\nAnother.", "deep")
    assert (
        seen()["config"].items()
        >= {"SCRAPER": "browser", "TEMPERATURE": 0, "DEEP_RESEARCH_BREADTH": 4}.items()
    )


def test_it_sees_only_the_variables_meant_for_it():
    os.environ.update(TEMPERATURE="2", EXA_API_KEY="exa-key-0123456789", SEARX_URL="http://127.0.0.1")

    ask(gptr(pass_env=["SEARX_URL"]), "answer", "Why?")

    assert {"OPENAI_API_KEY", "TAVILY_API_KEY", "SEARX_URL"} <= set(seen()["env"])
    assert not {"TEMPERATURE", "EXA_API_KEY", "PYTHONPATH"} & set(seen()["env"])


@pytest.mark.parametrize(
    ("question", "fault", "told"),
    [
        ("nothing", "vendor", "no sources"),
        ("unreadable", "vendor", "no sources"),
        ("nothing Error: 401 Client Error: Unauthorized", "access", "Unauthorized"),
        ("nothing Error: 432 Client Error", "credit", "432"),
        ("mute", "vendor", "no answer"),
        ("crash", "vendor", "RuntimeError: no luck with [key]"),
    ],
)
def test_a_failure_is_not_an_answer(question, fault, told):
    outcome = ask(gptr(), "answer", question)

    assert (outcome.error.fault, outcome.cost_usd) == (fault, None)
    assert told in str(outcome.error)


def test_it_has_a_deadline():
    assert ask(gptr(timeout_s=0.3), "answer", "hang").error.fault == "timeout"


def test_cancelling_kills_it():
    async def cancel():
        call = asyncio.ensure_future(gptr().answer("hang", None))
        await until_started()
        call.cancel()
        await asyncio.wait([call])

    asyncio.run(cancel())

    with pytest.raises(ProcessLookupError):
        os.kill(seen()["pid"], 0)


def test_it_and_what_it_started_end_when_evalcore_is_gone(python):
    Path("job.json").write_text('{"question": "browse", "report_type": "deep", "prompt": null}')
    Path("config.json").write_text("{}")
    script = Path(sys.modules[type(gptr()).__module__].__file__).with_name("script.py")

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([python, "-I", script], start_new_session=True, **pipes) as process:
        asyncio.run(until_started())
        process.communicate(timeout=30)  # closes its input, and waits for all that hold its output
        assert process.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"python": "no/such/python"}, "is not a program"),
        ({"python": sys.executable}, "No module named 'gpt_researcher'"),
        ({"params": {"retriever": "exa, tavilly"}}, "no retriever 'tavilly'"),
        ({"config_path": "missing.json"}, "vendor.config_path"),
    ],
)
def test_a_bad_setup_is_refused(options, told):
    with pytest.raises(Refusal, match=told):
        gptr(**options).open()


def test_its_python_must_be_named(cli, questions):
    del os.environ["GPTR_PYTHON"]

    code, _, err = cli(*questions(1), "vendor=gptr", "solver=direct", "judge=exact", "max_cost_usd=null")

    assert code == 2
    assert "GPTR_PYTHON" in err
