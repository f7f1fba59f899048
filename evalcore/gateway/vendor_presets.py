"""What the gateway needs to know of all vendors: their API keys, and which preset has an agent's options."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import yaml

from evalcore import registry
from evalcore.config.presets import Presets
from evalcore.contracts.backend import Backend
from evalcore.contracts.nested import merged
from evalcore.contracts.solver import OTHER_OPTIONS
from evalcore.errors import Refusal
from evalcore.gateway.hosts import default_options

_PLAIN_WORD = re.compile(r"[\w.-]{1,30}")  # other text could be a private question


class VendorPresets:
    """Each file is read by itself, since composing them all would take a second."""

    def __init__(self) -> None:
        presets = Presets()
        self._files: dict[str, dict[str, Any]] = {}
        for name in presets.options("vendor"):
            with suppress(OSError, yaml.YAMLError):
                if file := presets.file("vendor", name):
                    self._files[name] = _parsed(file.read_bytes())

    def api_key_variables(self) -> set[str]:
        """Of every preset and plugin, so that the environment is the same whichever vendors are compared."""
        options = [content.get("api_key_env") for content in self._files.values()]
        for name in registry.names(Backend):
            with suppress(Refusal):  # a plugin that does not load is not in use
                options.append(registry.find(Backend, name).model_fields["api_key_env"].default)

        variables: set[str] = set()
        for option in options:
            if isinstance(option, str):
                variables.add(option)
            elif isinstance(option, list | tuple):
                variables.update(map(str, option))
        return variables

    def mismatch(self, vendor: Backend, asked: Mapping[str, Any]) -> str | None:
        """A warning, if the vendor in whose own format these options were asked for runs with others."""
        defaults = default_options(vendor.backend)
        wanted = {**defaults, **asked}

        def unmet(params: Mapping[str, Any]) -> list[str]:
            return [name for name in wanted if wanted[name] != (params.get(name) or defaults.get(name))]

        def as_typed(names: list[str], prefix: str = "") -> list[str]:
            return [f"{prefix}{_shown(name)}={_shown(wanted[name])}" for name in names]

        if not unmet(vendor.params):
            return None
        presets = self._params_by_preset(vendor.backend) or {vendor.name: vendor.params}
        closest = min(presets, key=lambda name: len(unmet(presets[name])))
        command = " ".join([f"vendor={closest}", *as_typed(unmet(presets[closest]), "vendor.params.")])
        differing = ", ".join(as_typed(unmet(vendor.params)))
        return f"{OTHER_OPTIONS} ({differing}) than {vendor.name} ran with. To match them, use {command}"

    def _params_by_preset(self, backend: str) -> dict[str, dict[str, Any]]:
        """Without aliases, and first those that build on fewest others."""
        names = [name for name, content in self._files.items() if list(content) != ["defaults"]]
        found = {}
        for name in sorted(names, key=lambda name: len(self._layers(name))):
            options: dict[str, Any] = {}
            for layer in self._layers(name):
                options = merged(options, layer)
            if options.get("backend") == backend and isinstance(options.get("params"), dict):
                found[name] = options["params"]
        return found

    def _layers(self, name: object, seen: tuple[str, ...] = ()) -> list[dict[str, Any]]:
        if not isinstance(name, str) or name not in self._files or name in seen:
            return []
        content = self._files[name]
        bases = content["defaults"] if isinstance(content.get("defaults"), list) else []
        return [*(layer for base in bases for layer in self._layers(base, (*seen, name))), content]


@cache
def _parsed(text: bytes) -> dict[str, Any]:
    content = yaml.safe_load(text)
    return content if isinstance(content, dict) else {}


def _shown(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    return text if _PLAIN_WORD.fullmatch(text) else "..."
