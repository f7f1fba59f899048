"""Vendor presets from that tool's config.json.

A preset sends the config's parameters and no others, except that Exa is always asked for highlights.
"""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from evalcore import Refusal, is_secret, read_data

log = logging.getLogger("evalcore")


class _Base(NamedTuple):
    preset: str  # which a provider starts from, for its price and limits
    fields: list[str]  # that preset's own, which are unset because the tool sends only what its config says


_BASES = {
    "tavily": _Base("tavily_evals", ["search_depth", "include_raw_content", "max_results"]),
    "exa": _Base("exa_evals", ["type", "numResults"]),
    "brave": _Base("brave_evals", ["count"]),
    "serper": _Base("serper_evals", ["type", "num"]),
    "perplexity_search": _Base("perplexity_search_evals", ["max_results", "max_tokens_per_page"]),
    "perplexity": _Base("sonar", []),
    "gptr": _Base("gptr_evals", []),
}
_GPTR_OPTIONS = ("report_type", "config_path")


def read_presets(config: Path) -> dict[str, dict[str, Any]]:
    providers = read_data(config)
    if not providers or not isinstance(providers, dict):
        raise Refusal(f'{config} should map providers to parameters, as in {{"brave": {{"count": 10}}}}.')
    unknown = ", ".join(f"'{name}'" for name in providers if name not in _BASES)
    if unknown:
        known = ", ".join(sorted(_BASES))
        raise Refusal(f"{config} has providers that are not known: {unknown}. Choose from: {known}.")
    return {f"{name}_imported": _preset(name, params, config) for name, params in providers.items()}


def _preset(provider: str, given: object, config: Path) -> dict[str, Any]:
    if given is None:
        given = {}
    if not isinstance(given, dict):
        raise Refusal(f"In {config}, '{provider}' should hold its parameters as an object, or {{}} for none.")
    params = _without_secrets(provider, given)
    _warn_of_differences(provider, params)
    if provider == "gptr":
        return _gptr_preset(params)
    if provider == "perplexity" and "model" in params:
        params["model"] = f"perplexity/{params['model']}"
    base = _BASES[provider]
    unset = dict.fromkeys(base.fields)
    return {"defaults": [base.preset, "_self_"], "params": unset | params}


def _gptr_preset(params: dict[str, Any]) -> dict[str, Any]:
    options = {name: params[name] for name in _GPTR_OPTIONS if name in params}
    settings = {name: value for name, value in params.items() if name not in options}
    base = _BASES["gptr"].preset
    if "config_path" in options:  # the settings in gptr_evals would win over that file's
        base = "gptr"
        options = {"report_type": "deep", "output": "context", "timeout_s": 1800, **options}
    return {"defaults": [base, "_self_"], **options, "params": settings}


def _without_secrets(provider: str, given: dict[str, Any]) -> dict[str, Any]:
    params = {}
    for name, value in given.items():
        if is_secret(str(name), str(value)):
            log.warning(
                "%s.%s looks like a key, and was left out. Keys go in the environment.", provider, name
            )
        else:
            params[name] = value
    return params


def _warn_of_differences(provider: str, params: dict[str, Any]) -> None:
    if provider == "perplexity":
        log.warning("'perplexity' calls the Agent API, since Perplexity does not support chat completions.")
    if provider == "tavily" and params.get("include_answer"):
        log.warning("To grade Tavily's own answer, as include_answer did, run with solver=direct.")
