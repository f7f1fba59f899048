from tests.folders import Cell, load


def board_of(first, second, **settings):
    return load(Cell("a", first), Cell("b", second), **settings).findings.boards[0]


def test_a_margin_that_is_large_beside_the_scores_is_named():
    board = board_of([0.125] * 150, [0.11] * 150)
    assert board.sentences[0].startswith("Pick a: a score of 12%,")
    assert "large beside a top score of 12.5%" in board.sentences[1]
    assert board.sentences[1].endswith("margin=0.01")
    assert "Cost per correct" not in board.leaderboard.headings
    assert "Cost per full score" in board.leaderboard.headings


def test_a_margin_that_suits_is_not():
    board = board_of([1, 0] * 5, [0, 1] * 5)
    assert "large beside" not in " ".join(board.sentences)
    assert "Cost per correct" in board.leaderboard.headings
