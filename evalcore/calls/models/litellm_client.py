"""One try at a model through litellm."""

import json
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any
from uuid import uuid4

from pydantic_core import from_json, to_json

from evalcore.calls.http.connections import Connections
from evalcore.calls.http.session import parse_json, stated_wait_s
from evalcore.calls.models.client import ChatRequest, ModelClient
from evalcore.calls.models.completions import model_fault, read_completion
from evalcore.calls.models.prices import priced_by_tokens_alone, token_price
from evalcore.calls.trace import TryTrace
from evalcore.contracts.model import Model
from evalcore.errors import CallError, Fault, Refusal
from evalcore.records import Completion, Message
from evalcore.secrets import read_api_key, redact

_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "LITELLM_MODE": "PRODUCTION",  # or it loads a .env from beside its own installation
}


class LitellmClient(ModelClient):
    def prepare(self) -> None:
        self.price()
        prepare(self.model)

    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        return await complete(self.model, request.messages, request.tools)

    async def close(self) -> None:
        await close()


def _litellm() -> Any:
    for name, value in _OFFLINE.items():  # every time, because litellm reads some of them late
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


def prepare(model: Model) -> None:
    """Load litellm before anything is timed, and refuse a model that it cannot call."""
    litellm = _litellm()
    try:
        name, provider, *_ = litellm.get_llm_provider(_route(model))
    except Exception as error:
        fix = "Put the provider first, as in openai/NAME or anthropic/NAME."
        raise Refusal(f"litellm does not know who serves the model '{model.name}'. {fix}") from error
    if model.api_key_env is None and not model.keys() and not model.base_url:
        needed = litellm.validate_environment(f"{provider}/{name}")["missing_keys"]
        if missing := [variable for variable in needed if variable.endswith("_API_KEY")]:
            raise Refusal(f"The model '{model.name}' has no key. Set {' or '.join(missing)}.")


async def complete(
    model: Model, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()
) -> Completion:
    """Call a model once, with no retries. A failure is a `CallError`."""
    options = {"timeout": model.timeout_s, **model.params, "max_retries": 0, "num_retries": 0}
    if tools:
        options["tools"] = list(tools)
    if model.keys() or model.api_key_env == () or model.base_url:
        options["api_key"] = read_api_key(*model.keys() or [()]) or "none"
    if priced_by_tokens_alone(model):
        options["litellm_logging_obj"] = _without_bookkeeping(model)
    try:
        response = await _litellm().acompletion(
            model=_route(model),
            messages=from_json(to_json(messages)),  # a copy, because litellm edits them
            api_base=model.url(),
            **{name: value for name, value in options.items() if value is not None},
        )
    except Exception as error:
        raise _call_error(error) from error
    raw = parse_json(redact(json.dumps(response.model_dump(exclude_none=True), default=str)))
    completion = read_completion(model, raw)
    # litellm also knows cache writes and tool fees, but it guesses for names that are not on its list.
    reported = response._hidden_params.get("response_cost")
    trusted = reported and completion.usage and not model.price and token_price(model)
    return completion.model_copy(
        update={"raw": raw, "cost_usd": reported if trusted else completion.cost_usd}
    )


def _without_bookkeeping(model: Model) -> Any:
    """litellm's state for one call, less its costing and logging, which are a third of its CPU time."""

    async def skip(*args: object, **options: object) -> None:
        pass

    state = _litellm().litellm_core_utils.litellm_logging.Logging(
        model=_route(model),
        messages=[],
        stream=False,
        call_type="acompletion",
        start_time=datetime.now(),
        litellm_call_id=uuid4().hex,
        function_id="",
    )
    state.response_cost_calculator = lambda *args, **options: None
    state.async_success_handler = skip
    return state


async def close() -> None:
    """Close litellm's connections, which belong to the event loop that is about to end."""
    if "litellm" in sys.modules:
        await _litellm().close_litellm_async_clients()
        _litellm().in_memory_llm_clients_cache.flush_cache()


def _route(model: Model) -> str:
    if not model.provider:
        return model.name
    name = model.name.removeprefix(f"{model.provider}/")
    bridged = model.api == "responses" and model.provider in ("openai", "azure")
    return (
        f"{model.provider}/responses/{name.removeprefix('responses/')}"
        if bridged
        else f"{model.provider}/{name}"
    )


def _call_error(error: Exception) -> CallError:
    message = redact(str(error)).partition("\nTraceback")[0]
    status = getattr(error, "status_code", 500)
    fault = Fault.TIMEOUT if status == 408 else model_fault(status, message) or Fault.VENDOR
    wait_s = stated_wait_s(getattr(error, "litellm_response_headers", None) or {}, fault)
    return CallError(fault, message[:400], retry_after_s=wait_s)
