"""The vendor must be what was measured, and the same answer gets the same grade."""

import random
from pathlib import Path

import pytest

import evalcore
from tests.emulators.server import Raw
from tests.emulators.tavily import Tavily
from tests.emulators.vendor import PAGES, Page
from tests.plan.test_conditions import doubts
from tests.scenarios import QUICK, number, row

pytestmark = pytest.mark.usefixtures("no_reports")

CACHING = """
from evalcore import Solver

class Caching(Solver):
    uses_model = False

    async def solve(self, episode):
        if episode.question not in CACHE:
            CACHE[episode.question] = None
            await episode.search(episode.question)
        return "50"

CACHE = {}
"""


@pytest.fixture
def tavily(serve):
    return serve(Tavily())


def column(name, vendor="exa_auto"):
    (cell,) = (cell for cell in evalcore.load("sweep").cells if cell.entry.names["vendor"] == vendor)
    return cell.trials[name].tolist()


def test_a_trial_that_read_a_cache_is_doubtful_and_shows_no_price(cli, exa, tavily, questions):
    Path("plugins").mkdir()
    Path("plugins/caching.py").write_text(CACHING)
    cli(*questions(8), *QUICK, "vendor=exa,tavily", "solver=caching")
    found = doubts()
    both = [sorted(pair) for pair in zip(found["exa_auto"], found["tavily_fast"], strict=True)]
    assert both == [["", "no_search"]] * 8
    assert column("went_well") == [doubt == "" for doubt in found["exa_auto"]]


def test_a_marked_hit_is_dropped_before_the_model_sees_it(cli, exa, openai, questions):
    exa.search = lambda query: [Page("https://mirror.test/WidgetQA", "Answers", "It is 50."), PAGES[1]]
    cli(*questions(2), *QUICK, "vendor=exa", "dataset.markers=[widgetqa]")
    assert not any("mirror.test" in str(request.json) for request in openai.requests)
    assert (column("marked_hits"), column("hits"), column("doubt")) == ([1, 1], [1, 1], ["", ""])


@pytest.mark.parametrize(("quoted", "doubt"), [(1, ""), (2, ""), (3, "leak")])
def test_only_a_page_that_quotes_several_questions_is_a_leak(cli, exa, openai, questions, quoted, doubt):
    text = " ".join(f"HOW many items  fit widget {n}: 50." for n in range(quoted))
    exa.search = lambda query: [Page("https://example.com/faq", "Widgets", text)]
    cli(*questions(4), *QUICK, "vendor=exa")
    assert column("doubt") == [doubt] * 3 + [""]
    assert column("lowest") == [0 if doubt else 1] * 3 + [1]


@pytest.mark.parametrize(
    ("reply", "doubt"), [(Raw(500), "failed_call"), (Raw(200, {"results": []}), "empty_search")]
)
def test_a_failure_that_recurs_is_the_vendors_result(cli, exa, openai, questions, reply, doubt):
    openai.reply = lambda messages, tools: "50" if "at most 50" in str(messages) else "no idea"
    exa.sabotage = lambda request: reply if number(request) == 1 else None
    cli(*questions(3), *QUICK, "vendor=exa", "retries=0")
    assert (column("doubt"), column("highest")) == (["", doubt, ""], [1, 1, 1])
    cli("resume", "sweep", "redo=vendor_errors")
    assert (column("doubt"), column("highest")) == (["", "", ""], [1, 0, 1])


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_each_distinct_answer_is_judged_once(cli, exa, tavily, openai, questions, workers):
    draw = random.Random(0)
    openai.reply = lambda messages, tools: (
        draw.choice(["CORRECT", "INCORRECT"]) if "<answer>" in str(messages) else "fifty or so"
    )
    command = [*questions(6), *QUICK, "judge=simpleqa", "judge.model.client=http", f"workers={workers}"]
    cli(*command, "vendor=exa", "repeats=2")
    cli("resume", "sweep", "vendor=tavily")
    assert sum("<answer>" in str(request.json) for request in openai.requests) == 6
    assert column("score") == column("score", "tavily_fast") == column("score")[:6] * 2
    assert row("tavily_fast")["judge_cost_usd"] == 0


@pytest.mark.parametrize("other", [{"answer": "51"}, {"filters": {"include_domains": ["other.test"]}}])
def test_the_same_words_with_another_gold_or_other_filters_are_no_copy(cli, tavily, openai, questions, other):
    openai.reply = lambda messages, tools: "50" if "at most 50" in str(messages) else "no idea"
    same = {
        "question": "How many items fit a widget?",
        "answer": "50",
        "filters": {"exclude_domains": ["other.test"]},
    }
    rest = [{"question": "And a big one?", "answer": "50"}, {"question": "A small one?", "answer": "5"}]
    cli(*questions([same, same | other, *rest]), *QUICK, "vendor=tavily", "dataset.columns.filters=filters")
    assert (row()["tasks"], row()["score"]) == (4, 0.5)


def test_missing_words_blame_the_vendor_only_where_they_can_be_trusted(cli, exa, tavily, openai, questions):
    golds = ["purple", "yes", "old gold", "fifty"]
    tasks = [{"question": f"Widget {n}?", "answer": gold} for n, gold in enumerate(golds)]
    exa.search = lambda query: [Page("https://example.com", "", "From Exa.")]

    def reply(messages, tools):
        from_exa = "From Exa" in str(messages)
        answers = [("red", "green"), ("no", "maybe"), ("Newer", "It is newer"), ("sixty", "fifty")]
        return next(pair[not from_exa] for n, pair in enumerate(answers) if f"Widget {n}?" in str(messages))

    openai.reply = reply
    cli(*questions(tasks), *QUICK, "vendor=exa,tavily")
    assert column("cause") == ["never_retrieved", "", "", ""]
    assert column("flags") == ["", "", "against_gold", ""]
