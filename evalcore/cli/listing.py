"""`evalcore list`: the presets and plugins, or the sweeps."""

import csv
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, FiniteFloat
from rich.padding import Padding
from rich.table import Table

from evalcore import registry
from evalcore.cli.console import out
from evalcore.config import catalog
from evalcore.config.catalog import CatalogEntry
from evalcore.config.overrides import GROUPS
from evalcore.config.presets import Presets
from evalcore.contracts.backend import Backend
from evalcore.contracts.filters import Filters
from evalcore.contracts.judge import Judge
from evalcore.contracts.loader import Loader
from evalcore.contracts.options import Plugin
from evalcore.contracts.solver import Solver
from evalcore.errors import Refusal, suggest
from evalcore.records import VENDOR_CALLS
from evalcore.report.exporter import Exporter
from evalcore.report.sharing import value_text
from evalcore.store.folder import OUTPUTS, inside
from evalcore.store.manifest import AXES, MANIFEST, Manifest, has_manifest, read_manifest
from evalcore.text import dollars, excerpt, printable

PLUGIN_KINDS: tuple[type[Plugin], ...] = (Backend, Loader, Solver, Judge, Exporter)
_HITS_PRICED = 8
_LONGEST_LINE = 300
_COST_COLUMNS = ("search_cost_usd", "model_cost_usd", "judge_cost_usd")


def print_catalog(group: str | None, folder: Path | None = None) -> None:
    if group in ("sweep", "sweeps"):
        _print_sweeps(folder or OUTPUTS)
        return
    if folder:
        raise Refusal(f"Only `list sweeps` takes a folder. For its presets, use --config-dir {folder}.")
    if group is not None and group.removesuffix("s") in GROUPS:
        group = group.removesuffix("s")
    if group not in (None, *GROUPS, "plugins"):
        raise Refusal(f"There is no group '{group}'. {suggest(str(group), [*GROUPS, 'plugins', 'sweeps'])}")
    presets = Presets()

    if group is None:
        entries = catalog.entries(presets, "vendor")
        _print_vendors(entries)
        out().print("\nOther presets (`evalcore list GROUP` describes them)", style="bold")
        _print_pairs({name: ", ".join(presets.options(name)) for name in GROUPS if name != "vendor"})
        out().print("\nPlugins", style="bold")
        entries += _print_plugins()
    elif group == "plugins":
        entries = _print_plugins()
    elif group == "vendor":
        entries = catalog.entries(presets, group)
        _print_vendors(entries)
    else:
        entries = catalog.entries(presets, group)
        _print_pairs({entry.name: _about(entry) for entry in entries if not entry.problem})

    problems = [f"{entry.name} is broken: {entry.problem}" for entry in entries if entry.problem]
    for line in dict.fromkeys(problems):
        out().print(printable(line), style="red")


def _about(entry: CatalogEntry) -> str:
    return f"the same as {entry.alias_of}" if entry.alias_of else entry.about


def _print_plugins() -> list[CatalogEntry]:
    """Returns those that it printed."""
    by_kind = {registry.folder_name(kind): catalog.plugins(kind) for kind in PLUGIN_KINDS}
    _print_pairs({kind: ", ".join(entry.name for entry in entries) for kind, entries in by_kind.items()})
    return [entry for entries in by_kind.values() for entry in entries]


