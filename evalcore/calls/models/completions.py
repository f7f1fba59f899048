"""Reading a reply in OpenAI's Chat Completions format, which litellm also returns."""

import json
import re
from collections.abc import Mapping
from typing import Any

from evalcore.calls.http.session import parse_json
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.models.costs import reply_cost
from evalcore.calls.models.faults import model_error
from evalcore.calls.models.usage import Metered, read_metered
from evalcore.contracts.model import Model
from evalcore.contracts.options import lookup
from evalcore.errors import CallError, Fault
from evalcore.identity import digest
from evalcore.records import Completion, Message

_LEADING_THOUGHT = re.compile(r"\s*<(think|thinking)>(?P<thought>.*?)</\1>\s*(?P<rest>.*)", re.DOTALL)
_FINISH_REASONS = {"max_tokens": "length", "end_turn": "stop", "eos": "stop", "refusal": "content_filter"}
_UNFINISHED = ("length", "pause_turn")


def read_completion(model: Model, reply: Any, metered: Metered | None = None) -> Completion:
    """A reply that came with status 200. `metered` is given if its usage was read from elsewhere."""
    metered = metered or read_metered(reply)
    cost_usd = reply_cost(model, metered)
    if error := _error_within(reply):
        if metered.usage:
            error.cost_usd = cost_usd
        raise error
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


def _error_within(reply: Any) -> CallError | None:
    """A router that has already sent status 200 puts its provider's error in the body."""
    if not isinstance(reply, dict) or not reply.get("error") or reply.get("choices"):
        return None
    code = lookup(reply, "error.code")
    status = code if isinstance(code, int) and code >= 400 else 500
    return model_error(status, json.dumps(reply["error"]), {})


def _check_for_an_answer(completion: Completion) -> None:
    reason = completion.finish_reason
    if reason == "error":
        raise CallError(Fault.VENDOR, "the reply broke off with an error", cost_usd=completion.cost_usd)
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
