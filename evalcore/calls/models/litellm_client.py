"""One try at a model through litellm."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic_core import from_json, to_json

from evalcore.calls.http.connections import Connections
from evalcore.calls.models import litellm_internals
from evalcore.calls.models.chat_body import chat_messages, chat_options
from evalcore.calls.models.client import ChatRequest, ModelClient
from evalcore.calls.models.litellm_internals import Exchange
from evalcore.calls.models.litellm_replies import read_exception, read_response, record_request
from evalcore.calls.trace import TryTrace
from evalcore.contracts.model import Model
from evalcore.errors import Refusal
from evalcore.records import Completion, Message
from evalcore.secrets import read_api_key


class LitellmClient(ModelClient):
    def prepare(self) -> None:
        self.price()
        prepare(self.model)

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        return await _try(self.model, request, trace)

    @classmethod
    async def close(cls) -> None:
        await litellm_internals.close_connections()


close = LitellmClient.close


def prepare(model: Model) -> None:
    """Load litellm before anything is timed, and refuse a model that it cannot call."""
    litellm = litellm_internals.load()
    try:
        name, provider, *_ = litellm.get_llm_provider(_route(model))
    except Exception as error:
        fix = "Put the provider first, as in openai/NAME or anthropic/NAME."
        raise Refusal(f"litellm does not know who serves the model '{model.name}'. {fix}") from error
    if _litellm_finds_the_api_key(model):
        needed = litellm.validate_environment(f"{provider}/{name}")["missing_keys"]
        missing = [variable for variable in needed if variable.endswith("_API_KEY")]
        if missing:
            raise Refusal(f"The model '{model.name}' has no key. Set {' or '.join(missing)}.")
    _load_the_rest()


@cache
def _load_the_rest() -> None:
    """litellm's first call imports for about a second, which would be read as the vendors' latency.

    So the first call is this one. With `mock_response`, litellm sends nothing.
    """
    with suppress(Exception):  # the real calls work without it
        litellm_internals.load().completion(
            model="openai/none",
            messages=[{"role": "user", "content": "none"}],
            api_base="http://127.0.0.1:9",
            api_key="none",
            mock_response="none",
            **{"no-log": True},  # or the user's own callbacks would see it
        )


async def complete(
    model: Model, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()
) -> Completion:
    """Call a model once, with no retries. A failure is a `CallError`."""
    return await _try(model, ChatRequest(messages, tools), TryTrace())


async def _try(model: Model, request: ChatRequest, trace: TryTrace) -> Completion:
    exchange = Exchange()
    try:
        with litellm_internals.watching(exchange):
            response = await _send(model, request)
    except Exception as error:
        return read_exception(model, request, error, exchange, trace)
    finally:  # also when the deadline cancels it
        record_request(exchange, trace)
    return read_response(model, response, exchange, trace)


async def _send(model: Model, request: ChatRequest) -> Any:
    litellm = litellm_internals.load()
    arguments = {
        "model": _route(model),
        "messages": from_json(to_json(chat_messages(model, request))),  # a copy, because litellm edits them
        "api_base": model.url(),
        "timeout": model.timeout_s,
        **chat_options(model, request),
        "max_retries": 0,
        "num_retries": 0,
    }
    if not _litellm_finds_the_api_key(model):
        arguments["api_key"] = read_api_key(*model.keys() or [()]) or "none"
    try:
        return await litellm.acompletion(**arguments)
    except litellm.UnsupportedParamsError:
        if request.may_call_tools or "tool_choice" not in arguments:
            raise
    # Nothing was sent. Bedrock has no way to forbid a tool call, so the prompt alone has to.
    del arguments["tool_choice"]
    return await litellm.acompletion(**arguments)


def _litellm_finds_the_api_key(model: Model) -> bool:
    """Whether the API key is left to litellm, which knows the variables of more providers."""
    return model.api_key_env is None and not model.keys() and not model.base_url


def _route(model: Model) -> str:
    if not model.provider:
        return model.name
    name = model.name.removeprefix(f"{model.provider}/")
    if model.api == "responses" and model.provider in ("openai", "azure"):
        return f"{model.provider}/responses/{name.removeprefix('responses/')}"
    return f"{model.provider}/{name}"
