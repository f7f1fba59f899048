import json

import pandas as pd

from evalcore.results.stale_gold import answered_against_gold
from tests.recorded_run import SETUPS


def trials(rows):
    columns = ["task_label", "cell", "question", "gold", "answer", "score"]
    return pd.DataFrame(rows, columns=columns).assign(status="ok", is_baseline=False)


def test_the_recorded_runs_stale_gold_is_found(public_data):
    folder = public_data / "recorded-run"
    tasks = json.loads((folder / "gold-today.json").read_bytes())
    grades = json.loads((folder / "scoreboard.json").read_bytes())
    rows = [
        (
            n,
            arm,
            task["question"],
            task["gold_freshqa"],
            task["said"][arm],
            grades[n][arm]["april"] == "CORRECT",
        )
        for n, task in tasks.items()
        for arm in (setup.arm for setup in SETUPS.values())
    ]
    turned = {n: [each["april"] != each["today"] == "CORRECT" for each in grades[n].values()] for n in tasks}
    stale = {n for n in tasks if sum(turned[n]) >= 7}

    flagged = answered_against_gold(trials(rows))

    assert (len(stale), len(flagged & stale), len(flagged - stale)) == (17, 17, 1)


def test_giving_up_or_a_turn_of_phrase_is_no_agreement():
    rows = [
        (f"t{n}", cell, "Who?", "Ada", answer, 0)
        for cell in "ab"
        for n, answer in enumerate(
            ["I don't know", *(f"It seems to be {cell}{cell}{k}" for k in "xyz"), "Grace"]
        )
    ]
    assert answered_against_gold(trials(rows)) == {"t4"}
