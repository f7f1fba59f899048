from datetime import date

import pandas as pd
from rich.console import Console

from evalcore import Hit
from evalcore.report.findings.analysis import Findings
from evalcore.report.render import markdown
from evalcore.report.render.html import page
from evalcore.report.render.terminal import print_results
from tests.folders import Cell, Run, load

NOON = 1773489600  # of 14 March 2026


def search(*hits, **fields):
    hits = [hit if isinstance(hit, Hit) else Hit(url=hit) for hit in hits]
    call = {"kind": "search", "hits": hits, "kept_hits": 3, "started_at": NOON, "request": {"query": "q"}}
    return Run(calls=[call | fields])


def dated(url, day):
    return Hit(url=url, published=day)


def table(sweep, kind):
    (found,) = [table for table in Findings(sweep).tables if table.kind == kind]
    return found


def all_reports(sweep):
    console = Console(width=100, record=True, quiet=True)
    with console.capture() as terminal:
        console.quiet = False
        print_results(sweep, console, verbose=True)
    return terminal.get(), markdown.render(Findings(sweep)), page.render(Findings(sweep))


def test_the_frame_has_every_hit_at_its_vendors_rank():
    first = Hit(url="https://www.a.com/x", title="A", text="12345", published="2026-03-01")
    run = search(first, "https://b.org", kept_hits=1, dropped={2: Hit(url="https://leak.org")})
    cited = search("https://c.net", kind="answer")
    hits = load(Cell("exa", [run, cited, search("https://page.com", kind="fetch")])).hits
    assert list(hits) == [
        "cell",
        "vendor",
        "task_id",
        "repeat",
        "query",
        "rank",
        "url",
        "domain",
        "title",
        "published",
        "chars",
        "shown",
    ]
    assert hits[["task_id", "rank", "domain", "chars", "shown"]].to_numpy().tolist() == [
        ["t0", 1, "a.com", 5, True],
        ["t0", 2, "leak.org", 0, False],
        ["t0", 3, "b.org", 0, False],
        ["t1", 1, "c.net", 0, False],
    ]
    assert hits["published"].dt.date[0] == date(2026, 3, 1)
    assert pd.isna(hits["published"][1])


def test_ages_domains_and_overlap_worked_by_hand():
    first = search(
        dated("https://a.com/1", "2026-03-04"), dated("https://a.com/2", "2026-02-12"), "http://b.org/"
    )
    second = search(dated("https://c.net", "2030-01-01"))
    other = search("http://www.a.com/1/?utm_source=x#top", "https://c.net")
    sweep = load(Cell("exa", [first, second]), Cell("you", [other, search()]), Cell("none", [0, 0]))
    assert sorted(table(sweep, "hits").rows()) == [
        ["exa", "4", "50.0%", "20", "33.3%", "a.com 50%, b.org 25%, c.net 25%"],
        ["you", "2", "0.0%", "", "50.0%", "a.com 50%, c.net 50%"],
    ]
    assert table(sweep, "overlap").rows() == [["exa", "", "33.3%"], ["you", "50.0%", ""]]
    for report in all_reports(sweep):
        assert "What the vendors returned" in report
        assert "b.org 25%" in report


def test_a_large_sweep_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr("evalcore.results.hits._MOST_SAMPLED_TASKS", 20)
    runs = [search(f"https://a.com/{number}") for number in range(30)]
    hits = table(load(Cell("exa", runs), Cell("you", runs)), "hits")
    assert hits.caption == "What the vendors returned (a sample of 20 of 30 tasks)"
    assert hits.frame[["Hits", "Found by another"]].to_numpy().tolist() == [[20, 1], [20, 1]]


def test_a_private_datasets_domains_stay_out_of_the_reports():
    runs = [search("https://acme-merger.com/plan")]
    sweep = load(Cell("exa", runs, private=True), Cell("you", runs, private=True))
    assert not any("acme" in report for report in all_reports(sweep))


def test_dropped_hits_count_among_those_that_broke_a_filter():
    request = {"query": "q", "filters": {"exclude_domains": ["leak.org"], "since": "2026-01-01"}}
    hits = [dated("https://a.com", "2025-12-31"), dated("https://b.org", "2026-01-01"), "https://c.net"]
    dropped = {1: Hit(url="https://x.leak.org")}
    leaky = search(*hits, request=request, dropped=dropped, unsent_filters=("exclude_domains",))
    undated = search(
        "https://c.net", request={"filters": {"since": "2026-01-01"}}, unsent_filters=("country",)
    )
    sweep = load(Cell("exa", [leaky]), Cell("you", [undated]))
    assert table(sweep, "filters").rows() == [
        ["exa", "4", "50.0%", "1", "exclude_domains"],
        ["you", "0", "unknown", "0", "country"],
    ]
    assert all("Dropped here" in report for report in all_reports(sweep))
    notes = " ".join(Findings(sweep).notes)
    assert "could not be sent to exa" in notes
    assert "country could not be sent in 1 call of you" in notes
