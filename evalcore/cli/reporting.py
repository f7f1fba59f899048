"""The commands that read results: `report` with its prices, `decide`, `label`, `compare` and `trend`."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.text import Text

from evalcore.cli import console
from evalcore.config.overrides import apply_settings, parse
from evalcore.config.presets import Presets
from evalcore.contracts.price import SETTABLE, Price
from evalcore.errors import Refusal, suggest
from evalcore.registry import validate
from evalcore.report.changes.trend import Trend
from evalcore.report.findings.analysis import Findings
from evalcore.report.findings.boards import leaderboard_table
from evalcore.report.labelling import draw, store_labels
from evalcore.report.render import files, terminal
from evalcore.report.render.csv import write_csv
from evalcore.report.render.html import trend_page
from evalcore.report.tables import ReportTable
from evalcore.results import score_table
from evalcore.results.costs import price_of, with_prices
from evalcore.results.sweep import Sweep
from evalcore.settings import Settings
from evalcore.stats.correction import FEWEST_LABELS
from evalcore.store.folder import replace_file
from evalcore.store.manifest import CellEntry, Manifest, has_manifest
from evalcore.store.reader import Store
from evalcore.store.vendors import backends
from evalcore.text import plural, printable

_LIMITS = ("max_cost_per_1000_usd", "max_latency_ms", "max_task_seconds")
_SETTINGS = ("margin", *_LIMITS, "monthly_tasks", "by", "name", "share_private")
_PRICES = {f"vendor.price.{name}": name for name in SETTABLE}
_EXAMPLE = "vendor=exa vendor.price.search=0.003"

log = logging.getLogger("evalcore")


def rebuild_reports(folder: Path, overrides: list[str], *, verbose: bool = False) -> None:
    """A price is only tried out, so the files for programs keep the costs that `evalcore.load` gives."""
    prices = [text for text in overrides if _is_about_a_vendor(text)]
    others = [text for text in overrides if text not in prices]
    sweep = Sweep(folder)
    sweep.settings = apply_settings(sweep.settings, others, allowed=_SETTINGS)
    _reprice(sweep, prices)
    is_written = True
    try:
        files.write_figures(Sweep(folder, sweep.settings) if prices else sweep)
        files.write_pages(Findings(sweep))
    except OSError as error:
        log.warning("The reports in %s were not rewritten: %s.", folder, error.strerror)
        is_written = False
    terminal.print_results(sweep, console.out(), verbose=verbose, files=is_written)


def print_decision_on(file: Path, overrides: list[str], *, verbose: bool) -> None:
    settings = apply_settings(Settings(), overrides, allowed=score_table.SETTINGS)
    decision = score_table.decide_on(score_table.read_scores(file), settings)
    title = f"{file.name}: {plural(decision.table['tasks_with_score'].max(), 'question')}"
    out = console.out()
    terminal.print_leaderboard(leaderboard_table(title, decision, settings), decision, out, verbose=verbose)
    terminal.print_decision(decision, out)


def _is_about_a_vendor(text: str) -> bool:
    return text.lstrip("+").startswith(("vendor=", "vendor."))


def _reprice(sweep: Sweep, texts: Sequence[str]) -> None:
    """In memory only, and before any result is read."""
    sweep.manifest = _repriced(sweep.manifest, texts)
    for cell, entry in zip(sweep.store.cells, sweep.manifest.cells, strict=True):
        cell.entry = entry


def _repriced(manifest: Manifest, texts: Sequence[str]) -> Manifest:
    """Each price is for the vendors that were named last before it. If just one list is named, for that."""
    overrides = [override for text in texts for override in parse([text])]
    choices = [override for override in overrides if override.option == "vendor"]
    if choices and len(choices) == len(overrides):
        raise Refusal(f"Here, vendor= only says whose price to change. Give one too, as in: {_EXAMPLE}")
    if len(choices) > 1 and (overrides[0].option != "vendor" or overrides[-1].option == "vendor"):
        raise Refusal(f"Name each vendor before its prices, as in: {_EXAMPLE}")

    cells = {cell.id: cell for cell in manifest.cells}
    chosen = _vendors_named(
        choices[0].values if choices else [cell.label for cell in cells.values()], manifest
    )
    for override in overrides:
        if override.option == "vendor":
            chosen = _vendors_named(override.values, manifest)
            continue
        vendor, _, price = override.option.removeprefix("vendor.").partition(".price.")
        option = f"vendor.price.{price}" if price else override.option
        if option not in _PRICES:
            raise Refusal(f"'{override.option}' cannot be changed here. {suggest(option, _PRICES)}")
        if len(override.values) > 1 or override.value is None:
            raise Refusal(f"Give {override.option} one amount in dollars, as in: {_EXAMPLE}")
        name = _PRICES[option]
        amount = getattr(validate(Price, {name: override.value}, "vendor.price"), name)
        for cell_id, member in _vendors_named([vendor], manifest) if price else chosen:
            _check_that_it_counts(name, cells[cell_id], member)
            cells[cell_id] = with_prices(cells[cell_id], {name: amount}, member)
    return manifest.model_copy(update={"cells": tuple(cells.values())})


def _vendors_named(names: Sequence[object], manifest: Manifest) -> list[tuple[str, str]]:
    """The id of a cell with the name of a vendor in it. A vendor's price is that of its setups too."""
    vendors = [
        (cell, str(each.get("name"))) for cell in manifest.cells for each in backends(cell.config["vendor"])
    ]
    chosen = []
    for name in map(str, names):
        is_label = any(cell.label == name for cell in manifest.cells)
        spellings = {name} if is_label else {name, Presets().canonical("vendor", name)}
        found = [
            (cell.id, own) for cell, own in vendors if spellings & {own, cell.names["vendor"], cell.label}
        ]
        if not found:
            raise Refusal(f"This sweep has no vendor '{name}'. {suggest(name, {own for _, own in vendors})}")
        chosen += found
    return chosen


