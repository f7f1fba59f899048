from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from evalcore import Hit
from tests.emulators.vendor import Page
from tests.plugins.judges.grading import grade, judge, retrieved

pytestmark = pytest.mark.usefixtures("no_reports")


def pages(*names, **options):
    return retrieved(*(Hit(url=f"https://example.com/{name}") for name in names), **options)


def test_ranks_are_scored_by_hand_through_a_run(exa, questions):
    exa.search = lambda query: [Page(f"https://example.com/{n}", "Page", f"Number {n}.") for n in range(1, 8)]
    urls = [f"https://example.com/{n}" for n in (2, 6, 99)]
    rows = [{"question": "One?", "answer": "5", "urls": urls}, {"question": "Two?", "answer": "6"}]

    sweep = evalcore.run(
        [
            "-m",
            "vendor=exa",
            "solver=retrieve",
            "judge=answer_recall,source_recall,mrr,ndcg",
            *questions(rows),
        ]
    )

    (cell,) = sweep.summary.to_dict("records")
    assert cell["score"] == 1 / 2  # the sixth hit is past k
    assert cell["source_recall_score"] == pytest.approx(1 / 3)  # the task without URLs does not count
    assert cell["mrr_score"] == 1 / 2
    assert cell["ndcg_score"] == pytest.approx((1 / log2(3) + 1 / log2(7)) / (1 + 1 / log2(3) + 1 / 2))


@pytest.mark.parametrize(
    ("hit", "gold", "same"),
    [
        ("http://WWW.Example.com/a/#top", "https://example.com/a", True),
        ("https://example.com/caf%C3%A9?utm_source=x", "example.com/café", True),
        ("https://example.com/a?x=1&y=2", "https://example.com/a?y=2&x=1", True),
        ("https://example.com/watch?v=1", "https://example.com/watch?v=2", False),
        ("https://example.com/v10", "https://example.com/v1", False),
        ("https://example.com/A", "https://example.com/a", False),
        ("https://en.wikipedia.org/wiki/Lisbon", "https://en.m.wikipedia.org/wiki/Lisbon", True),
        ("https://mobile.example.co.uk/a", "https://www.example.co.uk/a", True),
        ("https://example.com/a?srsltid=AbC&gclid=1&id=7", "https://example.com/a?id=7", True),
        ("https://example.com.:443/a", "http://example.com:80/a", True),
        ("https://example.com/s?q=a%20b", "https://example.com/s?q=a+b", True),
        ("https://xn--mnchen-3ya.example/a", "https://münchen.example/a", True),
        ("https://www.google.com/url?sa=t&url=https%3A%2F%2Fexample.com%2Fa", "example.com/a", True),
        ("//duckduckgo.com/l/?uddg=https%3A%2F%2Fexample.com%2Fa&rut=1", "example.com/a", True),
        ("https://www.bing.com/ck/a?p=1&u=a1aHR0cHM6Ly9leGFtcGxlLmNvbS9h", "example.com/a", True),
        ("https://bit.ly/abc", "https://bit.ly/abc", True),
        ("https://de.wikipedia.org/wiki/Lisbon", "https://en.m.wikipedia.org/wiki/Lisbon", False),
        ("https://m.co.uk/a", "https://mobile.co.uk/a", False),
        ("https://example.com:8443/a", "https://example.com/a", False),
        ("https://example.com/s?q=c%2B%2B", "https://example.com/s?q=c++", False),
        ("https://example.com/a+b", "https://example.com/a%20b", False),
        ("https://[broken", "https://example.com/a", False),
    ],
)
def test_which_urls_are_the_same_page(hit, gold, same):
    assert grade(judge("source_recall"), calls=[retrieved(Hit(url=hit))], urls=[gold]).score == same


def test_a_redirect_that_hides_its_source_is_no_silent_miss(cli, exa, questions):
    hidden = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/AbC"
    hits = {"All?": [hidden], "Some?": [hidden, "https://example.com/a"]}
    exa.search = lambda query: [Page(url, "Page", "Text.") for url in hits[query]]
    rows = [{"question": question, "urls": "https://example.com/a"} for question in hits]

    result = cli("vendor=exa", "solver=retrieve", "judge=mrr", *questions(rows))

    (cell,) = evalcore.load("sweep").summary.to_dict("records")
    assert (cell["score"], cell["redirect_hits"]) == (1 / 2, 1)
    assert result.err.count("vertexaisearch.cloud.google.com") == 1


def test_the_best_search_counts_and_a_fetch_does_not():
    calls = [pages("gold", kind="fetch"), pages("a", "b", "c", "gold"), pages("a", "gold"), pages()]
    assert grade(judge("mrr"), calls=calls, urls=["example.com/gold"]).score == 1 / 2


def test_an_answer_that_the_budget_cut_off_is_not_recalled():
    hit = Hit(url="https://example.com", text="The limit is 50.")
    assert grade(judge("answer_recall"), calls=[retrieved(hit)], gold=["50"]).score == 1
    assert grade(judge("answer_recall"), calls=[retrieved(hit, kept_chars=10)], gold=["50"]).score == 0


names = st.lists(st.sampled_from(["a", "a/", "b", "b#x", "c", "d"]), min_size=1, max_size=8)


@given(names, names, st.integers(1, 6))
def test_ndcg_is_highest_with_the_gold_first(hits, gold, k):
    def ndcg(order):
        return grade(judge("ndcg", k=k), calls=[pages(*order)], urls=[f"example.com/{n}" for n in gold]).score

    assert ndcg(hits) <= ndcg(sorted({name[0] for name in gold})) == 1


def test_ndcg_takes_each_urls_grade_as_its_gain():
    best, fair = "https://example.com/best", "https://example.com/fair"
    task = {"urls": [best, fair], "expected": {"url_grades": {best: 3, fair: 1}}}

    def score(name, *urls):
        return grade(judge(name), calls=[retrieved(*(Hit(url=url) for url in urls))], **task).score

    assert score("ndcg", best, fair) == 1
    assert score("ndcg", fair, best) == pytest.approx((1 + 3 / 1.58496) / (3 + 1 / 1.58496), abs=1e-4)
    assert score("source_recall", fair) == 0.5
