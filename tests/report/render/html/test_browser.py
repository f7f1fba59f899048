"""The page in headless Chromium."""

import itertools
import os
import random
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from evalcore import Hit, Sweep
from evalcore.report.render.html.page import render
from tests.folders import Cell, Run, task, write_sweep

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
MARKUP = "<!--<script></script><b id=live>bold</b><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("EVALCORE_CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("there is no chromium on PATH or in EVALCORE_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def open_report(browser):
    """Load the report of some cells. The page must raise nothing, and ask for nothing but itself."""
    page = browser.new_page()
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def load(cells):
        path = write_sweep(cells).resolve() / "report.html"
        path.write_text(render(Sweep(path.parent)), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield load
    page.close()
    assert not trouble


def test_the_leaderboard_sorts_by_keyboard_and_keeps_unknown_and_incomplete_last(open_report):
    page = open_report(
        [
            Cell("unpriced", [1, 1, 1, 1], search_usd=None),
            Cell("dear", [1, 1, 1, 0], search_usd=0.1),
            Cell("cheap", [1, 1, 0, 0], search_usd=0.008),
            Cell("broken", [1, *[Run(status="missing")] * 3], search_usd=0.001),
        ]
    )
    names = page.locator(".leaderboard tbody th")
    expect(names).to_have_text(["unpriced", "dear", "cheap", "broken incomplete"])
    page.get_by_role("button", name="Per 1,000 tasks").press("Enter")
    expect(names).to_have_text(["cheap", "dear", "unpriced", "broken incomplete"])
    page.keyboard.press("Enter")
    expect(names).to_have_text(["dear", "cheap", "unpriced", "broken incomplete"])


def test_tasks_filter_and_turn_pages(open_report):
    page = open_report(
        [Cell("a", [1, 0, 0] + [1] * 17), Cell("b", [0, 1, 0] + [1] * 17), Cell("none", [0] * 20)]
    )
    questions = page.locator("#tasks tbody a")
    page.click("#next")
    expect(page.locator("#position")).to_have_text("16–20 of 20")
    page.select_option("#show", "disagree")
    expect(questions).to_have_text(["Question 0?", "Question 1?"])
    page.select_option("#wrong", label="a")
    expect(questions).to_have_text(["Question 1?"])
    page.select_option("#show", "zero")
    expect(questions).to_have_text(["Question 2?"])
    page.fill("#search", "question 1")
    expect(page.locator("#position")).to_have_text("No task matches.")


def test_transcripts_open_side_by_side_and_markup_stays_text(open_report):
    hits = [
        Hit(url="https://example.com/a", title=MARKUP, text=MARKUP),
        Hit(url="javascript:alert(1)//https://example.com", title="Not a link"),
    ]
    search = {"kind": "search", "request": {"query": MARKUP}, "hits": hits, "kept_hits": 2}
    tasks = [task(0, question=MARKUP, gold=(MARKUP,))]
    run = Run(1, answer=MARKUP, calls=[search])
    page = open_report([Cell("a", [run], label=MARKUP, tasks=tasks), Cell("b", [0], tasks=tasks)])

    question = page.locator("#tasks tbody a")
    question.press("Enter")
    left, right = page.locator("dialog article").all()
    for part in (".snippet", ".request", ".answer", "a"):
        expect(left.locator(part)).to_have_text(MARKUP)
    expect(left).to_contain_text("Not a link")
    expect(right.locator(".answer")).to_have_text("b's guess")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert left.locator("a").get_attribute("href") == "https://example.com/a"
    assert page.locator("#live, img").count() == 0

    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(question).to_be_focused()


def test_fourteen_close_vendors_fit_a_phone_with_every_label_apart(open_report):
    cells = [
        Cell(f"vendor_number_{n}", [1] * (8 + n % 2) + [0] * (2 - n % 2), search_usd=0.005 + n % 3 / 1e4)
        for n in range(14)
    ]
    page = open_report(cells)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    labels = page.locator(".scatter .label")
    boxes = labels.evaluate_all("labels => labels.map(label => label.getBoundingClientRect().toJSON())")
    assert len(boxes) == 2 * 14
    for a, b in itertools.combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 1


@pytest.mark.opt_in
def test_a_sweep_of_simpleqas_size_stays_under_ten_megabytes(open_report):
    """With `-s`, it also prints the figures in docs/reference/reports.md."""
    chance = random.Random(0)
    hits = [Hit(url=f"https://example.com/{n}", title="A page's title", text="word " * 240) for n in range(8)]
    search = {"kind": "search", "hits": hits, "kept_hits": 8, "shown": "word " * 1920, "latency_ms": 500}
    tasks = [task(n, question=f"{'A long question ' * 6}{n}?") for n in range(4326)]
    runs = [[Run(int(chance.random() < 0.8), calls=[search]) for _ in tasks] for _ in range(6)]
    page = open_report([Cell(f"vendor_{n}", runs[n], tasks=tasks) for n in range(6)])

    expect(page.locator("#position")).to_contain_text("of 4,326")
    megabytes = Path("sweep/report.html").stat().st_size / 1e6
    load_ms = page.evaluate("performance.getEntriesByType('navigation')[0].duration")
    print(f"\n{megabytes:.1f} MB, loaded in {load_ms:.0f} ms. {page.inner_text('#left-out')}")
    assert megabytes < 10
