"""How an agent is led to its trial: by variables that hold its addresses, and a token for each real key."""

import io
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from dotenv import dotenv_values

from evalcore.calls.models.apis import ANTHROPIC, OPENAI
from evalcore.calls.models.litellm_internals import price_list
from evalcore.gateway.hosts import Hosts
from evalcore.gateway.trial import HOST, Address

BASE_PATHS = {"exa": "exa", "tavily": "tavily", "openai": "openai/v1", "anthropic": "anthropic"}
"""What stands for each base URL, after an agent's address."""

# Model providers' keys that are not called PROVIDER_API_KEY, by the provider's name in litellm's list.
_OTHER_PROVIDER_KEYS = (
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ARK_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_AD_TOKEN",
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "AZURE_OPENAI_KEY",
    "AZURE_OPENAI_NEXTGEN_DEPLOYMENT_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CO_API_KEY",
    "CODEX_API_KEY",
    "COHERE_API_KEY",
    "FIREWORKS_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "HF_TOKEN",
    "HUGGINGFACE_API_KEY",
    "HUGGINGFACEHUB_API_TOKEN",
    "NVIDIA_API_KEY",
    "PPLX_API_KEY",
    "REPLICATE_API_TOKEN",
    "TOGETHER_API_KEY",
    "TOGETHERAI_API_KEY",
)


def leading_variables(url: str, token: str) -> dict[str, str]:
    variables = {"EVALCORE_MCP_URL": f"{url}/mcp"}
    for name, path in BASE_PATHS.items():
        variables[f"{name.upper()}_BASE_URL"] = f"{url}/{path}"
        variables[f"{name.upper()}_API_KEY"] = token
    return variables


def agent_environment(
    address: Address, own: Mapping[str, str], api_key_variables: Iterable[str], in_dotenv: Iterable[str]
) -> dict[str, str]:
    """A real API key is replaced and not removed, or the agent's dotenv would load it again.

    `in_dotenv` are the variables that it would load, which need not be set here.
    """
    ours = leading_variables(address.url, address.token)
    withheld = {*api_key_variables, *provider_key_variables(), "BRAINTRUST_API_KEY"}
    withheld.update(name for name in ours if name.endswith("_API_KEY"))
    api_keys = {os.environ.get(name, "").strip() for name in withheld}
    copies = {api_key for api_key in api_keys if _is_unmistakable(api_key)}

    environment = dict(os.environ) | dict.fromkeys(withheld.intersection(in_dotenv), address.token)
    environment.pop("EVALCORE_WORKER_URLS", None)  # a worker's, which holds the passwords of base URLs
    for name, value in environment.items():
        if name in withheld:
            environment[name] = address.token
        for api_key in copies:  # under another name, or within a URL
            if api_key in value:
                environment[name] = environment[name].replace(api_key, address.token)
    for provider in (OPENAI, ANTHROPIC):
        usual, *others = provider.url_variables
        environment |= dict.fromkeys(others, ours[usual])
    return {**environment, **own, **ours}


def through_the_proxy(environment: Mapping[str, str], hosts: Hosts) -> dict[str, str]:
    """With no exception that would let a host that is served or refused go past the proxy."""
    exceptions = re.findall(r"[^\s,]+", environment.get("no_proxy") or environment.get("NO_PROXY", ""))
    if "*" in exceptions:  # the user's own proxies were all turned off
        turned_off = ("http_proxy", "all_proxy")
        environment = {name: value for name, value in environment.items() if name.lower() not in turned_off}
    kept = [each for each in exceptions if each != "*" and not hosts.are_covered_by(each.lstrip("*."))]
    not_proxied = ",".join([*kept, HOST])
    return {**environment, "no_proxy": not_proxied, "NO_PROXY": not_proxied}


def dead_ends(address: Address, hosts: Hosts) -> dict[str, str]:
    """The address of each provider that the agent may not call, so that a call to it stops the run."""
    return {variable: f"{address.url}/{variable}" for variable in hosts.refusals_by_variable()}


def dotenv_variables(folders: Iterable[Path]) -> set[str]:
    variables: set[str] = set()
    for folder in set(folders):
        with suppress(OSError):
            text = (folder / ".env").read_text(encoding="utf-8-sig", errors="replace")
            variables.update(dotenv_values(stream=io.StringIO(text), interpolate=False))
    return variables


@cache
def provider_key_variables() -> frozenset[str]:
    """Those with which an agent could call a model past the gateway."""
    models = [entry for entry in price_list().values() if entry.get("mode") in ("chat", "responses")]
    providers = {str(entry.get("litellm_provider")).upper() for entry in models}
    return frozenset([*(f"{provider}_API_KEY" for provider in providers), *_OTHER_PROVIDER_KEYS])


def passed_provider_keys(own: Mapping[str, str], command: Iterable[str]) -> set[str]:
    """The variables of those that the user hands the agent, by name or by value."""
    given = " ".join([*(f"{name}={value}" for name, value in own.items() if value), *command])
    passed = set(provider_key_variables().intersection(re.findall(r"(\w+)=", given)))
    for name in provider_key_variables():
        api_key = os.environ.get(name, "").strip()
        if _is_unmistakable(api_key) and api_key in given:
            passed.add(name)
    return passed


def _is_unmistakable(api_key: str) -> bool:
    """A local server takes a placeholder such as "none", which other variables may hold by chance."""
    return len(api_key) >= 12
