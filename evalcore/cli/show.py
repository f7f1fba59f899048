"""`evalcore show`: one task across a sweep's cells."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from evalcore.cli.console import out
from evalcore.records import Task
from evalcore.report.transcript import Transcript, find_task, read_transcript
from evalcore.store.reader import Store
from evalcore.text import excerpt, printable

SNIPPET_CHARS = 160


def print_task(folder: Path, task: str, *, full: bool) -> None:
    store = Store(folder)
    console = out()
    previous = None
    for cell, found in find_task(store, task):
        if found != previous:  # two datasets may use the same id
            console.print(_block(_task_rows(found)))
            previous = found
        for repeat in range(cell.repeats):
            title = f"{cell.label}, repeat {repeat + 1}" if cell.repeats > 1 else cell.label
            console.print()
            console.rule(_text(title, "bold"), align="left", style="dim")
            transcript = read_transcript(store, cell, found, repeat)
            console.print(_block(_transcript_rows(transcript, found, full)))


def _task_rows(task: Task) -> Iterator[tuple[str, Text]]:
    yield "Task", _text(task.id)
    yield "Question", _text(task.question, "bold")
    for gold in task.gold:
        yield "Gold", _text(gold)
    for url in task.urls:
        yield "Source", _text(url)


def _transcript_rows(transcript: Transcript, task: Task, full: bool) -> Iterator[tuple[str, Text]]:
    def cut(text: str) -> str:
        return text if full else excerpt(" ".join(text.split()), SNIPPET_CHARS, task.gold)

    for step in transcript.steps:
        facts = _text(f"  ({step.facts})" if step.facts else "", "dim")
        parts = [_text(step.request) + facts, _text(step.error, "red"), _text(cut(step.text))]
        heading = "Ask" if step.kind == "answer" else step.kind.capitalize()
        yield heading, _lines(parts)
        for rank, hit in enumerate(step.hits, 1):
            address = _text(hit.url, "cyan") + _text(f"  {hit.published}" if hit.published else "")
            yield f"{rank}.", _lines([_text(hit.title), address, _text(cut(hit.text), "dim")])
        for hit in step.cut_away:
            yield (
                "Cut",
                _lines([_text(hit.title, "red"), _text(hit.url, "cyan"), _text(cut(hit.text), "dim")]),
            )
    if transcript.answer:
        yield "Answer", _text(transcript.answer, "bold")
    if transcript.problem:
        yield "Status", _lines([_text(transcript.problem, "red"), _text(transcript.error)])
    for verdict in transcript.verdicts:
        outcome = _text(f"{verdict.judge}: {verdict.outcome}")
        yield "Verdict", _lines([outcome, _text(verdict.reason, "dim")])


def _block(rows: Iterator[tuple[str, Text]]) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(justify="right", style="dim", min_width=8, no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


def _lines(parts: list[Text]) -> Text:
    return Text("\n").join(part for part in parts if part)


def _text(text: str, style: str = "") -> Text:
    return Text.assemble((printable(text), style))
