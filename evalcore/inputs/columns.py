"""Which column is the question, the answer, the id and the source.

Columns are found by their names, whatever the case and punctuation. The names come in ranks. The first rank
that a table has wins, and two columns of one rank are a doubt that the user must settle.

A task's question and id are in its trial key. So a new name must not change them for a file that is already
read: it goes in a role's last rank, or in a layout that only a new kind of file has.
"""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

from evalcore.errors import Refusal
from evalcore.inputs.grids import is_phrase, is_question
from evalcore.inputs.table import Row, Table, as_text, embedded, plain_name, plain_names, quoted

NAMES = {
    "question": [
        "question query problem prompt input",
        "questions queries prompts inputs question_text query_text search_query",
        "user_input user_query user_question q",
    ],
    # Too vague to find a header or a list by, so they count only in a table with none of the above.
    "vague question": ["messages", "text", "input_question input_query top_queries"],
    "answer": [
        "answer answers expected_answer expected_answers gold target expected gold_answer gold_answers "
        "golden_answer golden_answers ground_truth correct_answer reference_answer accepted_answers "
        "expected_output",
        "targets ground_truths ideal answer_text",
        "reference",  # unless it holds links
        "true_answer true_answers possible_answers output_answer response_reference",
    ],
    "id": ["id", "task_id question_id query_id qid", "uid uuid"],
    "urls": [
        "url urls source_url source_urls gold_url gold_urls expected_url expected_urls citation_url citation "
        "citations source sources link links wiki_links wikipedia_link wikipedia_links source_website "
        "gold_company_homepage"
    ],
    "exported as JSON": ["input inputs expected expected_output"],
}


class Layout(NamedTuple):
    """In a table that has a column from each of `marks`, these names come first for a role."""

    marks: list[str]
    role: str
    names: str
    only_beside: str | None = None  # if given, the table has no columns but these and `names`


LAYOUTS = [
    # In Ragas, `answer` is what a system said, and the gold is beside it. Elsewhere, either may be the gold.
    Layout(["answer", "contexts retrieved_contexts"], "answer", "ground_truth ground_truths ideal"),
    Layout(["answer", "contexts retrieved_contexts"], "answer", "reference"),
    Layout(
        ["answer", "ground_truth ground_truths ideal"], "answer", "answer ground_truth ground_truths ideal"
    ),
    # In FinSearchComp, `ground_truth` is raw market data.
    Layout(["prompt_id", "ground_truth"], "answer", "response_reference"),
    # The exports of LangSmith and Phoenix.
    Layout(["input_question input_query"], "id", "example_id"),
    # TREC's topics. Beside any other column, a title may be that of a page.
    Layout(["title"], "question", "title", only_beside="id qid query_id num description narrative"),
    # Pages to fetch, with the phrases that should be on them.
    Layout(["url"], "question", "url", only_beside="id answer answers expected gold"),
]

_FURTHER_ANSWERS = r"(alt|alternate|alternative|other|accepted|acceptable)answers?\d*|(answer)?aliases"
_REPEATED_HEADING = re.compile(r" \(\d+\)$")
_SAMPLE = 100  # cells, by which a column is judged

# A comma or a bar belongs to a link unless another link follows it.
_LINK = re.compile(r"https?://(?:(?![,;|]+https?://)[^\s<>\"])+", re.IGNORECASE)
_NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?")
_BARE_LINK = re.compile(r"www\.[^\s,;]+|(?:[\w-]+\.)+[a-z]{2,}/[^\s,;]*")


def names_of(role: str) -> list[str]:
    return " ".join(NAMES[role]).split()


# A mapping under one of these names is opened only if it holds another.
_USUAL = plain_names([*names_of("question"), *" ".join(NAMES["answer"][:2]).split()])


def find_question(table: Table) -> str:
    if not table.has_header:
        return _likeliest_question(table)
    if found := _find(table, "question", NAMES["question"] + NAMES["vague question"]):
        return found
    try:
        return table.require("question", option="dataset.columns.question")
    except Refusal as refusal:
        raise Refusal(f"{refusal} If the first row is no header, add dataset.header=false.") from None


def find_id(table: Table, question: str, *, by_layout: bool) -> str | None:
    if table.has_header:
        return _find(table, "id", NAMES["id"], by_layout=by_layout)
    first = table.columns[0]
    cells = table.cells(first)
    are_ids = len(set(cells)) == len(table.places) and not any(map(is_phrase, cells))
    return first if are_ids and first != question else None


