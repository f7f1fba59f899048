"""A judge of pairs through the real engine. Each vendor's one hit states its quality, for the judge."""

import random
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalcore
from evalcore import Refusal
from evalcore.plan.planning import resume_plan
from evalcore.plan.remaining import remaining_work
from evalcore.report.findings.analysis import Findings
from tests.conftest import ROOT
from tests.emulators.braintrust import Braintrust
from tests.emulators.brave import Brave
from tests.emulators.exa import Exa
from tests.emulators.openai import error
from tests.emulators.serper import Serper
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import Page
from tests.scenarios import number, start, wait_until

pytestmark = pytest.mark.usefixtures("no_reports")

JUDGE = ["judge=preference", "judge.model=gpt-4.1", "judge.model.client=http", "solver=retrieve"]
QUICK = [*JUDGE, "max_lag_ms=null"]
QUALITY = {"exa": 8, "tavily": 6, "brave_web": 4, "serper": 2}


def finds(text):
    return lambda query: [Page("https://example.com/a", "A page", text)]


def by_quality(messages, tools):
    first, second = map(int, re.findall(r"quality (\d+)", messages[0]["content"]))
    if first == second:
        return "Much the same.\nTIE"
    return f"It has {max(first, second)}.\n{'FIRST' if first > second else 'SECOND'}"


@pytest.fixture
def vendors(serve, openai):
    openai.reply = by_quality
    emulators = dict(zip(QUALITY, map(serve, (Exa(), Tavily(), Brave(), Serper())), strict=True))
    for name, emulator in emulators.items():
        emulator.search = finds(f"Of quality {QUALITY[name]}.")
    return emulators


def run(names, *overrides):
    return evalcore.run(["-m", f"vendor={names}", *QUICK, *overrides])


def scores(folder="sweep"):
    summary = evalcore.load(folder).summary
    return dict(zip(summary.vendor.str.replace("_auto|_fast", "", regex=True), summary.score, strict=True))


def test_three_cells_meet_in_every_pair_and_both_orders_blind(vendors, openai, questions, cli):
    sweep = run("exa,tavily,brave_web", *questions(4), "concurrency=1")

    assert scores() == {"exa": 1, "tavily": 0.5, "brave_web": 0}
    assert len(openai.requests) == 4 * 6
    assert sweep.summary.judge_cost_usd.sum() == pytest.approx(openai.billed_usd)
    assert not any(re.search("exa\\b|tavily|brave", str(request.json), re.I) for request in openai.requests)
    reason = sweep.trials[sweep.trials.vendor == "brave_web"].reason.iloc[0]
    assert "Against exa_auto, shown second, it lost. It has 8." in reason
    assert "Nothing was run" in cli("resume", "sweep").err


def test_an_added_vendor_pays_only_for_its_own_pairs_and_changes_every_score(vendors, openai, questions, cli):
    run("exa,tavily", *questions(5))
    shutil.copytree("sweep", "before")
    assert scores() == {"exa": 1, "tavily": 0}
    paid = len(openai.requests)

    assert cli("resume", "sweep", "vendor=brave_web", "vendor.rps=null").code == 0
    assert scores() == {"exa": 1, "tavily": 0.5, "brave_web": 0}
    assert len(openai.requests) - paid == 5 * 4
    assert len(vendors["exa"].requests) == 5
    assert "different opponents" in " ".join(cli("compare", "before", "sweep").out.split())


@pytest.mark.opt_in
def test_scores_against_the_old_cells_are_gone_even_if_the_new_pairs_cannot_be_judged(
    vendors, openai, questions, cli
):
    run("exa,tavily", *questions(3))
    openai.reply = lambda messages, tools: error(401, "invalid_api_key")
    cli("resume", "sweep", "vendor=brave_web", "vendor.rps=null")
    assert evalcore.load("sweep").summary.score.isna().all()


def test_four_cells_meet_in_a_ring(vendors, openai, questions):
    run("exa,tavily,brave_web,serper", *questions(12))
    found = scores()
    assert len(openai.requests) == 12 * 8
    assert (found["exa"], found["serper"]) == (1, 0)
    assert sum(found.values()) == pytest.approx(2)
    assert 0 < found["brave_web"] < found["tavily"] < 1


def test_identical_sides_tie_and_an_empty_one_loses_with_no_call(vendors, openai, questions):
    vendors["tavily"].search = lambda query: [] if "widget 0" in query else vendors["exa"].search(query)
    run("exa,tavily", *questions(4))
    assert scores() == {"exa": 2.5 / 4, "tavily": 1.5 / 4}
    assert not openai.requests


def test_one_order_alone_gives_no_score_and_is_not_paid_for_again(vendors, openai, questions, cli):
    def unreadable_second_time(messages, tools):
        return by_quality(messages, tools) if len(openai.requests) == 1 else "I like both."

    openai.reply = unreadable_second_time
    sweep = run("exa,tavily", *questions(1))
    assert list(sweep.trials.status) == ["unscored", "unscored"]

    openai.reply = by_quality
    paid = len(openai.requests)
    assert cli("resume", "sweep").code == 0
    assert scores() == {"exa": 1, "tavily": 0}
    assert len(openai.requests) - paid == 1


