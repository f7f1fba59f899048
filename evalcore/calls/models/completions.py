"""OpenAI's Chat Completions format, which litellm also returns."""

from typing import Any

from evalcore.calls.models.prices import model_cost
from evalcore.contracts.backend import fault_of_status
from evalcore.contracts.model import Model
from evalcore.errors import CallError, Fault
from evalcore.records import Completion, Message, Usage

_NO_CREDIT = ("insufficient_quota", "exceeded your current quota", "credit balance is too low")


def model_fault(status: int, message: str) -> Fault | None:
    """Providers report an empty account as a 429 or a 400, which only the message gives away."""
    return Fault.CREDIT if any(sign in message for sign in _NO_CREDIT) else fault_of_status(status)


def read_completion(model: Model, data: Any) -> Completion:
    try:
        usage = _usage(data.get("usage") or {})
        completion = Completion(
            message=_message(data["choices"]),
            finish_reason=_finish_reason(data["choices"][-1]),
            usage=usage,
            cost_usd=model_cost(model, usage),
        )
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise CallError(Fault.VENDOR, f"the reply is not a chat completion: {str(data)[:200]}") from error
    fault = {"error": Fault.VENDOR, "content_filter": Fault.REJECTED}.get(completion.finish_reason or "")
    if fault and not (completion.message.get("content") or completion.message.get("tool_calls")):
        problem = f"the reply is empty, for the reason '{completion.finish_reason}'"
        raise CallError(fault, problem, cost_usd=completion.cost_usd or 0.0)
    return completion


def _message(choices: Any) -> Message:
    """The reply with everything that it carries, because reasoning must go back with the next request."""
    message: Message = {"role": "assistant"}
    for choice in choices:  # litellm can give a Responses reply's text and tool calls as separate choices
        message |= {name: value for name, value in choice["message"].items() if value not in (None, [], {})}
    if isinstance(content := message.get("content"), list):
        message["content"] = "".join(part.get("text", "") for part in content)
    calls = message.get("tool_calls", [])
    if not isinstance(message.get("content", ""), str) or not all(call["function"].keys() for call in calls):
        raise TypeError
    return message if "tool_calls" in message else {"content": ""} | message


def _finish_reason(choice: Any) -> Any:
    native = (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    return "error" if native == "error" else choice.get("finish_reason")  # litellm calls an error "stop"


def _usage(usage: Any) -> Usage | None:
    if not usage.get("prompt_tokens"):  # litellm fills in zeros where the provider sent nothing
        return None
    return Usage(
        input_tokens=usage["prompt_tokens"],
        output_tokens=usage.get("completion_tokens") or 0,
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
        reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0,
    )
