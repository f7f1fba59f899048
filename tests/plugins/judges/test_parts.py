import json

import pytest

from tests.plugins.judges.grading import grade, judge


def marks(found, extra=()):
    parts = [{"part": f"p{number}", "found": is_found} for number, is_found in enumerate(found)]
    return json.dumps({"parts": parts, "extra": list(extra)})


def graded(reply, gold="red, green and blue"):
    return grade(judge("parts"), "red", reply=lambda prompt: reply, gold=gold)


@pytest.mark.parametrize(
    ("found", "extra", "f1", "precision", "recall", "fully_correct"),
    [
        ([True, True, True], [], 1, 1, 1, 1),
        ([True, True, False], [], 0.8, 1, 2 / 3, 0),
        ([True, True, True], ["x"], 6 / 7, 0.75, 1, 0),
        ([True, False, False, False], ["x", "y", "x"], 2 / 7, 1 / 3, 0.25, 0),
        ([False], ["x"], 0, 0, 0, 0),
        ([False, False], [], 0, 0, 0, 0),
    ],
)
def test_worked_cases(found, extra, f1, precision, recall, fully_correct):
    result = graded(marks(found, extra))
    assert result.score == pytest.approx(f1)
    assert result.scores == pytest.approx(
        {"precision": precision, "recall": recall, "fully_correct": fully_correct}
    )


def test_a_reply_may_be_fenced_and_the_reason_names_what_went_wrong():
    reply = f"<think>{{hm}}</think>```json\n{marks([True, False], ['pink'])}\n```"
    assert graded(reply).reason == "Found 1 of 2. Missed: p1. Not in the gold: pink."


@pytest.mark.parametrize("reply", ["", "CORRECT", "{}", marks([]), marks(["no"]), marks([True]) * 2])
def test_a_doubtful_reply_is_no_grade(reply):
    with pytest.raises(ValueError):
        graded(reply)


def test_a_list_of_answers_fixes_the_parts():
    assert graded(marks([True, False]), gold=["red", "green"]).score == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="expected 2 parts"):
        graded(marks([True]), gold=["red", "green"])


def test_an_empty_answer_costs_no_call():
    result = grade(judge("parts"), " ", gold="red")
    assert (result.score, set(result.scores.values())) == (0, {0})
