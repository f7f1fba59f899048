import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from tests.plugins.judges.grading import grade, judge

pytestmark = pytest.mark.usefixtures("no_reports")

GOLD = [
    {"name": "Acme, Inc.", "domain": "www.acme.example", "aliases": ["Acme Robotics"]},
    {"name": "Birch Labs", "domain": "birch.example", "aliases": []},
    {"name": "Cedar", "domain": "", "aliases": []},
]


def scores(answer):
    result = grade(judge("entities"), answer, expected={"entities": GOLD})
    return result.scores["precision"], result.scores["recall"], result.score, result.scores["exact_set"]


@pytest.mark.parametrize(
    "answer",
    [
        "Acme (acme.example)\nBirch Labs (birch.example)\nCedar (cedar.example)",
        "These fit:\n\n1. **Acme Robotics** - arms\n2. BL (https://www.birch.example/a)\n3. Cedar Ltd\nDone.",
        "Acme, Inc., Birch Labs (UK, birch.example), and Cedar",
        '```json\n{"companies": [{"domain": "ACME.example"}, {"name": "birch labs"}, "Cedar"]}\n```',
        "Acme\nacme.example\nBirch Labs\nCedar\nCedar",
    ],
)
def test_a_full_list_is_read_in_any_usual_form(answer):
    assert scores(answer) == (1, 1, 1, 1)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Acme\nDune\nElm\nElm", (1 / 4, 1 / 3, 2 / 7, 0)),
        ("Birch Labs", (1, 1 / 3, 1 / 2, 0)),
        ("Birch (notbirch.example)", (0, 0, 0, 0)),
        ("Cedar (birch.example)\nBirch Labs", (1, 1 / 3, 1 / 2, 0)),  # the domain decides
        ("", (0, 0, 0, 0)),
    ],
)
def test_partial_lists(answer, expected):
    assert scores(answer) == pytest.approx(expected)


@given(st.text(alphabet='Cedar[]{}",:;()-*.\n 1', max_size=40))
def test_any_reply_gets_an_f1_that_fits_its_precision_and_recall(answer):
    precision, recall, f1, _ = scores(answer)
    assert f1 == pytest.approx(2 * precision * recall / (precision + recall) if recall else 0)


def test_multihop_cases_run_and_f1_is_the_mean_over_questions(exa, openai):
    cases = [
        {"case_key": 1, "question": "Which make arms?", "constraints": ["robots"], "gold": GOLD},
        {"case_key": 2, "question": "Which are trees?", "gold": [{"entity_key": "c", "name": "Cedar"}]},
    ]
    Path("cases.json").write_text(json.dumps({"content_sha256": "0", "cases": cases}))
    openai.reply = lambda messages, tools: "Cedar" if "arms" in messages[1]["content"] else "Cedar\nDune"

    sweep = evalcore.run(["vendor=exa", "dataset=multihop", "dataset.path=cases.json", "model.client=http"])

    (cell,) = sweep.summary.to_dict("records")
    assert (cell["precision"], cell["recall"]) == pytest.approx((3 / 4, 2 / 3))
    assert cell["score"] == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert not any("Birch" in json.dumps(request.json) for request in openai.requests)


def test_a_broken_multihop_case_is_named(cli):
    Path("cases.json").write_text(json.dumps({"cases": [{"case_key": "a", "question": "Q?", "gold": [{}]}]}))
    result = cli("tasks", "dataset=multihop", "dataset.path=cases.json")
    assert result.code == 2
    assert "case 1 has no valid `gold.0.name`" in result.err
