"""All that evalcore takes from litellm beyond its documented interface.

Each piece has a test that fails if it moves. If one moves under a user, something becomes unknown or is
left out of the record, and no cost or score becomes wrong.
"""

import json
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

PRICE_FILE = "model_prices_and_context_window_backup.json"
PRICE_FIELDS = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "input_cost_per_token_above_200k_tokens",
    "input_cost_per_token_priority",
)
OFFLINE_VARIABLES = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",  # or it loads a .env from beside its own installation
}


def load() -> Any:
    """The litellm module, with its downloads and its log turned off."""
    for name, value in OFFLINE_VARIABLES.items():  # every time, because litellm reads some of them late
        os.environ.setdefault(name, value)
    return _imported()


@cache
def _imported() -> Any:
    import litellm
    import openai.resources  # noqa: F401  # otherwise loaded by the first call, which stalls the loop

    litellm.disable_hf_tokenizer_download = True
    litellm.suppress_debug_info = True
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # its messages are not redacted
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings|Items? .* on TypedDict class")
    return litellm


@cache
def price_list() -> dict[str, dict[str, Any]]:
    """litellm's list of models, read as a file because the import takes seconds. Empty if it has moved."""
    spec = find_spec("litellm")
    if spec is None or spec.origin is None:
        return {}
    try:
        models = dict(json.loads(Path(spec.origin).with_name(PRICE_FILE).read_bytes()))
        # With one field renamed, the others would give a price that looks whole.
        for name in PRICE_FIELDS:
            if not any(name in entry for entry in models.values()):
                return {}
    except (OSError, ValueError, TypeError):
        return {}
    return models


@dataclass
class Exchange:
    """What passed between litellm and the provider in one call, as far as litellm lets it be seen."""

    url: str = ""
    body: Any = None
    reply: str | None = None  # in the provider's own format
    headers: Mapping[str, str] = field(default_factory=dict)  # of the reply

    def read_headers(self, response: object) -> None:
        hidden = getattr(response, "_hidden_params", None) or {}
        headers = hidden.get("additional_headers") or {}
        self.headers = {name.removeprefix("llm_provider-"): value for name, value in headers.items()}


_watched = ContextVar[Exchange | None]("watched", default=None)


@contextmanager
def watching(exchange: Exchange) -> Iterator[None]:
    """Fill in the exchange from the calls that this task makes. Nobody else's calls are looked at."""
    callbacks = load().input_callback
    if _watcher() not in callbacks:
        callbacks.append(_watcher())
    token = _watched.set(exchange)
    try:
        yield
    finally:
        _watched.reset(token)


@cache
def _watcher() -> object:
    """The callbacks are documented, but the fields that they are given are not."""
    from litellm.integrations.custom_logger import CustomLogger

    class Watcher(CustomLogger):  # type: ignore[misc]
        def log_pre_api_call(self, model: Any, messages: Any, kwargs: Any) -> None:
            exchange = _watched.get()
            if exchange is None:
                return
            arguments = kwargs.get("additional_args") or {}
            exchange.url = str(arguments.get("api_base") or "")
            exchange.body = arguments.get("complete_input_dict")
            if arguments.get("openai_sdk"):  # which is given only the base URL
                exchange.url = exchange.url.rstrip("/") + "/chat/completions"

        def log_post_api_call(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
            exchange = _watched.get()
            reply = kwargs.get("original_response")
            if exchange is not None and isinstance(reply, str):
                exchange.reply = reply

    return Watcher()


def native_finish_reason(choice: Mapping[str, Any]) -> str | None:
    """The provider's own reason. litellm calls an error "stop", and a paused turn "length"."""
    of_choice = choice.get("provider_specific_fields") or {}
    of_message = choice["message"].get("provider_specific_fields") or {}
    reason: str | None = of_message.get("stop_reason") or of_choice.get("native_finish_reason")
    return reason


async def close_connections() -> None:
    """Close the connections of the running event loop. Those of any other, such as a notebook's, stay."""
    if "litellm" not in sys.modules:
        return
    clients = []
    with suppress(AttributeError, TypeError):  # they are then left for litellm to close at exit
        cached = load().in_memory_llm_clients_cache
        loop_suffix = cached.update_cache_key_with_event_loop("")
        for name in list(cached.cache_dict):
            if loop_suffix and name.endswith(loop_suffix):
                clients.append(cached.cache_dict.pop(name))
    for client in clients:
        with suppress(Exception):  # the results are paid for, and must still be reported
            await client.close()
