"""Which hosts the gateway answers for, which stop the run, and which are left unread. See hosts.yaml."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from evalcore.calls.models.apis import ANTHROPIC, OPENAI, Provider
from evalcore.contracts.filters import is_within

UNREAD = "unread"
"""In `solver.hosts`: those that the user wants tunnelled, whatever they are."""


@cache
def _known() -> dict[str, dict[str, Any]]:
    return dict(yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes()))


def served_names() -> list[str]:
    return [*_known()["search"], *_known()["models"]]


def default_options(search_format: str) -> dict[str, Any]:
    return dict(_known()["search"][search_format]["defaults"])


def provider_named(name: str) -> Provider | None:
    if name not in _known()["models"]:
        return None
    if name == ANTHROPIC.name:
        return ANTHROPIC
    variable = _known()["models"][name].get("api_key_variable", f"{name.upper()}_API_KEY")
    return replace(OPENAI, name=name, api_key_variable=variable)


class Hosts:
    """`added` is `solver.hosts`. An agent that was handed a provider's key calls that provider by itself."""

    def __init__(self, added: Mapping[str, Sequence[str]], passed_keys: Collection[str] = ()) -> None:
        self._unread = added.get(UNREAD, ())
        self._has_a_key = bool(passed_keys)
        self.served: dict[str, str] = {}  # the name of the vendor or provider, by host
        for name, entry in (_known()["search"] | _known()["models"]).items():
            provider = provider_named(name)
            if not (provider and provider.api_key_variable in passed_keys):
                self.served |= dict.fromkeys(set(entry["hosts"]).difference(self._unread), name)
        for name, hosts in added.items():
            if name != UNREAD:
                self.served |= dict.fromkeys(hosts, name)

    @property
    def leaves_a_provider_unread(self) -> bool:
        metered = {host for entry in _known()["models"].values() for host in entry["hosts"]}
        return any(host in metered or _owner(host, "unserved_models") for host in self._unread)

    def refusal(self, host: str) -> str | None:
        """Why the agent may not call this host."""
        if host in self.served or host in self._unread:
            return None
        if vendor := _owner(host, "unserved_search"):
            return (
                f"the agent called {vendor} ({host}), which evalcore cannot answer for. Have it search in "
                "Tavily's or Exa's format, or at EVALCORE_MCP_URL. If that call is no part of what you "
                f"compare, add solver.hosts.{UNREAD}={host}"
            )
        provider = _owner(host, "unserved_models")
        return _uncounted(f"{provider} ({host})", host) if provider and not self._has_a_key else None

    def refusals_by_variable(self) -> dict[str, str]:
        """For each variable that holds the address of a provider that the agent may not call, why not."""
        allowed = {_owner(host, "unserved_models") for host in self._unread}
        return {
            variable: _uncounted(provider, "HOST")
            for provider, variables in _known()["address_variables"].items()
            for variable in variables
            if not (self._has_a_key or provider in allowed)
        }

    def are_covered_by(self, domain: str) -> bool:
        """Whether a host that is served or refused may lie within a domain."""
        refused = chain(*_known()["unserved_search"].values(), *_known()["unserved_models"].values())
        sites = {".".join(pattern.split(".")[-2:]) for pattern in refused}
        return is_within(domain, sites) or any(is_within(host, [domain]) for host in {*self.served, *sites})


def _uncounted(provider: str, host: str) -> str:
    return (
        f"the agent called {provider}, whose cost evalcore cannot count. Pass its key in solver.env, "
        f"or add solver.hosts.{UNREAD}={host}, and have the agent report what it spends"
    )


def _owner(host: str, section: str) -> str | None:
    for name, patterns in _known()[section].items():
        if any(fnmatchcase(host, pattern) for pattern in patterns):
            return name
    return None
