"""A folder from someone else could send any API key or file to any address, or run any command.

So its config is used only if this user's own run stored it, if the presets here hold the same, or once the
user has seen the differences and agreed. No plugin is imported to find out.
"""

import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evalcore.config.expand import Draft, apply
from evalcore.config.presets import Presets
from evalcore.contracts.nested import flatten
from evalcore.contracts.options import expanded, lookup
from evalcore.errors import Refusal
from evalcore.identity import digest
from evalcore.plan.building import settings_of
from evalcore.plan.stored_drafts import (
    check_resumable,
    judge_config,
    presets_like,
    variables_in,
    variables_of,
)
from evalcore.secrets import MARK, without_secrets
from evalcore.settings import Settings
from evalcore.store.folder import cache_folder
from evalcore.store.manifest import MANIFEST, Manifest, read_manifest
from evalcore.text import printable

log = logging.getLogger("evalcore")


class _Group(NamedTuple):
    """A piece of stored config. It is trusted whole, so an address cannot be paired with another's key."""

    path: str  # such as `vendor` or `judge.model`
    config: dict[str, Any]
    secret_variables: dict[str, tuple[str, ...]]


def check_trust(
    folder: Path, presets: Presets, *, trusted: bool, own_drafts: Callable[[], Sequence[Draft]] = list
) -> None:
    """Return only if the folder's config may be used. What `own_drafts` name counts as the user's own."""
    manifest = read_manifest(folder, with_secrets=True)
    check_resumable(manifest, folder)
    marks = _marks_in(_record(manifest))
    foreign = [group for mark, group in _groups_by_mark(manifest).items() if mark not in marks]
    if not foreign:
        return
    drafts = own_drafts()
    lines = [line for group in foreign for line in _group_differences(group, presets, drafts)]
    lines += _setting_differences(manifest, presets, drafts)
    if lines:
        _ask(folder, list(dict.fromkeys(lines)), trusted=trusted)


