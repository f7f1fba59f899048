import json
import os

import pytest

from tests.emulators.braintrust import Braintrust


@pytest.fixture
def braintrust(serve):
    return serve(Braintrust())


def row(number, **fields):
    usual = {
        "input": f"Question {number}?",
        "expected": f"Answer {number}",
        "metadata": None,
        "_xact_id": "1",
    }
    return {"id": f"r{number}", "created": f"2026-01-{number + 1:02d}T00:00:00Z", **usual, **fields}


def tasks(cli, *overrides):
    result = cli("tasks", "dataset=braintrust", "dataset.title=support", *overrides)
    assert result.code == 0, result.err
    return [json.loads(line) for line in result.out.splitlines()]


def test_every_page_is_read_and_an_edited_row_counts_once(braintrust, cli):
    edited = row(2, expected="Corrected")
    braintrust.datasets["desk", "support"] = [edited, *(row(number) for number in reversed(range(8)))]
    found = tasks(cli)
    assert [task["id"] for task in found] == [f"r{number}" for number in range(8)]
    assert found[2] == {"id": "r2", "question": "Question 2?", "gold": ["Corrected"], "metadata": {}}


def test_questions_answers_and_metadata_are_found_inside_objects(braintrust, cli):
    fields = {"input": {"question": "Why?"}, "expected": {"answer": 42}, "metadata": {"topic": "life"}}
    braintrust.datasets["desk", "support"] = [row(0, **fields)]
    assert tasks(cli) == [{"id": "r0", "question": "Why?", "gold": ["42"], "metadata": {"topic": "life"}}]


def test_the_project_settles_which_dataset_is_meant(braintrust, cli):
    braintrust.datasets = {("desk", "support"): [row(0)], ("shop", "support"): [row(1)]}
    assert "dataset.project=" in cli("tasks", "dataset=braintrust", "dataset.title=support").err
    assert [task["id"] for task in tasks(cli, "dataset.project=shop")] == ["r1"]


@pytest.mark.parametrize(
    ("title", "key", "said"),
    [
        ("null", Braintrust.key, "dataset.title="),
        ("suport", Braintrust.key, "no dataset 'suport'"),
        ("empty", Braintrust.key, "no rows"),
        ("support", "sk-wrong-0123456789", "Check BRAINTRUST_API_KEY"),
        ("support", "", "BRAINTRUST_API_KEY"),
    ],
)
def test_refusals(braintrust, cli, title, key, said):
    braintrust.datasets = {("desk", "support"): [row(0)], ("desk", "empty"): []}
    os.environ["BRAINTRUST_API_KEY"] = key
    result = cli("tasks", "dataset=braintrust", f"dataset.title={title}")
    assert (result.code, result.out) == (2, "")
    assert said in " ".join(result.err.split())


def test_pages_that_never_end_are_refused(braintrust, cli):
    braintrust.datasets["desk", "support"] = [row(0)]
    braintrust.sabotage = lambda request: {"events": [], "cursor": "1"} if "fetch" in request.path else None
    assert cli("tasks", "dataset=braintrust", "dataset.title=support").code == 2
