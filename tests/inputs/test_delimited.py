"""CSV, TSV and plain text as they are really saved."""

import pytest

from evalcore import Refusal

CLEAN = 'id,question,answer\n007,"Who runs Café Müller, Zürich?",José\nb,"Say ""no""\nagain",1.10\n'
EXPECTED = [("007", "Who runs Café Müller, Zürich?", ("José",)), ("b", 'Say "no"\nagain', ("1.10",))]
SEMICOLONS = 'id;question;answer\n007;Who runs Café Müller, Zürich?;José\nb;"Say ""no""\nagain";1.10\n'

SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "doubled carriage return": CLEAN.replace("\n", "\r\r\n"),
    "classic mac": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "separator hint": "sep=;\n" + SEMICOLONS,
    "blank rows": "\n,,\n" + CLEAN.replace("José\n", "José\n\n, ,\n") + ",,\n\n",
    "title": "Our test set, March\nExported today,,\n\n" + CLEAN,
    "title that is a column's name": "Questions,,\n" + CLEAN,
    "title with commas over semicolons": "One, two, three, four, five\n" + SEMICOLONS,
    "stray spaces": CLEAN.replace("id,question,", " id , question ,")
    .replace('7,"', '7, "')
    .replace("José", " José "),
    "other names": CLEAN.replace("id,question,answer", "Task ID,QUERY (required),Expected Answer"),
    "empty last column": CLEAN.replace("answer\n", "answer,\n").replace("José", "José,"),
    "separator ends a row": CLEAN.replace("José", "José,"),
    "two files joined": CLEAN.replace("José\n", "José\n\ufeffid,question,answer\n"),
    "padding": CLEAN.replace("José", "José\x00\x00") + "\x1a",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_gives_the_same_tasks_as_a_clean_one(load, way):
    tasks = load("q.csv", SAVED[way])
    assert [(task.id, task.question, task.gold) for task in tasks] == EXPECTED
    assert not any(task.metadata for task in tasks)


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('"Jaws" was made when?', '"Jaws" was made when?'),
        ('How long is a 12" record?', 'How long is a 12" record?'),
        ('"Is it in C:\\temp\\"', "Is it in C:\\temp\\"),
    ],
)
def test_quotes_that_a_person_typed_are_kept(load, cell, text):
    assert load("q.csv", f"question,answer\n{cell},x\nNext?,y\n")[0].question == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.txt", 'In SQL, query, or view?\n\n"Jaws" cast\n'),
        ("q.txt", 'Query\nIn SQL, query, or view?\n"Jaws" cast'),
        ("q.txt", 'id\tquery\n1\tIn SQL, query, or view?\n2\t"Jaws" cast\n'.encode("utf-16")),
        ("q.csv", 'question\nIn SQL, query, or view?\n"""Jaws"" cast"\n'),
        ("q.csv", '"In SQL, query, or view?"\n"Jaws" cast\n'),
    ],
)
def test_bare_queries_keep_their_commas(load, name, content):
    assert [task.question for task in load(name, content)] == ["In SQL, query, or view?", '"Jaws" cast']


