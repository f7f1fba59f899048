"""How an agent is led to its trial: by variables that hold its addresses, and a token for each real API key.

If the agent seems to go round them, the user is shown the line to change.
"""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml
from dotenv import dotenv_values

from evalcore import registry
from evalcore.calls.models.apis import ANTHROPIC, OPENAI
from evalcore.calls.models.litellm_internals import price_list
from evalcore.config.presets import Presets
from evalcore.contracts.backend import Backend
from evalcore.contracts.options import lookup
from evalcore.errors import Refusal
from evalcore.gateway.routes import BASE_PATHS
from evalcore.secrets import redact_message
from evalcore.text import excerpt, printable

_BASE_PATHS = {"exa": "exa", "tavily": "tavily", **BASE_PATHS}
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
    "CO_API_KEY",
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

_LONGEST_SOURCE_BYTES = 1_000_000
_TEXT_IN_QUOTES = re.compile(r"""(?<=["'])[\w-]{20,}(?=["'])""")  # which may be an API key

_TAVILY_IN_PYTHON = 'TavilyClient(api_base_url=os.environ["TAVILY_BASE_URL"])'
_TAVILY_IN_NODE = "tavily({ apiBaseURL: process.env.TAVILY_BASE_URL })"
_EXA_IN_NODE = "new Exa(process.env.EXA_API_KEY, process.env.EXA_BASE_URL)"
_FIXES = {
    r"TavilyClient\((?!.*api_base_url)": _TAVILY_IN_PYTHON,
    r"\btavily\((?!.*apiBaseURL)": _TAVILY_IN_NODE,
    r"new Exa\((?!.*EXA_BASE_URL)": _EXA_IN_NODE,
    r"//api\.tavily\.com": "the address in TAVILY_BASE_URL",
    r"//api\.exa\.ai": "the address in EXA_BASE_URL",
    r"//mcp\.\w+\.\w+": "the address in EVALCORE_MCP_URL",
}
_IN_GENERAL = (
    "It must search at EVALCORE_MCP_URL, EXA_BASE_URL or TAVILY_BASE_URL. "
    f"Tavily's SDK reads no variable for its address, so write:\n  {_TAVILY_IN_PYTHON}"
)


@dataclass(frozen=True)
class Address:
    origin: str
    token: str

    def variables(self) -> dict[str, str]:
        url = f"{self.origin}/{self.token}"
        variables = {"EVALCORE_MCP_URL": f"{url}/mcp"}
        for name, path in _BASE_PATHS.items():
            variables[f"{name.upper()}_BASE_URL"] = f"{url}/{path}"
            variables[f"{name.upper()}_API_KEY"] = self.token
        return variables


def agent_environment(
    address: Address, own: Mapping[str, str], api_key_variables: Iterable[str], in_dotenv: Iterable[str]
) -> dict[str, str]:
    """A real API key is replaced and not removed, or the agent's dotenv would load it again.

    `in_dotenv` are the variables that it would load, which need not be set here.
    """
    ours = address.variables()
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
    not_proxied = environment.get("no_proxy") or environment.get("NO_PROXY")
    if not_proxied != "*":
        not_proxied = f"{not_proxied},127.0.0.1" if not_proxied else "127.0.0.1"
    return {**environment, "no_proxy": not_proxied, "NO_PROXY": not_proxied, **own, **ours}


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


def passes_a_provider_key(own: Mapping[str, str], command: Iterable[str]) -> bool:
    """Whether the user hands the agent one, by its name or by its value."""
    given = " ".join([*(f"{name}={value}" for name, value in own.items() if value), *command])
    variables = provider_key_variables()
    api_keys = [os.environ.get(name, "").strip() for name in variables]
    is_named = not variables.isdisjoint(re.findall(r"(\w+)=", given))
    return is_named or any(api_key in given for api_key in api_keys if _is_unmistakable(api_key))


def vendors_api_key_variables() -> set[str]:
    """Of every preset and plugin, so that the environment is the same whichever vendors are compared."""
    presets = Presets()
    options = [_api_key_env_in(presets.file("vendor", name)) for name in presets.options("vendor")]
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


def _api_key_env_in(preset: Path | None) -> object:
    """Each file is read by itself, since composing them all would take a second."""
    with suppress(OSError, yaml.YAMLError):
        text = preset.read_bytes() if preset else b""
        if b"api_key_env" in text:
            return lookup(yaml.safe_load(text), "api_key_env")
    return None


def _is_unmistakable(api_key: str) -> bool:
    """A local server takes a placeholder such as "none", which other variables may hold by chance."""
    return len(api_key) >= 12


def line_to_change(files: Iterable[Path]) -> str:
    for path in files:
        for number, line in enumerate(_lines(path), 1):
            for pattern, fix in _FIXES.items():
                if re.search(pattern, line):
                    return f"In {path.name}, line {number}, change\n  {_shown(line)}\nto use\n  {fix}"
    return _IN_GENERAL


def _lines(path: Path) -> Iterator[str]:
    with suppress(OSError, UnicodeDecodeError):
        if path.stat().st_size <= _LONGEST_SOURCE_BYTES:
            yield from path.read_text(encoding="utf-8").split("\n")


def _shown(line: str) -> str:
    without_secrets = _TEXT_IN_QUOTES.sub("...", redact_message(line.strip()))
    return printable(excerpt(without_secrets, 160))
