"""One try at a model through litellm. Where the provider's own reply can be seen, that is what is read."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

import httpx
from pydantic_core import from_json, to_json

from evalcore.calls.http import Connections, parse_json
from evalcore.calls.models import litellm_internals
from evalcore.calls.models.client import (
    ChatRequest,
    ModelClient,
    chat_messages,
    chat_options,
    model_error,
    read_completion,
    read_failure,
)
from evalcore.calls.models.costs import read_metered, reply_cost
from evalcore.calls.models.litellm_internals import Exchange, native_finish_reason
from evalcore.calls.request import TryTrace
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.errors import CallError, Fault, Refusal
from evalcore.records import Completion, Message, SentRequest
from evalcore.secrets import read_api_key, redact

_MOST_CAUSES = 20  # a chain of exceptions can be a circle
_CONVERSATION_FIELDS = ("messages", "input", "instructions", "system", "contents", "system_instruction")
_REQUEST_ID_HEADERS = ("x-request-id", "request-id", "apim-request-id", "x-amzn-requestid")
_REASONS_THAT_LITELLM_HIDES = ("error", "pause_turn")


class LitellmClient(ModelClient):
    def prepare(self) -> None:
        self.price()
        _prepare(self.model)

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        return await _try(self.model, request, trace)


def _prepare(model: Model) -> None:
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
        return _read_exception(model, request, error, exchange, trace)
    finally:  # also when the deadline cancels it
        _record_request(exchange, trace)
    return _read_response(model, response, exchange, trace)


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


def _record_request(exchange: Exchange, trace: TryTrace) -> None:
    if not exchange.url:
        return
    body = parse_json(exchange.body) if isinstance(exchange.body, str) else exchange.body
    options = None
    if isinstance(body, dict):
        left_out = (*_CONVERSATION_FIELDS, "extra_headers")
        options = _redacted({name: value for name, value in body.items() if name not in left_out})
    trace.sent.append(SentRequest(method="POST", url=redact(_without_secrets(exchange.url)), body=options))


@lru_cache(maxsize=64)  # parsing a URL is slow
def _without_secrets(url: str) -> str:
    return str(httpx.URL(url).copy_with(userinfo=b"").copy_remove_param("key"))


def _read_response(model: Model, response: Any, exchange: Exchange, trace: TryTrace) -> Completion:
    exchange.read_headers(response)
    _record_reply(trace, 200, exchange.headers, exchange.reply)
    original = parse_json(trace.raw or "")
    translated = _redacted(response.model_dump(exclude_none=True))
    if model.provider == "openai" and _has(original, "choices"):  # there was nothing to translate
        completion = read_completion(model, original)
    else:
        # litellm's usage lacks OpenAI's searches, and may have a cost that litellm worked out itself.
        is_openais = _has(original, "usage") and (_has(original, "choices") or _has(original, "output"))
        has_iterations = bool(lookup(original, "usage.iterations"))
        metered = read_metered(original if is_openais or has_iterations else translated)
        completion = read_completion(model, _with_native_reason(translated, original), metered)
    return completion.model_copy(update={"raw": translated})


def _read_exception(
    model: Model, request: ChatRequest, error: Exception, exchange: Exchange, trace: TryTrace
) -> Completion:
    """Raise the failure behind litellm's exception, whose own status is 500 for most things."""
    cause = _http_cause(error)
    if isinstance(cause, httpx.HTTPStatusError):
        response = cause.response
        _record_reply(trace, response.status_code, response.headers, response.text)
        return read_failure(model, request, response.status_code, trace.raw or "", response.headers)
    status = getattr(error, "status_code", 500)
    if isinstance(cause, httpx.TimeoutException) or status == 408:
        raise CallError(Fault.TIMEOUT, f"no reply within {model.timeout_s:g} s") from error
    if isinstance(cause, httpx.ConnectError | httpx.ProxyError):
        raise CallError(Fault.NETWORK, redact(f"cannot connect: {cause}")) from error
    if cause is not None:
        raise CallError(Fault.VENDOR, redact(f"the connection broke: {cause}")) from error

    message = redact(str(error)).partition("\nTraceback")[0]
    if exchange.reply is None and status != 500:  # as when litellm itself refuses an option
        raise model_error(status, message, {}) from error
    if exchange.reply is not None:
        _record_reply(trace, 200, exchange.headers, exchange.reply)
    return _read_what_litellm_could_not(model, parse_json(trace.raw or ""), message)


def _read_what_litellm_could_not(model: Model, original: Any, message: str) -> Completion:
    if _has(original, "choices") or _has(original, "error"):
        return read_completion(model, original)
    cost_usd = reply_cost(model, read_metered(original))
    if _is_only_reasoning(original):
        raise CallError(Fault.EMPTY, "the reply is empty, with the finish reason 'stop'", cost_usd=cost_usd)
    raise CallError(Fault.VENDOR, f"litellm gave no reply: {message[:300]}", cost_usd=cost_usd)


def _is_only_reasoning(original: Any) -> bool:
    if lookup(original, "status") != "completed" or not isinstance(original.get("output"), list):
        return False
    return all(lookup(item, "type") in ("reasoning", "web_search_call") for item in original["output"])


def _with_native_reason(translated: dict[str, Any], original: Any) -> dict[str, Any]:
    if not translated.get("choices"):
        return translated
    *earlier, last = translated["choices"]
    for reason in (lookup(original, "stop_reason"), native_finish_reason(last)):
        if str(reason).lower() in _REASONS_THAT_LITELLM_HIDES:
            return translated | {"choices": [*earlier, last | {"finish_reason": str(reason).lower()}]}
    return translated


def _record_reply(trace: TryTrace, status: int, headers: Mapping[str, str], text: str | None) -> None:
    trace.status = status
    trace.raw = None if text is None else redact(text)
    for name in _REQUEST_ID_HEADERS:
        if headers.get(name):
            trace.request_id = redact(headers[name])
            return


def _http_cause(error: BaseException | None) -> httpx.HTTPError | None:
    """The failure of the HTTP request that led to this exception, if there was one."""
    for _ in range(_MOST_CAUSES):
        if error is None or isinstance(error, httpx.HTTPError):
            return error
        error = error.__cause__ or error.__context__
    return None


def _has(reply: Any, name: str) -> bool:
    return isinstance(reply, dict) and reply.get(name) is not None


def _redacted(data: Any) -> Any:
    return parse_json(redact(json.dumps(data, default=str)))
