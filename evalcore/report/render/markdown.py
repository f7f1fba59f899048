"""report.md."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from evalcore.report.config_text import command_text
from evalcore.report.sweep import Sweep
from evalcore.report.tables import Table
from evalcore.text import excerpt, printable

_MOST_ROWS = 200
# An underscore inside a word is plain text, and escaping it would spoil every preset's name.
_SYNTAX = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-]+(?= )|(?<=www)\.|:(?=//)|(?<=\w)@")


def render(sweep: Sweep) -> str:
    return "\n\n".join(_blocks(sweep)) + "\n"


def _blocks(sweep: Sweep) -> Iterator[str]:
    findings = sweep.findings
    yield f"# Results of {escape(sweep.manifest.name)}"
    for board in findings.boards:
        yield f"## {escape(board.title)}"
        yield "\n".join(f"- {escape(sentence)}" for sentence in board.sentences)
        yield from _table(board.leaderboard)
        for table in board.tables:
            yield f"### {escape(table.caption)}"
            yield from _table(table)
    if findings.notes:
        yield "## Caveats"
        yield "\n".join(f"- {escape(note)}" for note in findings.notes)
    for table in findings.tables:
        yield f"## {escape(table.caption)}"
        yield from _table(table)
    if findings.links:
        yield "## In Braintrust"
        urls = {label: quote(url, safe=":/?&=%#") for label, url in findings.links.items()}
        yield "\n".join(f"- [{escape(label)}]({url})" for label, url in urls.items())
    yield "## Commands"
    commands = (command_text(command) for command in sweep.manifest.commands)
    yield "\n".join(f"    {line}" for command in commands for line in printable(command).split("\n"))


def _table(table: Table) -> Iterator[str]:
    rule = ["--:" if numeric else "---" for numeric in table.numeric]
    rows = [[escape(excerpt(cell, 300)) for cell in row] for row in [table.headings, *table.rows(_MOST_ROWS)]]
    yield "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])
    cut = f"The first {_MOST_ROWS} of {len(table.frame):,} rows." if len(table.frame) > _MOST_ROWS else ""
    if note := f"{cut} {table.note}".strip():
        yield escape(note)


def escape(text: str) -> str:
    """Text on one line that no Markdown reader takes for markup, a link or a formula."""
    line = printable(" ".join(text.split()))
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _SYNTAX.sub(r"\\\g<0>", line)
