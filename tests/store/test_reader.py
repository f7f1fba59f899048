"""What a reader makes of a folder that is torn, damaged or newer than itself."""

import json
import re
import shutil
from pathlib import Path

import pytest

import evalcore
from evalcore.records import Status
from evalcore.store.reader import Store
from evalcore.store.text import MAX_BYTES, Packer
from evalcore.store.writer import Writer
from tests.emulators.vendor import Page
from tests.folders import Cell, Run, write_sweep
from tests.scenarios import QUICK, records, row, stored_records
from tests.store.write_fixture import FORMATS

ROWS = Path("sweep/records/00001-0.jsonl")
TEXT = Path("sweep/records/00001-0.text")


@pytest.fixture
def command(exa, openai, questions):
    """It has been run: three trials, each with a line for its search, chat, trial and verdict."""
    exa.search = lambda query: [Page("https://example.com", "T", f"{query} It is 50. " * 9)]
    overrides = [*questions(), *QUICK, "vendor=exa", "concurrency=1"]
    evalcore.run(overrides)
    return overrides


def lines():
    return ROWS.read_text().splitlines(keepends=True)


def delete_lines(numbers):
    ROWS.write_text("".join(line for number, line in enumerate(lines(), 1) if number not in numbers))


def test_a_torn_last_line_is_dropped(cli, command, exa):
    ROWS.write_bytes(ROWS.read_bytes()[:-20])
    assert row()["unscored"] == 1
    assert (cli("resume", "sweep").code, row()["scored"], len(exa.requests)) == (0, 3, 3)


