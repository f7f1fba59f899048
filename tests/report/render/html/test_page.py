import html
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore import Hit, Sweep
from evalcore.report.findings.analysis import Findings
from evalcore.report.render.html.page import render
from evalcore.report.render.html.scales import positive
from evalcore.store.links import Link, write_links
from evalcore.store.manifest import read_manifest, write_manifest
from tests.folders import Cell, Run, task, write_sweep
from tests.pages import decompressed, sheets

EXPLORER = "evalcore.report.render.html.explorer"


def page_of(cells, folder="sweep", **settings):
    return decompressed(render(Findings(Sweep(write_sweep(cells, folder, **settings)))))


def section(page, name):
    return re.search(f'<section id="{name}">(.*?)</section>', page, re.S)[1]


def dots(page, chart):
    """Whether each dot of a chart is on the frontier."""
    figure = page.split("<figure")[1 + chart]
    return {name: bool(kind) for kind, name in re.findall(r'<g class="(\w*)">\s*<title>(\w+)', figure)}


def searching(text, score=1):
    search = {"kind": "search", "request": {"query": f"{text} query"}, "kept_hits": 1, "shown": text}
    hit = Hit(url=f"https://example.com/{text[:6]}", title=f"{text[:6]} title", text=text)
    return Run(score, answer=f"{text[:6]} answer", calls=[search | {"hits": [hit]}])


def test_the_page_opens_with_the_decision_the_leaderboard_and_one_chart_and_folds_the_rest():
    page = page_of([Cell("a", [1] * 20), Cell("b", [0] * 20)])
    assert re.findall('<section id="(.*?)">', page) == ["decision", "more", "explore"]
    opening = section(page, "decision")
    assert "Pick a: 100% right" in opening
    assert (opening.count("<table"), opening.count("<figure")) == (1, 1)
    assert not re.search("<details[^>]* open", page)
    matrix = re.findall(r'<td class="(\w+)" title=.*?>(.*?)<i>', section(page, "more"), re.S)
    assert matrix == [("better", "+100.0"), ("worse", "-100.0")]
    assert "<pre>evalcore -m vendor=a,b</pre>" in section(page, "more")


def test_the_policy_allows_only_the_pages_own_script_and_style():
    policy = re.search('"Content-Security-Policy" content="(.*?)"', page_of([Cell("a", [1])]))[1]
    rules = dict(rule.split(" ") for rule in html.unescape(policy).split("; "))
    assert rules["default-src"] == "'none'"
    assert all(source == "'none'" or source.startswith("'sha256-") for source in rules.values())


def test_the_frontier_holds_only_what_can_be_bought_at_a_known_price():
    page = page_of(
        [
            Cell("best", [1, 1, 1, 0], search_usd=0.02, latency_ms=900),
            Cell("cheap", [1, 1, 0, 0], search_usd=0.001, latency_ms=500),
            Cell("beaten", [1, 0, 0, 0], search_usd=0.01, latency_ms=100),
            Cell("unpriced", [1, 1, 1, 1], search_usd=None, latency_ms=700),
            Cell("broken", [1, 1, 1, Run(status="missing")], search_usd=0),
            Cell("none", [0, 0, 0, 0]),
        ]
    )
    assert dots(page, 0) == {"best": True, "cheap": True, "beaten": False}
    assert dots(page, 1) == {"best": False, "cheap": True, "beaten": True, "unpriced": True}
    assert "Not drawn: unpriced (cost unknown); broken (not ranked)." in page
    assert "broken" not in re.search('<table class="matrix.*?</table>', page, re.S)[0]


@pytest.mark.parametrize(
    "cells",
    [
        [Cell("alone", [1, 0])],
        [Cell("a", [None, None]), Cell("b", [None, None])],
        [Cell(vendor, [Run(status="missing")] * 2) for vendor in "ab"],
    ],
    ids=["one cell", "no gold", "nothing scored"],
)
def test_with_nothing_to_rank_nothing_is_drawn_as_a_ranking(cells):
    page = page_of(cells).partition("<main>")[2].partition("</main>")[0]
    assert 'class="scatter"' not in page and 'class="matrix' not in page
    assert not re.search(r"\b(nan|NaN|None|NA)\b", page)
    assert len(sheets(page)[0]["ids"]) == 2


