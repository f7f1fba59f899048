"""`evalcore list`: the presets and plugins."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from evalcore.cli.console import out
from evalcore.errors import Refusal, suggest
from evalcore.text import dollars, printable

if TYPE_CHECKING:
    from evalcore.config.catalog import CatalogEntry
    from evalcore.contracts.backend import Backend

_KINDS = ("search", "fetch", "answer")


def command(
    group: Annotated[
        str | None, typer.Argument(metavar="[GROUP]", help="One group in full, such as dataset, or plugins.")
    ] = None,
) -> None:
    """Show the presets and plugins, with each vendor's abilities, prices and key."""
    from evalcore import registry
    from evalcore.cli.plugin_kinds import PLUGIN_KINDS
    from evalcore.config import catalog
    from evalcore.config.overrides import GROUPS
    from evalcore.config.presets import Presets
    from evalcore.secrets import load_env

    known = {name: name for name in (*GROUPS, "plugins")} | {f"{name}s": name for name in GROUPS}
    if group is not None and group not in known:
        raise Refusal(f"There is no group '{group}'. {suggest(group, known.values())}")
    load_env()
    presets, chosen = Presets(), known.get(group or "")
    entries = [] if chosen == "plugins" else catalog.entries(presets, chosen or "vendor")
    if chosen in (None, "vendor"):
        _vendors(entries)
    else:
        _pairs(
            {e.name: f"the same as {e.alias_of}" if e.alias_of else e.about for e in entries if not e.problem}
        )
    if chosen is None:
        out().print("\nOther presets (`evalcore list GROUP` describes them)", style="bold")
        _pairs({name: ", ".join(presets.options(name)) for name in GROUPS if name != "vendor"})
        out().print("\nPlugins", style="bold")
    if chosen in (None, "plugins"):
        kinds = {registry.folder_name(kind): catalog.plugins(kind) for kind in PLUGIN_KINDS}
        _pairs({folder: ", ".join(entry.name for entry in found) for folder, found in kinds.items()})
        entries += [entry for found in kinds.values() for entry in found]
    for line in dict.fromkeys(f"{e.name} is broken: {e.problem}" for e in entries if e.problem):
        out().print(printable(line), style="red")


def _vendors(entries: "list[CatalogEntry]") -> None:
    table = Table("vendor", *_KINDS, "as of", "key", box=None, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for entry in entries:
        if backend := entry.backend:
            prices = [_price(backend, kind) for kind in _KINDS]
            table.add_row(*map(printable, (entry.name, *prices, backend.price.as_of, _key(backend))))
    out().print(table)
    out().print("\nList prices in US dollars a call, for 8 hits. A dash is something the vendor cannot do.")
    if aliases := [f"{entry.name}={entry.alias_of}" for entry in entries if entry.alias_of]:
        out().print(printable(f"Aliases: {', '.join(aliases)}"))


def _price(backend: "Backend", kind: str) -> str:
    if kind not in backend.abilities():
        return "-"
    price = backend.price.listed(kind, backend, backend.count(8))
    return "free" if price == 0 else dollars(price)


def _key(backend: "Backend") -> str:
    from evalcore.config.catalog import unset_keys

    if unset := unset_keys(backend):
        return f"needs {', '.join(unset)}"
    return "set" if backend.keys() else "none needed"


def _pairs(rows: dict[str, str]) -> None:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows.items():
        table.add_row(*map(printable, row))
    out().print(table)
