"""A command into an existing folder takes the folder's value for all that it does not name.

So each stored cell is the starting point, and the command's overrides are laid over it. Defaults and presets
can then change without touching paid results. Naming a preset that the folder has brings its stored options.
Naming a new one brings what that preset sets, and keeps those earlier options that it leaves alone.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy

from evalcore import registry
from evalcore.config import vendors
from evalcore.config.expand import (
    Draft,
    accepts,
    choices_of,
    combinations,
    delete_option,
    plugin_of,
    set_option,
    spell_out_judge_model,
)
from evalcore.config.overrides import Override
from evalcore.config.presets import KINDS, Presets
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import lookup
from evalcore.identity import digest
from evalcore.plan.stored_drafts import StoredDrafts
from evalcore.secrets import is_hidden
from evalcore.settings import Selection
from evalcore.store.vendors import HELPERS, Vendor, as_list, backends, within

_MEANT_FOR_ANY_PRESET = ("rps", "model", "client", *HELPERS)
_CHOOSING_OTHERS = ("dataset", "experiment")  # their presets may set any other group or setting
_NO_SELECTION = Selection().model_dump(exclude={"seed", "distinct"})


def inherited(stored: StoredDrafts, overrides: list[Override], presets: Presets) -> list[Draft]:
    """The stored drafts under each combination of the overrides, ready for `apply`."""
    unnamed = [(old, _unnamed_part(old, overrides)) for old in stored.active]
    # A new way of choosing tasks replaces the stored one, or `ids` would outlive a later `limit`.
    chooses_tasks = any(override.option in _NO_SELECTION for override in overrides)
    result = []
    for changes in combinations(overrides):
        choices = {group: presets.canonical(group, name) for group, name in choices_of(changes).items()}
        # The cell that is named comes first, to keep its own tasks and repeats.
        starts: dict[str, Draft] = {}
        for old, part in sorted(unnamed, key=lambda each: _mismatches(each[0], choices, changes)):
            starts.setdefault(part, old)
        for old in starts.values():
            for draft in _with_presets(old, choices, changes, stored, presets):
                if chooses_tasks:
                    draft.config |= _NO_SELECTION
                draft.members = _members_named(old, changes, stored, presets)
                result.append(_without_anothers_price(draft))
    return result


def _unnamed_part(old: Draft, overrides: Sequence[Override]) -> str:
    """Equal for the stored drafts that the overrides would make alike."""
    named = tuple(f"{_plain(old, override)}." for override in overrides)
    options = {name: value for name, value in flatten(old.config).items() if not f"{name}.".startswith(named)}
    if old.stored and is_hidden(old.stored.options):  # the secret may be all that tells it from another
        return digest(options, old.stored.id)
    return digest(options)


def _mismatches(old: Draft, choices: Mapping[str, str], changes: Sequence[Override]) -> tuple[int, int]:
    other_presets = sum(old.name(group) != name for group, name in choices.items())
    return other_presets, sum(lookup(old.config, _plain(old, change)) != change.value for change in changes)


def _plain(old: Draft, override: Override) -> str:
    """`vendor.NAME.OPTION` is `vendor.OPTION` to a cell of that vendor."""
    name, option = vendors.split(override.option, old.config["vendor"])
    return option if name == old.name("vendor") else override.option


def _members_named(
    old: Draft, changes: Sequence[Override], stored: StoredDrafts, presets: Presets
) -> dict[str, Vendor]:
    chosen = [change.value for change in changes if vendors.chooses_members(change.option)]
    names = [name for value in chosen for name in as_list(value) if isinstance(name, str)]
    canonical = [presets.canonical("vendor", name) for name in names]
    return {name: _member(old, name, stored, presets) for name in canonical}


def _member(old: Draft, name: str, stored: StoredDrafts, presets: Presets) -> Vendor:
    """A setup's member is the vendor as the folder has it, so that its searches are not bought again."""
    drafts = [old, *stored.active]
    had = [draft.config["vendor"] for draft in drafts]
    had += [member for vendor in had for member in within(vendor)]
    found = next((vendor for vendor in had if vendor.get("name") == name), None)
    vendor = found or _with_new_preset(old, "vendor", name, stored, presets).config["vendor"]
    return {option: deepcopy(value) for option, value in vendor.items() if option not in HELPERS}


def _with_presets(
    old: Draft, choices: dict[str, str], changes: tuple[Override, ...], stored: StoredDrafts, presets: Presets
) -> list[Draft]:
    start = old.copy()
    start.changes = changes
    start = _with_what_presets_choose(start, choices, stored, presets)
    drafts = [start]
    for group, name in choices.items():
        if group != "experiment":
            drafts = [new for draft in drafts for new in _with_preset(draft, group, name, stored, presets)]
    return drafts


def _with_what_presets_choose(
    old: Draft, choices: Mapping[str, str], stored: StoredDrafts, presets: Presets
) -> Draft:
    """Another dataset or experiment brings its own solver, judge and so on: the folder's may not suit it."""
    had = {"dataset": old.name("dataset"), "experiment": old.overrides.get("experiment")}
    named = {group: choices[group] for group in _CHOOSING_OTHERS if group in choices}
    if all(had[group] == name for group, name in named.items()):
        return old
    known = {group: name for group, name in had.items() if name and name in presets.options(group)}
    before = presets.compose(known)
    after = presets.compose(named if "experiment" in named else known | named)
    for name, value in after.items():
        if name != "hydra" and name not in choices and value != before.get(name):
            old = _with_group_of(old, Draft(after), name)
    if "judge" not in choices and after["judge"] != before["judge"]:
        _keep_judges_model(old, stored, presets)
    return old