def test_a_query_that_looks_like_a_header_drops_nothing(load):
    assert len(load("q.txt", "best laptop\ninput\nquery\n")) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,answer\nFine?,yes\nParis, or Rome?,Paris\n", "q.csv, row 3 has 3 cells"),
        ("question,answer,note\nFine?,yes,\nParis, or Rome?,Paris,\n", "q.csv, row 3 has 4 cells"),
        ('question,answer\n"Open?,yes\n"Next, then?",no\n', "q.csv, row 2 opens a quotation mark"),
        ('question,answer\n"Two\nlines?",yes\n,orphan\n', "q.csv, row 3 has nothing in 'question'"),
        ("Capital of France,Paris\nOf Peru,Lima\n", "no column 'question'. Its columns are 'Capital of Fr"),
        (
            "The item we asked,Right reply\nOf Peru?,Lima\nCapital of France,Paris\n,\nx,y\n",
            "dataset.header=false",
        ),
        ("question,answer\n", "holds no questions"),
        ("", "holds no questions"),
        ('question,answer\n"Who said \\"no\\"?",x\n', "row 2 opens a quotation mark"),
        ('question,answer\n"Who?" ,x\n', "row 2 opens a quotation mark"),
        (("question\n" + "Café?\n" * 30).encode() + "Zürich?".encode("cp1252"), "line 32 is not valid UTF-8"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected Office file"),
        ("<!DOCTYPE html><title>Sign in</title>", "is a web page"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(load, content, message):
    with pytest.raises(Refusal, match=message):
        load("q.csv", content)


RUSSIAN = ("Кто написал роман «Война и мир»?", "Лев Толстой")
JAPANESE = ("日本の首都はどこですか？", "東京")


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1251", RUSSIAN),
        ("koi8-r", ("Кто написал этот роман?", "Лев Толстой")),
        ("cp866", ("Кто написал этот роман?", "Лев Толстой")),
        ("shift_jis", JAPANESE),
        ("euc_jp", JAPANESE),
        ("gbk", ("中国的首都是哪里？", "北京")),
        ("cp1250", ("Gdzie leży Łódź?", "w Polsce")),
        ("cp1252", ("What’s ½ of €5?", "€2.50")),
        ("cp1257", ("Kuri šalis yra didžiausia pagal gyventojų skaičių?", "Indija")),
    ],
)
def test_a_code_page_is_read(load, encoding, row):
    (task,) = load("q.csv", f"question,answer\n{','.join(row)}\n".encode(encoding))
    assert (task.question, *task.gold) == row


@pytest.mark.parametrize("answer", ["José", "Zürich", "it’s", "Tromsø"])
def test_a_macs_letters_are_never_read_as_windows_ones(load, answer):
    content = "question,answer\n" + "Which of these is the largest?,none\n" * 4 + f"And of those?,{answer}\n"
    assert load("q.csv", content.encode("cp1252"))[-1].gold == (answer,)
    with pytest.raises(Refusal, match=rf"in doubt: .*{answer}' in MacRoman.*dataset\.encoding"):
        load("q.csv", content.encode("mac_roman"))
    assert load("q.csv", encoding="MacRoman")[-1].gold == (answer,)


def test_an_encoding_that_cannot_be_told_can_be_named(load):
    with pytest.raises(Refusal, match="line 2 is not valid UTF-8"):
        load("q.csv", "question\n東京はどこですか\n".encode("shift_jis"))
    assert load("q.csv", encoding="shift_jis")[0].question == "東京はどこですか"
    with pytest.raises(Refusal, match="no encoding 'klingon'"):
        load("q.csv", encoding="klingon")


@pytest.mark.parametrize(
    "question", ["Is 1+AGE-2 ~{ab~} \x1b$B?", '<meta charset="windows-1251"> in a café?']
)
def test_utf8_is_never_taken_for_another_encoding(load, question):
    assert load("q.txt", question)[0].question == question


def test_a_missing_file_is_refused_with_the_nearest_name(load):
    load("questions.csv", CLEAN)
    with pytest.raises(Refusal, match=r"Did you mean 'questions\.csv'"):
        load("question.csv")


def test_whatever_is_skipped_or_assumed_is_said(load, caplog):
    load("q.csv", "My set\nid,question,answer\n1,Café?,yes\n2,Café?,\n3,,\n".encode("cp1252"))
    for said in ("Windows-1252", "header is row 2", "skipped row 5", "no answer in row 4", "again in row 4"):
        assert said in caplog.text


@pytest.mark.parametrize(("utf8_rows", "other_rows"), [(1, 1), (3, 3), (1, 300), (300, 1)])
@pytest.mark.parametrize("row", ["Which café is in Zürich?", "What’s that?"])
def test_utf8_mixed_with_windows_1252_is_refused(load, row, utf8_rows, other_rows):
    content = b"question\n" + f"{row}\n".encode() * utf8_rows + f"{row}\n".encode("cp1252") * other_rows
    with pytest.raises(Refusal, match=f"line {utf8_rows + 2} is not valid UTF-8"):
        load("q.csv", content)
