from math import log2

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalcore
from evalcore import Hit
from tests.emulators.vendor import Page
from tests.plugins.judges.grading import grade, judge, retrieved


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
        ("https://[broken", "https://example.com/a", False),
    ],
)
def test_which_urls_are_the_same_page(hit, gold, same):
    assert grade(judge("source_recall"), calls=[retrieved(Hit(url=hit))], urls=[gold]).score == same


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
