"""JSON, JSON Lines and YAML."""

from pathlib import Path

import pytest

from evalcore import Refusal, read_data

A, B = {"question": "A?", "answer": "x"}, {"question": "B?", "answer": "y"}
LINES = '{"question": "A?", "answer": "x"}\n{"question": "B?", "answer": "y"}\n'
SQUAD = [{"question": row["question"], "answers": [{"text": row["answer"]}] * 2} for row in (A, B)]

SHAPES = {
    "list.json": [A, B],
    "wrapped.json": {"name": "set", "authors": [{"name": "us"}], "result": {"rows": [A, B]}},
    "wrapped_as_questions.json": {"questions": [A, B]},
    "wrapped_beside_a_prompt.json": {"prompt": "Be brief.", "examples": [A, B]},
    "by_id.json": {"first": A, "second": B},
    "by_question.json": {"A?": "x", "B?": "y"},
    "by_column.json": {"question": ["A?", "B?"], "answer": ["x", "y"]},
    "pandas_columns.json": {"question": {"0": "A?", "1": "B?"}, "answer": {"0": "x", "1": "y"}},
    "pandas_split.json": {"columns": ["question", "answer"], "data": [["A?", "x"], ["B?", "y"]]},
    "grid.json": [["question", "answer"], ["A?", "x"], ["B?", "y"]],
    "nested.json": [
        {"input": {"question": r["question"]}, "expected": {"answer": r["answer"]}} for r in (A, B)
    ],
    "squad.json": {"data": [{"title": "T", "paragraphs": [{"context": "c", "qas": SQUAD}, {"qas": []}]}]},
    "lines.jsonl": LINES,
    "lines_misnamed.json": LINES,
    "lines_misnamed.txt": LINES.encode("utf-16"),
    "list_misnamed.jsonl": [A, B],
    "untidy.json": '// ours\n[{"question": "A?", "answer": "x",}, /**/ {"question": "B?", "answer": "y"},]',
    "fenced.jsonl": f"```json\n{LINES}```\n",
    "list.yaml": "- question: A?\n  answer: x\n- question:\xa0B?\n  answer: >\n    y\n",
    "documents.yml": "question: A?\nanswer: x\n---\nquestion: B?\nanswer: y\n---\n",
    "merged.yaml": "tasks:\n- &a {question: 'A?', answer: x}\n- <<: *a\n  question: B?\n  answer: y\n",
}


@pytest.mark.parametrize("name", SHAPES)
def test_rows_are_found_in_any_usual_shape(load, name):
    assert [(task.question, task.gold) for task in load(name, SHAPES[name])] == [
        ("A?", ("x",)),
        ("B?", ("y",)),
    ]


@pytest.mark.parametrize(
    "content", [["A?", "B?"], {"queries": ["A?", "B?"]}, {"v": "1", "queries": ["A?", "B?"]}]
)
def test_a_list_of_texts_is_bare_questions(load, content):
    assert [task.question for task in load("q.json", content)] == ["A?", "B?"]


def test_one_record_with_a_list_in_it_is_one_task(load):
    (task,) = load("q.jsonl", {"question": "A?", "answers": ["x", "y"], "notes": [{"by": "us"}]})
    assert task.gold == ("x", "y")


@pytest.mark.parametrize("text", ["1.10", "1e3", "-0", "12345678901234567890123", "true", "NaN"])
def test_json_is_never_retyped(load, text):
    (task,) = load("q.jsonl", f'{{"id": {text}, "question": "A?", "answer": {text}, "n": [{text}]}}')
    assert (task.id, task.gold, task.metadata) == (text, (text,), {"n": [text]})


@pytest.mark.parametrize(
    "text", ["1.10", "007", "no", "NO", "None", "2024-03-01", "1:30", "0x1F", "1_000", ".inf", "<<", "="]
)
def test_yaml_is_never_retyped(load, text):
    (task,) = load("q.yaml", f"- id: {text}\n  question: A?\n  answer: {text}\n")
    assert (task.id, task.gold) == (text, (text,))


def test_only_a_bare_null_is_missing(load):
    tasks = load("q.yaml", "- {question: A, answer: null}\n- {question: B, answer: 'null'}\n")
    assert [task.gold for task in tasks] == [(), ("null",)]


def test_a_null_name_is_only_a_name(load):
    assert load("q.yaml", "more: {null: 1}\nrows: [{null: 1, question: A}]")[0].question == "A"


def test_half_a_surrogate_pair_is_replaced(load):
    assert load("q.json", '[{"question": "a\\ud83db"}]')[0].question == "a\ufffdb"


def test_one_of_several_lists_must_be_chosen(load):
    with pytest.raises(Refusal, match=r"'train' and 'test'\. Choose one with dataset\.table"):
        load("q.json", {"train": [A], "test": [B]})
    assert [task.question for task in load("q.json", table="test")] == ["B?"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.jsonl", LINES + '{"question": "C?" "answer": "z"}\n', "line 3, column 19 is not valid JSON"),
        ("q.jsonl", LINES + '\n{"answer": "z"}\n', "line 4 has nothing in 'question'"),
        ("q.json", '[{"question": "A?", "question": "B?"}]', "'question' is given twice"),
        ("q.json", [A, {"question": ["B?", "C?"]}], "item 2: 'question' is not text"),
        ("q.json", [A, {"question": "B?", "answer": [{"a": "b"}]}], "item 2: 'answer' is not text"),
        ("q.json", [A, True], "item 2 is neither text nor a mapping"),
        ("q.yaml", "- question: A?\n  question: B?\n", "line 2 gives 'question' a second time"),
        ("q.yaml", "- question: Alien: who made it?\n", "line 1 is not valid YAML"),
        ("q.yaml", "- question: A?\n  answer: {b}\n", "item 1: 'answer' is not text"),
        ("q.yaml", "- question: *args\n", "line 1 is not valid YAML: found undefined alias"),
    ],
)
def test_a_doubtful_document_is_refused_with_its_place(load, name, content, message):
    with pytest.raises(Refusal, match=message):
        load(name, content)


@pytest.mark.parametrize(("name", "text"), [("c.json", '{"n": [5, "a,]",],}'), ("c.yaml", "n: [5, 'a,]']")])
def test_a_config_document_keeps_its_types(name, text):
    Path(name).write_text(text, encoding="utf-16")
    assert read_data(Path(name)) == {"n": [5, "a,]"]}
