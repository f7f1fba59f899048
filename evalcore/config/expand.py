"""From overrides to one plain config for each combination. Every command expands through here."""

import itertools
import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from evalcore import registry
from evalcore.config import vendors
from evalcore.config.composition import has_interpolation, put, resolve_together
from evalcore.config.overrides import GROUPS, Override, listed_texts, parse
from evalcore.config.presets import KINDS, Presets, mark_price
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import Plugin, lookup
from evalcore.contracts.price import SETTABLE
from evalcore.errors import Refusal, did_you_mean
from evalcore.settings import CommandOptions, Settings, check_size
from evalcore.store.manifest import CellEntry
from evalcore.store.vendors import ROLES, Vendor, backends

log = logging.getLogger("evalcore")


@dataclass
class Draft:
    """A cell with one of its judges, as plain config that is not yet validated."""

    config: dict[str, Any]
    changes: tuple[Override, ...] = ()  # this combination of the command's overrides, which `apply` sets
    overrides: dict[str, Any] = field(default_factory=dict)  # all that have chosen or changed its groups
    stored: CellEntry | None = None  # the folder's cell that it was made from
    members: dict[str, Vendor] = field(default_factory=dict)  # by name, in place of their presets

    def name(self, group: str) -> str:
        """The name of the preset that it has in a group."""
        return str(lookup(self.config, f"{group}.name"))

    def copy(self) -> "Draft":
        return replace(self, config=deepcopy(self.config), overrides=dict(self.overrides))


def expand(texts: Sequence[str]) -> tuple[list[Draft], list[Override]]:
    """The combinations that a command asks for, and its overrides with those of its experiment."""
    presets = Presets()
    overrides = read_command(texts, presets)
    return apply(compose_drafts(overrides, presets), presets), overrides


def read_command(texts: Sequence[str], presets: Presets) -> list[Override]:
    """A command's overrides, after those that its experiment or another preset lists."""
    if len({text for text in texts if text.startswith("vendor=")}) > 1:
        log.warning("Only the last vendor= counts. To compare several, write vendor=a,b.")
    overrides = read_overrides(texts, presets)
    listed = first_config(overrides, presets)["hydra"]
    if not listed:
        return overrides
    own = {override.option for override in overrides}
    overrides = read_overrides([*listed_texts(listed), *texts], presets)
    return [each for each in overrides if each.option in own or _has_its_vendor(each, overrides, presets)]


def _has_its_vendor(override: Override, overrides: list[Override], presets: Presets) -> bool:
    """An experiment's `vendor.NAME.OPTION` goes when the command leaves that vendor out."""
    match override.option.split("."):
        case ["vendor", name, _, *_] if name in presets.options("vendor"):
            chosen = [value for each in overrides if each.option == "vendor" for value in each.values]
            return name in {presets.canonical("vendor", str(value)) for value in chosen}
    return True


def first_config(overrides: list[Override], presets: Presets) -> dict[str, Any]:
    """The presets of the first combination, composed."""
    return presets.compose(choices_of(next(combinations(overrides))))


def read_overrides(texts: Sequence[str], presets: Presets) -> list[Override]:
    """Parsed, with the NAME of `vendor.NAME.OPTION` as cells have it: its preset's, and not an alias."""
    by_option = {}
    for override in parse(texts, presets.options):
        match override.option.split("."):
            case ["vendor", name, *path] if path:
                option = ".".join(["vendor", presets.canonical("vendor", name), *path])
            case _:
                option = override.option
        by_option[option] = replace(override, option=option)
    return list(by_option.values())


def compose_drafts(overrides: list[Override], presets: Presets) -> list[Draft]:
    """A draft for each combination, with its presets chosen and its other changes still to `apply`."""
    drafts = [Draft(presets.compose(choices_of(changes)), changes) for changes in combinations(overrides)]
    if any(draft.config["hydra"] != drafts[0].config["hydra"] for draft in drafts):
        raise Refusal("These presets disagree on hydra.sweeper.params. List the sweep in one experiment.")
    return drafts


