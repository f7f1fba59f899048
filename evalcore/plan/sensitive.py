"""Which stored options are addresses, API key variables, files or commands that the presets here lack.

No plugin is imported to find out. Any plugin's text may be a command, so text counts unless it is known to
be harmless. Request fields, which are many and mostly words, count only if they look the part.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evalcore import registry
from evalcore.config.expand import Draft
from evalcore.config.presets import KINDS, Presets
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import expanded, lookup
from evalcore.plan.stored_drafts import judge_config, presets_like, variables_of
from evalcore.store.hidden import Secrets
from evalcore.store.manifest import Manifest

_HARMLESS = re.compile(r"(model\.)?(name|client|api|price\..*)|columns\..*|table|markers")
_REQUEST_FIELD = re.compile(r"(model\.)?\w*params\.(?P<field>.*)", re.DOTALL)
_SENSITIVE_FIELD = re.compile(
    r"url|base|host|endpoint|server|proxy|region|provider|header|env|key|token|secret|credential"
    r"|path|file|dir|command|args|profile",
    re.IGNORECASE,
)
_ADDRESS_OR_PATH = re.compile(r'://|"(/|~|\.\.?/|[A-Za-z]:\\|os\.environ/)')  # within JSON


class StoredGroup(NamedTuple):
    path: str  # such as `vendor` or `judge.model`
    config: dict[str, Any]
    secret_variables: dict[str, tuple[str, ...]]


def groups_of(manifest: Manifest) -> list[StoredGroup]:
    """Each distinct piece of a folder's config."""
    groups = {}
    for group in _groups(manifest):
        groups[repr(group)] = group
    return list(groups.values())


def sensitive_options(group: StoredGroup, presets: Presets | None, own_drafts: Sequence[Draft]) -> list[str]:
    """A line for each option that differs from the closest preset here, or from the command's own config."""
    known: list[dict[str, Any]] = [{}]  # a plugin's own defaults need no trust
    if presets:
        known += _known_configs(group, presets, own_drafts)
    secrets = Secrets()
    differences = min((_differences(group, secrets.hide(config)) for config in known), key=len)

    name = f" ({_shown(group.config['name'])})" if "name" in group.config else ""
    lines = [f"{group.path}.{_shown(option)}={_shown(value)}{name}" for option, value in differences.items()]
    for option, variables in group.secret_variables.items():
        if not any(_is_given(option, group, draft) for draft in own_drafts):
            lines.append(f"{_shown(option)} takes the variable {_shown(', '.join(variables))}{name}")
    return lines


def _groups(manifest: Manifest) -> Iterator[StoredGroup]:
    yield StoredGroup("slurm", manifest.settings.slurm, {})
    if isinstance(manifest.settings.reuse, str):
        yield StoredGroup("reuse", {"folder": manifest.settings.reuse}, {})
    for cell in manifest.cells:
        for axis, config in cell.config.items():
            yield _group(axis, config, cell.secret_variables)
        for judge in cell.judges:
            config = judge_config(judge)
            model = config.pop("model") if isinstance(config.get("model"), dict) else {}
            yield _group("judge", config, judge.secret_variables)
            yield StoredGroup("judge.model", model, {})


def _group(path: str, config: dict[str, Any], variables: dict[str, tuple[str, ...]]) -> StoredGroup:
    return StoredGroup(path, config, variables_of(path, variables))


def _known_configs(group: StoredGroup, presets: Presets, own_drafts: Sequence[Draft]) -> list[dict[str, Any]]:
    name = group.config.get("name")
    known = [lookup(draft.config, group.path) for draft in own_drafts]
    known = [config for config in known if isinstance(config, dict) and config.get("name") == name]
    if group.path == "slurm":
        return [*known, presets.compose({}).get("slurm") or {}]
    if group.path == "reuse":  # no preset names a folder
        return [{"folder": draft.config.get("reuse")} for draft in own_drafts]
    known += presets_like(presets, group.path.removeprefix("judge."), name)
    if group.path not in KINDS:
        return known
    # Another plugin would read the same options in its own way.
    selector = registry.SELECTORS[KINDS[group.path]]
    known = [config for config in known if config.get(selector) == group.config.get(selector)]
    if group.path == "judge":
        known = [{name: value for name, value in config.items() if name != "model"} for config in known]
    return known


def _differences(group: StoredGroup, known: dict[str, Any]) -> dict[str, Any]:
    stored = flatten(group.config)
    here = flatten(known)
    differences = {}
    for option in stored | here:
        value = stored.get(option)
        usual = here.get(option)
        if _is_same(value, usual) or _is_known_plugin(group, option, value):
            continue
        # Taking an option away matters too: the preset's API key would go to the plugin's default address.
        if _is_sensitive(option, value) or _is_sensitive(option, usual):
            differences[option] = value
    return differences


def _is_same(stored: object, usual: object) -> bool:
    if isinstance(usual, str) and stored != usual and "\0" not in usual:  # paths are stored as absolute
        return stored == str(expanded(usual).absolute())
    return stored == usual


def _is_known_plugin(group: StoredGroup, option: str, value: object) -> bool:
    kind = KINDS.get(group.path)
    return kind is not None and option == registry.SELECTORS[kind] and value in registry.names(kind)


def _is_sensitive(option: str, value: object) -> bool:
    if not isinstance(value, str | list):
        return False
    text = json.dumps(value)
    if _HARMLESS.fullmatch(option):
        return "://" in text  # litellm takes a URL in some models' names
    request_field = _REQUEST_FIELD.fullmatch(option)
    if not request_field:
        return True
    has_fields = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    return bool(
        has_fields or _SENSITIVE_FIELD.search(request_field["field"]) or _ADDRESS_OR_PATH.search(text)
    )


def _is_given(option: str, group: StoredGroup, draft: Draft) -> bool:
    """Whether the command itself puts the same variables in this option of the same preset."""
    is_same_preset = lookup(draft.config, f"{group.path}.name") == group.config.get("name")
    return (
        is_same_preset and Secrets().variables_in(draft.config).get(option) == group.secret_variables[option]
    )


def _shown(value: object) -> str:
    """On one line, so that stored text cannot pass for another line of the list."""
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)
