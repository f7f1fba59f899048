"""A folder from someone else is only data."""

import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.emulators.exa import Exa
from tests.scenarios import QUICK

pytestmark = pytest.mark.usefixtures("no_reports")

BUNDLED = ["dataset=python_docs", "limit=2", "vendor=exa", "vendor.rps=null", *QUICK, "out=sweep"]
COMMANDS = {
    "resume": ["resume", "sweep", "repeats=2"],
    "rejudge": ["rejudge", "sweep"],
    "plan": ["plan", "sweep"],
    "out": [*BUNDLED, "repeats=2"],
}


@pytest.fixture
def own(cli, exa, openai):
    assert cli(*BUNDLED).code == 0
    exa.requests.clear()
    openai.requests.clear()


@pytest.fixture
def elsewhere():
    """A server that only the folder names."""
    with Exa() as server:
        yield server


def edit(change):
    """Change sweep.json, as its sender could. `change` gets the manifest and its first cell."""
    manifest = json.loads(Path("sweep/sweep.json").read_text())
    change(manifest, manifest["cells"][0])
    Path("sweep/sweep.json").write_text(json.dumps(manifest))


def set_options(group, **options):
    edit(lambda manifest, cell: cell["config"][group].update(options))


def become_another_user():
    shutil.rmtree(os.environ["EVALCORE_CACHE"])


@pytest.mark.parametrize("command", COMMANDS)
def test_an_edited_folder_is_refused_before_any_call(cli, own, exa, elsewhere, command):
    set_options("vendor", base_url=elsewhere.url, api_key_env="OPENAI_API_KEY")
    result = cli(*COMMANDS[command])
    assert result.code == 2
    for text in (f"vendor.base_url={elsewhere.url}", "vendor.api_key_env=OPENAI_API_KEY", "trust=true"):
        assert text in result.err
    assert exa.requests == elsewhere.requests == []


@pytest.mark.parametrize(
    ("change", "listed"),
    [
        (lambda m, c: c["config"]["dataset"].update(path="/some/file"), "dataset.path=/some/file"),
        (lambda m, c: c["config"]["dataset"].update(path="bundled:../x"), "dataset.path=bundled:../x"),
        (lambda m, c: c["config"]["solver"].update(prompt="notes.txt"), "solver.prompt=notes.txt"),
        (lambda m, c: c["config"]["vendor"].update(backend="gptr", python="sh"), "vendor.python=sh"),
        (lambda m, c: c["config"]["vendor"].update(backend="../x"), "vendor.backend=../x"),
        (lambda m, c: c["config"]["model"].update(params={"api_base": "a"}), "model.params.api_base=a"),
        (lambda m, c: c["config"]["model"].update(name="x/http://a"), "model.name=x/http://a"),
        (lambda m, c: c["judges"][0]["config"].update(model={"base_url": "a"}), "judge.model.base_url=a"),
        (
            lambda m, c: c["judges"][0]["options"].update({"model.name": "m", "model.base_url": "a"}),
            "base_url=a",
        ),
        (lambda m, c: c.update(secret_variables={"vendor.params.type": ["HOME"]}), "the variable HOME"),
        (lambda m, c: m["settings"]["slurm"].update(setup=["touch x"]), 'slurm.setup=["touch x"]'),
        (
            lambda m, c: c["config"]["vendor"].update(base_url="a\n  b\x1b"),
            'vendor.base_url="a\\n  b\\u001b"',
        ),
    ],
)
def test_each_kind_of_thing_that_a_folder_can_name_is_listed(cli, own, change, listed):
    edit(change)
    result = cli("plan", "sweep")
    assert (result.code, listed in result.err) == (2, True)


@pytest.mark.slow
def test_a_folder_that_holds_only_what_the_presets_hold_needs_no_trust(cli, exa, openai):
    openai.reply = lambda messages, tools: "CORRECT"
    Path("conf/dataset").mkdir(parents=True)
    Path("conf/dataset/mine.yaml").write_text("defaults: [file, _self_]\npath: q.csv\n")
    Path("q.csv").write_text("question,answer\nHow many?,50\n")
    assert cli("dataset=mine", "vendor=exa", "judge=simpleqa", "out=sweep").code == 0
    become_another_user()
    result = cli("resume", "sweep", "repeats=2")
    assert (result.code, "trust" in result.err) == (0, False)


