"""SimpleQA and document relevance, from the command line to the exported files."""

import csv
import json
import re
from pathlib import Path

import pytest

import evalcore
from tests.emulators.market import EMULATORS
from tests.emulators.openai import text_of
from tests.emulators.server import Raw
from tests.emulators.vendor import Page

pytestmark = pytest.mark.usefixtures("no_reports")

QUICK = ["vendor.rps=null", "retries=0", "judge.model.client=http", "out=sweep"]
PADDING = "Filler. " * 200  # longer than the usual cut


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def number(text):
    return int(re.search(r"widget (\d+)", text)[1])


@pytest.fixture
def vendors(serve):
    return {
        name: serve(EMULATORS[name]()) for name in ("tavily", "exa", "brave", "serper", "perplexity", "sonar")
    }


@pytest.fixture
def simpleqa(openai):
    """Ten questions whose answer is 50, a reader that repeats what it finds, and a strict grader."""
    lines = [f"{{}},How many items fit widget {n}?,50\n" for n in range(10)]
    Path("simpleqa.csv").write_text("metadata,problem,answer\n" + "".join(lines))

    def reply(messages, tools):
        if graded := re.search(r"<answer>(.*)</answer>", text_of(messages)):
            return {"50": "CORRECT", "I don't know.": "NOT_ATTEMPTED"}.get(graded[1], "INCORRECT")
        found = re.search(r"holds (\d+)", text_of(messages))
        return found[1] if found else "I don't know."

    openai.reply = reply
    return ["experiment=simpleqa", "dataset.path=simpleqa.csv", "model.client=http", *QUICK]


def knows(right, wrong=0):
    """A search whose tenth hit ends with the right answer for some widgets, and a wrong one for the next."""

    def search(query):
        fact = (
            "It holds 50."
            if number(query) < right
            else "It holds 7."
            if number(query) < right + wrong
            else ""
        )
        return [Page(f"https://example.com/{n}", "Page", PADDING + fact * (n == 9)) for n in range(12)]

    return search


def test_simpleqa_by_search_then_read(vendors, simpleqa, cli):
    for name, search in zip(vendors, [knows(6, 2), knows(10), knows(0), knows(5, 5), knows(9)], strict=False):
        vendors[name].search = search
    vendors["perplexity"].sabotage = lambda request: Raw(500) if number(request.json["query"]) == 0 else None
    vendors["sonar"].search = lambda query: []
    vendors["sonar"].answer = lambda question: "It holds 50." if number(question) < 3 else "Who knows?"

    assert cli(*simpleqa).code == 0

    summary = evalcore.load("sweep").summary.set_index("vendor")
    figures = summary[["score", "correct", "not_attempted", "correct_given_attempted", "f_score"]].fillna(-1)
    assert {vendor: tuple(row.round(3)) for vendor, row in figures.iterrows()} == {
        "tavily_evals": (0.6, 0.6, 0.2, 0.75, 0.667),
        "exa_evals": (1, 1, 0, 1, 1),
        "brave_evals": (0, 0, 1, -1, 0),
        "serper_evals": (0.5, 0.5, 0, 0.5, 0.5),
        "perplexity_search_evals": (0.8, 0.8, 0.2, 1, 0.889),
        "sonar": (0.3, 0.3, 0.7, 1, 0.462),
    }
    assert summary.loc["exa_evals", "retrieved_tokens"] == pytest.approx(10 * len(PADDING) / 4, rel=0.05)

    assert cli("export", "sweep").code == 0
    totals = {row["provider"]: row for row in rows("sweep/export/simpleqa/summary.csv")}
    assert list(totals["sonar"]) == ["provider", "accuracy", "correct_count", "total_count", "timestamp"]
    assert list(totals["perplexity_search_evals"].values())[1:4] == ["0.8", "8", "10"]
    exported = rows("sweep/export/simpleqa/tavily_evals_simpleqa_results.csv")
    assert [row["grade"] for row in exported] == ["CORRECT"] * 6 + ["INCORRECT"] * 2 + ["NOT_ATTEMPTED"] * 2
    assert list(exported[6].items())[:5] == [
        ("index", "6"),
        ("question", "How many items fit widget 6?"),
        ("reference_answer", "50"),
        ("predicted_answer", "7"),
        ("is_correct", "False"),
    ]
    assert float(exported[6]["token_avg"]) == pytest.approx(int(exported[6]["token_count"]) / 10, abs=0.2)


def test_simpleqa_by_the_vendors_own_answers(vendors, simpleqa, openai):
    vendors["sonar"].answer = lambda question: "50" if number(question) < 4 else "7"

    summary = evalcore.run([*simpleqa, "solver=direct", "vendor=tavily_evals,sonar"]).summary

    assert summary.set_index("vendor")["score"].to_dict() == {"tavily_evals": 1, "sonar": 0.4}
    assert len(openai.requests) == 16  # the grader's alone, once for each distinct answer


def test_document_relevance(vendors, openai, cli):
    dataset = [{"question": f"What about widget {n}?", "answer": "Unused."} for n in range(2)]
    Path("queries.json").write_text(json.dumps({"dataset_name": "Two", "dataset": dataset}))
    openai.reply = lambda messages, tools: "YES" if "Useful" in text_of(messages) else "NO"

    def returns(*patterns):
        def search(query):
            texts = [{"y": "Useful.", "n": "Noise."}[mark] for mark in patterns[number(query)]]
            return [Page(f"https://example.com/{n}", "Page", text) for n, text in enumerate(texts)]

        return search

    patterns = [("y", "ynnn"), ("yy", ""), ("", ""), ("yn", "yn"), ("y", "y")]
    for name, pair in zip(vendors, patterns, strict=False):
        vendors[name].search = returns(*pair)
    vendors["perplexity"].sabotage = lambda request: Raw(500) if number(request.json["query"]) else None

    assert cli("experiment=document_relevance", "dataset.path=queries.json", *QUICK).code == 0

    summary = evalcore.load("sweep").summary.set_index("vendor")
    figures = summary[["score", "relevant_pooled", "documents", "empty_queries"]]
    assert {vendor: tuple(row) for vendor, row in figures.iterrows()} == {
        "tavily_evals": (0.625, 0.4, 5, 0),
        "exa_evals": (0.5, 1, 2, 0.5),
        "brave_evals": (0, 0, 0, 1),
        "serper_evals": (0.5, 0.5, 4, 0),
        "perplexity_search_evals": (0.5, 1, 1, 0.5),
    }
    assert len(openai.requests) == 7  # one for each distinct hit

    assert cli("export", "sweep", "--to", "theirs").code == 0
    totals = {row.pop("provider"): row for row in rows("theirs/document_relevance/summary.csv")}
    assert list(totals["tavily_evals"].items())[:3] == [
        ("relevant_docs_percentage", "40.0"),
        ("relevant_docs_count", "2"),
        ("total_docs_count", "5"),
    ]
    exported = rows("theirs/document_relevance/tavily_evals_document_relevance_results.csv")
    assert list(exported[0]) == ["index", "question", "token_count", "token_avg", "grade"]
    assert [row["grade"] for row in exported] == ["1.0", "0.25"]
