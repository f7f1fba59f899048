"""The page in headless Chromium. One module holds these tests, so that they share one browser."""

import itertools
import os
import re
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from evalcore import Sweep
from evalcore.report.findings.analysis import Findings
from evalcore.report.render.html.page import render
from tests import chromium
from tests.report.render.html import reports
from tests.report.render.html.reports import MARKUP

pytestmark = pytest.mark.slow

UNFOLD = "all => all.forEach(details => details.open = true)"
PHONE = {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser():
    if not chromium.chromium_path():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(chromium.MISSING)
    with sync_playwright() as playwright:
        yield chromium.launch(playwright).new_context()


@pytest.fixture(scope="module")
def report_file(tmp_path_factory):
    @cache
    def write(write_folder):
        folder = write_folder(tmp_path_factory.mktemp("report") / "sweep")
        path = folder / "report.html"
        path.write_text(render(Findings(Sweep(folder))), encoding="utf-8")
        return path

    return write


@pytest.fixture
def open_report(browser, report_file):
    """Load a report in a new tab. The page must raise nothing, and ask for nothing but itself."""
    trouble = []

    def load(write_folder=reports.three_vendors, address=""):
        page = browser.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        page.goto(report_file(write_folder).as_uri() + address)
        page.wait_for_selector("#no-explorer", state="detached")
        page.locator("#causes, #latency, #pairs, :has(> .race)").evaluate_all(UNFOLD)
        return page

    yield load
    for page in browser.pages:
        page.close()
    assert not trouble


def address_of(page):
    return page.evaluate("location.hash")


def listed(page):
    """The ids of the tasks in the list, in order of id."""
    addresses = page.locator("#tasks a").evaluate_all("links => links.map(link => link.hash)")
    return sorted((re.search(r"task=(\w+)", address)[1] for address in addresses), key=lambda id: int(id[1:]))


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")


def assert_readable_on_a_phone(page, selector):
    """The texts are within the screen, at least 10 pixels in size, and apart."""
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    size = "text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a"
    assert min(page.locator(selector).evaluate_all(f"texts => texts.map({size})")) >= 10
    found = [box for box in boxes(page, selector) if box["width"]]
    assert all(box["left"] >= 0 and box["right"] <= PHONE["width"] for box in found)
    for a, b in itertools.combinations(found, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) < 1


def test_tasks_filter_by_vendor_cause_and_words_in_any_order(open_report):
    page = open_report()
    page.click("#next")
    expect(page.locator("#position")).to_have_text("16–30 of 40")
    page.select_option("#right", label="b")
    page.select_option("#wrong", label="a")
    assert listed(page) == ["t0", "t1"]
    page.click("#clear")
    page.select_option("#cause", "misread")
    assert listed(page) == ["t0", "t1", "t2", "t22"]
    page.select_option("#show", "zero")  # the baseline got this one right
    assert listed(page) == ["t2"]
    page.click("#clear")
    page.fill("#search", "HARBOUR marsh cafe")
    assert listed(page) == ["t5"]
    page.fill("#search", "harbour bridge")
    expect(page.locator("#position")).to_have_text("No task matches.")


def test_counts_and_flags_link_to_their_tasks_though_no_transcript_fits(open_report, monkeypatch):
    monkeypatch.setattr("evalcore.report.render.html.transcripts.TRANSCRIPT_BYTES", 0)
    page = open_report(lambda folder: reports.three_vendors(folder))
    counts = page.locator("table.causes a")
    expect(counts).to_have_text(["7.5%", "3.8%", "3.8%", "51.2%", "50.0%", "1.2%"])
    names = []
    for count in counts.all():
        count.dispatch_event("click")
        names.append(page.inner_text("#list-name"))
    assert names == [
        "Wrong for a: 6 lost trials in 3 tasks",
        "Wrong for a · Never retrieved: 3 tasks",
        "Wrong for a · Shown but misread: 3 tasks",
        "Wrong for b: 41 lost trials in 21 tasks",
        "Wrong for b · Never retrieved: 40 lost trials in 20 tasks",
        "Wrong for b · Shown but misread: 1 task",
    ]
    expect(page.locator("#list-name")).to_be_in_viewport()

    page.get_by_text("Flags", exact=True).click()
    page.get_by_role("group", name="Flags", exact=True).get_by_role("link").click()
    assert listed(page) == ["t39"]
    page.locator("summary", has_text="Flagged tasks").click()
    page.get_by_role("link", name="t39").click()
    expect(page.locator("#task-id")).to_have_text("Task t39 · Benchmark in the hits")
    expect(page.locator("#task-absent")).to_be_visible()


def test_an_address_can_be_sent_and_back_undoes_one_step(open_report):
    page = open_report()
    page.select_option("#wrong", label="b")
    page.locator("#search").press_sequentially("22")
    page.click("#tasks a")
    sent = open_report(address=address_of(page))
    expect(sent.locator("#task-question")).to_have_text("Who opened bridge 22?")
    sent.keyboard.press("Escape")
    sent.wait_for_url(re.compile("search=22$"))
    assert (sent.input_value("#search"), listed(sent)) == ("22", ["t22"])

    page.go_back()
    expect(page.locator("dialog")).to_be_hidden()
    assert listed(page) == ["t22"]
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    page.evaluate("void (moved = new Promise((done) => addEventListener('hashchange', () => done())))")
    page.evaluate("location.hash = '#latency'")
    page.evaluate("moved")  # the page hears of the click a moment after it
    page.reload()
    expect(page.locator("#list-name")).to_contain_text("Wrong for b")
    expect(page.locator("#wrong option:checked")).to_have_text("b")
    page.go_back()
    page.go_back()
    expect(page.locator("#position")).to_have_text("1–15 of 40")
    expect(page.locator("#wrong option:checked")).to_have_text("Any")


def test_punctuation_around_a_searched_word_is_ignored(open_report):
    page = open_report()
    page.fill("#search", '"bridge 22"?')
    assert listed(page) == ["t22"]


def test_an_address_from_another_report_says_what_was_ignored(open_report):
    page = open_report(address="#explore?wrong=gone&cause=misread&task=t99&page=7")
    expect(page.locator("#unknown")).to_contain_text(
        "names a vendor and a task that this report does not have"
    )
    assert listed(page) == ["t0", "t1", "t2", "t22"]


def test_an_open_task_marks_the_gold_keeps_its_vendors_and_takes_the_keyboard(open_report):
    page = open_report(address="#explore?right=b&wrong=a")
    question = page.locator("#tasks a").first
    question.press("Enter")
    columns = page.locator("dialog article:visible")
    a = columns.nth(1)
    expect(a.locator(".verdict b")).to_contain_text(["shown but misread", "never retrieved"])
    expect(a.locator("mark")).to_have_text(["ZOE MARSH"] * 8)

    page.get_by_role("checkbox", name="none").uncheck()
    page.click("#task-next")
    expect(page.locator("#task-id")).to_have_text("Task t1")
    expect(columns).to_have_count(2)
    behind = page.evaluate("scrollY")
    page.keyboard.press("PageDown")
    expect(a.locator(".answer").first).not_to_be_in_viewport()
    assert page.evaluate("scrollY") == behind

    page.keyboard.press("Escape")
    page.wait_for_url(re.compile("wrong=a$"))
    expect(question).to_be_focused()
    question.press("Enter")
    expect(columns).to_have_count(2)


def test_printing_gives_the_whole_list_or_the_whole_task(open_report):
    page = open_report(address="#explore?wrong=b")
    page.evaluate("addEventListener('beforeprint', () => (window.printed = document.body.innerText))")
    page.emulate_media(media="print")
    page.pdf()
    printed = page.evaluate("printed")
    assert "Wrong for b: 41 lost trials in 21 tasks" in printed and printed.count("gold: Zoë Marsh") == 21
    assert "evalcore -m" in printed and "Settings" not in printed and "Previous" not in printed
    assert len(listed(page)) == 15

    page.locator("#tasks a").first.click()
    pages = len(re.findall(rb"/Type /Page\b", page.pdf()))
    printed = page.evaluate("printed")
    assert printed.count("A page") == 4 * 8 and "Leaderboard" not in printed
    assert pages > 1


def test_transcripts_stand_side_by_side_and_markup_stays_text(open_report):
    page = open_report(reports.markup_everywhere)
    page.locator("table.causes a").first.click()
    expect(page.locator("#list-name")).to_have_text(f"Wrong for {MARKUP}: 1 task")
    page.fill("#search", MARKUP)
    page.click("#tasks a")
    page.reload()
    left, right = page.locator("dialog article").first, page.locator("dialog article").last
    for part in (".snippet", ".request", ".answer", "a"):
        expect(left.locator(part)).to_have_text(MARKUP)
    expect(left).to_contain_text("Not a link")
    expect(right.locator(".answer")).to_have_text("right")
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert left.locator("a").get_attribute("href") == "https://example.com/a"
    assert page.locator("#live, img").count() == 0


def test_links_lead_to_their_own_dataset_and_a_private_one_has_no_text(open_report):
    page = open_report(reports.two_datasets)
    page.locator("table.causes tr", has_text="b dataset=tickets").get_by_role("link").first.click()
    expect(page.locator("#list-name")).to_have_text("tickets · Wrong for b dataset=tickets: 2 tasks")
    page.locator("#tasks a").first.click()
    expect(page.locator("dialog")).to_contain_text("Shown but misread")
    assert "secret" not in page.content()
    page.click("#task-close")
    page.wait_for_url(re.compile("tickets$"))
    page.select_option("#dataset", label="quiz")
    expect(page.locator("#list-name")).to_have_text("quiz: 2 tasks")

    flagged = page.locator("#more a", has_text="t0").evaluate_all("links => links.map(link => link.hash)")
    assert [re.search(r"dataset=(\w+)", address)[1] for address in flagged] == ["quiz", "tickets"]


def test_the_leaderboard_sorts_by_keyboard_and_keeps_unknown_and_incomplete_last(open_report):
    page = open_report(reports.many_vendors)
    names = page.locator(".leaderboard tbody th")
    assert names.all_inner_texts()[:2] == ["unpriced best guess", "lagging"]
    page.get_by_role("button", name="Per 1,000").press("Enter")
    cheapest, *_, unknown, incomplete = names.all_inner_texts()
    assert (cheapest, unknown, incomplete) == ("lagging", "unpriced best guess", "broken incomplete")
    page.keyboard.press("Enter")
    assert names.all_inner_texts()[-3:] == ["lagging", "unpriced best guess", "broken incomplete"]
    page.get_by_role("button", name="Vendor").press("Enter")
    assert names.all_inner_texts()[:3] == ["lagging", "unpriced best guess", "vendor_number_0"]


def test_many_vendors_fit_a_phone_and_what_is_unknown_is_named_and_not_drawn(open_report):
    page = open_report(reports.many_vendors)
    page.set_viewport_size(PHONE)
    cost, latency = page.locator(".tradeoff").all()
    expect(cost).to_contain_text("unpriced (cost unknown)")
    expect(latency).to_contain_text("lagging (latency not trusted)")
    expect(page.locator(".latency tr", has_text="lagging")).to_contain_text("not trusted")
    expect(page.locator(".scatter .label")).to_have_count(2 * 10)
    assert_readable_on_a_phone(page, ".scatter text")

    page.select_option("#wrong", label="vendor_number_8")
    page.locator("#tasks a").first.click()
    expect(page.locator("dialog article")).to_have_count(12)
    expect(page.locator("dialog h4", has_text="vendor_number_8")).to_be_in_viewport(ratio=1)


def test_a_race_lists_the_trials_that_count_and_its_chart_fits_a_phone(open_report):
    page = open_report(reports.race)
    expect(page.locator("#position")).to_have_text("1–15 of 40")
    lost = page.locator("table.causes a").first
    expect(lost).to_have_text("100.0%")
    lost.click()
    expect(page.locator("#position")).to_have_text("1–15 of 20")
    page.click("#clear")
    page.click("#next")
    page.locator("#tasks a").last.click()
    expect(page.locator("dialog article").last).to_contain_text("left the race")
    page.go_back()

    expect(page.locator(".race .dropped .label")).to_contain_text("out at 20")
    page.set_viewport_size(PHONE)
    assert_readable_on_a_phone(page, ".race text")
    assert all(box["right"] < PHONE["width"] for box in boxes(page, ".leaderboard .score"))


def test_corrected_scores_lead_the_leaderboard_and_disputed_tasks_can_be_listed(open_report):
    page = open_report(reports.corrected)
    expect(page.locator(".leaderboard tbody")).to_contain_text(re.compile(r"66\.7%[^%]*100\.0%"))
    page.select_option("#show", "disputed")
    page.locator("#tasks a").first.click()
    expect(page.locator("dialog")).to_contain_text("Your label: 0%")
    expect(page.locator(".matrix td[title]").first).to_contain_text("?")


@pytest.mark.opt_in
def test_fifty_thousand_trials_stay_under_ten_megabytes(open_report, report_file):
    """With `-s`, it also prints the figures in docs/reference/reports.md."""
    page = open_report(reports.fifty_thousand_trials)
    ready_ms = page.evaluate("performance.now()")
    megabytes = report_file(reports.fifty_thousand_trials).stat().st_size / 1e6
    print(f"\n{megabytes:.1f} MB, ready in {ready_ms:.0f} ms. {page.inner_text('#left-out')}")
    assert megabytes < 10
    expect(page.locator("#position")).to_contain_text("of 10,000")
    count = page.locator("table.causes a").last
    count.click()
    expect(page.locator("#position")).to_have_text(re.compile("1–15 of"))