def _with_preset(
    old: Draft, group: str, name: str, stored: StoredDrafts, presets: Presets
) -> Iterator[Draft]:
    """A preset that the folder already has keeps its stored options, in each variant that it has."""
    variants = [draft for draft in stored.active if draft.name(group) == name]
    retired = [draft for draft in stored.retired if draft.name(group) == name]
    if old.name(group) == name:
        variants.insert(0, old)
    sources = variants or retired[:1] or [_with_new_preset(old, group, name, stored, presets)]
    for source in {digest(source.config[group]): source for source in sources}.values():
        yield _with_group_of(old, source, group)


def _with_new_preset(old: Draft, group: str, name: str, stored: StoredDrafts, presets: Presets) -> Draft:
    """A preset that is new to the folder, with those of the earlier commands' options that still apply."""
    new = Draft(_composed(old, group, name, presets).config, old.changes)
    if group == "judge":
        _keep_judges_model(new, stored, presets)
    members = [_member(old, each, stored, presets) for each in presets.merged(group, name)]
    if group == "vendor":
        old = _as_its_first_vendor(old)
    given = [option for option in old.overrides if option.startswith(f"{group}.")]
    carried = [option for option in given if _still_applies(option, old, new, presets)]
    for option in sorted(carried, key=len):
        new.overrides[option] = old.overrides[option]
        if option == f"{group}.model":  # a model is replaced whole, and not merged with the preset's
            new.config[group].pop("model", None)
        # The value comes from the stored config, which is plain text and has been checked for trust.
        value = lookup(old.config, option)
        if value is None and option not in flatten(old.config):
            delete_option(new.config, option)
        else:
            set_option(new.config, option, value, presets)
    if members:
        new.config[group]["merge"] = members
    return new


def _as_its_first_vendor(old: Draft) -> Draft:
    """A copy with one plain vendor, whose overrides are those that it shares with any other."""
    draft = old.copy()
    setup = draft.config["vendor"]
    first = backends(setup)[0]
    draft.config["vendor"] = first | {role: setup.get(role) for role in HELPERS}
    for option in old.overrides:
        name, plain = vendors.split(option, setup)
        if name:
            draft.overrides.pop(option, None)
        if name in (first.get("name"), setup.get("name")):
            draft.overrides.pop(plain, None)
    return draft


def _still_applies(option: str, old: Draft, new: Draft, presets: Presets) -> bool:
    group, first_name, *_ = option.split(".")
    if not accepts(new.config, option):
        return False
    if first_name == "price":  # it was given for something else
        return False
    if first_name in _MEANT_FOR_ANY_PRESET:
        return True
    selector = registry.SELECTORS[KINDS[group]] if group in KINDS else "name"
    if group == "dataset" or new.config[group].get(selector) != old.config[group].get(selector):
        return False
    # What tells two presets apart must survive, or exa_deep could run as a fast search.
    old_preset = {}
    if old.name(group) in presets.options(group):
        old_preset = _composed(old, group, old.name(group), presets).config
    return bool(lookup(old_preset, option) == lookup(new.config, option))


def _composed(old: Draft, group: str, name: str, presets: Presets) -> Draft:
    """A copy of a stored draft with one group composed afresh, under its experiment if that is here."""
    choices = {group: name}
    if old.overrides.get("experiment") in presets.options("experiment"):
        choices["experiment"] = old.overrides["experiment"]
    draft = old.copy()
    draft.config[group] = presets.compose(choices)[group]
    return draft


def _with_group_of(draft: Draft, source: Draft, group: str) -> Draft:
    """A copy of a draft with one group, and the overrides that made it, taken from another."""
    result = draft.copy()
    result.config[group] = deepcopy(source.config[group])
    result.overrides = {
        option: value for option, value in draft.overrides.items() if not option.startswith(f"{group}.")
    }
    for option, value in source.overrides.items():
        if option.partition(".")[0] == group:
            result.overrides[option] = value
    return result


def _without_anothers_price(draft: Draft) -> Draft:
    """A model that is given another name does not keep the price that the stored one had."""
    for change in draft.changes:
        if change.option in ("model.name", "judge.model.name"):
            model = lookup(draft.config, change.option.removesuffix(".name"))
            is_own_server = isinstance(model, dict) and model.get("base_url")  # whose price is the server's
            if isinstance(model, dict) and model.get("name") != change.value and not is_own_server:
                model.pop("price", None)
    return draft


def _keep_judges_model(draft: Draft, stored: StoredDrafts, presets: Presets) -> None:
    """Give a new judge that would use the default model the one that the folder's judges use."""
    is_named = any(change.option in ("judge.model", "judge.model.name") for change in draft.changes)
    with_model = [old for old in stored.active + stored.retired if lookup(old.config, "judge.model")]
    if with_model and not is_named and _has_default_judge_model(draft, presets):
        closest = min(with_model, key=lambda old: old.name("vendor") != draft.name("vendor"))
        draft.config["judge"]["model"] = deepcopy(closest.config["judge"]["model"])


def _has_default_judge_model(draft: Draft, presets: Presets) -> bool:
    if not issubclass(plugin_of(draft.config, "judge"), ModelJudge):
        return False
    default = Draft(presets.compose({}))
    own = draft.copy()
    for each in (default, own):
        spell_out_judge_model(each.config, presets)
    defaults = (ModelJudge.model_fields["model"].default.name, lookup(default.config, "judge.model.name"))
    return lookup(own.config, "judge.model.name") in defaults
