"""A frame and functions in place of files, and a comparison as a value."""

import asyncio
import runpy
import shutil
import threading
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from evalcore.given import giving
from tests.emulators.tavily import Tavily
from tests.scenarios import QUICK, stored_text

pytestmark = pytest.mark.usefixtures("no_reports")

EXAMPLES = Path(__file__).parents[1] / "examples"
FRAME = pd.DataFrame(
    {"question": ["Widget 1?", "Widget 2?"], "answer": [50, 51], "topic": ["a", "<b>"], "hits": 7}
)
RUN = ["vendor.rps=null", "solver.has_model=false", "out=sweep"]
CELL = """
ANSWER = {answer!r}

class Reader:
    def read(self, hits):
        return ANSWER if {{"a", "b"}} & {{"a"}} else hits

def agent(question, tools):
    return Reader().read(tools.search(question))

def judge(case):
    return case.answer in case.task.gold
"""


def cell(answer="50", above=""):
    """The functions that a notebook's cell would define."""
    variables = {"__name__": "__main__"}
    exec(compile(above + CELL.format(answer=answer), f"<cell {len(above)}>", "exec"), variables)
    return {"dataset": FRAME, "agent": variables["agent"], "judge": variables["judge"]}


@pytest.mark.reports
@pytest.mark.slow
def test_a_notebooks_things_run_in_its_loop_and_resume(cli, serve, exa):
    async def in_a_kernel():
        return evalcore.run(["vendor=exa", *RUN], **cell())

    sweep = asyncio.run(in_a_kernel())
    assert sweep.trials[["score", "topic", "metadata_hits"]].to_numpy().tolist() == [
        [1, "a", "7"],
        [0, "<b>", "7"],
    ]
    assert (sweep.summary.judge[0], "Reader" in stored_text()) == ("judge", False)
    assert "50.0%" in sweep._repr_html_()

    tavily = serve(Tavily())
    evalcore.run(["vendor=exa,tavily", *RUN], **cell(above="# another kernel\n\n"))
    assert (len(exa.requests), len(tavily.requests)) == (2, 2)
    assert (cli("resume", "sweep").code, cli("report", "sweep").code) == (0, 0)
    assert "Pass it to evalcore.run" in cli("resume", "sweep", "repeats=2").err

    with pytest.raises(evalcore.Refusal, match="this has changed: the agent __main__:agent"):
        evalcore.run(["vendor=exa", *RUN], **cell("51"))
    renewed = evalcore.run(["vendor=exa", *RUN, "redo=stale"], **cell("51"))
    assert (renewed.trials.score.tolist(), len(exa.requests)) == ([0, 1, 0, 1], 2)


def test_a_changed_frame_or_judge_buys_only_what_is_new(exa, openai):
    options = ["vendor=exa", "vendor.rps=null", "model.client=http", "out=sweep"]
    evalcore.run(options, dataset=FRAME, judge=lambda case: 0)
    longer = pd.concat([FRAME, FRAME.head(1).assign(question="Widget 3?")])
    sweep = evalcore.run(options, dataset=longer, judge=lambda case: evalcore.Grade(score=0.5))
    assert (sweep.summary.score.tolist(), len(exa.requests)) == ([0.5], 3)


@pytest.mark.parametrize("result", ["yes", None, 2])
def test_a_judges_odd_result_is_no_score(exa, openai, result):
    sweep = evalcore.run(["vendor=exa", "model.client=http"], dataset=FRAME, judge=lambda case: result)
    assert sweep.trials.status.tolist() == ["unscored"] * 2


def test_what_cannot_work_is_refused_before_any_spend(exa):
    lock, api_key = threading.Lock(), "sk-typed-in-a-cell-123456"
    for overrides, keywords, message in [
        ([], {"agent": lambda question: ""}, "takes .question, tools."),
        ([], {"agent": lambda question, tools: str(lock)}, "inside the function"),
        ([], {"agent": lambda question, tools: api_key}, "holds an API key"),
        ([], {"dataset": [1]}, "must be a pandas DataFrame"),
        ([], {"dataset": FRAME[["question", "question"]]}, "cannot be read"),
        (["judge=exact"], {}, "Leave out one"),
        (["workers=2"], {}, "Workers cannot"),
    ]:
        with pytest.raises(evalcore.Refusal, match=message):
            evalcore.run(["vendor=exa", *RUN, *overrides], **cell() | keywords)
    assert not exa.requests


