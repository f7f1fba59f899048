from evalcore.records import Hit
from tests.folders import Cell, Run, write_sweep
from tests.report.troubles import CHAT, SEARCH


def test_a_transcript_shows_the_dates_that_the_model_saw_and_the_gold_that_it_did_not(cli):
    hits = (
        Hit(url="https://a.com", text="Nothing here.", published="2026-03-04"),
        Hit(url="https://b.com", text="Nor here.", published="2025-01-02"),
        Hit(url="https://c.com", text="The right answer."),
    )
    search = SEARCH | {"hits": hits, "kept_hits": 2, "shown": "2026-03-04 Nothing here. Nor here."}
    write_sweep([Cell("a", [Run(0, cause="cut_by_budget", calls=[search, CHAT])])])
    shown = cli("show", "sweep", "t0", "--full").out
    assert "2026-03-04" in shown and "2025-01-02" not in shown
    assert "Hit 3, beyond the 2 that were kept" in shown and "The right answer." in shown
