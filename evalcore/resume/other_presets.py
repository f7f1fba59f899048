"""A stored cell under another preset, as in `resume DIR vendor=brave`.

A preset that is new to the folder gets any `rps`, `client` or `judge.model` that earlier commands gave. If it
uses the same plugin, it gets their other options too, except those that tell the two presets apart. So after
`vendor=exa vendor.params.type=fast`, `vendor=exa_deep` is still a deep search.
"""

from evalcore import registry
from evalcore.config.expand import Draft, accepts, set_option
from evalcore.config.presets import KINDS, Presets
from evalcore.contracts.options import lookup
from evalcore.plan.folder_defaults import keep_judges_model, with_group_of
from evalcore.plan.stored_drafts import StoredDrafts

_MEANT_FOR_ANY_PRESET = ("rps", "model", "client")


def with_preset(old: Draft, group: str, name: str, stored: StoredDrafts, presets: Presets) -> list[Draft]:
    """A preset that the folder already has keeps its stored options, in each variant that it has."""
    if old.name(group) == name:
        return [old]
    active = [draft for draft in stored.active if draft.name(group) == name]
    retired = [draft for draft in stored.retired if draft.name(group) == name]
    sources = active or retired[:1] or [_with_new_preset(old, group, name, stored, presets)]
    return [with_group_of(old, source, group) for source in sources]


def _with_new_preset(old: Draft, group: str, name: str, stored: StoredDrafts, presets: Presets) -> Draft:
    """A preset that is new to the folder, with those of the earlier commands' options that still apply."""
    new = Draft(_composed(old, group, name, presets).config, old.changes)
    if group == "judge":
        keep_judges_model(new, stored, presets)
    given = [option for option in old.overrides if option.startswith(f"{group}.")]
    carried = [option for option in given if _still_applies(option, old, new, presets)]
    for option in sorted(carried, key=len):
        new.overrides[option] = old.overrides[option]
        if option == f"{group}.model":  # a model is replaced whole, and not merged with the preset's
            new.config[group].pop("model", None)
        # The value comes from the stored config, which is plain text and has been checked for trust.
        set_option(new.config, option, lookup(old.config, option), presets)
    return new


def _still_applies(option: str, old: Draft, new: Draft, presets: Presets) -> bool:
    group, first_name, *_ = option.split(".")
    if not accepts(new.config, option):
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
