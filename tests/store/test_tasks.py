"""A long list of tasks is read, and its keys are made, in quicker ways that must give the very same."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from evalcore import Refusal, Task
from evalcore.identity import digest, trial_key, verdict_key
from evalcore.records import BareTask
from evalcore.store import tasks as tasks_module
from evalcore.store.tasks import TasksFile, tasks_text, write_tasks
from tests.folders import Cell, load

TEXTS = st.text(st.characters(max_codepoint=128), max_size=6) | st.text(max_size=6)
NUMBERS = st.integers() | st.floats()


@given(TEXTS, st.dictionaries(TEXTS, NUMBERS, max_size=2), st.dictionaries(TEXTS, NUMBERS, max_size=1))
@example("\x7f", {"turns": 1}, {})
@example("é", {"turns": 1}, {})
@example("plain", {"turns": 1, "hits": 10**30}, {})
@example("plain", {"turns": 1e-7}, {})
@example("plain", {"turns": 1}, {"size": 1e16})
def test_keys_are_the_digests_of_their_parts(text, budget, values):
    task = Task(id="1", question=text, gold=(text,), inputs=values, expected=values)
    assert trial_key("setup", budget, task, 2) == digest("setup", budget, "1", text, values, 2)
    assert verdict_key("trial", "judge", task) == digest("trial", "judge", [text], [], values)


def test_a_long_list_gives_the_tasks_that_were_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks_module, "MAX_TASKS_HELD", 1)
    values = {"size": 1e-7, "count": 10**30, "names": ["é", None]}
    full = Task(
        id="full",
        question="Which?\u2028",
        gold=("This",),
        urls=("https://example.com",),
        expected=values,
        inputs=values,
        budget={"hits": 2},
        filters={"include_domains": ["example.com"]},
        group="one",
    )
    tasks = [full, Task(id="plain", question="What?", row=1)]
    write_tasks(tmp_path, tasks)

    file = TasksFile(tmp_path, tasks_text(tasks)[0])
    assert (list(file), file[-1], file[:1]) == (tasks, tasks[-1], [full])
    for bare, task in zip(file.bare(), tasks, strict=True):
        assert isinstance(bare, BareTask)
        for name in BareTask.__struct_fields__:
            assert repr(getattr(bare, name)) == repr(getattr(task, name))
    assert file.held() == tasks


@pytest.mark.parametrize("read", [iter, TasksFile.bare])
def test_a_long_list_with_a_line_that_is_no_task_is_refused(tmp_path, monkeypatch, read):
    monkeypatch.setattr(tasks_module, "MAX_TASKS_HELD", 0)
    text = '{"id": "no question"}\n'
    (tmp_path / "tasks").mkdir()
    (tmp_path / "tasks" / f"{digest(text)}.jsonl").write_text(text)
    with pytest.raises(Refusal, match="is missing or damaged"):
        list(read(TasksFile(tmp_path, digest(text))))


@pytest.mark.parametrize("options", [{}, {"filters": {"country": "fr"}}])
def test_a_cells_keys_are_those_of_its_trials_one_by_one(options):
    entry = load(Cell("a", [[1, 1]])).cells[0].entry
    entry = entry.model_copy(update={"options": options, "budget": {"hits": 8}})
    own = [{}, {"budget": {"hits": 2}}, {"filters": {"language": "de"}}]
    tasks = [Task(id=number, question="Which?", **fields) for number, fields in enumerate(own)]
    assert entry.trial_keys(tasks) == [entry.trial_key(each, repeat) for repeat in (0, 1) for each in tasks]
