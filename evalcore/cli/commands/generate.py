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
        list[str] | None, typer.Argument(help="Such as vendor=exa,tavily max_cost_usd=5.")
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
    kind, source = given[0]
    drafting = Drafting(file, count, kind, source, overrides or [])
    with Progress() as progress:
        folder = drafting.run(progress.show)
    out().print(printable("\n".join(_summary(drafting, folder))), soft_wrap=True)
    for warning in _warnings(drafting):
        log.warning(warning)
    if drafting.result.interrupted:
        raise typer.Exit(130)
    if drafting.unfinished or not drafting.harvest.rows:
        raise typer.Exit(1)


def _summary(drafting: "Drafting", folder: Path) -> Iterator[str]:
    harvest = drafting.harvest
    spend = dollars(drafting.spent_usd)
    if drafting.unpriced:
        spend += " and some calls with no known price"
    yield f"{plural(harvest.pages, 'page')} tried, for {spend}. The records are in {folder}."
    for reason, dropped in harvest.dropped.most_common():
        yield f"{dropped:>6,} dropped: {reason}"
    kept = f"{len(harvest.rows):>6,} kept"
    if not harvest.rows:
        yield kept
        return
    sources = Counter(row["drawn_from"] for row in harvest.rows)
    shares = ", ".join(f"{count:,} from {source}" for source, count in sources.items())
    yield f"{kept}: {shares}"
    yield f"\nThe questions are in {drafting.file}. A model wrote them, so read them before you go on to:"
    yield f"  evalcore plan vendor=exa,tavily dataset=file {shlex.quote(f'dataset.path={drafting.file}')}"


def _warnings(drafting: "Drafting") -> Iterator[str]:
    harvest = drafting.harvest
    result = drafting.result
    yield from result.problems
    if harvest.rows and harvest.empty_vendors:
        vendors = ", ".join(harvest.empty_vendors)
        yield f"No question came from {vendors}, so the set may favour the other vendors."
    if result.at_ceiling:
        yield "Stopped at the ceiling. To go on, run the same command with a higher max_cost_usd."
    elif result.interrupted or drafting.unfinished:
        yield "Stopped early. To go on, run the same command again."
    elif len(harvest.rows) < drafting.count:
        yield f"These sources gave only {len(harvest.rows):,} of the {drafting.count:,} that you asked for."
