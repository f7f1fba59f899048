"""What sweeping a budget showed is said in a sentence."""

from pathlib import Path

from tests.emulators.vendor import PAGES
from tests.folders import Cell, load
from tests.report.troubles import VENDOR_ERROR


def test_more_hits_beat_fewer_in_every_report(cli, exa, questions):
    exa.search = lambda query: PAGES[::-1]  # the answer is in the second hit
    result = cli("-m", "vendor=exa,none", "budget.hits=1,8", "model=lexical", "judge=contains", *questions(8))
    written = [Path("sweep", name).read_text(encoding="utf-8") for name in ("report.md", "report.html")]
    for text in (result.out, *written):
        assert "8 hits beat 1 for exa_auto by 100 points, and cost the same." in text
        assert "for none" not in text


def test_a_tie_that_is_in_doubt_is_not_called_a_lead():
    few = Cell("a", [VENDOR_ERROR] * 9 + [0], label="a budget=few", budget="few")
    many = Cell("a", [0] * 10, label="a budget=many", budget="many")
    (board,) = load(few, many).findings.boards
    assert "budget=few tied with budget=many for a, but that is in doubt." in board.sentences
