"""What sweeping a budget showed is said in a sentence."""

from pathlib import Path

from tests.emulators.vendor import PAGES


def test_more_hits_beat_fewer_in_every_report(cli, exa, questions):
    exa.search = lambda query: PAGES[::-1]  # the answer is in the second hit
    result = cli("-m", "vendor=exa,none", "budget.hits=1,8", "model=lexical", "judge=contains", *questions(8))
    written = [Path("sweep", name).read_text(encoding="utf-8") for name in ("report.md", "report.html")]
    for text in (result.out, *written):
        assert "8 hits beat 1 for exa_auto by 100 points, and cost the same." in text
        assert "for none" not in text
