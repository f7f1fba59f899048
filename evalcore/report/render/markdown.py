"""report.md."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from evalcore.report.findings.analysis import Findings
from evalcore.report.sharing import command_text
from evalcore.report.tables import ReportTable
from evalcore.text import excerpt, printable

_MOST_ROWS = 200
_MOST_CHARS = 300  # in a table's cell
_SYNTAX = re.compile(
    r"""
    [\\`*\[\]|~$]                    # emphasis, code, links, tables and formulas
    | (?<![^\W_])_ | _(?![^\W_])     # an underscore, unless inside a word, as in a preset's name
    | ^[#+-]+(?=[ ])                 # the start of a heading or a list
    | (?<=www)\. | :(?=//) | (?<=\w)@  # addresses that would become links
    """,
    re.VERBOSE,
)


def render(findings: Findings) -> str:
    return "\n\n".join(_blocks(findings)) + "\n"


def escape(text: str) -> str:
    """Text on one line that no Markdown reader takes for markup, a link or a formula."""
    line = printable(" ".join(text.split()))
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _SYNTAX.sub(r"\\\g<0>", line)


def _blocks(findings: Findings) -> Iterator[str]:
    sweep = findings.sweep
    yield f"# Results of {escape(sweep.name)}"
    for board in findings.boards:
        yield f"## {escape(board.title)}"
        yield f"**{escape(board.decision.recommendation)}**"
        yield from map(escape, [*board.decision.details, *board.effects])
        yield from _table(board.leaderboard)
    yield from map(escape, [*findings.warnings, findings.spend])
    if findings.notes:
        yield "## Notes"
        yield _bullets(findings.notes)
    for table in findings.tables:
        yield f"## {escape(table.caption)}"
        yield from _table(table)
    if findings.links:
        yield "## In Braintrust"
        yield "\n".join(f"- {_link(label, url)}" for label, url in findings.links.items())
    yield "## Commands"
    yield "\n".join(_code(command_text(command)) for command in sweep.manifest.commands)


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escape(sentence)}" for sentence in sentences)


def _link(text: str, url: str) -> str:
    return f"[{escape(text)}]({quote(url, safe=':/?&=%#')})"


def _code(text: str) -> str:
    return "\n".join(f"    {line}" for line in printable(text).split("\n"))


def _table(table: ReportTable) -> Iterator[str]:
    alignments = ["--:" if numeric else "---" for numeric in table.numeric]
    lines = [_row(table.headings), f"| {' | '.join(alignments)} |"]
    lines += [_row(row) for row in table.rows(_MOST_ROWS)]
    yield "\n".join(lines)
    note = table.note
    if len(table.frame) > _MOST_ROWS:
        note = f"The first {_MOST_ROWS} of {len(table.frame):,} rows. {note}"
    if note:
        yield escape(note)


def _row(texts: list[str]) -> str:
    escaped = [escape(excerpt(text, _MOST_CHARS)) for text in texts]
    return f"| {' | '.join(escaped)} |"
