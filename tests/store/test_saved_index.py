import json
import shutil
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import evalcore
from evalcore.errors import Refusal
from evalcore.report.render.files import write_reports
from evalcore.store import saved_index
from evalcore.store.labels import write_labels
from evalcore.store.reader import Records
from evalcore.store.schema import LabelRow, LabelSheetRow, PreferenceRow, StoredSide
from evalcore.store.writer import Writer
from tests.folders import Cell, Run, write_sweep

FORMATS = Path(__file__).parent / "formats"
FAILED = {"kind": "search", "fault": "timeout", "retries": 2, "warnings": ("slow",), "cost_usd": None}


@pytest.fixture(autouse=True)
def any_size_is_large(monkeypatch):
    monkeypatch.setattr(saved_index, "MIN_CALLS", 1)


@pytest.fixture
def folder():
    """It has been reported on, and so has an index."""
    troubled = [Run(0, "vendor_error", calls=[FAILED]), Run(None, "unscored"), Run(1, details={"n": [1.5]})]
    folder = write_sweep([Cell("a", [1, 0, 1], judge_asks_a_model=True), Cell("b", troubled)])
    write_reports(evalcore.load(folder))
    assert has_index(folder)
    return folder


def has_index(folder):
    return saved_index.read(folder, saved_index.records_stamp(folder)) is not None


def rows_file(folder):
    return folder / "records" / "00001-0.jsonl"


def scores(folder):
    return evalcore.load(folder).summary["score"].round(2).tolist()


def without_index(folder):
    return Path(shutil.copytree(folder, "plain", ignore=shutil.ignore_patterns(".index")))


def add_a_run(folder, *rows):
    writer = Writer(folder, 2)
    for row in rows:
        writer.append(row)
    writer.close()


@pytest.mark.parametrize("frame", ["summary", "trials", "comparisons", "calls", "hits"])
def test_frames_are_the_same_as_from_the_rows(folder, frame):
    from_rows = evalcore.load(without_index(folder))
    assert_frame_equal(getattr(evalcore.load(folder), frame), getattr(from_rows, frame), check_exact=True)


def test_every_kind_of_row_is_kept(folder):
    before = Records(folder)
    first, second, *_ = before.trials.values()
    sides = {second.key: StoredSide(second.id, length=5, points=1)}
    preference = PreferenceRow(format=2, key="pair", sides=sides, is_judged=True)
    add_a_run(folder, first.model_copy(update={"id": "2-0-1", "calls": ()}), preference)
    sheet = LabelSheetRow(format=2, items={"question": ("item",)}, trials=6)
    write_labels(folder, [sheet, LabelRow(format=2, item="item", score=0.5)])
    from_rows = Records(folder)
    from_rows.save_index()
    assert has_index(folder)

    restored = Records(folder)
    assert dict(restored.calls) == dict(from_rows.calls)
    assert restored.trial_rows == from_rows.trial_rows
    assert restored.first_scored(first.key).id == first.id
    assert restored.preference("pair") == preference
    assert (restored.labels.sheets, restored.labels.scores) == ([sheet], {"item": 0.5})


def test_the_rows_are_not_parsed_again(folder, monkeypatch):
    stamp = saved_index.records_stamp(folder)
    monkeypatch.setattr(saved_index, "records_stamp", lambda folder: stamp)
    rows_file(folder).write_text("?\n" * 100)
    assert scores(folder) == [0.67, 0.5]


def test_an_edit_that_keeps_the_size_is_noticed(folder):
    rows_file(folder).write_text(rows_file(folder).read_text().replace('"score":1.0', '"score":0.0', 1))
    assert scores(folder) == [0.33, 0.5]


def test_a_missing_text_file_is_still_refused(folder):
    rows_file(folder).with_suffix(".text").unlink()
    with pytest.raises(Refusal, match="is missing"):
        evalcore.load(folder)


def test_one_that_came_with_a_copied_folder_is_not_believed(folder):
    copy = Path(shutil.copytree(folder, "copy"))
    assert (copy / ".index").exists()
    assert not has_index(copy)
    write_reports(evalcore.load(copy))
    assert has_index(copy)


def test_a_damaged_one_is_passed_over(folder):
    whole = (folder / ".index").read_bytes()
    rows = Records(without_index(folder)).saved()
    for at in range(0, len(whole), 7):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            (folder / ".index").write_bytes(damaged)
            assert Records(folder).saved() == rows


def test_a_link_in_its_place_is_replaced_and_never_written_through(folder):
    Path("mine.txt").write_text("mine")
    (folder / ".index").unlink()
    (folder / ".index").symlink_to(Path("mine.txt").absolute())
    write_reports(evalcore.load(folder))
    assert Path("mine.txt").read_text() == "mine"
    assert has_index(folder)


def test_a_restored_reader_takes_in_what_is_written_later(folder):
    records = Records(folder)
    (search,) = records.read_calls(["1-0-1"])
    assert len(records.calls.of_trial(search.trial)) == 3
    add_a_run(folder, search.model_copy(update={"id": "2-0-1", "cost_usd": 0.25}))

    assert [row.id for row in records.refresh()] == ["2-0-1"]
    assert dict(records.calls) == dict(Records(folder).calls)
    assert records.calls.of_trial(search.trial)[-1].cost_usd == 0.25
    assert records.used_calls() == Records(folder).used_calls()


def test_rows_that_came_after_the_reading_are_not_hidden(folder):
    (folder / ".index").unlink()
    records = Records(folder)
    rows_file(folder).write_text(rows_file(folder).read_text().replace('"score":1.0', '"score":0.0', 1))
    records.save_index()
    assert scores(folder) == [0.33, 0.5]


def test_a_warning_about_the_rows_is_given_every_time(folder, caplog):
    with rows_file(folder).open("a") as file:
        file.write(json.dumps({"record": "new_kind", "format": 2}) + "\n")
    Records(folder).save_index()
    caplog.clear()
    Records(folder)
    assert "'new_kind', which are left out" in caplog.text


def test_the_calls_of_format_1_can_be_read_after_a_report():
    folder = Path(shutil.copytree(FORMATS / "1-agent", "old"))
    write_reports(evalcore.load(folder))
    records = Records(folder)
    assert [call.id for call in records.read_calls(records.calls)] == list(records.calls)


def test_a_number_that_it_cannot_hold_costs_no_report():
    folder = write_sweep([Cell("a", [Run(1, details={"size": 10**30})])])
    write_reports(evalcore.load(folder))
    assert (folder / "report.html").exists()
    assert evalcore.load(folder).judged("exact")["size"].tolist() == [10**30]


def test_a_small_folder_gets_none(monkeypatch):
    monkeypatch.setattr(saved_index, "MIN_CALLS", 3)
    folder = write_sweep([Cell("a", [1])])
    write_reports(evalcore.load(folder))
    assert not (folder / ".index").exists()
