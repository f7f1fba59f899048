"""The settings that all the cells of a sweep share."""

from collections.abc import Sequence
from typing import Any

from evalcore import registry
from evalcore.config.expand import Draft
from evalcore.config.values import OF_A_CELL
from evalcore.errors import Refusal
from evalcore.settings import Selection, Settings

_SETTINGS_OF_A_CELL = (*Selection.model_fields, "repeats")  # a folder's cells may each have their own


def settings_of(drafts: Sequence[Draft]) -> Settings:
    first = _settings_config(drafts[0])
    for draft in drafts[1:]:
        for name, value in _settings_config(draft).items():
            if value != first.get(name) and name not in _SETTINGS_OF_A_CELL:
                raise Refusal(f"These presets disagree on '{name}', which all cells share. Set it yourself.")
    return registry.validate(Settings, first)


def _settings_config(draft: Draft) -> dict[str, Any]:
    return {name: value for name, value in draft.config.items() if name not in OF_A_CELL}