def find_answers(table: Table, question: str) -> list[str]:
    """The answer's column, and those that go with it: `answer_2`, `aliases` or a second `answer`."""
    if not table.has_header:
        return _likeliest_answers(table, question)
    is_numbered = table.matching("answer_0", "answer_1")
    main = _find(table, "answer", NAMES["answer"][:2] if is_numbered else NAMES["answer"])
    stem = re.escape(plain_name(main or "answer").removesuffix("s"))
    further = [
        name for name in table.columns if re.fullmatch(rf"{stem}\d*|{_FURTHER_ANSWERS}", plain_name(name))
    ]
    return list(dict.fromkeys([main, *further])) if main else further


def find_urls(table: Table) -> list[str]:
    """The columns with a usual name that do hold links, since a `source` is often only a word."""
    if not table.has_header:
        return [column for column in table.columns if holds_links(table, column)]
    wanted = plain_names(names_of("urls"))
    named = [column for column in table.columns if _inner_name(column).rstrip("0123456789") in wanted]
    return [column for column in named if any(map(links, table.cells(column)))]


def _find(table: Table, role: str, ranks: list[str], *, by_layout: bool = True) -> str | None:
    first = [layout.names for layout in LAYOUTS if by_layout and layout.role == role and _fits(table, layout)]
    for rank in first + ranks:
        found = _candidates(table, role, rank.split())
        if len(found) > 1:
            raise Refusal(
                f"{table.source} has the columns {quoted(found)}, and any could be the {role}. "
                f"Choose with dataset.columns.{role}=NAME."
            )
        if found:
            return found[0]
    return None


def _fits(table: Table, layout: Layout) -> bool:
    if layout.only_beside and table.matching(layout.names, *layout.only_beside.split()) != table.columns:
        return False
    return all(table.matching(*mark.split()) for mark in layout.marks)


def _candidates(table: Table, role: str, names: list[str]) -> list[str]:
    """The columns with one of the names, or else those such as `input.question` that end in one."""
    found = table.matching(*names)
    if names == ["reference"]:
        return [column for column in found if not holds_links(table, column)]
    if role == "answer":  # a header that says `answer` twice means both
        found = [column for column in found if not _REPEATED_HEADING.search(column)]
    if found or role == "id":
        return found
    inner = [column for column in table.columns if "." in column and not column.startswith("metadata.")]
    return [column for column in inner if _inner_name(column) in plain_names(names)]


def _inner_name(column: str) -> str:
    return plain_name(column.rpartition(".")[2])


def _likeliest_question(table: Table) -> str:
    """The one column that is mostly questions, or else the one that is mostly phrases."""
    for is_like in (is_question, is_phrase):
        found = [column for column in table.columns if _is_mostly(is_like, table.cells(column))]
        if found:
            break
    if len(found) != 1:
        raise Refusal(
            f"{table.source} has no header, and its cells do not show which column is the question. Add a "
            "header row, or choose with an option such as \"dataset.columns.question='column 1'\"."
        )
    return found[0]


def _likeliest_answers(table: Table, question: str) -> list[str]:
    """The one column of lists, or else the one after the question, unless that may hold topics or counts."""
    others = [column for column in table.columns if column != question and not holds_links(table, column)]
    lists = [name for name in others if all(cell.startswith("[") for cell in table.cells(name)[:_SAMPLE])]
    after = [column for column in others if table.columns.index(column) > table.columns.index(question)]
    candidates = lists or after
    if len(candidates) != 1:
        return []
    cells = table.cells(candidates[0])[:_SAMPLE]
    if not lists and (len(set(cells)) <= len(cells) / 2 or all(map(_NUMBER.fullmatch, cells))):
        raise Refusal(
            f"{table.source} has no header, and '{candidates[0]}' may hold answers, or else topics or "
            f"counts. Add a header row, or \"dataset.columns.answer='{candidates[0]}'\" if they are answers, "
            "or 'dataset.columns.answer=[]' if not."
        )
    return candidates


def _is_mostly(is_like: Callable[[Any], bool], cells: list[Any]) -> bool:
    sample = cells[:_SAMPLE]
    return sum(map(is_like, sample)) > len(sample) / 2