def test_a_trial_that_is_redone_outdates_its_opponents_scores(vendors, questions, cli):
    good = vendors["exa"].search
    vendors["exa"].search = lambda query: [] if "widget 0" in query else good(query)
    run("exa,tavily", *questions(4))
    assert scores() == {"exa": 0.75, "tavily": 0.25}

    vendors["exa"].search = good
    assert cli("resume", "sweep", "redo=vendor_errors").code == 0
    assert scores() == {"exa": 1, "tavily": 0}


@pytest.mark.opt_in
def test_a_vendor_that_is_stopped_leaves_nobody_waiting_and_loses_no_search(vendors, questions, cli):
    route = vendors["tavily"].route
    vendors["tavily"].route = lambda request: Raw(401, {"detail": {"error": "Unauthorized"}})
    assert not run("exa,tavily", *questions(20)).complete

    vendors["tavily"].route = route
    assert cli("resume", "sweep").code == 0
    assert scores() == {"exa": 1, "tavily": 0}
    assert len(vendors["exa"].requests) == 20


def test_wins_over_a_vendor_in_trouble_put_the_verdict_in_doubt(vendors, questions):
    """With the opponent's side of the range alone, the gap could not fall below 30 points."""
    poor = vendors["tavily"].search
    vendors["tavily"].search = lambda query: [] if int(re.findall(r"\d+", query)[0]) % 2 else poor(query)
    sweep = run("exa,tavily", *questions(40))
    assert list(sweep.comparisons.caveat) == ["in doubt"]


def test_the_ceiling_holds_and_the_run_can_be_finished(vendors, openai, questions, cli):
    sweep = run("exa,tavily", *questions(20), "max_cost_usd=0.2")
    assert 0.1 < sweep.calls.cost_usd.sum() <= 0.2
    assert sweep.summary.scored[0] >= len(vendors["exa"].requests) - 1

    assert cli("resume", "sweep", "max_cost_usd=5").code == 0
    assert len(openai.requests) == 40


def test_rejudge_compares_stored_trials_by_your_own_criteria(vendors, openai, questions, cli):
    evalcore.run(["-m", "vendor=exa,tavily", "solver=retrieve", "judge=answer_recall", *questions(2)])
    Path("mine.txt").write_text("Official pages cost $first nothing.")
    assert cli("rejudge", "sweep", *JUDGE[:3], "judge.criteria=mine.txt").code == 0
    assert scores() == {"exa": 1, "tavily": 0}
    assert len(vendors["exa"].requests) == 2
    assert all("Official pages cost $first nothing." in str(request.json) for request in openai.requests)


def test_cells_that_cannot_be_compared_are_refused_before_any_spend(vendors, questions, cli):
    with pytest.raises(Refusal, match="compares cells with each other"):
        run("exa", *questions(4))
    assert not vendors["exa"].requests

    run("exa,tavily", *questions(4), "limit=2")
    assert "same tasks and repeats" in cli("resume", "sweep", "vendor=brave_web", "limit=4").err
    assert not vendors["brave_web"].requests


@pytest.mark.slow
def test_a_races_anchor_goes_on_answering_after_it_is_dropped(vendors, openai, questions):
    def sometimes_worse(name):
        return lambda query: finds(f"Of quality {9 if random.Random(name + query).random() < 0.9 else 1}.")(
            query
        )

    for name in ("exa", "tavily"):
        vendors[name].search = sometimes_worse(name)
    sweep = run("serper,exa,tavily", *questions(70), "race=best", "limit=null")

    anchor, *others = sweep.summary.to_dict("records")
    assert (anchor["race_status"], anchor["score"]) == ("dropped", 0.5)
    assert anchor["tasks_with_score"] < 70
    assert [other["tasks_with_score"] for other in others] == [70, 70]
    assert len(vendors["serper"].requests) == 70
    judged = sweep.calls.query("account == 'judge'")
    assert (len(judged), len(openai.requests)) == (70 * 4, len({str(each.json) for each in openai.requests}))


def test_a_vendor_that_never_worked_can_be_left_out(vendors, openai, questions, cli):
    vendors["brave_web"].route = lambda request: Raw(401, {})
    vendors["tavily"].sabotage = lambda request: Raw(400, {}) if number(request) == 0 else None
    sweep = run("exa,tavily,brave_web", *questions(3))
    assert sweep.summary.score.isna().all()
    assert re.search("tavily_fast.* were not measured: brave_web refused", sweep.decision.text)
    assert any("-m vendor=A,B" in note for note in Findings(sweep).notes)

    assert "left out of the pairs: brave_web" in cli("resume", "sweep", "-m", "vendor=exa,tavily").err
    assert (scores()["exa"], scores()["tavily"]) == (1, 0)
    assert len(vendors["exa"].requests) == 3