def _ask(folder: Path, lines: list[str], *, trusted: bool) -> None:
    heading = f"{folder} was not stored by a run of yours here, and differs from your presets in these:"
    listing = "\n".join([heading, *(f"  {line}" for line in lines)])
    if MARK in listing:
        listing += f"\n{MARK} stands for a secret, or for text like one that you can read in its {MANIFEST}."
    risk = "Config can make evalcore read any variable or file, run any command, and call any address."
    if trusted:
        log.warning("%s\nGoing on, because of trust=true.", listing)
    elif _is_interactive():
        print(printable(f"{listing}\n{risk}\nTrust them? [y/N] "), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refusal("Nothing was run. `evalcore report` and `show` read a folder without trusting it.")
    else:
        raise Refusal(f"{listing}\n{risk} If you trust them, add trust=true.")


def _is_interactive() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


# What this user's runs have stored


def remember_as_own(folder: Path) -> None:
    """Note, outside the folder, that this user's run stored its present config."""
    manifest = read_manifest(folder, with_secrets=True)
    marks = _groups_by_mark(manifest)
    record = _record(manifest)
    try:
        record.parent.mkdir(parents=True, exist_ok=True)
        new = sorted(set(marks) - _marks_in(record))
        with record.open("a", encoding="ascii") as file:
            file.writelines(f"{mark}\n" for mark in new)
    except OSError as error:
        log.warning(
            "Cannot note in %s that this sweep is yours (%s), so resuming it may need trust=true. "
            "Set EVALCORE_CACHE to another folder.",
            record.parent,
            error.strerror,
        )


def _groups_by_mark(manifest: Manifest) -> dict[str, _Group]:
    return {digest(manifest.id, group): group for group in _groups(manifest)}


def _groups(manifest: Manifest) -> Iterator[_Group]:
    yield _Group("slurm", manifest.settings.slurm, {})
    if isinstance(manifest.settings.reuse, str):
        yield _Group("reuse", {"folder": manifest.settings.reuse}, {})
    for cell in manifest.cells:
        for axis, config in cell.config.items():
            yield _Group(axis, config, variables_of(axis, cell.secret_variables))
        for judge in cell.judges:
            config = judge_config(judge)
            model = config.pop("model") if isinstance(config.get("model"), dict) else {}
            yield _Group("judge", config, variables_of("judge", judge.secret_variables))
            yield _Group("judge.model", model, {})


def _record(manifest: Manifest) -> Path:
    return cache_folder() / "own-sweeps" / digest(manifest.id)


def _marks_in(record: Path) -> set[str]:
    try:
        return set(record.read_text(encoding="ascii", errors="replace").split())
    except OSError:
        return set()


# How a folder differs from the presets


def _group_differences(group: _Group, presets: Presets, own_drafts: Sequence[Draft]) -> Iterator[str]:
    """From the closest preset here, or from the command's own config."""
    known = [{}, *_known_configs(group, presets, own_drafts)]  # a plugin's own defaults need no trust
    closest = min((_differing(group.config, config) for config in known), key=len)
    hidden = flatten(without_secrets(group.config))
    name = f" ({_shown(hidden['name'])})" if "name" in hidden else ""
    for option in closest:
        yield f"{group.path}.{_shown(option)}={_shown(hidden.get(option))}{name}"
    for option, variables in group.secret_variables.items():
        if not any(_is_given(option, group, draft) for draft in own_drafts):
            yield f"{_shown(option)} takes the variable {_shown(', '.join(variables))}{name}"


def _setting_differences(manifest: Manifest, presets: Presets, own_drafts: Sequence[Draft]) -> Iterator[str]:
    def options(settings: Settings) -> dict[str, Any]:
        return flatten(settings.model_dump(mode="json", exclude={"name", "out", "slurm", "reuse"}))

    defaults = apply([Draft(presets.compose({}))], presets)
    known = [options(settings_of([draft])) for draft in [*defaults, *own_drafts]]
    for cell in manifest.cells:
        stored = options(manifest.settings) | cell.selection.model_dump(mode="json")
        stored["repeats"] = cell.repeats
        for option, value in stored.items():
            if all(value != settings[option] for settings in known):
                yield f"{option}={_shown(value)}"


def _known_configs(group: _Group, presets: Presets, own_drafts: Sequence[Draft]) -> list[dict[str, Any]]:
    if group.path == "reuse":  # no preset names a folder
        return [{"folder": draft.config.get("reuse")} for draft in own_drafts]
    known = [lookup(draft.config, group.path) or {} for draft in own_drafts]
    if group.path == "slurm":
        return [*known, presets.compose({}).get("slurm") or {}]
    known += presets_like(presets, group.path.removeprefix("judge."), group.config.get("name"))
    known = [config for config in known if config.get("name") == group.config.get("name")]
    if group.path == "judge":
        return [{name: value for name, value in config.items() if name != "model"} for config in known]
    return known


def _differing(stored: dict[str, Any], known: dict[str, Any]) -> list[str]:
    """Taking an option away counts too: the preset's API key would go to the plugin's default address."""
    values = flatten(stored)
    usual = flatten(known)
    hidden = flatten(without_secrets(known))
    return [
        option
        for option in values | usual
        if not any(_is_same(values.get(option), here.get(option)) for here in (usual, hidden))
    ]


def _is_same(stored: object, usual: object) -> bool:
    if isinstance(usual, str) and stored != usual and "\0" not in usual:  # paths are stored as absolute
        return stored == str(expanded(usual).absolute())
    return stored == usual or (stored in (None, {}) and usual in (None, {}))


def _is_given(option: str, group: _Group, draft: Draft) -> bool:
    """Whether the command itself puts the same variables in this option of the same preset."""
    is_same_preset = lookup(draft.config, f"{group.path}.name") == group.config.get("name")
    return is_same_preset and variables_in(draft.config).get(option) == group.secret_variables[option]


def _shown(value: object) -> str:
    """On one line, so that stored text cannot pass for another line of the list."""
    return value if isinstance(value, str) and value.isprintable() else json.dumps(value)
