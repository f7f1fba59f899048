"""`evalcore generate`: fresh questions, drafted by a model."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.console import out
from evalcore.errors import Refusal
from evalcore.text import dollars, plural, printable

if TYPE_CHECKING:
    from evalcore.generate.rounds import Drafting

log = logging.getLogger("evalcore")


def command(
    file: Annotated[Path, typer.Argument(help="The .jsonl file to write.")],
    overrides: Annotated[
        list[str] | None, typer.Argument(help="Such as vendor=exa,tavily model=gpt-4.1 max_cost_usd=5.")
    ] = None,
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Search for pages on this. Give it once per topic."),
    ] = None,
    urls: Annotated[Path | None, typer.Option(metavar="FILE", help="Fetch the pages listed here.")] = None,
    documents: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read this folder of text, Markdown or HTML.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many questions to keep.")] = 50,
) -> None:
    """Have a model draft questions from your topics, URLs or documents, and keep those that pass its checks.

    Run the same command again to go on after an interruption, or with a higher --count.
    """
    from evalcore.cli.progress import Progress
    from evalcore.generate.rounds import Drafting

    sources: dict[str, list[str] | Path | None] = {"topics": topic, "urls": urls, "documents": documents}
    given = [(kind, source) for kind, source in sources.items() if source]
    if len(given) != 1:
        raise Refusal("Say what to draft from with one of --topic TEXT, --urls FILE and --documents DIR.")
    drafting = Drafting(file, count, *given[0], overrides or [])
    with Progress() as progress:
        folder = drafting.run(progress.show)
    out().print(printable("\n".join(_account(drafting, folder))), soft_wrap=True)
    for warning in _warnings(drafting):
        log.warning(warning)
    if drafting.ending.interrupted:
        raise typer.Exit(130)
    if drafting.unfinished or not drafting.result.rows:
        raise typer.Exit(1)


def _account(drafting: "Drafting", folder: Path) -> Iterator[str]:
    result = drafting.result
    spend = dollars(drafting.spent_usd) + (" and some calls with no known price" if drafting.unpriced else "")
    yield f"{plural(result.pages, 'page')} tried, for {spend}. The records are in {folder}."
    for reason, dropped in result.dropped.most_common():
        yield f"{dropped:>6,} dropped: {reason}"
    shares = ", ".join(
        f"{n:,} from {name}" for name, n in Counter(r["drawn_from"] for r in result.rows).items()
    )
    yield f"{len(result.rows):>6,} kept{shares and ': ' + shares}"
    if result.rows:
        yield f"\nThe questions are in {drafting.file}. A model wrote them, so read them before you go on to:"
        yield f"  evalcore plan vendor=exa,tavily dataset=file {shlex.quote(f'dataset.path={drafting.file}')}"


def _warnings(drafting: "Drafting") -> Iterator[str]:
    result, ending = drafting.result, drafting.ending
    yield from ending.problems
    if result.rows and result.barren:
        yield f"No question came from {', '.join(result.barren)}, so the set may favour the other vendors."
    if ending.at_ceiling:
        yield "Stopped at the ceiling. To go on, run the same command with a higher max_cost_usd."
    elif ending.interrupted or drafting.unfinished:
        yield "Stopped early. To go on, run the same command again."
    elif len(result.rows) < drafting.count:
        yield f"These sources gave only {len(result.rows):,} of the {drafting.count:,} that you asked for."