@pytest.mark.parametrize("race", ["null", pytest.param("best", marks=pytest.mark.opt_in)])
def test_a_judge_that_always_prefers_the_first_picks_nobody(race, vendors, openai, questions):
    openai.reply = lambda messages, tools: "FIRST"
    findings = Findings(run("exa,tavily", *questions(20), f"race={race}", "margin=0.5"))
    assert scores() == {"exa": 0.5, "tavily": 0.5}
    assert "may be broken" in findings.sweep.decision.text
    assert not findings.sweep.decision.is_established
    assert "saw first won 100% of the time" in findings.warnings[0]


def test_the_plan_prices_both_orders_of_each_pair_that_is_left(vendors, openai, questions):
    run("exa,tavily,brave_web", *questions(6), "limit=3")
    spent_usd = evalcore.load("sweep").calls.cost_usd.sum()
    assert remaining_work(resume_plan(Path("sweep"), ["limit=6"]), Path("sweep")).cost.expected == (
        pytest.approx(spent_usd)
    )


def test_braintrust_gets_each_win_rate_and_each_judges_call_once(vendors, serve, openai, questions, cli):
    braintrust = serve(Braintrust())
    run("exa,tavily,brave_web", *questions(2), "braintrust.enabled=false")
    assert cli("push", "sweep").code == 0
    assert braintrust.mean(braintrust.experiment("tavily_fast")) == 0.5
    assert len(braintrust.spans(kind="llm")) == len(openai.requests) == 12


def test_labels_neither_check_nor_correct_a_win_rate(vendors, openai, questions, cli):
    openai.reply = lambda messages, tools: "FIRST" if "<first>" in str(messages) else str(messages[-1])[-60:]
    answering = ["solver=rag", "model.client=http", "judge=contains", "max_lag_ms=null"]
    evalcore.run(["-m", "vendor=exa,tavily", *answering, *questions(3)])
    assert cli("label", "sweep").code == 0
    sheet = pd.read_csv("sweep/labels.csv").assign(label="y")
    sheet.to_csv("filled.csv", index=False)
    assert cli("label", "sweep", "--read", "filled.csv").code == 0
    assert list(evalcore.load("sweep").summary.corrected_score) == [1, 1]

    assert cli("rejudge", "sweep", *JUDGE[:3]).code == 0
    sweep = evalcore.load("sweep")
    assert sweep.summary.corrected_score.isna().all()
    assert not any("void" in note for note in Findings(sweep).notes)
    assert "are win rates" in cli("label", "sweep").err


@pytest.mark.opt_in
def test_the_manuals_own_judge_needs_no_model(vendors, openai, questions, monkeypatch):
    Path("plugins").mkdir()
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/reference/preference.md").read_text())
    Path("plugins/names_source.py").write_text(example)
    shutil.copy(ROOT / "examples/plugins/top_hit.py", "plugins")
    vendors["exa"].search = finds("It is 50, says http://example.com/a.")
    monkeypatch.delenv("OPENAI_API_KEY")
    evalcore.run(["-m", "vendor=exa,tavily", "solver=top_hit", "judge=names_source", *questions(1)])
    assert scores() == {"exa": 1, "tavily": 0}


@pytest.mark.opt_in
def test_a_killed_run_is_finished_by_workers_and_pays_for_no_stored_call_again(
    vendors, openai, questions, cli
):
    process = start("-m", "vendor=exa,tavily,brave_web", *QUICK, *questions(40), "concurrency=4")
    wait_until(lambda: len(openai.requests) > 50)
    process.kill()
    process.communicate()

    assert cli("resume", "sweep", "workers=2").code == 0
    assert scores() == {"exa": 1, "tavily": 0.5, "brave_web": 0}
    assert evalcore.load("sweep").calls.kind.value_counts().to_dict() == {"chat": 240, "search": 120}
    assert len(openai.requests) <= 240 + 4


@pytest.mark.reports
@pytest.mark.slow
def test_a_log_of_bare_queries_goes_to_a_decision_with_one_command(vendors, openai, cli):
    queries = [f"widget {n} capacity" for n in range(120)]
    queries += (
        ["reset my password"] * 20 + [""] * 7 + [f"error {n} " + "stack frame " * 400 for n in range(3)]
    )
    random.Random(0).shuffle(queries)
    Path("queries.txt").write_text("\n".join(queries))

    dataset = ["dataset=file", "dataset.path=queries.txt", "vendor.rps=null", "out=sweep"]
    result = cli("-m", "vendor=exa,tavily,brave_web", *dataset, *QUICK)

    assert result.code == 0
    sweep = evalcore.load("sweep")
    assert list(sweep.summary.tasks_with_score) == [124] * 3
    assert list(sweep.comparisons.verdict) == ["better"] * 3
    page = re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", " ", Path("sweep/report.html").read_text())
    assert "a win rate of 100%" in result.out
    for text in (cli("report", "sweep", "--verbose").out, Path("sweep/report.md").read_text(), page):
        text = " ".join(text.split())
        assert re.search("exa_auto[^.]* a win rate of 100%", text)
        for measure in ("side shown first", "two orders name opposite winners", "At equal length"):
            assert measure in text
        assert not re.findall(r"(?i).{20}\b(?:right|wrong|correct|misses)\b", text)
