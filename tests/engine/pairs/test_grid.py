"""A judge of pairs over a grid."""

import evalcore
from tests.engine.pairs.test_preference import run, vendors  # noqa: F401 (a fixture)


def test_all_the_cells_of_a_grid_meet_in_one_ring(vendors, openai, questions, no_reports):  # noqa: F811
    sweep = run("exa,tavily", "budget.hits=1,2", *questions(4))
    assert [len(ranking) for ranking in sweep.rankings] == [4]
    assert sweep.decision.pick.startswith("exa")
    assert len(openai.requests) <= 2 * len(sweep.trials)


def test_stored_win_rates_keep_their_opponents(vendors, openai, questions, no_reports, cli, monkeypatch):  # noqa: F811
    with monkeypatch.context() as as_released:
        as_released.setattr("evalcore.results.rankings._met_other_opponents", lambda cells: True)
        before = run("exa,tavily", "budget.hits=1,2", *questions(4)).summary["score"].tolist()
    paid = len(openai.requests)
    assert cli("resume", "sweep").code == 0
    sweep = evalcore.load("sweep")
    assert [len(ranking) for ranking in sweep.rankings] == [2, 2]
    assert (sweep.summary["score"].tolist(), len(openai.requests)) == (before, paid)