def holds_links(table: Table, column: str) -> bool:
    """Whether most of its cells start with a link, or are a list of links."""
    return _is_mostly(
        lambda cell: str(cell).lstrip("[{'\" ").startswith(("http://", "https://")), table.cells(column)
    )


def links(cell: Any) -> list[str]:
    """The web addresses in a cell, without the punctuation around them or a browser's highlight."""
    cell = embedded(cell)
    if grades := url_grades(cell):
        return [url for url, grade in grades.items() if grade > 0]
    if isinstance(cell, list | dict):
        return [link for item in (cell.values() if isinstance(cell, dict) else cell) for link in links(item)]
    if not isinstance(cell, str):
        return []
    found = _LINK.findall(cell)
    if not found and _BARE_LINK.fullmatch(cell):
        found = ["https://" + cell]
    return [_tidy(link) for link in found]


def url_grades(cell: Any) -> dict[str, float]:
    """The grades in a mapping such as `{url: 2}`. Any other cell has none."""
    cell = embedded(cell)
    if not isinstance(cell, dict) or not all(_NUMBER.fullmatch(str(grade)) for grade in cell.values()):
        return {}
    return {url: float(grade) for address, grade in cell.items() for url in links(address)}


def _tidy(link: str) -> str:
    link = link.partition(":~:")[0].rstrip("#,;|'")
    # A full stop may be part of the address, as in /wiki/Apple_Inc., but not after a stray bracket.
    while link.count(")") > link.count("(") and link.rstrip(".,").endswith(")"):
        link = link.rstrip(".,")[:-1]
    return link


def with_mappings_opened(table: Table, chosen: Collection[str]) -> Table:
    """The table with a column for each field of a mapping, such as `input.question` or `metadata.topic`.

    An export to CSV writes each value as JSON, which is read unless the user has `chosen` that very column.
    """
    parents = {name.partition(".")[0] for name in chosen if "." in name}
    for column in table.matching(*names_of("exported as JSON")):
        if column not in chosen:
            table = _with_strings_read(table, column)
    metadata = next(iter(table.matching("metadata")), None)
    spelt_out = {
        name for name in table.columns if name not in chosen and _spells_mappings(table, name, parents)
    }
    has_mappings = any(dict in map(type, cells) for cells in table.by_column.values())
    if not (spelt_out or metadata or has_mappings):
        return table

    def opened(row: Row) -> dict[str, Any]:
        cells = {}
        for column, cell in row.cells.items():
            value = embedded(cell) if column in spelt_out or column == metadata else cell
            if _should_open(column, value, parents):
                prefix = "metadata" if column == metadata else column
                cells.update({f"{prefix}.{name}": inner for name, inner in value.items()})
            else:
                cells[column] = cell
        return cells

    rows = map(table.row, range(len(table.places)))
    opened_table = Table.placed(((row.place, opened(row)) for row in rows), table.source)
    return replace(opened_table, has_header=table.has_header)


def _with_strings_read(table: Table, column: str) -> Table:
    """If every cell of a column is JSON, its strings lose their quotation marks and escapes."""
    cells = []
    for position, cell in enumerate(table.by_column[column]):
        try:
            value = json.loads(cell or "null")
        except (TypeError, ValueError, RecursionError):
            return table
        cells.append(as_text(value, table.where(position)) if isinstance(value, str) else cell)
    return table.with_column(column, cells)


def _should_open(column: str, value: Any, parents: set[str]) -> bool:
    if not isinstance(value, dict) or url_grades(value):
        return False
    if plain_name(column) not in _USUAL or column in parents:
        return True
    return bool(plain_names(value) & (_USUAL | {"messages"}))


def _spells_mappings(table: Table, column: str, parents: set[str]) -> bool:
    """Whether each cell of a question's or an answer's column is text that spells a mapping to open."""
    if plain_name(column) not in _USUAL and column not in parents:
        return False
    filled = table.cells(column)
    others = [cell for cell in filled if not _should_open(column, embedded(cell), parents)]
    if not filled or len(others) > len(filled) / 2:
        return False
    for cell in others:
        if isinstance(cell, str) and '{"' in cell and not isinstance(embedded(cell), dict):
            where = table.where(table.by_column[column].index(cell))
            raise Refusal(
                f"{where}: '{column}' is not valid JSON, as it is in other rows. Correct it, or "
                "name the column in dataset.columns to have its cells read as plain text."
            )
    return not others
