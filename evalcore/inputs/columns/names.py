"""The names that columns usually have.

A role's names come in ranks. The first rank that a table has wins, and two columns of one rank are a doubt
that the user must settle.
"""

import re

from evalcore.inputs.table import plain_name

Ranks = tuple[tuple[str, ...], ...]

QUESTION: Ranks = (
    ("question", "query", "problem", "prompt", "input"),
    ("questions", "queries", "prompts", "inputs", "question_text", "query_text", "search_query"),
    ("user_input", "user_query", "user_question", "q"),
)
# Too vague to find a header or a list by, so they count only in a table with none of the above.
VAGUE_QUESTION: Ranks = (("messages",), ("text",))

ANSWER: Ranks = (
    (
        *("answer", "answers", "expected_answer", "expected_answers", "gold", "target", "expected"),
        *("gold_answer", "gold_answers", "golden_answer", "golden_answers", "ground_truth"),
        *("correct_answer", "reference_answer", "accepted_answers", "expected_output"),
    ),
    ("targets", "ground_truths", "ideal", "answer_text"),
)
FURTHER_ANSWERS = re.compile(
    r"(alt|alternate|alternative|other|accepted|acceptable)answers?\d*|(answer)?aliases"
)
# In the results of an earlier evaluation, `answer` is what the system said, and the gold is beside it.
TRUTH = ("ground_truth", "ground_truths", "ideal")
REFERENCE = "reference"  # the gold, in Ragas, and elsewhere often a source
CONTEXTS = ("contexts", "retrieved_contexts")

ID: Ranks = (("id",), ("task_id", "question_id", "query_id", "qid"), ("uid", "uuid"))

URLS = (
    *("url", "urls", "source_url", "source_urls", "gold_url", "gold_urls", "expected_url", "expected_urls"),
    *("citation_url", "citation", "citations", "source", "sources", "link", "links"),
    *("wiki_links", "wikipedia_link", "wikipedia_links", "source_website", "gold_company_homepage"),
)


def question_names() -> list[str]:
    return [name for rank in QUESTION for name in rank]


def plain_names(*ranks: tuple[str, ...]) -> set[str]:
    return {plain_name(name) for rank in ranks for name in rank}