def test_a_kill_at_any_byte_keeps_every_record_that_was_whole(command):
    written, rows, text = records(), lines(), TEXT.read_bytes()
    text_size = 0
    for count, line in enumerate(rows):
        block_size = json.loads(line).get("text_size", 0)
        # The block is written first, and then the line.
        for text_part, line_part in [(block_size // 2, 0), (block_size, 0), (block_size, len(line) - 1)]:
            TEXT.write_bytes(text[: text_size + text_part])
            ROWS.write_text("".join(rows[:count]) + line[:line_part])
            assert records() == written[:count]
        text_size += block_size


def test_a_line_that_is_still_being_written_is_taken_in_later(command):
    whole = ROWS.read_bytes()
    ROWS.write_bytes(whole[:-20])
    stored = stored_records(Path("sweep"))
    ROWS.write_bytes(whole)
    assert [record.id for record in stored.refresh()] == [json.loads(lines()[-1])["id"]]
    assert stored.refresh() == []


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_damage_is_refused_by_file_and_line_and_the_advice_works(cli, command, number):
    damaged = lines()
    damaged[number - 1] = damaged[number - 1][:30] + "\n"
    ROWS.write_text("".join(damaged))
    result = cli("report", "sweep")
    assert (result.code, f"{ROWS}, line {number}," in result.err) == (2, True)
    delete_lines([number])
    assert (cli("resume", "sweep").code, row()["scored"], cli("report", "sweep").code) == (0, 3, 0)


@pytest.mark.parametrize("count", [-1, 2**63, 10**30])
def test_a_count_that_cannot_be_is_damage(cli, count):
    write_sweep([Cell("a", [1])])
    ROWS.write_text(ROWS.read_text().replace('"hits":1', f'"hits":{count}'))
    result = cli("report", "sweep")
    assert (result.code, f"{ROWS}, line 1, is damaged" in result.err) == (2, True)


def test_a_long_file_is_read_whole_around_an_odd_line_and_its_damage_is_named(cli):
    write_sweep([Cell("a", [1] * 600)])
    whole = lines()
    assert ROWS.stat().st_size > 400_000
    ROWS.write_text("".join([*whole[:1200], "\n", *whole[1200:]])[:-1])
    stored = stored_records(Path("sweep"))
    assert (len(stored.calls()), len(stored.trials), row()["scored"]) == (1200, 600, 599)
    ROWS.write_text("".join([*whole[:2000], "{\n", *whole[2000:]]))
    assert f"{ROWS}, line 2001, is damaged" in cli("report", "sweep").err


def flip_a_bit(number):
    call = json.loads(lines()[number - 1])
    text = bytearray(TEXT.read_bytes())
    text[call["text_at"] + call["text_size"] - 10] ^= 1
    TEXT.write_bytes(text)


@pytest.mark.parametrize("number", [1, 2, 6])
def test_a_flipped_bit_costs_one_transcript_and_no_report(cli, command, number):
    before = Path("sweep/summary.csv").read_text()
    flip_a_bit(number)
    for name in ("summary.csv", "trials.csv", "comparisons.csv", "report.md", "report.html"):
        Path("sweep", name).unlink()
    result = cli("report", "sweep")
    assert (result.code, result.err.count("is damaged or missing")) == (0, 1)
    assert Path("sweep/summary.csv").read_text() == before and Path("sweep/report.html").exists()
    shown = [cli("show", "sweep", task).out for task in ("t0", "t1", "t2")]
    assert sum("text is damaged" in text for text in shown) == 1


@pytest.mark.parametrize("damage", [lambda: TEXT.write_bytes(TEXT.read_bytes()[:50]), TEXT.unlink])
def test_what_was_spent_counts_when_its_text_is_lost(cli, command, exa, openai, damage):
    spent = evalcore.load("sweep").calls["cost_usd"].sum()
    damage()
    assert cli("resume", "sweep", "repeats=2", f"max_cost_usd={spent + 0.001}").code == 1
    assert (len(exa.requests), len(openai.requests)) == (3, 3)
    assert evalcore.load("sweep").calls["cost_usd"].sum() == spent > 0
    assert (row()["scored"], row()["score"]) == (3, 1)


def test_a_trial_whose_text_is_lost_is_never_graded_without_it(cli, command, exa):
    flip_a_bit(1)
    result = cli("rejudge", "sweep", "judge=answer_recall")
    assert (result.code, "1 trial unscored, by damage" in result.err) == (1, True)
    assert (row()["scored"], row()["score"], len(exa.requests)) == (2, 1, 3)
    assert cli("resume", "sweep").code == 0
    assert (row()["scored"], row()["score"], len(exa.requests)) == (3, 1, 4)


def test_the_files_that_macos_leaves_beside_a_copy_are_not_records(cli, command):
    for path in (ROWS, TEXT):
        path.with_name(f"._{path.name}").write_bytes(b"\x00\x05\x16\x07Mac OS X\n\xff\n")
    assert (cli("report", "sweep").code, cli("resume", "sweep", "repeats=2").code) == (0, 0)
    assert row()["scored"] == 6


def test_a_block_is_not_read_if_it_would_unpack_to_too_much(command):
    packed = Packer().pack(bytes(MAX_BYTES + 1))
    call = json.loads(lines()[0]) | {"text_at": TEXT.stat().st_size, "text_size": len(packed)}
    TEXT.write_bytes(TEXT.read_bytes() + packed)
    ROWS.write_text("".join([json.dumps(call) + "\n", *lines()[1:]]))
    assert stored_records().read_calls([call["id"]]) == []


@pytest.mark.parametrize("path", [Path("sweep/sweep.json"), ROWS], ids=str)
def test_a_newer_format_is_refused_by_name(cli, path):
    write_sweep([Cell("a", [1])])
    path.write_text(re.sub(r'"format": ?\d', '"format":99', path.read_text()))
    result = cli("report", "sweep")
    assert (result.code, "format 99" in result.err) == (2, True)


def test_an_unknown_field_is_ignored_and_an_unknown_kind_is_never_a_trial(cli):
    write_sweep([Cell("a", [1])])
    rows = [json.loads(line) | {"added_later": 1} for line in lines()]
    (trial,) = (each for each in rows if each["record"] == "trial")
    rows.append(trial | {"record": "look", "status": "unscored"})
    ROWS.write_text("".join(json.dumps(each) + "\n" for each in rows))
    result = cli("report", "sweep")
    assert (result.code, row()["score"], result.err.count("'look'")) == (0, 1, 1)


def test_a_kind_that_no_version_could_write_is_damage(cli):
    write_sweep([Cell("a", [1])])
    ROWS.write_text(ROWS.read_text().replace('"record":"call"', '"record":"CALL"'))
    assert f"{ROWS}, line 1, is damaged" in cli("report", "sweep").err


def write_again(run, **changes):
    (trial,) = Store(Path("sweep")).trials.values()
    writer = Writer(Path("sweep"), run)
    writer.append(trial.model_copy(update={"id": writer.new_id(), **changes}))
    writer.close()
    return trial.key


def test_a_verdict_is_tied_to_its_trial_record():
    write_sweep([Cell("a", [1])])
    write_again(2, answer="another answer, which no judge has seen")
    assert (row()["scored"], row()["unscored"]) == (0, 1)
    store = Store(Path("sweep"))
    (cell,) = store.cells
    (slot,) = cell.slots
    assert store.verdict(store.trials[slot.key], slot.task, cell.entry.judges[0]) is None


def test_the_first_finished_record_is_known_after_a_trial_is_redone():
    write_sweep([Cell("a", [Run(status="unscored")])])
    write_again(2, status=Status("vendor_error"))
    key = write_again(3, status=Status("ok"))
    stored = stored_records(Path("sweep"))
    assert (stored.first_finished(key).status, stored.trials[key].status) == ("vendor_error", "ok")
    assert [each.status for each in stored.replaced[key]] == ["unscored", "vendor_error"]


@pytest.mark.parametrize("name", ["1", "2"])
@pytest.mark.parametrize("cut", ["at a line end", "within a line", "to nothing"])
def test_a_tasks_file_that_was_cut_short_is_refused(cli, name, cut):
    shutil.copytree(FORMATS / name, "sweep")
    (path,) = Path("sweep/tasks").iterdir()
    text = path.read_text()
    length = {"at a line end": text.index("\n") + 1, "within a line": 9, "to nothing": 0}[cut]
    path.write_text(text[:length])
    result = cli("report", "sweep")
    assert (result.code, f"{path} was cut short" in result.err) == (2, True)


def test_the_advice_for_a_tasks_file_works_and_pays_for_nothing(cli, command, exa):
    (path,) = Path("sweep/tasks").iterdir()
    path.write_text("")
    Path("sweep/sweep.json").unlink()
    assert (cli(*command).code, row()["scored"], len(exa.requests)) == (0, 3, 3)
