"""A command that is run into an existing folder keeps that folder's model and judge, unless it names others.

Otherwise a new default would buy every trial again, and set old cells against new ones.
"""

from collections.abc import Iterable
from copy import deepcopy

from evalcore.config.expand import Draft, choices_of, plugin_of, spell_out_judge_model
from evalcore.config.presets import Presets
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.options import lookup
from evalcore.plan.stored_drafts import StoredDrafts

_NAMING_A_MODEL = ("model", "model.name")
_NAMING_A_JUDGE = ("judge", "judge.plugin")
_NAMING_A_JUDGES_MODEL = ("judge.model", "judge.model.name")


def with_folders_model_and_judge(drafts: list[Draft], stored: StoredDrafts, presets: Presets) -> list[Draft]:
    """Takes drafts that are composed and not yet applied. One becomes several if the folder has several."""
    result = []
    for draft in drafts:
        for with_model in _with_folders_models(draft, stored, presets):
            result += _with_folders_judges(with_model, stored, presets)
    return result


def keep_judges_model(draft: Draft, stored: StoredDrafts, presets: Presets) -> None:
    """Give a judge that would use the default model the one that the folder's judges use."""
    if _changes_any(draft, _NAMING_A_JUDGES_MODEL) or not _has_default_judge_model(draft, presets):
        return
    with_model = [old for old in stored.active + stored.retired if lookup(old.config, "judge.model")]
    same_judge = [old for old in with_model if old.name("judge") == draft.name("judge")]
    candidates = _closest(draft, same_judge or with_model)
    if candidates:
        draft.config["judge"]["model"] = deepcopy(candidates[0].config["judge"]["model"])


def with_group_of(draft: Draft, source: Draft, group: str) -> Draft:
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


def _with_folders_models(draft: Draft, stored: StoredDrafts, presets: Presets) -> list[Draft]:
    if _changes_any(draft, _NAMING_A_MODEL):
        return [draft]
    if _is_new_experiment(draft, stored) and draft.name("model") != Draft(presets.compose({})).name("model"):
        return [draft]
    with_model = [old for old in stored.active if old.stored and old.stored.names["model"]]
    left_to_default = [
        old for old in with_model if not any(name in old.overrides for name in _NAMING_A_MODEL)
    ]
    if not left_to_default:
        return [with_group_of(draft, old, "model") for old in _distinct(with_model, "model")] or [draft]

    return [_with_default_of(draft, old, presets) for old in _distinct(left_to_default, "model.name")]


def _with_default_of(draft: Draft, old: Draft, presets: Presets) -> Draft:
    """Only the model that was the default is kept. Options such as a temperature were that command's own."""
    name = old.name("model")
    if name == draft.name("model"):
        return draft
    if name in presets.options("model"):
        return with_group_of(draft, Draft(presets.compose({"model": name})), "model")
    return with_group_of(draft, old, "model")


def _with_folders_judges(draft: Draft, stored: StoredDrafts, presets: Presets) -> list[Draft]:
    # Another dataset or experiment brings its own judge, since the folder's may not suit it.
    same_dataset = [old for old in stored.active if old.name("dataset") == draft.name("dataset")]
    candidates = _closest(draft, same_dataset)
    judges = [old for old in candidates if old.stored == candidates[0].stored]
    has_same_judge = [old.name("judge") for old in judges] == [draft.name("judge")]
    is_chosen = _changes_any(draft, _NAMING_A_JUDGE) or _is_new_experiment(draft, stored)
    if judges and not is_chosen and not has_same_judge:
        return [with_group_of(draft, old, "judge") for old in judges]
    kept = draft.copy()
    keep_judges_model(kept, stored, presets)
    return [kept]


def _has_default_judge_model(draft: Draft, presets: Presets) -> bool:
    if not issubclass(plugin_of(draft.config, "judge"), ModelJudge):
        return False
    default = Draft(presets.compose({}))
    own = draft.copy()
    for each in (default, own):
        spell_out_judge_model(each.config, presets)
    defaults = (ModelJudge.model_fields["model"].default.name, lookup(default.config, "judge.model.name"))
    return lookup(own.config, "judge.model.name") in defaults


def _changes_any(draft: Draft, options: Iterable[str]) -> bool:
    return any(change.option in options for change in draft.changes)


def _is_new_experiment(draft: Draft, stored: StoredDrafts) -> bool:
    experiment = choices_of(draft.changes).get("experiment")
    return experiment is not None and all(
        old.overrides.get("experiment") != experiment for old in stored.active
    )


def _closest(draft: Draft, stored: list[Draft]) -> list[Draft]:
    """Stored drafts, with those of the same vendor first."""
    return sorted(stored, key=lambda old: old.name("vendor") != draft.name("vendor"))


def _distinct(drafts: list[Draft], option: str) -> list[Draft]:
    """The first draft with each value of an option."""
    first_with: dict[str, Draft] = {}
    for draft in drafts:
        first_with.setdefault(repr(lookup(draft.config, option)), draft)
    return list(first_with.values())
