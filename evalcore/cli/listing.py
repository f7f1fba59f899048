"""`evalcore list`: the presets and plugins."""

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
from evalcore.text import dollars, printable

PLUGIN_KINDS: tuple[type[Plugin], ...] = (Backend, Loader, Solver, Judge, Exporter)
_HITS_PRICED = 8


def print_catalog(group: str | None) -> None:
    if group is not None and group.removesuffix("s") in GROUPS:
        group = group.removesuffix("s")
    if group not in (None, *GROUPS, "plugins"):
        raise Refusal(f"There is no group '{group}'. {suggest(str(group), [*GROUPS, 'plugins'])}")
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
