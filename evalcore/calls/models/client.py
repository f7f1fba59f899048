"""The contract that every way of calling a model meets, and what they share so that they agree.

That is the request and the reply in OpenAI's Chat Completions format, which litellm also uses, and what a
provider's error means. Its status is not enough: a 429 can be four different things.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar

from evalcore.calls.http import Connections, parse_json, stated_wait_s
from evalcore.calls.models.costs import Metered, read_metered, reply_cost
from evalcore.calls.models.prices import (
    missing_list_warning,
    own_price_warning,
    retirement_warning,
    token_price,
)
from evalcore.calls.request import TryTrace
from evalcore.contracts.backend import fault_of_status
from evalcore.contracts.model import Model, TokenPrice
from evalcore.contracts.options import lookup
from evalcore.errors import CallError, Fault, RequestTooLarge
from evalcore.identity import digest
from evalcore.records import Call, Completion, Message

# Chat Completions refuses tools for these models unless reasoning is turned off. Left alone, litellm
# would move to the Responses API on some addresses, and the result would depend on the client.
_TOOLS_NEED_NO_REASONING = re.compile(r"(openai/)?gpt-6(-|$)")
_CHARGES_TO_CACHE = re.compile(r"(openai/)?gpt-(5\.[6-9]|[6-9])")  # any long prompt, unless told not to
_CLAUDE_HOSTS = ("anthropic", "azure_ai", "bedrock", "openrouter", "vertex_ai")
_OWN_CACHING = ("cache_control", "cache_control_injection_points")

_LEADING_THOUGHT = re.compile(r"\s*<(think|thinking)>(?P<thought>.*?)</\1>\s*(?P<rest>.*)", re.DOTALL)
_FINISH_REASONS = {"max_tokens": "length", "end_turn": "stop", "eos": "stop", "refusal": "content_filter"}
_UNFINISHED = ("length", "pause_turn")
_BAD_REQUEST_TYPES = ("invalid_request_error", "invalid_prompt", "context_length_exceeded")

_SHOWN_CHARS = 300
_SMALLER_BUDGET = (
    "The request is too large for the model or for its rate limit. Lower budget.hits, budget.hit_chars, "
    "budget.page_chars or budget.searches, or the model's params.max_tokens."
)
TOOLS_NEED_RESPONSES = (
    "This model takes tools only in the Responses API, unless reasoning_effort is none. In an agent on "
    "litellm, name it openai/responses/NAME. For a built-in solver, set model.api=responses."
)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_TOO_LARGE = _any_of(
    r"request[ _]too[ _]large",  # OpenAI and Groq, when it alone is over the limit for a minute
    r"context_length_exceeded",
    r"maximum (context|prompt) length",  # OpenAI, vLLM, OpenRouter, Mistral, xAI
    r"exceeds? (the )?(model's |available )?context (window|size|limit|length)",
    r"exceed_context_size_error",  # llama.cpp
    r"(prompt|input) is too long",  # Anthropic, Bedrock
    r"input token count.{0,40}exceeds the maximum",  # Gemini
    r"reduce the length of the messages",  # Groq
    r"ContextWindowExceededError",  # litellm, where the provider's reply cannot be seen
)
_NO_CREDIT = _any_of(
    r"insufficient_quota",
    r"exceeded your current quota",
    r"credit balance is too low",
    r"billing_hard_limit_reached",
    r"credit_balance_exhausted",
    r"(spend|usage)_limit_exceeded",
    r"reached your specified (workspace )?API usage limits",
)
_BUSY = _any_of(
    r"loading model",  # llama.cpp, and its three ways to say that no slot is free
    r"no slots? (is )?available",
    r"slot unavailable",
    r"unavailable_error",
    r"server (is )?busy",  # Ollama
)
_NO_FLEX_CAPACITY = _any_of(r"resource[ _]unavailable")  # it says nothing of the account's rate
# Gemini words every limit as a spent quota, and states a short delay even for a day's.
_LASTING_QUOTA = re.compile(r"quotaId\W+\w*PerDay|limit: 0\b")
_PASSING_QUOTA = re.compile(r"quotaId\W+\w*PerMinute")
_STATED_DELAY = re.compile(r"(?:retryDelay\W+|Please retry in )(\d+(?:\.\d+)?)s")


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    tools: Sequence[dict[str, Any]] = ()
    may_call_tools: bool = True  # false on a last turn, which still has to list the tools
    question: str = ""  # with `earlier_calls`, for a client that cannot read a prompt
    earlier_calls: Sequence[Call] = ()


class ModelClient(ABC):
    is_language_model: ClassVar[bool] = True  # false if it cannot call tools, judge or write questions
    in_process: ClassVar[bool] = False  # true if it has no reply to wait for, and so cannot be down

    def __init__(self, model: Model) -> None:
        self.model = model

    def problems(self) -> Iterable[str]:
        """Why it cannot call this model, as far as that is known without loading anything."""
        return ()

    def warnings(self) -> list[str]:
        """What the user should know before spending, such as that the model is about to retire."""
        found = [
            missing_list_warning(self.model),
            retirement_warning(self.model, date.today()),
            own_price_warning(self.model),
        ]
        return [warning for warning in found if warning]

    def price(self, input_tokens: int = 0) -> TokenPrice | None:
        """The price of a request of this size, or None if it is unknown."""
        return token_price(self.model, input_tokens)

    @abstractmethod
    def prepare(self) -> None:
        """Do what is slow before anything is timed. Raise `Refusal` if the model cannot be called."""

    @abstractmethod
    async def complete(self, request: ChatRequest, connections: Connections, trace: TryTrace) -> Completion:
        """One try, with no retries. A failure is a `CallError`."""


def chat_options(model: Model, request: ChatRequest) -> dict[str, Any]:
    """All of the body but the model's name and the messages."""
    options = dict(model.params)
    if request.tools:
        options["tools"] = list(request.tools)
        if not request.may_call_tools:
            options["tool_choice"] = "none"
        if model.api == "chat" and _TOOLS_NEED_NO_REASONING.match(model.name):
            options.setdefault("reasoning_effort", "none")
    may_go_on = bool(request.tools) or any(message.get("role") == "assistant" for message in request.messages)
    if _CHARGES_TO_CACHE.match(model.name) and not (may_go_on and model.prompt_cache):
        options.setdefault("prompt_cache_options", {"mode": "explicit"})
    return {name: value for name, value in options.items() if value is not None}


