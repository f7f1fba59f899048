"""Which changes in an agent's folder are edits, between runs and during one."""

import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from evalcore import Refusal
from evalcore.plan.agent_files import AgentFiles, EditWatch
from evalcore.store.manifest import changed_conditions, spoken

FILES = [
    "agent.py",
    "helper.py",
    "prompt.txt",
    "facts.csv",
    "index.faiss",
    "conf/prompt.txt",
    "prompts/first.md",
    "prompts/prompt.txt",
]


def write(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write("A line.\n")


def agent_files(folder=".", named="agent.py", ignore=()):
    agent = SimpleNamespace(folder=Path(folder), files=lambda: [Path(named)], ignore=ignore)
    cell = SimpleNamespace(
        entry=SimpleNamespace(options={"solver": {}}), loader=[("path", Path("sets/questions.json"))]
    )
    return AgentFiles(agent, cell, SimpleNamespace(folder=Path("sweep"), cells=[]))


@pytest.fixture
def files():
    write(*FILES, "sets/questions.json", "sets/old.json", "logs/monday/1.json", "store/a/1.json")
    Path("empty.txt").touch()
    return agent_files()


def changes(before, after):
    changed = changed_conditions(["before"], ["after"], {"before": before, "after": after})
    return [name.removeprefix("the agent's ") for name in spoken(changed)]


def edits_in_a_run(files, *written_in_each_trial):
    watch = EditWatch(files, files.conditions())
    watch.look()
    for names in written_in_each_trial:
        before = watch.latest
        write(*names)
        watch.look(before)
    return watch.edited


@pytest.mark.parametrize(
    ("name", "condition"),
    [*zip(FILES, FILES, strict=True), ("empty.txt", "empty.txt"), ("prompts/added.pdf", "prompts/")],
)
def test_an_edit_is_seen_during_a_run_and_after_it(files, name, condition):
    before = files.conditions()
    assert edits_in_a_run(files, [], [name]) == [name]
    assert changes(before, files.conditions()) == [condition]


def test_so_is_a_removal(files):
    before = files.conditions()
    watch = EditWatch(files, before)
    Path("prompts/first.md").unlink()
    watch.look()
    watch.look(watch.latest)
    assert watch.edited == ["prompts/first.md"]
    assert changes(before, files.conditions()) == ["prompts/"]


@pytest.mark.parametrize("name", ["override.yaml", "sets/extra.txt"])
def test_a_file_that_the_code_names_is_an_edit_when_it_comes_or_goes(files, name):
    Path("helper.py").write_text(f"OPTIONAL = ['./{name}', 'summary.md']")
    without = files.conditions()
    assert edits_in_a_run(files, ["summary.md"], []) == []
    write(name, "notes.md")
    with_it = files.conditions()
    Path(name).unlink()
    assert changes(without, with_it) == changes(with_it, files.conditions()) == [name]
    assert changes(with_it, agent_files(ignore=(name,)).conditions()) == []


def test_in_the_first_trial_code_is_an_edit_at_once_and_any_other_file_once_it_stays_as_it_is(files):
    assert edits_in_a_run(files, ["helper.py"]) == ["helper.py"]
    for name in ("prompt.txt", "facts.csv", "prompt.txt"):
        assert edits_in_a_run(files, [name], []) == [name]


@pytest.mark.parametrize("saves", [1, 2, 5])
@pytest.mark.parametrize("name", ["prompt.txt", "facts.csv", "index.faiss"])
def test_a_file_that_stops_changing_was_edited_however_often_it_was_saved(files, name, saves):
    before = files.conditions()
    assert edits_in_a_run(files, *[[name]] * saves, []) == [name]
    assert changes(before, files.conditions()) == [name]


@pytest.mark.parametrize(
    "trials",
    [
        [["facts.csv"]] * 4,
        [["prompt.txt", "index.faiss"]] * 2,
        [["memory.txt"], [], ["memory.txt", "summary.md"]],
        [["prompts/1.json"], [], ["prompts/2.json"]],
        [[], ["results.csv", "runs/report.md"]],
        [[], ["agent.log", "log", "logs/error.txt", "index.sqlite-wal", ".hidden.py", "sets/questions.json"]],
        [[], ["notes.md", "plot.py", "errors.txt", "sets/new.json"], []],
        [[], ["logs/monday/1.json", "logs/monday/2.json"]],
        [["store/b/1.json"], [], ["store/a/2.json"]],
    ],
)
def test_what_the_agent_writes_and_what_is_put_beside_it_are_no_edits(files, trials):
    before = files.conditions()
    assert edits_in_a_run(files, *trials) == []
    write(*trials[-1])
    assert changes(before, files.conditions()) == []


def test_an_output_does_not_hide_another_file_of_its_name(files):
    trials = ["prompt.txt"], ["prompt.txt"], ["prompt.txt", "prompts/prompt.txt"]
    assert edits_in_a_run(files, *trials) == ["prompts/prompt.txt"]


def test_a_draft_that_is_saved_during_one_run_is_watched_in_the_next(files):
    assert edits_in_a_run(files, ["answer.txt"], ["tools/new.py", "next.md"]) == []
    assert edits_in_a_run(files, [], ["tools/new.py", "next.md"]) == ["next.md", "tools/new.py"]


@pytest.mark.parametrize("pattern", ["prompts", "prompts/", "./prompts/*.md", "*.md"])
def test_ignoring_files_later_changes_no_condition(files, pattern):
    before = files.conditions()
    ignoring = agent_files(ignore=(pattern,))
    assert edits_in_a_run(ignoring, [], ["prompts/first.md", "prompts/second.md"]) == []
    assert changes(before, ignoring.conditions()) == []


def test_the_override_keeps_what_is_already_ignored():
    override = agent_files(ignore=("a b",)).override_to_ignore(["out/12.json", "out/13.json"])
    assert shlex.split(override) == ['solver.ignore=["a b", "out/*.json"]']


@pytest.mark.parametrize("folder", ["work", "traces"])
def test_code_above_the_folder_is_watched_and_each_file_has_one_name(files, folder):
    write(f"{folder}/a.txt")
    edits = edits_in_a_run(agent_files(folder), [], ["helper.py", f"{folder}/a.txt", "sets/questions.json"])
    assert edits == ["../helper.py", "a.txt"]


def test_a_folder_that_is_too_large_to_watch_is_refused(files, monkeypatch):
    monkeypatch.setattr("evalcore.plan.agent_files.MOST_FILES", 2)
    with pytest.raises(Refusal, match=r"solver\.ignore="):
        files.conditions()
