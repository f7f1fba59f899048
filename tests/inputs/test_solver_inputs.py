"""What a file gives a task besides its question and answers."""

import json
from pathlib import Path

import pytest

import evalcore
from evalcore import Refusal
from evalcore.plan.planning import selected_tasks

CHAT = [
    {"role": "user", "content": "Tell me about widgets."},
    {"role": "assistant", "content": "They hold items."},
    {"role": "user", "content": "How many?"},
    {"role": "assistant", "content": "50"},
]


def test_named_columns_are_inputs(load, caplog):
    rows = [
        {"question": "How many?", "answer": "50", "plan": "pro", "user": {"city": "Oslo"}, "team": "a"},
        {"question": "How many?", "answer": "5", "plan": "free"},
    ]
    tasks = load("q.json", rows, columns={"inputs": ["plan", "user"]})
    assert [task.inputs for task in tasks] == [{"plan": "pro", "user": {"city": "Oslo"}}, {"plan": "free"}]
    assert tasks[0].metadata["plan"] == "pro"
    assert "asked again" not in caplog.text
    assert [task.inputs for task in load("q.json")] == [{}, {}]


@pytest.mark.parametrize(("column", "message"), [("answer", "may not see"), ("pln", "Did you mean 'plan'")])
def test_a_bad_input_is_refused(load, column, message):
    with pytest.raises(Refusal, match=message):
        load("q.csv", "question,answer,plan\nHow many?,50,pro\n", columns={"inputs": [column]})


def test_earlier_messages_are_an_input_and_later_ones_are_not():
    Path("q.json").write_text(json.dumps([{"messages": CHAT}, {"messages": CHAT[:1]}]))
    first, second = selected_tasks(["dataset=file", "dataset.path=q.json"])
    assert (first.question, first.inputs, first.metadata) == ("How many?", {"messages": CHAT[:2]}, {})
    assert second.inputs == {}


def test_a_cell_stored_without_them_grows_without_them(cli, exa, questions, no_reports):
    command = questions([{"id": str(number), "messages": CHAT, "answer": "50"} for number in range(3)])
    Path("conf/dataset").mkdir(parents=True)
    Path("conf/dataset/file.yaml").write_text("loader: file\npath: null\n")
    evalcore.run([*command, "vendor=exa", "solver=direct", "judge=exact", "limit=2"])
    Path("conf/dataset/file.yaml").unlink()
    assert cli("resume", "sweep", "dataset=file", "limit=3").code == 0
    assert len(exa.requests) == 3


GRADES = {"https://example.com/a": 2, "https://example.com/b": 1, "https://example.com/c": 0}


@pytest.mark.parametrize("cell", [GRADES, json.dumps(GRADES)])
def test_urls_may_have_grades(load, cell):
    (task,) = load("q.json", [{"question": "How many?", "urls": cell}])
    assert task.urls == ("https://example.com/a", "https://example.com/b")
    assert (task.expected, task.metadata) == ({"url_grades": GRADES}, {})