def test_a_functions_digest_follows_what_it_refers_to():
    def code(source):
        variables = {"__name__": "__main__"}
        exec(source, variables)
        with giving("judge", variables["f"]) as given:
            return given.code

    forms = [
        "f = lambda case: X\nX = {}",
        "f = lambda case: [g() for _ in 'a']\ndef g(): return g and {}",
        "def make(x): return lambda case: x\nf = make([{}])",
        "import functools\nf = functools.partial(lambda x, case: x, {})",
        "import functools\n@functools.cache\ndef g(): return {}\nf = lambda case: g()",
        "class J:\n  def __init__(s): s.x = {}\n  def __call__(s, case): pass\nf = J()",
        "import re\nP = re.compile('{}')\nf = lambda case: P",
    ]
    for form in forms:
        assert code(form.format(1)) == code("\n\nunused = 1\n" + form.format(1)) != code(form.format(2)), form

    assert code("f = lambda case: case.text") == code("text = 1\nf = lambda case: case.text")
    digests = set()
    for rule in ("ok = 1", "ok = 2"):
        Path("rules.py").write_text(rule)
        module = "import types\nrules = types.ModuleType('rules')\nrules.__file__ = 'rules.py'"
        digests.add(code(module + "\nf = lambda case: rules"))
    assert len(digests) == 2


def test_what_a_judge_changes_by_itself_is_no_edit():
    variables = {"__name__": "__main__"}
    exec("seen = []\ndef judge(case): seen.append(case)", variables)

    def code_of_a_run():
        with giving("judge", variables["judge"]) as given:
            given.function("a case")
            return given.code

    first = code_of_a_run()
    assert [code_of_a_run(), code_of_a_run()] == [first, first]
    variables["seen"].append("the user's")
    assert code_of_a_run() != first


@pytest.mark.reports
def test_a_private_datasets_metadata_stays_out_of_the_csv(exa, openai):
    sweep = evalcore.run(["vendor=exa", *QUICK, "dataset.private=true", "out=sweep"], dataset=FRAME)
    assert (sweep.trials.topic[1], "<b>" in Path("sweep/trials.csv").read_text()) == ("<b>", False)


def test_a_comparison_names_an_edited_prompt_and_gates_its_cost_on_reused_searches(exa, openai, questions):
    command = [*questions(30), *QUICK, "vendor=exa", "solver.prompt=prompt.txt"]
    Path("prompt.txt").write_text("Be brief.")
    evalcore.run([*command, "out=before"])
    same = evalcore.run([*command, "out=same", "reuse=before"])
    Path("prompt.txt").write_text("Be thorough.")
    openai.usage = {"input": 50_000, "cached": 0, "output": 100}
    dearer = evalcore.run([*command, "out=dearer", "reuse=before"])

    assert evalcore.compare("before", same, fail_on="score,cost").passed
    assert not evalcore.compare("before", same, fail_on="latency").passed
    change = evalcore.compare("before", dearer, fail_on="cost")
    assert (change.passed, change.changes.query("verdict == 'worse'").figure.tolist()) == (
        False,
        ["cost_per_1000_tasks_usd"],
    )
    assert "a prompt, corpus or version of the solver 'rag'" in change.differences.setting.tolist()


@pytest.mark.slow
def test_the_notebook_example(serve, exa, capsys):
    serve(Tavily())
    variables = runpy.run_path(str(EXAMPLES / "notebook.py"), run_name="__main__")
    assert variables["sweep"].summary.scored.tolist() == [3, 3]
    assert "science" in capsys.readouterr().out


@pytest.mark.slow
def test_the_gate_example(cli, exa, tmp_path):
    gate = runpy.run_path(str(EXAMPLES / "test_gate.py"))
    pd.DataFrame({"question": [f"Widget {n}?" for n in range(12)], "answer": 50}).to_csv(
        "questions.csv", index=False
    )
    shutil.copy(EXAMPLES / "no_key.py", "agent.py")
    assert (
        cli(*gate["__doc__"].partition("\nevalcore ")[2].replace("\\", "").split(), "vendor.rps=null").code
        == 0
    )
    gate["test_the_agent_is_no_worse"](tmp_path / "first")

    Path("agent.py").write_text(Path("agent.py").read_text().replace("hit.text", "hit.title"))
    with pytest.raises(AssertionError, match="A regression is established"):
        gate["test_the_agent_is_no_worse"](tmp_path / "second")
    assert (
        "the agent's agent.py"
        in evalcore.compare("baseline", tmp_path / "second/now").differences.setting.tolist()
    )
