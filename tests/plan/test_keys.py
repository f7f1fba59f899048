"""A key covers what can change a result, and nothing else."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from evalcore import Backend, Budget, Model, Task
from evalcore.identity import trial_key, verdict_key
from evalcore.plan.keys import KeyMaker, budget_limits, flat_options
from evalcore.plan.planning import make_plan
from tests.scenarios import QUICK

TASK = Task(id="t", question="Why?", inputs={"a": "1"}, gold=("x",), urls=("u",), expected={"label": "high"})
LIMITS = {"hits": 8}

names = st.text("abc_", min_size=1, max_size=3)
leaves = st.booleans() | st.integers(2, 9) | st.text(max_size=4) | st.lists(st.integers(2, 9), max_size=2)
params = st.dictionaries(names, leaves | st.dictionaries(names, leaves, min_size=1, max_size=3), max_size=4)


def key_of(**options):
    return KeyMaker().of_plugin(Backend(**options))


def keys_of_task(task):
    trial = trial_key("setup", LIMITS, task, 0)
    return trial, verdict_key(trial, "judge", task)


@pytest.mark.parametrize("change", [{"id": "u"}, {"question": "How?"}, {"inputs": {"a": "2"}}], ids=str)
def test_what_a_solver_sees_is_in_the_trials_key(change):
    assert keys_of_task(TASK.model_copy(update=change))[0] != keys_of_task(TASK)[0]


@pytest.mark.parametrize(
    "change", [{"gold": ("y",)}, {"urls": ("v",)}, {"expected": {"label": "low"}}], ids=str
)
def test_gold_of_any_kind_is_in_the_verdicts_key_alone(change):
    trial, verdict = keys_of_task(TASK.model_copy(update=change))
    assert trial == keys_of_task(TASK)[0]
    assert verdict != keys_of_task(TASK)[1]


@given(st.integers(0, 10**6), st.dictionaries(names, leaves))
def test_a_tasks_row_and_metadata_are_in_no_key(row, metadata):
    assert keys_of_task(TASK.model_copy(update={"row": row, "metadata": metadata})) == keys_of_task(TASK)


@given(st.text(min_size=2), st.data())
def test_text_cannot_move_between_a_tasks_id_and_its_question(text, data):
    cuts = data.draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True))
    one, other = (Task(id=text[:cut], question=text[cut:]) for cut in cuts)
    assert keys_of_task(one)[0] != keys_of_task(other)[0]


@given(params, params)
def test_request_fields_have_the_same_key_only_if_they_are_equal(one, other):
    assert (key_of(params=one) == key_of(params=other)) == (one == other)


@given(params, st.floats(0.1, 100), names)
def test_the_order_of_options_and_the_incidental_ones_change_no_key(fields, number, name):
    backwards = dict(reversed(fields.items()))
    assert key_of(params=backwards, rps=number, timeout_s=number, api_key_env=name) == key_of(params=fields)


class LaterBudget(Budget):
    show_dates: bool = False
    omitted_at_default = frozenset({"show_dates"})


class LaterModel(Model):
    effort: str = "usual"
    omitted_at_default = frozenset({"effort"})


def test_a_new_option_of_a_budget_counts_only_away_from_its_default():
    assert budget_limits(LaterBudget(show_dates=False)) == budget_limits(Budget())
    assert budget_limits(LaterBudget(show_dates=True)) == budget_limits(Budget()) | {"show_dates": True}


def test_a_new_option_of_a_model_counts_only_away_from_its_default():
    key = KeyMaker().of_model
    assert key(LaterModel(name="m")) == key(Model(name="m")) != key(LaterModel(name="m", effort="high"))
    assert flat_options(LaterModel(name="m")) == flat_options(Model(name="m"))


SOLVER = """
from evalcore import Solver

class Mine(Solver):
    uses_model = False
{}
    async def solve(self, episode):
        await episode.search(episode.question)
        return "50"
"""


def test_a_plugins_new_option_repeats_no_call_until_it_is_used(cli, exa, questions, no_reports):
    Path("plugins").mkdir()
    Path("plugins/mine.py").write_text(SOLVER.format(""))
    command = [*questions(2), *QUICK, "vendor=exa", "solver=mine"]
    cli(*command)
    new_option = '    depth: int = 3\n    omitted_at_default = frozenset({"depth"})\n'
    Path("plugins/mine.py").write_text(SOLVER.format(new_option))

    assert cli(*command, "redo=stale").code == cli("resume", "sweep", "solver.depth=3").code == 0
    assert (len(exa.requests), evalcore.load("sweep").summary.cell.tolist()) == (2, ["exa_auto"])
    assert cli("resume", "sweep", "solver.depth=4").code == 0
    summary = evalcore.load("sweep").summary
    assert summary.cell.tolist() == ["exa_auto solver.depth=3", "exa_auto solver.depth=4"]
    assert summary.tasks.tolist() == [2, 2]
    assert len(exa.requests) == 2  # the new cell's trials read the stored searches


def test_cells_share_one_instance_of_each_equal_config(questions):
    swept = ["vendor=exa,tavily", "budget.hits=1,2", "model=gpt-4.1", "judge=simpleqa", "judge.model=gpt-4.1"]
    cells = make_plan([*questions(1), *swept]).cells
    assert len(cells) == 4
    assert len({id(cell.backend) for cell in cells}) == 2
    assert len({id(cell.solver) for cell in cells}) == len({id(cell.judges[0]) for cell in cells}) == 1
    assert len({id(model) for cell in cells for model in (cell.model, cell.judges[0].model)}) == 1