def apply(drafts: Sequence[Draft], presets: Presets) -> list[Draft]:
    """Copies of the drafts with their changes set and their interpolations filled in.

    An option is set only where the plugin has it, so a judge that uses no model ignores `judge.model`.
    An option that no plugin has is set everywhere, for validation to refuse with the nearest name.
    """
    applied = [draft.copy() for draft in drafts]
    for draft in applied:
        _choose_members(draft, presets)
    known = {
        change.option for draft in applied for change in draft.changes if accepts(draft.config, change.option)
    }
    _check_vendor_names(applied, known)
    _check_deletions(applied)

    for draft in applied:
        draft.config.pop("hydra", None)
        for change in _in_order(draft):
            is_for_it = accepts(draft.config, change.option) or change.option not in known
            if is_for_it and not vendors.chooses_members(change.option):
                _apply_change(draft, change, presets)
        spell_out_judge_model(draft.config, presets)

    distinct: dict[tuple[str, str | None], Draft] = {}
    for draft, config in zip(applied, resolve_together([draft.config for draft in applied]), strict=True):
        draft.config = config
        distinct.setdefault((repr(draft.config), draft.stored.id if draft.stored else None), draft)
    check_size(trials=_trials_of_a_task(list(distinct.values())))
    return list(distinct.values())


def _choose_members(draft: Draft, presets: Presets) -> None:
    """This comes first, so that the other options reach them."""

    def config_of(name: str) -> Vendor:
        known = draft.members.get(presets.canonical("vendor", name))
        return deepcopy(known) if known else dict(presets.compose({"vendor": name})["vendor"])

    if "vendor" not in draft.config:
        return
    vendors.spell_out(draft.config["vendor"], config_of)
    for change in _in_order(draft):
        if vendors.chooses_members(change.option) and accepts(draft.config, change.option):
            _apply_change(draft, change, presets)
    vendors.spell_out(draft.config["vendor"], config_of)


def _check_vendor_names(drafts: Sequence[Draft], known: set[str]) -> None:
    chosen = [draft.config["vendor"] for draft in drafts if "vendor" in draft.config]
    for change in drafts[0].changes:
        if (
            chosen
            and change.group == "vendor"
            and change.option.count(".") > 1
            and change.option not in known
        ):
            vendors.refuse_unknown(change.option, chosen)


def _check_deletions(drafts: Sequence[Draft]) -> None:
    for change in drafts[0].changes:
        if not change.deletes or vendors.chooses_members(change.option):
            continue
        option = change.option
        if not any(_places(draft.config, option) or option in draft.overrides for draft in drafts):
            known = {name for draft in drafts for name in flatten(draft.config)}
            raise Refusal(f"There is no {option} to delete. {did_you_mean(option, known) or 'Leave it out.'}")


def _in_order(draft: Draft) -> list[Override]:
    """Shallow options go first, so that `judge.model.client` changes what `judge.model` has chosen.

    One vendor's options go after those for all, and a vendor is renamed only when none needs its name.
    """

    def place(change: Override) -> tuple[bool, bool, int]:
        name, option = vendors.split(change.option, draft.config.get("vendor", {}))
        return option == "vendor.name", name is not None, option.count(".")

    return sorted(draft.changes, key=place)


def _trials_of_a_task(drafts: Sequence[Draft]) -> int:
    """The fewest trials that the sweep can have, which is known before its datasets are read."""
    repeats = [{"repeats": draft.config.get("repeats", 1)} for draft in drafts]
    return sum(registry.validate(Settings, setting).repeats for setting in repeats)


