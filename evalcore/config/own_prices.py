"""Noting which of a vendor's prices the user has set, since those win over what the vendor reports."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from evalcore.contracts.nested import flatten
from evalcore.contracts.price import SETTABLE

_PRICE = "vendor.price."


def note_override(config: dict[str, Any], option: str, value: Any) -> None:
    """Call it before the option is set, while the price that it replaces can still be read."""
    given = flatten({option: value}) if option.startswith("vendor.") else {}
    for path, amount in given.items():
        name = path.removeprefix(_PRICE).partition(".")[0]
        if path.startswith(_PRICE) and name in SETTABLE:
            _note(config["vendor"], name, is_own=amount is not None)


def note_presets(config: dict[str, Any], vendor: str | None, experiment: str | None) -> None:
    """A price in the user's ./conf is their own, unless it has a date, as a list price does."""
    prices = [preset.get("price") for preset in _users_presets("vendor", vendor)]
    for preset in _users_presets("experiment", experiment):
        if isinstance(preset.get("vendor"), dict):
            prices.append(preset["vendor"].get("price"))
    for price in prices:
        if isinstance(price, dict) and not price.get("as_of"):
            for name in SETTABLE:
                if price.get(name) is not None:
                    _note(config["vendor"], name, is_own=True)


def _note(vendor: dict[str, Any], name: str, *, is_own: bool) -> None:
    if not isinstance(vendor.get("price"), dict):
        vendor["price"] = {}
    own = vendor["price"].get("own") or []
    if not isinstance(own, list):  # which validation refuses
        return
    others = [other for other in own if other != name]
    vendor["price"]["own"] = [*others, name] if is_own else others


def _users_presets(group: str, name: str | None, seen: tuple[str, ...] = ()) -> Iterator[Mapping[str, Any]]:
    """A preset's file and those that it builds on, as far as they are the user's. Hydra has read them."""
    if name is None or name in seen:
        return
    file = Path("conf", group, f"{name.removesuffix('.yaml')}.yaml")
    content = yaml.safe_load(file.read_bytes()) if file.is_file() else None
    if not isinstance(content, dict):
        return
    yield content
    for default in content.get("defaults") or ():
        if isinstance(default, str):
            yield from _users_presets(group, default, (*seen, name))