def _check_that_it_counts(name: str, cell: CellEntry, member: str) -> None:
    vendor = next(each for each in backends(cell.config["vendor"]) if each.get("name") == member)
    if name in ("credit", "extra_hit") and not cell.baseline and getattr(price_of(vendor), name) is None:
        raise Refusal(f"{member} has no vendor.price.{name} to change. Set its vendor.price.search instead.")


def draw_sheet(folder: Path, tasks: int) -> None:
    sweep = Sweep(folder)
    drawn = draw(sweep, tasks)
    if any(cell.standing for cell in sweep.cells):
        log.warning("Labels will show how well the judge agrees with you, but do not correct a race.")
    elif drawn.tasks == tasks < FEWEST_LABELS:
        log.warning("A correction needs labels on %d tasks, or on all of them.", FEWEST_LABELS)
    lines = [
        f"{drawn.path} has {plural(drawn.answers, 'answer')} to label, from {plural(drawn.tasks, 'task')}.",
        "Write y or n in the column 'label', from the top down, without looking at the reports. Then:",
        f"  evalcore label {folder} --read {drawn.path}",
    ]
    console.out().print(printable("\n".join(lines)), soft_wrap=True)


def read_sheet(folder: Path, path: Path) -> None:
    read = store_labels(Store(folder), path)
    log.info("Stored %s.", plural(read.labels, "label"))
    if read.changed:
        log.info("That changes %s.", plural(read.changed, "earlier label"))
    if read.blank:
        log.info("Still blank: %s.", plural(read.blank, "answer"))
    sweep = Sweep(folder)
    files.write_reports(sweep)
    terminal.print_results(sweep, console.out())


def print_changes(tables: Iterable[ReportTable], sentences: Iterable[str]) -> None:
    out = console.out()
    for table in tables:
        terminal.print_table(table, out)
    out.print()
    for sentence in sentences:
        out.print(Text(printable(sentence)), soft_wrap=not out.is_terminal)


def write_trend(trend: Trend, out: Path) -> None:
    page = trend_page.render(trend)
    try:
        write_csv(out / "trend.csv", trend.frame)
        replace_file(out / "trend.html", page)
    except OSError as error:
        raise Refusal(f"Cannot write into {out}: {error.strerror}. Choose another --out.") from error
    places = ["", f"Charts: {out / 'trend.html'}", "Beside it: trend.csv"]
    print_changes(trend.tables(), [*trend.sentences(), *places])


def sweep_folders(paths: list[Path], out: Path) -> list[Path]:
    """Without what else `outputs/*` brings: plain files, and this command's own folder."""

    folders = []
    for path in paths:
        if os.path.isfile(path):  # noqa: PTH113 (pathlib's raises if the name is too long)
            log.warning(f"Skipping {path}, which is a file and not a sweep's folder.")
        elif has_manifest(path) or path.absolute() != out.absolute():
            folders.append(path)
    if not folders:
        raise Refusal("None of those is a sweep's folder. Name the folders, as in: evalcore trend sweeps/*")
    return folders
