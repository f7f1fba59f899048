"""Which column means what."""

import pytest

from evalcore import Columns, Refusal, Table


def test_it_says_which_columns_it_chose_and_keeps_the_rest(load, caplog):
    (task,) = load("q.csv", "Query,GOLD,Source URL,Team,Source\nA?,x,https://example.com/a,docs,a book\n")
    assert (task.gold, task.urls) == (("x",), ("https://example.com/a",))
    assert task.metadata == {"Team": "docs", "Source": "a book"}
    assert "question from 'Query', answer from 'GOLD', URLs from 'Source URL'" in caplog.text


@pytest.mark.parametrize(
    ("header", "role", "choice", "question", "gold"),
    [
        ("question,query,answer", "question", "QUERY", "b", "c"),
        ("question,question,answer", "question", "question (2)", "b", "c"),
        ("question,Answer,Answer (bot)", "answer", "Answer", "a", "b"),
        ("question,answer,expected_answer", "answer", "expected_answer", "a", "c"),
    ],
)
def test_a_doubt_is_refused_until_it_is_settled(load, header, role, choice, question, gold):
    with pytest.raises(Refusal, match=rf"Choose with dataset\.columns\.{role}=NAME"):
        load("q.csv", f"{header}\na,b,c\n")
    (task,) = load("q.csv", columns={role: choice})
    assert (task.question, task.gold) == (question, (gold,))


def test_columns_with_other_names_can_be_chosen(load):
    (task,) = load(
        "q.csv", "Titel\nFrage;Antwort\nWer, wo?;1,5\n", columns={"question": "frage", "answer": "Antwort"}
    )
    assert (task.question, task.gold) == ("Wer, wo?", ("1,5",))
    with pytest.raises(Refusal, match="Did you mean 'Antwort'"):
        load("q.csv", columns={"question": "Frage", "answer": "Antwrot"})


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("question,answers\nA?,x | y\n", {}),
        ('question,answers\nA?,"[""x"", ""y""]"\n', {}),
        ("question,gold\n" + "A?,\"['x', 'y']\"\n" * 3, {}),
        ("question,answer_0,answer_1,answer_2\nA?,x,y,\n", {}),
        ("question,answer,answer\nA?,x,y\n", {}),
        ("question,answer,aliases\nA?,x,y|x\n", {}),
        ("question,answer\nA?,x; y\n", {"separator": ";"}),
        ("question,short,long\nA?,x,y\n", {"answer": ["short", "long"]}),
    ],
)
def test_several_accepted_answers(load, content, columns):
    assert load("q.csv", content, columns=columns)[0].gold == ("x", "y")


@pytest.mark.parametrize(
    ("cells", "cause", "separator"),
    [
        (["['x', 'y']", "z", "w"], "item 1: 'answer' looks like a list", "|"),
        (["x | y", "z|w", "v"], r"many cells of 'answer' hold '\|'", "|"),
        (["x; y", "z; w", "v"], "many cells of 'answer' hold ';'", ";"),
    ],
)
def test_cells_that_may_hold_several_answers_are_refused_until_it_is_settled(load, cells, cause, separator):
    with pytest.raises(Refusal, match=cause):
        load("q.json", [{"question": f"{n}?", "answer": cell} for n, cell in enumerate(cells)])
    assert load("q.json", columns={"separator": separator})[0].gold == ("x", "y")
    assert [task.gold for task in load("q.json", columns={"separator": ""})] == [(cell,) for cell in cells]


def test_a_single_answer_is_never_split_unasked(load):
    tasks = load("q.csv", "question,answer,answer_type\nA?,int | None,type\nB?,a; b,list\n")
    assert [task.gold for task in tasks] == [("int | None",), ("a; b",)]


def test_tasks_are_a_sequence_in_which_each_knows_its_row(load):
    tasks = load("q.txt", "A?\n\nB?\nC?\n")
    assert [(task.question, task.row) for task in tasks[1:]] == [("B?", 1), ("C?", 2)]
    assert (len(tasks), tasks[-1]) == (3, list(tasks)[2])


def test_a_column_may_start_or_end_far_down_a_table():
    records = [{"a": "x"}] * 300 + [{"b": " "}] + [{" b": "y"}] * 300
    table = Table.placed([(f"row {n}", record) for n, record in enumerate(records)], "the records")
    assert [row.cells for row in table.rows] == [{"a": "x"}] * 300 + [{"b": "y"}] * 300
    assert table.where(table.rows[300]) == "the records, row 301"


def test_made_up_ids_survive_a_new_row(load):
    before = [task.id for task in load("q.txt", "A?\nB?\nA?\n")]
    after = [task.id for task in load("q.txt", "New?\nA?\nB?\nA?\n")]
    assert after[1:] == before == ["q2d003dcd", "q7dbe17f0", "q2d003dcd-2"]


def test_duplicate_ids_are_refused_with_their_rows(load):
    with pytest.raises(Refusal, match=r"duplicate ids: '7' \(row 2, row 4\)"):
        load("q.csv", "id,question\n7,A?\n07,B?\n7,C?\n")
    assert len(load("q.csv", columns={"id": []})) == 3


@pytest.mark.parametrize(
    ("cell", "paths"),
    [
        ("https://e.com/a,https://e.com/b?x=1,2", ["a", "b?x=1,2"]),
        ("- https://e.com/a\n- 'https://e.com/a'\np. 5 https://e.com/b).", ["a", "b"]),
        ("[one](https://e.com/a_(b)) https://e.com/Apple_Inc.", ["a_(b)", "Apple_Inc."]),
        ("https://e.com/a#:~:text=one,two https://e.com/b#part", ["a", "b#part"]),
        ("['https://e.com/a', 'not a link']", ["a"]),
        ("e.com/a", ["a"]),
        ("https://e.com/2020/https://other.com/", ["2020/https://other.com/"]),
    ],
)
def test_gold_urls_are_cleaned(load, cell, paths):
    assert load("q.json", [{"question": "A?", "urls": cell}])[0].urls == tuple(
        f"https://e.com/{p}" for p in paths
    )


def test_a_metadata_cell_is_opened_but_never_run(load):
    cells = ["{'topic': 'Art', 'v': 1.10, 'urls': ['https://e.com/a']}", "{'a': open('x', 'w')}"]
    first, second = load("q.json", [{"problem": "A?", "metadata": cell} for cell in cells])
    assert (first.metadata, first.urls) == ({"topic": "Art", "v": "1.10"}, ("https://e.com/a",))
    assert second.metadata == {"metadata": cells[1]}


def test_records_in_memory_take_the_same_path():
    record = {"id": 1, "input": {"query": " A? "}, "expected": [50, "fifty"], "metadata": {"hard": True}}
    (task,) = Columns().tasks(Table.placed([("row 1", record)], "the records"))
    assert (task.id, task.question, task.gold, task.metadata) == (
        "1",
        "A?",
        ("50", "fifty"),
        {"hard": "true"},
    )
