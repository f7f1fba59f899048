"""Which changes in an agent's folder are edits, between runs and during one."""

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
    "conf/prompt.txt",
    "prompts/first.md",
    "prompts/prompt.txt",
]


def write(*names):
    for path in map(Path, names):
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write("A line.\n")


@pytest.fixture
def files():
    write(*FILES, "questions.json")
    agent = SimpleNamespace(folder=Path(), files=lambda: [Path("agent.py")])
    cell = SimpleNamespace(
        entry=SimpleNamespace(options={"solver": {}}), loader=[("path", Path("questions.json"))]
    )
    return AgentFiles(agent, cell, SimpleNamespace(folder=Path("sweep"), cells=[]))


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
    [*zip(FILES, FILES, strict=True), ("override.yaml", "./"), ("prompts/added.md", "prompts/")],
)
def test_an_edit_is_seen_during_a_run_and_after_it(files, name, condition):
    before = files.conditions()
    assert edits_in_a_run(files, [], [name]) == [name]
    assert changes(before, files.conditions()) == [condition]


def test_so_is_a_removal(files):
    before = files.conditions()
    watch = EditWatch(files, before)
    watch.look()
    Path("helper.py").unlink()
    watch.look()
    assert (watch.edited, changes(before, files.conditions())) == (["helper.py"], ["./"])


def test_in_the_first_trial_code_is_an_edit_at_once_and_a_text_once_it_stays_as_it_is(files):
    assert edits_in_a_run(files, ["helper.py"]) == ["helper.py"]
    assert edits_in_a_run(files, ["prompt.txt"], []) == ["prompt.txt"]


@pytest.mark.parametrize(
    "trials",
    [
        [["facts.csv"], [], ["facts.csv"]],
        [["prompt.txt"], ["prompt.txt"], []],
        [["memory.txt"], [], ["memory.txt", "summary.md"]],
        [["prompts/1.json"], [], ["prompts/2.json"]],
        [[], ["results.csv", "runs/report.md"]],
        [[], ["agent.log", "log", "logs/error.txt", "index.sqlite-wal", ".hidden.py", "questions.json"]],
    ],
)
def test_what_the_agent_writes_is_no_edit(files, trials):
    before = files.conditions()
    assert edits_in_a_run(files, *trials) == []
    write(*trials[-1])
    assert changes(before, files.conditions()) == []


def test_an_output_does_not_hide_another_file_of_its_name(files):
    assert edits_in_a_run(files, ["prompt.txt"], ["prompt.txt"], ["prompts/prompt.txt"]) == [
        "prompts/prompt.txt"
    ]


def test_the_file_that_the_shell_made_for_evalcores_output_is_not_the_agents(files):
    Path("out.txt").touch()
    before = files.conditions()
    write("out.txt")
    watch = EditWatch(files, before)
    watch.look()
    watch.look(watch.latest)
    write("out.txt")
    watch.look(watch.latest)
    assert (watch.edited, changes(before, files.conditions())) == ([], [])


def test_a_folder_that_is_too_large_to_watch_is_refused(files, monkeypatch):
    monkeypatch.setattr("evalcore.plan.agent_files.MOST_FILES", 2)
    with pytest.raises(Refusal, match=r"solver\.version=v1"):
        files.conditions()
