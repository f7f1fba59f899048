import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

import evalcore
from tests.emulators.server import Raw
from tests.folders import Cell, Run, read_csv, task, write_sweep
from tests.scenarios import QUICK, number, queries

WEEK_S = 7 * 24 * 3600
RIGHT = [1] * 20
WORKFLOW = Path(__file__).parents[3] / "examples" / "weekly_watch.yml"


def weeks(*sweeps):
    return [write_sweep(cells, f"w{week}", at=week * WEEK_S) for week, cells in enumerate(sweeps, 1)]


def column(name):
    return [row[name] for row in read_csv("outputs/trend/trend.csv")]


def test_sweeps_are_ordered_by_when_they_ran_and_each_has_its_own_figures(cli):
    write_sweep([Cell("a", [1, 0] * 10, latency_ms=1200, search_usd=None)], "first", at=2 * WEEK_S)
    write_sweep([Cell("a", RIGHT)], "second", at=WEEK_S)
    result = cli("trend", "first", "second")
    assert result.code == 0 and "p50 wait rose from 200 ms to 1,200 ms" in result.out
    assert re.search(r"second +1970-01-08 +20 +100.0% +200 ms +200 ms +0.0% +\$5.00 +\$6.00", result.out)
    assert (column("sweep"), column("score")) == (["second", "first"], ["1.0", "0.5"])
    assert column("cost_per_1000_tasks_usd") == ["6.0", ""]
    assert column("note") == ["", "the price of search is unknown"]
    assert "Worse than before: a in score and latency." in Path("outputs/trend/trend.html").read_text()


def test_scores_are_never_compared_on_other_gold(cli):
    other_gold = [task(n, gold=("old",)) for n in range(20)]
    folders = weeks([Cell("a", RIGHT, tasks=other_gold)], [Cell("a", [0] * 20)], [Cell("a", [0] * 20)])
    result = cli("trend", *folders, "--fail-on", "score")
    assert result.code == 0 and re.search(r"a +20 +0.0% +0.0% +\+0.0", result.out)
    assert "For the score of a, Before leaves out w1." in result.out
    assert column("note") == ["it had other gold", "", ""]
    assert Path("outputs/trend/trend.html").read_text().count('<circle class="apart"') == 1


def test_win_rates_against_other_opponents_are_not_compared(cli):
    folders = weeks([Cell("a", [1])], [Cell("a", [0])])
    for folder in folders:
        manifest = json.loads((folder / "sweep.json").read_text())
        (cell,) = manifest["cells"]
        cell["judges"][0]["pairing"] = {"cells": [cell["id"]], "key": folder.name}
        (folder / "sweep.json").write_text(json.dumps(manifest))
    result = cli("compare", *folders, "--fail-on", "score")
    assert result.code == 1 and "different opponents" in result.out
    assert "-100.0" not in result.out and "Flipped" not in result.out


def test_a_change_of_config_is_named(cli):
    result = cli("trend", *weeks([Cell("a", [1], model="old")], [Cell("a", [1])]))
    assert "a had another config in w1" in result.out and column("note")[0] == "it differed in model.name"


def test_an_unfinished_week_is_left_out_unless_it_is_the_latest(cli):
    unfinished = Cell("a", [1, Run(status="missing")] * 10, latency_ms=9000)
    first, second, third = weeks([Cell("a", RIGHT)], [unfinished], [Cell("a", RIGHT, latency_ms=1200)])
    assert "from 200 ms to 1,200 ms" in cli("trend", first, second, third).out
    result = cli("trend", first, second, "--fail-on", "cost")
    assert result.code == 1 and "it is incomplete in w2" in result.out


def test_cells_that_come_and_go_keep_their_history(cli):
    a, b, c = (Cell(name, [1]) for name in "abc")
    result = cli("trend", *weeks([a, b], [b, a], [c, a]))
    assert list(map("".join, zip(column("cell"), column("sweep"), strict=True))) == [
        *["cw3", "aw1", "aw2", "aw3", "bw1", "bw2"]
    ]
    assert "Only in the latest sweep, so not compared: c." in result.out
    assert "Not in the latest sweep, so not compared: b." in result.out