def chat_messages(model: Model, request: ChatRequest) -> list[Message]:
    """The messages as they are sent. The request's own, which are stored and hashed, are left as they are."""
    messages = [_with_reasoning_on_top(message) for message in request.messages]
    if _wants_cache_marks(model, request):
        for position in _cache_positions(messages, request.may_call_tools):
            messages[position] = messages[position] | {"cache_control": {"type": "ephemeral"}}
    return messages


def _with_reasoning_on_top(message: Message) -> Message:
    """OpenRouter looks for `reasoning_details` where it put them, and litellm moves them."""
    extras = dict(message.get("provider_specific_fields") or {})
    details = extras.pop("reasoning_details", None)
    if not details:
        return message
    moved = message | {"reasoning_details": details, "provider_specific_fields": extras}
    if not extras:
        del moved["provider_specific_fields"]
    return moved


def _wants_cache_marks(model: Model, request: ChatRequest) -> bool:
    """Writing to Claude's cache costs extra, which pays only in a conversation that may go on."""
    is_claude = model.provider == "anthropic" or (model.provider in _CLAUDE_HOSTS and "claude" in model.name)
    if not is_claude or not model.prompt_cache or not request.tools:
        return False
    if any(name in model.params for name in _OWN_CACHING):
        return False
    return not any(map(_has_cache_mark, [*request.tools, *request.messages]))  # only four are allowed


def _has_cache_mark(message: Message) -> bool:
    content = message.get("content")
    parts = content if isinstance(content, list) else []
    return any("cache_control" in item for item in [message, *parts])


def _cache_positions(messages: Sequence[Message], may_call_tools: bool) -> set[int]:
    roles = [message.get("role") for message in messages]
    positions = set()
    if roles and roles[0] == "system":  # with the tools, it is the same in every trial
        positions.add(0)
    # A change of `tool_choice` voids the cached messages, so a last turn would only pay to write them.
    if may_call_tools and messages:
        positions.add(len(messages) - 1)
        # The end of the previous request, because Anthropic looks back only 20 blocks from a mark.
        replies = [position for position, role in enumerate(roles) if role == "assistant"]
        if replies and replies[-1] > 0:
            positions.add(replies[-1] - 1)
    return {position for position in positions if messages[position].get("content")}


def read_completion(model: Model, reply: Any, metered: Metered | None = None) -> Completion:
    """A reply that came with status 200. `metered` is given if its usage was read from elsewhere."""
    metered = metered or read_metered(reply)
    cost_usd = reply_cost(model, metered)
    check_reply(reply, cost_usd if metered.usage else 0)
    try:
        reason = reply["choices"][-1].get("finish_reason")
        completion = Completion(
            message=_message(reply["choices"]),
            finish_reason=_FINISH_REASONS.get(reason, reason),
            usage=metered.usage,
            cost_usd=cost_usd,
        )
    except (LookupError, TypeError, AttributeError, ValueError) as cause:
        problem = f"the reply is not a chat completion: {str(reply)[:200]}"
        raise CallError(Fault.VENDOR, problem, cost_usd=cost_usd) from cause
    _check_for_an_answer(completion)
    return completion


