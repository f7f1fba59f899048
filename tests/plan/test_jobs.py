"""Which trials are made, in what order, and which are made again."""

from collections import Counter
from pathlib import Path

import pytest

import evalcore
from evalcore.plan.jobs import in_rounds, pending
from evalcore.plan.planning import make_plan
from evalcore.plan.remaining import remaining_work
from tests.emulators.server import Raw
from tests.scenarios import QUICK, number, row, stored_records

pytestmark = pytest.mark.usefixtures("no_reports")

GATEWAY = """
backend: http
price: {{search: 0}}
base_url: {url}
api_key_env: EXA_API_KEY
request_headers: {{x-api-key: $key}}
faults: {{504: timeout}}
endpoints:
  search: {{url: /search, request: {{query: $query}}, hits: results}}
"""


def test_no_cell_always_goes_first_in_its_round(questions):
    plan = make_plan([*questions(90), *QUICK, "vendor=exa,tavily,linkup"])
    store = stored_records(Path("sweep"))
    rounds = in_rounds(pending(plan, store), plan, store)
    assert all(len(jobs) == 3 and len({job.task.id for job in jobs}) == 1 for jobs in rounds)
    firsts = Counter(jobs[0].cell.backend.name for jobs in rounds)
    assert len(firsts) == 3
    assert min(firsts.values()) >= 15


DATASET = """# @package _global_
defaults: [{{override /judge: {judge}}}]
dataset: {{loader: file, path: questions.jsonl, sample: {sample}}}
"""


def test_a_trial_that_two_datasets_share_is_priced_once_and_with_the_judges_of_both(questions):
    questions(3)
    Path("conf/dataset").mkdir(parents=True)
    Path("conf/dataset/free.yaml").write_text(DATASET.format(judge="exact", sample=2))
    Path("conf/dataset/paid.yaml").write_text(DATASET.format(judge="simpleqa", sample=3))
    both, paid = (
        remaining_work(make_plan([f"dataset={names}", "vendor=exa", "solver=direct"]), Path("sweep"))
        for names in ("free,paid", "paid")
    )
    assert sorted(len(job.verdicts) for job in both.jobs) == [1, 2, 2]
    assert both.cost.expected == pytest.approx(paid.cost.expected)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_redo_runs_again_only_what_the_vendor_failed(cli, exa, openai, questions, workers):
    exa.sabotage = lambda request: Raw(500) if number(request) == 1 else None
    cli(*questions(4), *QUICK, "vendor=exa")
    exa.sabotage = lambda request: None
    exa.requests.clear()
    assert (cli("resume", "sweep").code, row()["score"], exa.requests) == (0, 0.75, [])

    assert cli("resume", "sweep", "redo=vendor_errors", f"workers={workers}").code == 0
    assert ([number(request) for request in exa.requests], row()["score"]) == ([1], 1)


def test_redo_applies_to_one_command(cli, exa, openai, questions):
    exa.sabotage = lambda request: Raw(500) if number(request) == 1 else None
    cli(*questions(2), *QUICK, "vendor=exa")
    cli("resume", "sweep", "redo=vendor_errors")
    exa.requests.clear()
    assert (cli("resume", "sweep").code, exa.requests) == (0, [])
    assert "Use resume" in cli("rejudge", "sweep", "redo=vendor_errors").err
    assert "'vendor_errors'" in cli("resume", "sweep", "redo=all").err


@pytest.fixture
def timed_out(cli, exa, openai, questions):
    """A sweep in which one search got a quick 504, which its vendor's preset calls a timeout."""
    Path("conf/vendor").mkdir(parents=True)
    Path("conf/vendor/gateway.yaml").write_text(GATEWAY.format(url=exa.url))
    exa.sabotage = lambda request: Raw(504) if number(request) == 1 else None
    cli(*questions(3), *QUICK, "vendor=gateway")
    assert evalcore.load("sweep").trials.status.tolist() == ["ok", "vendor_error", "ok"]
    exa.sabotage = lambda request: None
    exa.requests.clear()


def test_a_timeout_is_run_again_only_under_a_longer_deadline(cli, timed_out, exa):
    for overrides in ([], ["vendor.timeout_s=30"], ["vendor.timeout_s=60"]):
        assert (cli("resume", "sweep", *overrides).code, exa.requests) == (0, [])
    assert cli("resume", "sweep", "vendor.timeout_s=61").code == 0
    assert ([number(request) for request in exa.requests], row()["score"]) == ([1], 1)
