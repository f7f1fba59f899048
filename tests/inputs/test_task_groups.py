import random

from evalcore import Task
from evalcore.identity import trial_key, verdict_key
from evalcore.inputs.task_groups import task_groups


def tasks(*fields):
    return [Task(id=str(number), **given) for number, given in enumerate(fields)]


def test_copies_may_differ_in_case_and_spacing():
    questions = ["Who won?", "Who lost?", " who  WON?"]
    assert task_groups(tasks(*({"question": question} for question in questions))) == [0, 1, 0]


def test_the_same_text_with_other_inputs_is_no_copy():
    inputs = [{"a": 1, "b": 2}, {"a": 2}, {}, {"b": 2, "a": 1}]
    assert task_groups(tasks(*({"question": "Fix it", "inputs": given} for given in inputs))) == [0, 1, 2, 0]


def test_a_group_changes_no_key():
    plain, grouped = Task(id="a", question="Who?"), Task(id="a", question="Who?", group="page")
    assert trial_key("setup", {}, plain, 0) == trial_key("setup", {}, grouped, 0)
    assert verdict_key("trial", "judge", plain) == verdict_key("trial", "judge", grouped)


def test_groups_are_what_questions_and_names_link():
    chance = random.Random(0)
    for _ in range(100):
        given = [
            {"question": chance.choice("abcdefgh"), "group": chance.choice(["", *"abcde"])} for _ in range(9)
        ]
        expected = list(range(9))
        for _ in given:
            for one, a in enumerate(given):
                for other, b in enumerate(given):
                    if a["question"] == b["question"] or (a["group"] and a["group"] == b["group"]):
                        expected[one] = min(expected[one], expected[other])
        assert task_groups(tasks(*given)) == expected
