"""Which column is the question, the answer, the id and the source."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from evalcore.errors import Refusal
from evalcore.inputs.cell_contents import embedded, links
from evalcore.inputs.table import Row, Table, plain
from evalcore.inputs.wording import listed

# Each role's names, in ranks. Two columns of the same rank are a doubt that the user must settle.
QUESTION = (
    ("question", "query", "problem", "prompt", "input"),
    ("questions", "queries", "prompts", "inputs", "question_text", "query_text", "search_query"),
    ("user_input", "user_query", "user_question", "q"),
)
ANSWER = (
    (
        *("answer", "answers", "expected_answer", "expected_answers", "gold", "target", "expected"),
        *("gold_answer", "gold_answers", "golden_answer", "golden_answers", "ground_truth"),
        *("correct_answer", "reference_answer", "accepted_answers", "expected_output"),
    ),
    ("targets", "ground_truths", "ideal", "answer_text"),
)
ID = (("id",), ("task_id", "question_id", "query_id", "qid"), ("uid", "uuid"))
URLS = (
    *("url", "urls", "source_url", "source_urls", "gold_url", "gold_urls", "expected_url", "expected_urls"),
    *("citation_url", "citation", "citations", "source", "sources", "link", "links"),
)
_ALTERNATIVES = re.compile(
    r"(alt|alternate|alternative|other|accepted|acceptable)answers?\d*|(answer)?aliases"
)


class Roles(NamedTuple):
    question: str
    answers: list[str]
    id: str | None
    urls: list[str]

    def describe(self) -> str:
        named = {
            "question": [self.question],
            "answer": self.answers,
            "id": [self.id or ""],
            "URLs": self.urls,
        }
        return ", ".join(f"{role} from {listed(columns)}" for role, columns in named.items() if any(columns))


def question_names() -> list[str]:
    return [name for rank in QUESTION for name in rank]


def find_question(table: Table) -> str:
    option = "dataset.columns.question"
    return _ranked(table, QUESTION, option) or table.require("question", option=option)


def find_id(table: Table) -> str | None:
    return _ranked(table, ID, "dataset.columns.id", nested=False)


def find_answers(table: Table) -> list[str]:
    """The answer's column, and those that go with it: `answer_2`, `aliases` or a second `answer`."""
    main = _ranked(table, ANSWER, "dataset.columns.answer", repeats=True)
    stem = re.escape(plain(main or "answer").removesuffix("s"))
    further = [
        column
        for column in table.columns
        if re.fullmatch(rf"{stem}\d*", plain(column)) or _ALTERNATIVES.fullmatch(plain(column))
    ]
    return list(dict.fromkeys([main, *further] if main else further))


def find_urls(table: Table) -> list[str]:
    """The columns with a usual name that do hold links, since a `source` is often only a word."""
    wanted = set(map(plain, URLS))
    return [
        column
        for column in table.columns
        if plain(column.rpartition(".")[2]).rstrip("0123456789") in wanted
        and any(links(row.cells[column]) for row in table.rows if column in row.cells)
    ]


def _ranked(
    table: Table,
    ranks: tuple[tuple[str, ...], ...],
    option: str,
    *,
    nested: bool = True,
    repeats: bool = False,
) -> str | None:
    for names in ranks:
        found = table.matching(*names)
        if repeats:  # a header that says `answer` twice means both
            found = [name for name in found if not re.search(r" \(\d+\)$", name)]
        if nested and not found:
            inside = [name for name in table.columns if "." in name and not name.startswith("metadata.")]
            found = [name for name in inside if plain(name.rpartition(".")[2]) in map(plain, names)]
        if len(found) > 1:
            raise Refusal(
                f"{table.source} has the columns {listed(found)}, and any could be the "
                f"{option.rpartition('.')[2]}. Choose with {option}=NAME."
            )
        if found:
            return found[0]
    return None


def spread(table: Table, chosen: Collection[str]) -> Table:
    """The table with its mappings opened into columns, such as `input.question` or `metadata.topic`.

    A mapping that stands for the question or the answer is opened only if something in it has a usual name,
    or is among the `chosen` columns.
    """
    bag = next(iter(table.matching("metadata")), None)
    if not bag and not any(dict in map(type, row.cells.values()) for row in table.rows):
        return table
    usual = {plain(name) for rank in (*QUESTION, *ANSWER) for name in rank}
    parents = {name.partition(".")[0] for name in chosen if "." in name}

    def opened(row: Row) -> Iterator[tuple[str, Any]]:
        for name, cell in row.cells.items():
            value = embedded(cell) if name == bag else cell
            if isinstance(value, dict) and (
                plain(name) not in usual or name in parents or not usual.isdisjoint(map(plain, value))
            ):
                yield from ((f"{'metadata' if name == bag else name}.{key}", value[key]) for key in value)
            else:
                yield name, cell

    return Table.placed(((row.place, dict(opened(row))) for row in table.rows), table.source)