def read_failure(
    model: Model, request: ChatRequest, status: int, text: str, headers: Mapping[str, str]
) -> Completion:
    """Raise what an error status means, unless it only says that the model wrote a bad tool call."""
    body = parse_json(text)
    if status != 400 or lookup(body, "error.code") != "tool_use_failed":
        raise model_error(status, text, headers)
    cost_usd = reply_cost(model, read_metered(body))
    if not request.tools:
        problem = "the model tried to call a tool, and gave no answer"
        raise CallError(Fault.EMPTY, problem, cost_usd=cost_usd)
    # Groq refuses what other providers pass on, so the solver is given the same chance to correct it.
    attempt = str(lookup(body, "error.failed_generation") or "")
    names = [str(lookup(tool, "function.name")) for tool in request.tools]
    name = next((name for name in names if name in attempt), names[0])
    call = {
        "id": f"call_{digest(len(request.messages), attempt)}",
        "type": "function",
        "function": {"name": name, "arguments": f"malformed: {attempt}"},
    }
    message = {"role": "assistant", "tool_calls": [call]}
    return Completion(message=message, finish_reason="tool_calls", cost_usd=cost_usd)


def check_reply(reply: Any, cost_usd: float | None) -> None:
    """Raise for a failure that came after the status 200, in a whole reply or in one event of a stream."""
    if not isinstance(reply, dict):
        return
    choices = reply.get("choices")
    if isinstance(choices, list) and any(lookup(choice, "finish_reason") == "error" for choice in choices):
        raise CallError(Fault.VENDOR, "the reply broke off with an error", cost_usd=cost_usd)
    error = reply.get("error") or (reply if reply.get("type") == "error" else None)
    if not error:
        return
    status = lookup(error, "code")
    if not isinstance(status, int) or status < 400:
        is_bad_request = any(lookup(error, name) in _BAD_REQUEST_TYPES for name in ("type", "code"))
        status = 400 if is_bad_request else 500
    failure = model_error(status, json.dumps(error), {})
    failure.cost_usd = cost_usd
    raise failure


def _check_for_an_answer(completion: Completion) -> None:
    reason = completion.finish_reason
    message = completion.message
    if message.get("content", "").strip() or message.get("tool_calls") or reason in _UNFINISHED:
        return
    fault = Fault.REJECTED if reason == "content_filter" else Fault.EMPTY
    problem = f"the reply is empty, with the finish reason '{reason or 'stop'}'"
    raise CallError(fault, problem, cost_usd=completion.cost_usd)


def _message(choices: Any) -> Message:
    """The reply with everything that it carries, because reasoning must go back with the next request."""
    message: Message = {"role": "assistant"}
    for choice in choices:  # litellm can give a Responses reply's text and tool calls as separate choices
        for name, value in choice["message"].items():
            if value not in (None, [], {}):
                message[name] = value
    if "tool_calls" in message:
        message["tool_calls"] = [_tool_call(call, n) for n, call in enumerate(message["tool_calls"])]
    else:
        message.setdefault("content", "")
    if "content" in message:
        message |= _text_and_thought(message["content"])
    return message


def _text_and_thought(content: Any) -> Message:
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    if not isinstance(content, str):
        raise TypeError("the content is not text")
    if match := _LEADING_THOUGHT.fullmatch(content):
        return {"content": match["rest"], "reasoning_content": match["thought"]}
    return {"content": content}


def _tool_call(call: Any, position: int) -> dict[str, Any]:
    """The call as the format has it. Local servers may leave out the id, or not encode the arguments."""
    function = dict(call["function"])
    if not isinstance(function.get("arguments"), str):
        function["arguments"] = json.dumps(function.get("arguments") or {})
    mended = {name: value for name, value in call.items() if value is not None}
    call_id = call.get("id") or f"call_{digest(position, function)}"
    return mended | {"id": call_id, "type": call.get("type") or "function", "function": function}


def model_error(status: int, text: str, headers: Mapping[str, str]) -> CallError:
    """The failure that a reply stands for. `text` is its whole body, already redacted."""
    message = f"HTTP {status}: {' '.join(text.split())[:_SHOWN_CHARS]}"
    if status == 413 or (status in (400, 422, 429, 500) and _TOO_LARGE.search(text)):
        return RequestTooLarge(f"{_SMALLER_BUDGET} {message}")
    if status == 400 and "/v1/responses" in text and "reasoning_effort" in text:
        message = f"{TOOLS_NEED_RESPONSES} {message}"
    fault = _fault(status, text)
    delay = _STATED_DELAY.search(text)
    wait_s = float(delay[1]) if delay else stated_wait_s(headers, fault)
    return CallError(fault, message, retry_after_s=wait_s)


def _fault(status: int, text: str) -> Fault:
    if status == 429 and _LASTING_QUOTA.search(text):
        return Fault.CREDIT
    if status == 429 and (_PASSING_QUOTA.search(text) or _STATED_DELAY.search(text)):
        return Fault.RATE
    if _NO_CREDIT.search(text):
        return Fault.CREDIT
    if status == 429 and _NO_FLEX_CAPACITY.search(text):
        return Fault.VENDOR
    if status == 503 and _BUSY.search(text):
        return Fault.RATE
    if status == 400 and "API_KEY_INVALID" in text:  # Gemini's
        return Fault.ACCESS
    return fault_of_status(status) or Fault.VENDOR