def _apply_change(draft: Draft, change: Override, presets: Presets) -> None:
    if change.group in CommandOptions.model_fields:
        return
    if change.option in GROUPS:  # its preset is composed already
        if change.value is not None:
            draft.overrides[change.option] = change.value
        return
    if change.group == "filters":
        draft.overrides[change.option] = change.value
    if change.group in GROUPS:
        draft.overrides[change.option] = change.value
        if change.group not in draft.config:  # such as `vendor.rps` with no vendor, which is refused later
            return
    if change.deletes and not vendors.chooses_members(change.option):
        delete_option(draft.config, change.option)
    else:
        set_option(draft.config, change.option, change.value, presets)


def delete_option(config: dict[str, Any], option: str) -> None:
    for mapping, name in _places(config, option):
        del mapping[name]
        if name in mapping.get("own", ()):  # of a price
            mapping["own"].remove(name)


def _places(config: dict[str, Any], option: str) -> list[tuple[dict[str, Any], str]]:
    """Each mapping that holds an option, with its name there."""
    configs = [config]
    if option.startswith("vendor.") and "vendor" in config:
        configs = [{"vendor": vendor} for vendor in vendors.targets(option, config["vendor"])]
        _, option = vendors.split(option, config["vendor"])
    path, _, name = option.rpartition(".")
    mappings = [lookup(each, path) if path else each for each in configs]
    return [(mapping, name) for mapping in mappings if isinstance(mapping, dict) and name in mapping]


def set_option(config: dict[str, Any], option: str, value: Any, presets: Presets) -> None:
    if option.startswith("vendor."):
        _, plain = vendors.split(option, config["vendor"])
        for vendor in vendors.targets(option, config["vendor"]) or backends(config["vendor"]):
            _set_vendors_option(vendor, plain, value)
        return
    if option.startswith("judge.model."):
        spell_out_judge_model(config, presets)
    put(config, option, value)


def _set_vendors_option(vendor: Vendor, option: str, value: Any) -> None:
    name = option.split(".")[1]
    if name in ROLES:
        if option != f"vendor.{name}":
            raise Refusal(f"Cannot set {option}. Name the vendor that it is for, as in vendor.NAME.OPTION.")
        vendor[name] = deepcopy(value)
        return
    for path, amount in flatten({option: value}).items():
        match path.split("."):
            case ["vendor", "price", price, *_] if price in SETTABLE:
                mark_price(vendor, price, is_own=amount is not None)
    alone = {"vendor": {name: vendor.get(name)}}
    put(alone, option, value)
    vendor |= alone["vendor"]


def spell_out_judge_model(config: dict[str, Any], presets: Presets) -> None:
    """Make `judge.model` a mapping. It may be a preset's name or a litellm id, or be left to the plugin."""
    judge = plugin_of(config, "judge")
    if not issubclass(judge, ModelJudge):
        return
    model = config["judge"].get("model")
    if not model:
        model = judge.model_fields["model"].default.model_dump(exclude_defaults=True)
    elif model in presets.options("model"):
        model = presets.compose({"model": model})["model"]
    elif isinstance(model, str) and not has_interpolation(model):
        model = {"name": model}
    config["judge"]["model"] = model


def plugin_of(config: dict[str, Any], group: str) -> type[Plugin]:
    """The class that a group's config names, or the bare `Plugin` if it names none."""
    kind = KINDS[group]
    name = lookup(config, f"{group}.{registry.SELECTORS[kind]}")
    return registry.find(kind, str(name)) if name else Plugin


def accepts(config: dict[str, Any], option: str) -> bool:
    """False only for an option of a plugin that does not have it, or of another vendor."""
    group, *path = option.split(".")
    if not path or group not in KINDS:
        return True
    if group == "vendor":
        return group in config and bool(vendors.targets(option, config[group]))
    return path[0] in plugin_of(config, group).model_fields


def combinations(overrides: list[Override]) -> Iterator[tuple[Override, ...]]:
    check_size(cells=math.prod(len(override.values) for override in overrides))
    return itertools.product(*(override.each() for override in overrides))


def choices_of(changes: Iterable[Override]) -> dict[str, str]:
    """The preset that each group is given."""
    return {
        change.option: str(change.value)
        for change in changes
        if change.option in GROUPS and change.value is not None
    }
