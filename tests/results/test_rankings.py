from tests.folders import Cell, load


def test_the_two_coding_boards_are_ranked_apart():
    budgets = ("search_only", "search_fetch")
    cells = [Cell(v, [1], f"{v} {b}", budget=b, judges=("ticket",)) for v in "ab" for b in budgets]
    assert [len(ranking) for ranking in load(*cells).rankings] == [2, 2]
