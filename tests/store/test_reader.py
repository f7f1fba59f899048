"""What a reader makes of a folder that is torn, damaged or newer than itself."""

import json
import re
import shutil
from pathlib import Path

import pytest

import evalcore
from evalcore.records import Status
from evalcore.store import blocks
from evalcore.store.reader import Records, Store
from evalcore.store.writer import Writer
from tests.emulators.vendor import Page
from tests.folders import Cell, Run, write_sweep
from tests.scenarios import QUICK, records, row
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
    stored = Records(Path("sweep"))
    ROWS.write_bytes(whole)
    assert [record.id for record in stored.refresh()] == [json.loads(lines()[-1])["id"]]
    assert stored.refresh() == []


def test_text_that_was_cut_short_is_a_torn_tail_with_a_warning(cli, command, exa, openai):
    TEXT.write_bytes(TEXT.read_bytes()[:-5])
    result = cli("resume", "sweep")
    assert "was cut short" in result.err and "line 10 on" in result.err
    assert (result.code, row()["scored"], len(exa.requests), len(openai.requests)) == (0, 3, 3, 4)


def test_missing_text_is_refused_and_the_advice_works(cli, command):
    TEXT.unlink()
    result = cli("resume", "sweep")
    assert (result.code, f"{TEXT} is missing" in result.err) == (2, True)
    ROWS.unlink()
    assert (cli("resume", "sweep").code, row()["scored"]) == (0, 3)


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
    stored = Records(Path("sweep"))
    assert (len(stored.calls), len(stored.trials), row()["scored"]) == (1200, 600, 599)
    ROWS.write_text("".join([*whole[:2000], "{\n", *whole[2000:]]))
    assert f"{ROWS}, line 2001, is damaged" in cli("report", "sweep").err


@pytest.mark.parametrize(("number", "spoiled"), [(1, [1]), (2, [2, 6, 10]), (6, [6])])
def test_damaged_text_is_refused_by_its_lines_and_the_advice_works(cli, command, number, spoiled):
    call = json.loads(lines()[number - 1])
    text = bytearray(TEXT.read_bytes())
    text[call.get("text_at", 0) + call["text_size"] - 10] ^= 0xFF
    TEXT.write_bytes(text)
    result = cli("report", "sweep")
    assert result.code == 2
    assert re.search(rf"{ROWS},\slines?\s{', '.join(map(str, spoiled))}\.", result.err)
    delete_lines(spoiled)
    assert (cli("resume", "sweep").code, row()["scored"], cli("report", "sweep").code) == (0, 3, 0)


def test_damaged_text_that_a_resume_needs_is_refused_in_one_message(cli, command):
    delete_lines([3, 4])
    TEXT.write_bytes(TEXT.read_bytes()[:20] + b"damage" + TEXT.read_bytes()[26:])
    result = cli("resume", "sweep")
    assert result.code != 0
    assert f"{ROWS}, line 1." in result.err and "Traceback" not in result.err


def test_a_block_is_refused_by_its_unpacked_size(cli, command):
    packed = blocks.Packer().pack(bytes(blocks.MAX_BYTES + 1), bases=[])
    call = json.loads(lines()[0]) | {"text_at": TEXT.stat().st_size, "text_size": len(packed)}
    TEXT.write_bytes(TEXT.read_bytes() + packed)
    ROWS.write_text("".join([json.dumps(call) + "\n", *lines()[1:]]))
    result = cli("report", "sweep")
    assert (result.code, "would unpack to over 128 MB" in result.err) == (2, True)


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
    (cell,) = store.manifest.cells
    (slot,) = store.slots(cell, store.tasks(cell))
    assert store.verdict(slot, cell.judges[0]) is None


def test_the_first_scored_record_is_known_after_a_trial_is_redone():
    write_sweep([Cell("a", [Run(status="unscored")])])
    write_again(2, status=Status("vendor_error"))
    key = write_again(3, status=Status("ok"))
    stored = Records(Path("sweep"))
    assert (stored.first_scored(key).status, stored.trials[key].status) == ("vendor_error", "ok")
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
