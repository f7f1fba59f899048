"""The prices in `evalcore report DIR vendor=exa vendor.price.search=0.003`."""

from collections.abc import Sequence

from evalcore.config.overrides import parse
from evalcore.config.presets import Presets
from evalcore.contracts.price import SETTABLE, Price
from evalcore.errors import Refusal, suggest
from evalcore.registry import validate
from evalcore.results.own_prices import price_of, with_prices
from evalcore.results.sweep import SweepResults
from evalcore.store.manifest import CellEntry, Manifest

_OPTIONS = {f"vendor.price.{name}": name for name in SETTABLE}
_EXAMPLE = "vendor=exa vendor.price.search=0.003"


def is_about_a_vendor(text: str) -> bool:
    return text.lstrip("+").startswith(("vendor=", "vendor."))


def reprice(sweep: SweepResults, texts: Sequence[str]) -> None:
    """In memory only, and before any result is read."""
    sweep.manifest = _repriced(sweep.manifest, texts)
    sweep.store.manifest = sweep.manifest


def _repriced(manifest: Manifest, texts: Sequence[str]) -> Manifest:
    """Each price is for the vendors that were named last before it. If just one list is named, for that."""
    overrides = [override for text in texts for override in parse([text])]
    choices = [override for override in overrides if override.option == "vendor"]
    if choices and len(choices) == len(overrides):
        raise Refusal(f"Here, vendor= only says whose price to change. Give one too, as in: {_EXAMPLE}")
    if len(choices) > 1 and (overrides[0].option != "vendor" or overrides[-1].option == "vendor"):
        raise Refusal(f"Name each vendor before its prices, as in: {_EXAMPLE}")

    cells = {cell.id: cell for cell in manifest.cells}
    chosen = _cells_named(choices[0].values, manifest) if choices else list(cells)
    for override in overrides:
        if override.option == "vendor":
            chosen = _cells_named(override.values, manifest)
            continue
        if override.option not in _OPTIONS:
            raise Refusal(f"'{override.option}' cannot be changed here. {suggest(override.option, _OPTIONS)}")
        if len(override.values) > 1 or override.value is None:
            raise Refusal(f"Give {override.option} one amount in dollars, as in: {_EXAMPLE}")
        name = _OPTIONS[override.option]
        amount = getattr(validate(Price, {name: override.value}, "vendor.price"), name)
        for cell_id in chosen:
            _check_that_it_counts(name, cells[cell_id])
            cells[cell_id] = with_prices(cells[cell_id], {name: amount})
    return manifest.model_copy(update={"cells": tuple(cells.values())})


def _cells_named(names: Sequence[object], manifest: Manifest) -> list[str]:
    ids = []
    for name in map(str, names):
        spellings = {name, Presets().canonical("vendor", name)}
        found = [cell.id for cell in manifest.cells if spellings & {cell.names["vendor"], cell.label}]
        if not found:
            known = {cell.names["vendor"] for cell in manifest.cells}
            raise Refusal(f"This sweep has no vendor '{name}'. {suggest(name, known)}")
        ids += found
    return ids


def _check_that_it_counts(name: str, cell: CellEntry) -> None:
    if name in ("credit", "extra_hit") and not cell.baseline and getattr(price_of(cell), name) is None:
        raise Refusal(
            f"{cell.label} has no vendor.price.{name} to change. Set its vendor.price.search instead."
        )
