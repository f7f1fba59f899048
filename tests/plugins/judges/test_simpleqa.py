import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from tests.emulators.openai import text_of
from tests.plugins.judges.grading import grade, judge

pytestmark = pytest.mark.usefixtures("no_reports")

DIRECT = ["vendor=exa", "solver=direct", "judge=simpleqa", "judge.model.client=http"]


def graded(reply):
    return grade(judge("simpleqa"), "50", reply=lambda prompt: reply, gold=["50"]).details["grade"]


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("INCORRECT", "INCORRECT"),
        ("NOT_ATTEMPTED", "NOT_ATTEMPTED"),
        ("Answer: B", "INCORRECT"),
        ("correct", "CORRECT"),
        ("A", "CORRECT"),
        ("(C)", "NOT_ATTEMPTED"),
        ("**Grade:** Not attempted.", "NOT_ATTEMPTED"),
        ("INCORRECT\n\nThe correct figure is 40.", "INCORRECT"),
        ("<think>CORRECT? No.</think>\nINCORRECT", "INCORRECT"),
    ],
)
def test_a_verdict_is_read_whole(reply, verdict):
    assert graded(reply) == verdict


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Not correct",
        "A fine answer",
        "CORRECT or INCORRECT",
        "A\nB",
        "CORRECT\nNo, INCORRECT.",
        "CORRECT?",
    ],
)
def test_a_doubtful_reply_is_no_verdict(reply):
    with pytest.raises(ValueError, match="expected one of"):
        graded(reply)


@given(st.lists(st.sampled_from(["CORRECT", "incorrect", "not", "A", "so", "\n", "*", ":"]), max_size=6))
def test_a_reply_that_says_incorrect_in_capitals_never_passes(parts):
    try:
        verdict = graded(" ".join([*parts[:3], "INCORRECT", *parts[3:]]))
    except ValueError:
        return
    assert verdict == "INCORRECT"


def test_an_empty_answer_is_not_attempted_and_costs_nothing():
    assert grade(judge("simpleqa"), " \n", gold=["50"]).details == {"grade": "NOT_ATTEMPTED"}


def test_the_grader_sees_every_accepted_answer():
    def reply(prompt):
        return "CORRECT" if "<accepted>50</accepted>\n<accepted>fifty</accepted>" in prompt else "INCORRECT"

    assert grade(judge("simpleqa"), "50", reply=reply, gold=["50", "fifty"]).score == 1


def test_one_right_and_one_wrong_answer_score_one_of_two(exa, openai, questions):
    exa.answer = lambda question: "50" if "widget 0" in question else "60"
    openai.reply = lambda messages, tools: "CORRECT" if "<answer>50<" in text_of(messages) else "INCORRECT"

    trials = evalcore.run([*DIRECT, *questions(2)]).trials

    assert dict(zip(trials["task_id"], trials["score"], strict=True)) == {"t0": 1, "t1": 0}


def test_an_unreadable_reply_is_retried_then_unscored_then_judged_with_no_new_search(
    exa, openai, questions, cli
):
    cut_short = {"content": "", "finish_reason": "length"}
    openai.reply = lambda messages, tools: cut_short if "widget 3" in text_of(messages) else "CORRECT"

    assert cli(*DIRECT, *questions(4)).code == 1
    (cell,) = evalcore.load("sweep").summary.to_dict("records")
    assert (cell["scored"], cell["unscored"], cell["score"]) == (3, 1, 1)
    assert sum("widget 3" in text_of(request.json["messages"]) for request in openai.requests) > 1

    openai.reply = lambda messages, tools: "INCORRECT"
    assert cli("resume", "sweep").code == 0
    assert evalcore.load("sweep").summary["score"].item() == 3 / 4
    assert len(exa.requests) == 4
