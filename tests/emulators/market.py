"""Every HTTP vendor's emulator and presets, and a way to make one call as the engine would."""

import asyncio
import functools
import os
from importlib import import_module
from unittest.mock import patch

from evalcore import Backend, Filters, registry
from evalcore.calls.caller import Caller
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import VendorQuery
from evalcore.config.presets import Presets
from evalcore.settings import Settings

NAMES = (
    "Brave Exa Firecrawl Keenable Linkup Nimble Ollama Parallel Perplexity Searxng Serper Sonar Tavily "
    "TinyFish Valyu You"
)
MODULES = {name.lower(): import_module(f"tests.emulators.{name.lower()}") for name in NAMES.split()}
EMULATORS = {name.lower(): getattr(MODULES[name.lower()], name) for name in NAMES.split()}


@functools.cache
def presets():
    """The presets of those vendors, without aliases."""
    shipped = Presets()
    names = sorted({shipped.canonical("vendor", name) for name in shipped.options("vendor")})
    found = {name: shipped.preset("vendor", name) for name in names}
    return {
        name: preset for name, preset in found.items() if service_of(name, preset.get("backend")) in EMULATORS
    }


def service_of(name, plugin):
    """Whose emulator a preset calls. One that is YAML alone starts with its vendor's name."""
    return name.split("_")[0] if plugin == "http" else plugin


def emulator_for(backend):
    return EMULATORS[service_of(backend.name, backend.backend)]()


def vendor(name, **options):
    """The backend that a preset or an alias describes. Its `params` are added to, the rest replaced."""
    preset = presets().get(name) or presets()[_canonical(name)]
    params = preset.get("params", {}) | options.pop("params", {})
    return registry.build(Backend, {**preset, "rps": None, "params": params, **options}, "vendor")


@functools.cache
def _canonical(name):
    return Presets().canonical("vendor", name)


def ask(backend, kind, text, count=8, objective="", **filters):
    """The outcome of one call, with one retry."""

    async def call():
        async with Caller(RunContext(Settings(retries=1, backoff_s=0))) as caller:
            return await caller.vendor(backend).ask(
                VendorQuery(kind, text, count, objective, Filters(**filters))
            )

    # Loading the CA bundle would take most of the call's time, and a folder is read only when needed.
    with patch.dict(os.environ, SSL_CERT_FILE="", SSL_CERT_DIR="."):
        return asyncio.run(call())
