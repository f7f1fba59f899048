"""A command that is run into an existing folder takes the folder's value for all that it does not name."""

import json
import re
from pathlib import Path

import pytest

import evalcore
from evalcore.bundled import bundled
from evalcore.plan.planning import resume_plan
from tests.emulators.tavily import Tavily
from tests.scenarios import QUICK, row

pytestmark = pytest.mark.usefixtures("no_reports")


def make_default(name):
    """As a release would, which keeps the earlier default's preset."""
    for group in ("model", "judge"):
        Path("conf", group).mkdir(parents=True, exist_ok=True)
    Path(f"conf/model/{name}.yaml").write_text(
        f"name: {name}\nclient: http\nprice: {{input: 0, output: 0}}\n"
    )
    for judge in ("simpleqa", "supported"):
        Path(f"conf/judge/{judge}.yaml").write_text(f"plugin: {judge}\nmodel: {name}\n")
    root = (bundled("conf") / "evalcore.yaml").read_text()
    Path("conf/evalcore.yaml").write_text(re.sub(r"- model: .*", f"- model: {name}", root))


def models_called(openai):
    called = [request.json["model"] for request in openai.requests]
    openai.requests.clear()
    return sorted(called)


@pytest.fixture
def command(cli, exa, openai, questions):
    """One that was run under an earlier default."""
    openai.reply = lambda messages, tools: "CORRECT" if "NOT_ATTEMPTED" in str(messages) else "YES"
    make_default("earlier")
    command = [*questions(1), "vendor=exa"]
    assert cli(*command).code == 0
    assert models_called(openai) == ["earlier", "earlier"]
    make_default("later")
    return command


def test_the_same_command_buys_nothing_again(cli, command, openai):
    for more in ([], ["judge=simpleqa"], ["model.timeout_s=9", "judge.model.timeout_s=9"]):
        assert (cli(*command, *more).code, models_called(openai)) == (0, []), more
    assert row()["scored"] == 1


def test_a_new_vendor_is_read_and_judged_by_the_folders_models(cli, command, openai, serve):
    serve(Tavily())
    openai.reply = lambda messages, tools: "CORRECT" if "<answer>" in str(messages) else "Another answer"
    assert (cli(*command, "vendor=tavily").code, models_called(openai)) == (0, ["earlier", "earlier"])


def test_another_judge_uses_the_folders_judge_model(cli, command, openai):
    cli("rejudge", "sweep", "judge=supported")
    assert set(models_called(openai)) == {"earlier"}


def test_models_that_the_command_names_are_used(cli, command, openai):
    openai.reply = lambda messages, tools: "CORRECT" if "<answer>" in str(messages) else "Another answer"
    cli(*command, "model=later")
    assert models_called(openai) == ["earlier", "later"]
    cli(*command, "judge.model=later")
    assert models_called(openai) == ["later", "later"]  # a grade for each of the folder's two readers


def test_a_new_folder_gets_the_new_default(cli, command, openai):
    cli(*command, "out=new")
    assert models_called(openai) == ["later", "later"]


def test_a_judges_model_that_was_left_out_of_its_stored_config_is_kept(cli, command, openai):
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    del manifest["cells"][0]["judges"][0]["config"]["model"]
    Path("sweep/sweep.json").write_text(json.dumps(manifest))
    assert cli("resume", "sweep", "trust=true").code == cli(*command).code == 0
    assert models_called(openai) == []


def test_a_model_and_judges_that_an_earlier_command_named_are_kept(cli, exa, openai, questions):
    start = [*questions(1), "vendor=exa", "max_cost_usd=null"]
    cli(*start, "model.name=mine", "model.client=http", "judge=exact,contains")
    assert (cli(*start, "repeats=2").code, models_called(openai)) == (0, ["mine", "mine"])
    (cell,) = evalcore.load("sweep").manifest.cells
    assert [judge.label for judge in cell.judges if judge.active] == ["exact", "contains"]


def test_an_option_that_an_earlier_command_gave_the_default_model_is_kept(cli, exa, openai, questions):
    start = [*questions(1), "vendor=exa", "judge=exact", "model.client=http"]
    cli(*start, "model.params.temperature=1")
    cli(*start, "repeats=2")
    assert [request.json.get("temperature") for request in openai.requests] == [1, 1]


@pytest.mark.parametrize("start", [["plan"], []], ids=["plan", "run"])
def test_each_model_in_use_gives_its_warnings_once(cli, exa, openai, questions, monkeypatch, start):
    warnings = "evalcore.calls.models.client.ModelClient.warnings"
    monkeypatch.setattr(warnings, lambda client: [f"{client.model.name} retires."])
    openai.reply = lambda messages, tools: "CORRECT"
    models = [
        "max_cost_usd=null",
        "model.name=reader",
        "model.client=http",
        "judge.model=grader",
        "judge.model.client=http",
    ]
    result = cli(*start, *questions(1), "vendor=exa", "budget.hits=1,2", *models)
    assert (result.err.count("reader retires."), result.err.count("grader retires.")) == (1, 1)


def test_an_edited_preset_leaves_a_stored_cell_as_it_was(cli, exa, openai, questions):
    preset = Path("conf/vendor/mine.yaml")
    preset.parent.mkdir(parents=True)
    preset.write_text("defaults: [exa_auto, _self_]\nname: mine\nparams: {category: news}\n")
    command = [*questions(1), *QUICK, "vendor=mine"]
    cli(*command)
    preset.write_text(preset.read_text().replace("news", "pdf"))
    assert cli(*command, "repeats=2").code == 0
    assert [request.json["category"] for request in exa.requests] == ["news", "news"]


def test_a_price_is_not_handed_on_to_another_model(cli, exa, openai, questions):
    command = [*questions(1), *QUICK, "vendor=exa"]
    assert cli(*command, "model.name=mine", "model.price={input:0,output:0}").code == 0
    result = cli(*command, "model.name=dearer")
    assert (result.code, "model.price" in result.err, len(openai.requests)) == (2, True, 1)


def test_another_dataset_brings_its_own_solver_and_judge(cli, exa, openai, questions):
    cli(*questions(1), *QUICK, "vendor=exa")
    companies = ["dataset=companies", "dataset.company=Acme", "dataset.domain=acme.test"]
    (cell,) = resume_plan(Path("sweep"), companies).cells
    assert (cell.solver.name, cell.judges[0].name, cell.model.client) == ("company", "company", "http")


def test_stored_tasks_stand_until_their_file_changes(cli, exa, openai, questions, monkeypatch):
    cli(*questions(1), *QUICK, "vendor=exa")
    reworded = [evalcore.Task(id="t0", question="Read another way?", gold="50")]
    monkeypatch.setattr(evalcore.Columns, "tasks", lambda columns, table: reworded)
    assert (cli("resume", "sweep").code, len(exa.requests)) == (0, 1)
    Path("questions.jsonl").write_text(Path("questions.jsonl").read_text() + "\n")
    assert (cli("resume", "sweep").code, exa.requests[-1].json["query"]) == (0, "Read another way?")


def test_too_many_trials_are_refused_once_the_tasks_are_known(cli, questions):
    result = cli("plan", *questions(3), "vendor=exa", "repeats=400000")
    assert (result.code, "1,000,000" in result.err) == (2, True)