def _print_vendors(entries: list[CatalogEntry]) -> None:
    table = Table("vendor", *VENDOR_CALLS, "as of", "key", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for entry in entries:
        backend = entry.backend
        if backend:
            prices = [_price(backend, kind) for kind in VENDOR_CALLS]
            table.add_row(
                *map(printable, (entry.name, *prices, backend.price.as_of, _api_key_status(backend)))
            )
    out().print(table)
    prices_note = f"List prices in US dollars a call, for {_HITS_PRICED} hits."
    out().print(f"\n{prices_note} A dash is something the vendor cannot do.")
    _print_filters(entries)
    aliases = [f"{entry.name}={entry.alias_of}" for entry in entries if entry.alias_of]
    if aliases:
        out().print(printable(f"Aliases: {', '.join(aliases)}"))


def _print_filters(entries: list[CatalogEntry]) -> None:
    table = Table("vendor", *Filters.model_fields, box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for entry in entries:
        backend = entry.backend
        if backend and backend.abilities():
            support = [_filter_support(backend, name) for name in Filters.model_fields]
            table.add_row(printable(entry.name), *support)
    out().print("\nFilters", style="bold")
    out().print(table)
    out().print(
        "\nExcluded domains are dropped here for every search. `here` means that the vendor is not told, so "
        "fewer hits may be left. `one list` means the same where an allow-list is sent."
    )


def _filter_support(backend: Backend, name: str) -> str:
    fields = backend.filter_fields
    field = getattr(fields, name)
    if name not in fields.names(backend.params):
        is_dropped_here = name == "exclude_domains" and "search" in backend.abilities()
        return "here" if is_dropped_here else "-"
    limits = []
    if field.most:
        limits.append(f"up to {field.most}")
    if field.values is not None:
        limits.append(f"{len(field.values)} codes")
    if name == "exclude_domains" and not fields.both_domain_lists:
        limits.append("one list")
    return ", ".join(limits) or "yes"


def _price(backend: Backend, kind: str) -> str:
    if kind not in backend.abilities():
        return "-"
    price = backend.price.listed(kind, backend, backend.count(_HITS_PRICED))
    return "free" if price == 0 else dollars(price)


def _api_key_status(backend: Backend) -> str:
    unset = catalog.unset_keys(backend)
    if unset:
        return f"needs {', '.join(unset)}"
    return "set" if backend.keys() else "none needed"


def _print_pairs(rows: dict[str, str]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows.items():
        table.add_row(*map(printable, row))
    out().print(table)


# Sweeps, from their small files alone


class _Outcome(BaseModel):
    """What the list shows of `decision.json`."""

    text: str
    spent_usd: FiniteFloat


def _print_sweeps(parent: Path) -> None:
    folders = [parent] if has_manifest(parent) else [file.parent for file in parent.glob(f"*/{MANIFEST}")]
    if not folders:
        out().print(printable(f"There are no sweeps in {parent}."))
    manifests = {}
    for folder in sorted(folders):
        try:
            manifests[folder] = read_manifest(folder)
        except Refusal as refusal:
            out().print(_line(str(refusal)), style="red")
    for folder, manifest in sorted(manifests.items(), key=lambda each: each[1].created_at):
        spend, decision = _outcome(folder)
        heading = [manifest.settings.name or folder.name, _date(manifest), spend, str(folder)]
        out().print("  ".join(_line(part) for part in heading if part), style="bold", soft_wrap=True)
        for text in (_swept(manifest), decision):
            out().print(Padding.indent(_line(text), 2))


def _line(text: str) -> str:
    """A folder may be someone else's, and its text must not pass for another entry."""
    return excerpt(" ".join(printable(text).split()), _LONGEST_LINE)


def _date(manifest: Manifest) -> str:
    with suppress(OverflowError, ValueError, OSError):
        return time.strftime("%Y-%m-%d %H:%M", time.localtime(manifest.created_at))
    return ""


def _swept(manifest: Manifest) -> str:
    """The vendors, the dataset, and whatever else has several values."""
    cells = [cell.overrides | {axis: cell.names.get(axis) for axis in AXES} for cell in manifest.cells]
    words = []
    for option in dict.fromkeys(["vendor", "dataset", *(option for cell in cells for option in cell)]):
        values = dict.fromkeys(value_text(cell[option]) for cell in cells if cell.get(option, "") != "")
        if len(values) > 1 or option in ("vendor", "dataset"):
            words.append(f"{option}={','.join(values)}")
    return " ".join(words)


def _outcome(folder: Path) -> tuple[str, str]:
    """Its spend and its decision, or else what its summary tells."""
    with suppress(OSError, ValueError, Refusal):
        outcome = _Outcome.model_validate_json(inside(folder, "decision.json").read_bytes())
        return dollars(outcome.spent_usd), outcome.text
    with suppress(OSError, ValueError, KeyError, TypeError, csv.Error, Refusal):
        rows = list(csv.DictReader(inside(folder, "summary.csv").read_text(encoding="utf-8").splitlines()))
        return _summarised(rows)
    return "", "No results are written yet. `evalcore report` shows what there is."


def _summarised(rows: list[dict[str, str]]) -> tuple[str, str]:
    costs = [row[column] for row in rows for column in _COST_COLUMNS]
    spend = f"about {dollars(sum(map(float, costs)))}" if all(costs) else "spend unknown"
    tops = [f"{row['cell']} ({float(row['score']):.0%})" for row in rows if row["rank"] == "1"]
    top = f"Top score: {', '.join(tops)}. " if tops else ""
    return spend, f"{top}`evalcore report` gives its decision."