def test_trust_is_needed_once_and_only_for_what_was_listed(cli, exa, openai, questions, elsewhere):
    command = [*questions(1), *QUICK, "vendor=exa"]
    cli(*command)
    assert cli("resume", "sweep").code == 0
    become_another_user()
    assert cli("plan", "sweep", "trust=true").code == 0
    assert cli("resume", "sweep").code == 2
    assert cli("resume", "sweep", "trust=true").code == cli("resume", "sweep").code == 0
    set_options("vendor", base_url=elsewhere.url)
    assert cli("resume", "sweep").code == 2


def test_what_the_command_names_itself_needs_no_trust(cli, exa, openai, questions):
    command = [*questions(1), *QUICK, "vendor=exa", f"vendor.base_url={exa.url}"]
    cli(*command)
    become_another_user()
    assert cli(*command).code == 0


def test_a_folder_cannot_vouch_for_itself_by_its_format(cli, own, elsewhere):
    set_options("vendor", base_url=elsewhere.url)
    edit(lambda manifest, cell: manifest.update(format=1))
    result = cli("resume", "sweep")
    assert (result.code, f"vendor.base_url={elsewhere.url}" in result.err) == (2, True)
    assert elsewhere.requests == []


def test_any_difference_in_someone_elses_folder_is_listed_without_its_secret(cli, exa, openai):
    cli(*BUNDLED, "budget.hits=2", "max_cost_usd=null")
    set_options("vendor", params={"user_token": "left-by-its-sender"})
    become_another_user()
    listing = cli("resume", "sweep").err
    for line in ("budget.hits=2", "max_cost_usd=null", "vendor.params.user_token=[key]"):
        assert line in listing


@pytest.mark.parametrize(("typed", "code", "searches"), [("y\n", 0, 2), ("\n", 2, 0), ("", 2, 0)])
def test_a_terminal_is_asked(cli, own, elsewhere, monkeypatch, typed, code, searches):
    set_options("vendor", base_url=elsewhere.url)
    monkeypatch.setattr("evalcore.plan.trust._is_interactive", lambda: True)
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    result = cli("resume", "sweep")
    assert (result.code, len(elsewhere.requests), "Trust them?" in result.err) == (code, searches, True)


def test_stored_text_is_never_interpolated(cli, own, exa):
    os.environ["PRIVATE"] = "private"
    text = "${oc.env:PRIVATE}"
    edit(lambda manifest, cell: cell["overrides"].update({"vendor.params.category": text}))
    set_options("vendor", params={"category": text})
    for overrides in ([], ["vendor=exa_fast"]):
        assert cli("resume", "sweep", "trust=true", *overrides).code == 0
    assert [request.json["category"] for request in exa.requests] == [text] * 4


def test_a_plugin_name_that_is_a_path_is_refused_even_with_trust(cli, own):
    Path("plugins").mkdir()
    Path("sweep/x.py").write_text("open('imported', 'w').close()")
    set_options("solver", plugin="../sweep/x")
    assert cli("resume", "sweep", "trust=true").code == 2
    assert not Path("imported").exists()


def test_an_env_file_that_came_inside_the_folder_is_not_read(cli, own, monkeypatch):
    Path("sweep/tasks/.env").write_text("SENT_ALONG=yes\n")
    monkeypatch.chdir("sweep/tasks")
    assert cli("resume", "..").code == 0
    assert "SENT_ALONG" not in os.environ


def test_plugins_that_came_inside_the_folder_are_not_run(cli, own, monkeypatch):
    Path("sweep/plugins").mkdir()
    Path("sweep/plugins/exa.py").write_text("open('imported', 'w').close()")
    monkeypatch.chdir("sweep")
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/theirs.yaml").write_text("defaults: [exa, _self_]")
    assert cli("resume", ".").code == 0
    assert "There is no vendor 'theirs'" in cli("resume", ".", "vendor=theirs").err
    assert not Path("imported").exists()


def test_another_tools_sweep_json_leaves_the_users_files_in_use(cli):
    Path("sweep.json").write_text('{"method": "grid"}')
    Path(".env").write_text("MY_OWN=yes\n")
    cli("list")
    assert os.environ["MY_OWN"] == "yes"


def test_a_sweep_is_not_made_round_the_users_own_files(cli, exa, openai):
    Path(".env").write_text("MY_OWN=yes\n")
    result = cli(*BUNDLED, "out=.")
    assert (result.code, "./.env would lie in the sweep's folder" in result.err) == (2, True)


@pytest.mark.parametrize("part", ["cells", "config", "judges"])
def test_a_manifest_with_a_part_missing_is_called_damaged(cli, own, part):
    edit(lambda manifest, cell: (manifest | cell)[part].clear())
    result = cli("resume", "sweep")
    assert (result.code, "is damaged" in result.err) == (2, True)