def test_a_private_dataset_shows_scores_but_no_text_unless_shared():
    tasks = [task(n, question="secret question", gold=("secret gold",)) for n in range(2)]
    runs = [searching("secret text"), Run(status="unscored", error="secret error")]
    cells = [Cell(vendor, runs, tasks=tasks, private=True) for vendor in "ab"]
    page = page_of([*cells, Cell("c", [searching("public text")], dataset="open")])
    assert "secret" not in page and "public text" in page
    private = sheets(page)[0]
    assert (private["ids"], private["cells"][0]["scores"]) == (["t0", "t1"], [1, None])
    shared = page_of(cells, "shared", share_private=True)
    assert all(f"secret {part}" in shared for part in ("question", "gold", "text query", "answer", "error"))


def test_a_large_sweep_keeps_every_outcome_and_says_what_text_it_left_out(monkeypatch):
    monkeypatch.setattr(f"{EXPLORER}.LIST_BYTES", 1_500)
    monkeypatch.setattr("evalcore.report.render.html.transcripts.TRANSCRIPT_BYTES", 3_000)
    won = searching("filler " * 200 + "the right answer")
    misread, cut = (replace(won, score=0, cause=cause) for cause in ("misread", "cut_by_budget"))
    last = [won, misread, misread, cut]
    page = page_of([Cell("a", [[won] * 4] * 40), Cell("b", [[won] * 4] * 39 + [last])])
    (sheet,) = sheets(page)
    texts, embedded = sheet["texts"], sheet["transcripts"]
    assert 0 < len(embedded) < len(texts) < len(sheet["ids"]) == 40 and sheet["ids"][0] == "t39"
    assert sheet["cells"][1]["losses"] == {"misread": [0, 0], "cut_by_budget": [0]}
    assert f"Questions are here for {len(texts)} of 40 tasks" in page
    assert f"Transcripts are here for {len(embedded)} of 40 tasks" in page

    a, b = embedded["0"]["cells"]
    assert [trial["repeat"] for trial in a + b] == [1, 2, 4, 1] and "one for each cause of loss" in page
    snippet = a[0]["steps"][0]["hits"][0]["text"]
    assert len(snippet) < 310 and snippet.endswith("the right answer") and "cut" in a[0]
    assert len(b[0]["steps"][0]["hits"][0]["text"]) > 1400 and "cut" not in b[0]  # a lost trial is whole


def test_outcomes_that_do_not_fit_are_cut_and_the_page_says_so(monkeypatch):
    monkeypatch.setattr(f"{EXPLORER}.LIST_BYTES", 300)
    page = page_of([Cell("a", [0] * 60)])
    (sheet,) = sheets(page)
    count = len(sheet["ids"])
    assert 0 < count < 60 and f"filters hold {count} of 60 tasks" in page
    assert sheet["cells"][0]["losses"] == {"unknown": list(range(count))}


def test_the_page_does_not_name_the_home_directory_and_links_only_to_the_web(tmp_path, monkeypatch):
    home = tmp_path / "someone"
    monkeypatch.setenv("HOME", str(home))
    search = {"kind": "search", "hits": [Hit(url=(home / "notes.md").as_uri())], "kept_hits": 1}
    failed = Run(status="unscored", error=f"Cannot read {home}/index")
    folder = write_sweep([Cell("a", [Run(calls=[search])]), Cell("b", [failed])], out=f"{home}/runs")
    manifest = read_manifest(folder)
    command = (f"dataset.path={home}/q.csv", "ids=[a, b]")
    write_manifest(folder, manifest.model_copy(update={"commands": (command,)}))
    urls = zip(manifest.cells, ["https://example.com/experiment", "javascript:alert(1)"], strict=True)
    write_links(folder, {cell.id: Link(id="1", url=url, fields={}) for cell, url in urls})

    page = decompressed(render(Findings(Sweep(folder))))
    assert "someone" not in page and "Cannot read ~/index" in page
    assert "evalcore dataset.path=~/q.csv &#39;ids=[a, b]&#39;" in page
    assert re.findall('href="([^#].*?)"', page) == ["https://example.com/experiment"]


@given(st.lists(st.just(0) | st.floats(1e-6, 1e6), min_size=1, max_size=5))
def test_an_axis_holds_every_value(values):
    scale = positive(values)
    assert all(0 <= scale(value) <= 100 for value in values)
    assert 2 <= len(scale.ticks) <= 15


def test_the_vendor_heading_sorts_as_text():
    page = page_of([Cell("a", [1]), Cell("b", [0])])
    assert re.search(r'data-text\s+data-first="ascending"><button>Vendor<', page)
