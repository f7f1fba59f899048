"""What both clients send for a request, in OpenAI's Chat Completions format."""

from collections.abc import Sequence
from typing import Any

from evalcore.calls.models.client import ChatRequest
from evalcore.contracts.model import Model
from evalcore.records import Message

# Chat Completions refuses tools for these models unless reasoning is turned off. Left alone, litellm
# would move to the Responses API on some addresses, and the result would depend on the client.
_TOOLS_NEED_NO_REASONING = ("gpt-6-luna",)
_CLAUDE_HOSTS = ("anthropic", "azure_ai", "bedrock", "openrouter", "vertex_ai")
_OWN_CACHING = ("cache_control", "cache_control_injection_points")


def chat_options(model: Model, request: ChatRequest) -> dict[str, Any]:
    """All of the body but the model's name and the messages."""
    options = dict(model.params)
    if request.tools:
        options["tools"] = list(request.tools)
        if not request.may_call_tools:
            options["tool_choice"] = "none"
        if model.api == "chat" and model.name.removeprefix("openai/") in _TOOLS_NEED_NO_REASONING:
            options.setdefault("reasoning_effort", "none")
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
