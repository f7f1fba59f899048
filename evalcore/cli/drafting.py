"""What `evalcore generate` prints."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from evalcore.cli.console import Progress, out
from evalcore.generate.rounds import Drafting
from evalcore.text import dollars, plural, printable

log = logging.getLogger("evalcore")


def draft_and_print(drafting: Drafting) -> int:
    """Returns the exit status."""
    with Progress() as progress:
        folder = drafting.run(progress.show)
    out().print(printable("\n".join(_summary(drafting, folder))), soft_wrap=True)
    for warning in _warnings(drafting):
        log.warning(warning)
    if drafting.result.interrupted:
        return 130
    return 1 if drafting.unfinished or not drafting.harvest.rows else 0


def _summary(drafting: Drafting, folder: Path) -> Iterator[str]:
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


def _warnings(drafting: Drafting) -> Iterator[str]:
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