@pytest.mark.parametrize("earlier", [[], [[Cell("b", [1]), Cell("c", [1])]]])
def test_a_gate_with_nothing_to_compare_fails(cli, earlier):
    result = cli("trend", *weeks(*earlier, [Cell("a", [1])]), "--fail-on", "score,cost")
    assert result.code == 1 and result.out.count("nothing to compare") == 2


def test_a_sweep_counts_once_and_a_glob_may_bring_other_things(cli):
    write_sweep([Cell("a", [1])], "outputs/one")
    Path("outputs/README.md").touch()
    assert cli("trend", "outputs/one", "outputs/README.md", "outputs/trend").code == 0
    for arguments, message in [
        (["outputs/one"], "are the same sweep"),
        (["outputs/two"], "not a sweep's folder"),
        (["--out", "outputs/README.md"], "Choose another --out"),
    ]:
        result = cli("trend", "outputs/one", *arguments)
        assert result.code == 2 and message in result.err


def test_names_stay_text_and_no_question_is_written(cli):
    label = "=1+<img src=x>"
    result = cli("trend", *weeks(*[[Cell("a", [score], label=label, private=True)] for score in (1, 0)]))
    page = Path("outputs/trend/trend.html").read_text()
    assert "&lt;img" in page and not re.search("<img|<script|https?:", page)
    assert column("cell") == [f"'{label}"] * 2
    assert "Question" not in page + result.out


@pytest.mark.slow
def test_a_slow_slide_through_the_engine(cli, exa, openai, questions):
    """Three more tasks are lost each week, and the price rises by 8%."""
    overrides = ["vendor=exa", "solver=rag", "budget=search_only", *QUICK, *questions(12)[:-1]]
    openai.reply = lambda messages, tools: "50" if "50 items" in str(messages) else "7"
    folders = [f"week{week}" for week in range(4)]
    for week, folder in enumerate(folders):

        def reply(request, week=week):
            text = "Sold out." if number(request) < 3 * week else "It holds 50 items."
            hit = {"url": "https://example.com", "title": "Widgets", "highlights": [text]}
            return {"results": [hit], "costDollars": {"total": 0.007 * 1.08**week}}

        exa.sabotage = reply
        evalcore.run([*overrides, f"out={folder}"])
    assert cli("compare", *folders[-2:], "--fail-on", "score,cost").code == 0
    result = cli("trend", *folders, "--fail-on", "score,errors,cost")
    assert result.code == 1
    assert "Passed on errors.\nFailed on score: worse in exa_auto.\nFailed on cost: worse" in result.out
    assert column("score") == ["1.0", "0.75", "0.5", "0.25"]

    evalcore.run([*overrides, "reuse=week0", "out=borrowed"])
    result = cli("trend", "week3", "borrowed", "--fail-on", "score")
    assert result.code == 1 and "it reused older searches in borrowed" in result.out


@pytest.mark.usefixtures("no_reports")
def test_the_weekly_workflows_commands_run(cli, exa, openai):
    steps = yaml.safe_load(WORKFLOW.read_text(encoding="utf-8"))["jobs"]["watch"]["steps"]
    sweep, gate, first_week = re.findall(r"^ *evalcore (.*)", "".join(s.get("run", "") for s in steps), re.M)
    rows = [f"How many items fit widget {n}?,50" for n in range(8)]
    Path("questions.csv").write_text("\n".join(["question,answer", *rows]))
    openai.reply = lambda messages, tools: "50"

    def run(command, *more, day=""):
        folders = " ".join(map(str, Path().glob("sweeps/*")))
        return cli(*shlex.split(command.replace("$(date -u +%F)", day).replace("sweeps/*", folders)), *more)

    quick = ["vendor.rps=null", "backoff_s=0.01", "model.client=http", "judge=exact"]
    assert run(sweep, *quick, day="2030-01-07").code == 0
    assert run(first_week).code == 0
    exa.sabotage = lambda request: Raw(500) if queries(exa).count(request.json["query"]) == 2 else None
    assert run(sweep, *quick, day="2030-01-14").code == 0
    result = run(gate)
    assert result.code == 1 and "Failed on errors: worse in exa_auto." in result.out
    assert [row["error_rate"] for row in read_csv("trend/trend.csv")] == ["0.0", "1.0"]
    assert Path("trend/trend.html").is_file()
