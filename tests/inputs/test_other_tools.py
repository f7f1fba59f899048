"""Question files as other tools and public sets write them."""

import gzip
import json
from pathlib import Path

import pytest

from evalcore import Refusal

PORTUGAL = "What is the capital of Portugal?"
NORWAY = "What is the capital of Norway?"
LISBON = "https://en.wikipedia.org/wiki/Lisbon"
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": PORTUGAL}]


def quoted(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


FILES = {
    "numpy.csv": f"question,answer\n{PORTUGAL},['Lisbon' 'Lisboa']\n",
    "numpy_wrapped.csv": f"question,answers\n{PORTUGAL},\"['Lisbon'\n 'Lisboa']\"\n",
    "squad.csv": f"question,answers\n{PORTUGAL},\"{{'text': array(['Lisbon', 'Lisboa'], dtype=object)}}\"\n",
    "ragas_old.csv": f"question,answer,contexts,ground_truths\n{PORTUGAL},Porto,x,\"['Lisbon', 'Lisboa']\"\n",
    "ragas.csv": f"user_input,response,reference\n{PORTUGAL},Porto,\"['Lisbon', 'Lisboa']\"\n",
    "promptfoo.csv": f'question,__expected\n{PORTUGAL},"icontains-any: Lisbon, Lisboa"\n',
    "export.csv": "input,expected_output\n"
    + f"{quoted({'question': PORTUGAL})},{quoted({'answer': ['Lisbon', 'Lisboa']})}",
    "chat.jsonl": {"input": CHAT, "ideal": ["Lisbon", "Lisboa"]},
    "chat.csv": f"input,answers\n{quoted(CHAT)},Lisbon|Lisboa\n",
    "chat_inside.jsonl": {"input": {"messages": CHAT}, "ideal": ["Lisbon", "Lisboa"]},
    "chat_in_parts.jsonl": {
        "messages": [{"role": "user", "content": [{"type": "text", "text": PORTUGAL}]}],
        "answers": ["Lisbon", "Lisboa"],
    },
    "text.jsonl": {"_id": "a1", "text": PORTUGAL, "expected_answer": ["Lisbon", "Lisboa"]},
    "trivia.json": {"Data": [{"Question": PORTUGAL, "Answer": {"Aliases": ["Lisboa"], "Value": "Lisbon"}}]},
    "dpr.csv": f'{PORTUGAL}\t["Lisbon", "Lisboa"]\n',
    "dpr.tsv.gz": gzip.compress(f"{PORTUGAL}\t['Lisbon', 'Lisboa']\n".encode()),
    "list.yaml.GZ": gzip.compress(f"- question: {PORTUGAL}\n  answer: [Lisbon, Lisboa]\n".encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_the_question_and_its_gold_are_found(load, name):
    (task,) = load(name, FILES[name])
    assert (task.question, task.gold) == (PORTUGAL, ("Lisbon", "Lisboa"))


SAMPLES = Path(__file__).with_name("samples")
QUESTIONS_AND_GOLD = {
    "export-json-strings.csv": [
        (PORTUGAL, "Lisbon"),
        ('Which city is called "Tigerstaden"?\nName one.', "Oslo"),
        ("Which city lies north of Narvik?", "Tromsø"),
    ],
    "export-json-twice.csv": [(PORTUGAL, "Lisbon"), (NORWAY, "Oslo")],
    "export-prefixed-columns.csv": [(PORTUGAL, "Lisbon"), (NORWAY, "Oslo")],
    "gold-response-reference.json": [
        ("What was Example Corp's revenue in 2021?", "$12 million"),
        ("What was Example Corp's last closing price?", "The last closing price, allowing for rounding"),
    ],
    "search-console.csv": [("garden robot price",), ("robot mower slope limit",)],
    "gold-true-answer.csv": [(PORTUGAL, "Lisbon"), (NORWAY, "Oslo")],
    "gold-possible-answers.tsv": [(PORTUGAL, "Lisbon", "Lisboa"), (NORWAY, "Oslo")],
    "topics-title.jsonl": [("how do garden robots find their dock",), ("what limits a mower on slopes",)],
}


@pytest.mark.parametrize("name", QUESTIONS_AND_GOLD)
def test_another_tools_file(load, name):
    assert [(task.question, *task.gold) for task in load(SAMPLES / name)] == QUESTIONS_AND_GOLD[name]


def test_a_layouts_id_is_used_only_where_the_layout_found_the_question(load):
    """Stored trials of such a file, whose question had to be named, have made-up ids in their keys."""
    path = SAMPLES / "export-prefixed-columns.csv"
    assert [task.id for task in load(path)] == ["ex1", "ex2"]
    assert load(path, columns={"question": "input_question"})[0].id == load("q.txt", PORTUGAL)[0].id


def test_a_title_beside_other_columns_is_not_taken_for_the_question(load):
    with pytest.raises(Refusal, match="no column 'question'"):
        load("q.csv", "id,title,Frage\n1,Hamlet,Wer schrieb es?\n")


def test_quoted_queries_are_not_taken_for_json(load):
    assert load("q.jsonl", {"query": '"garden robots"'})[0].question == '"garden robots"'
    assert load("q.json", [{"input": '"Jaws"'}, {"input": "Jaws cast"}])[0].question == '"Jaws"'


def test_one_broken_cell_does_not_turn_every_question_into_json(load):
    rows = [{"input": json.dumps({"question": PORTUGAL})}, {"input": '{"question": "Cut sh'}]
    with pytest.raises(Refusal, match="item 2: 'input' is not valid JSON"):
        load("q.json", rows)
    assert len(load("q.json", columns={"question": "input"})) == 2


def test_an_empty_list_is_no_gold(load, caplog):
    tasks = load("q.csv", "question,answer\nA?,\"['x', 'y']\"\nB?,['z']\nC?,[]\nD?,plain\n")
    assert [task.gold for task in tasks] == [("x", "y"), ("z",), (), ("plain",)]
    assert "no answer in row 4" in caplog.text


@pytest.mark.parametrize("answer", ["[]", "[1, 2]", '{"text": "a"}', "contains: x"])
def test_an_answer_that_only_looks_like_another_tools_stays(load, answer):
    assert load("q.json", [{"question": "A?", "answer": answer}])[0].gold == (answer,)


def test_an_answer_beside_a_ground_truth_is_a_doubt(load):
    with pytest.raises(Refusal, match="'answer' and 'ground_truths', and any could be the answer"):
        load("q.csv", "question,answer,ground_truths\nA?,Porto,['Lisbon']\n")


def test_a_reference_that_is_a_source_is_not_the_gold(load):
    assert load("q.csv", f"question,reference\nA?,{LISBON}\n")[0].gold == ()
    assert load("q.csv", "question,answer,reference\nA?,Lisbon,An atlas\n")[0].gold == ("Lisbon",)


def test_promptfoos_checks(load, caplog):
    checks = [
        "contains: Lisbon",
        "similar(0.8):Oslo",
        "Note: Rome",
        "not-contains: Porto",
        "is-json",
        "fn: ok",
    ]
    tasks = load("q.json", [{"question": f"{n}?", "__expected": check} for n, check in enumerate(checks)])
    assert [task.gold for task in tasks] == [("Lisbon",), ("Oslo",), ("Note: Rome",), (), (), ()]
    assert "names no single answer in item 4, item 5, item 6" in caplog.text


@pytest.mark.parametrize(
    "row",
    [{"wikipedia_link_1": LISBON, "wiki_links": f"['{LISBON}']"}, {"info": {"source_website": [LISBON]}}],
)
def test_gold_urls_under_public_sets_names(load, row):
    assert load("q.json", [{"question": "A?", **row}])[0].urls == (LISBON,)


@pytest.mark.parametrize(
    ("row", "notice"),
    [
        ({"image_url": LISBON}, "has links in 'image_url'"),
        ({"question": [*CHAT, {"role": "assistant", "content": "Lisbon"}, CHAT[1]]}, "leaves something out"),
    ],
)
def test_what_is_left_out_is_said(load, caplog, row, notice):
    (task,) = load("q.json", [{"question": "A?", **row}])
    assert notice in caplog.text
    assert not task.urls


ENCODED = "NAkPFVIQEEEaCRdZAAAeCAYYD0EBB1IpDBMaFBUYD14="


@pytest.mark.parametrize(
    ("row", "cause", "fix", "read"),
    [
        ({"answer": [["x", "y"], ["z"]]}, "lists within a list", {"separator": "|"}, ("A?", "x", "y", "z")),
        ({"question": ENCODED}, "looks encoded or encrypted", {"question": "question"}, (ENCODED,)),
        (
            {"question": '{"city": "Oslo"}'},
            "question=question.FIELD",
            {"question": "question.city"},
            ("Oslo",),
        ),
        ({"question": '{"a": 1}'}, "ask each cell as it is", {"question": "question"}, ('{"a": 1}',)),
        (
            {"__expected": "contains: x", "__expected2": "contains: y"},
            "item 1 has several checks",
            {"answer": ["__expected", "__expected2"]},
            ("A?", "x", "y"),
        ),
    ],
)
def test_what_may_be_misread_is_refused_until_it_is_settled(load, row, cause, fix, read):
    with pytest.raises(Refusal, match=cause):
        load("q.json", [{"question": "A?", **row}])
    (task,) = load("q.json", columns=fix)
    assert (task.question, *task.gold) == read


def test_encrypted_questions_are_refused(load):
    with pytest.raises(Refusal, match="dataset=browsecomp"):
        load("q.csv", "prompt,answer,canary\nNAkPFVIQEEEaCRdZAAAeCAYYD0EBB1IpDBMaFBUYD14=,LwgdAx0X,canary\n")
    assert len(load("q.csv", f"prompt,answer,canary\n{PORTUGAL},Lisbon,canary\n")) == 1


def test_a_blank_query_in_a_log_is_skipped(load, caplog):
    tasks = load("q.csv", "time,user,query\n09:00,7,garden robots\n09:01,8,\n09:02,7,robot prices\n")
    assert [task.question for task in tasks] == ["garden robots", "robot prices"]
    assert "skipped row 3 with no question" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "first"),
    [
        ("q.tsv", "101\tgarden robots\n102\ttall giraffes\n", ("101", "garden robots", ())),
        ("q.txt", "t-1\tgarden robots\nt-2\ttall giraffes\n", ("t-1", "garden robots", ())),
        ("q.tsv", "101\t葡萄牙的首都\n102\t长颈鹿有多高\n", ("101", "葡萄牙的首都", ())),
        ("q.tsv", "1\t['x']\twho is it\tart\n2\t[]\twho was it\tart\n", ("1", "who is it", ("x",))),
        ("q.csv", "1,Who wrote Hamlet?\n2,Who wrote Emma?\n", ("1", "Who wrote Hamlet?", ())),
        ("q.csv", "7,who wrote emma,Austen\n8,who arms bond,Q\n", ("7", "who wrote emma", ("Austen",))),
    ],
)
def test_a_table_with_no_header_loses_no_row(load, caplog, name, content, first):
    task, _ = load(name, content)
    assert (task.id, task.question, task.gold) == first
    assert "2 tasks and no header" in caplog.text


@pytest.mark.parametrize(
    ("content", "role"),
    [
        ("Who wrote Emma?\tbooks\nWho wrote Ulysses?\tbooks\n", "answer"),
        ("garden robots\t120\nrobot mowers\t85\n", "answer"),
        ("Who wrote Emma?\tWho was Emma by?\nWhere is Oslo?\tWhere does Oslo lie?\n", "question"),
    ],
)
def test_a_role_that_no_header_or_cell_shows_is_refused(load, content, role):
    with pytest.raises(Refusal, match=rf"has no header.*dataset\.columns\.{role}='column"):
        load("q.tsv", content)
    task, _ = load("q.tsv", columns={"question": "column 1", "answer": "column 2"})
    assert [task.question, *task.gold] == content.split("\n")[0].split("\t")


def test_the_guess_about_a_header_can_be_overruled(load):
    tasks = load("q.csv", "Capital of France,Paris\nOf Peru,Lima\n", header=False)
    assert [task.gold for task in tasks] == [("Paris",), ("Lima",)]
    assert len(load("q.txt", "query\ngarden robots\n", header=False)) == 2
    with pytest.raises(Refusal, match="no column 'question'"):
        load("q.csv", "What did you ask?,Reply\nWho wrote Emma?,Austen\n", header=True)
