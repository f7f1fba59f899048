"""Anthropic's Messages API: a model that thinks, searches and then answers, with the prompt cache."""

import json
from hashlib import sha256

from tests.emulators.server import Emulator, Raw
from tests.emulators.streams import messages_stream

LEAST_CACHED_TOKENS = 1024
LOOKBACK_BLOCKS = 20
USD_A_MILLION = {  # claude-sonnet-4-6's
    "input_tokens": 3,
    "cache_creation_input_tokens": 3.75,
    "cache_read_input_tokens": 0.3,
    "output_tokens": 15,
}
COMPACTED = {  # the usage of a reply whose history was summed up first
    "input_tokens": 2000,
    "output_tokens": 100,
    "iterations": [
        {"type": "compaction", "input_tokens": 60_000, "output_tokens": 2000},
        {"type": "message", "input_tokens": 2000, "output_tokens": 100},
    ],
}


def error(status, kind, message):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})


class Anthropic(Emulator):
    """It searches `searches` times if it is let. `billed_usd` counts four characters as a token."""

    key = "sk-ant-0123456789"

    def __init__(self):
        super().__init__()
        self.searches = 1
        self.answer = lambda messages: "50"
        self.usage = None  # in place of what the request amounts to
        self.usages = []
        self._cache = set()

    @property
    def billed_usd(self):
        steps = [step for usage in self.usages for step in usage.get("iterations", [usage])]
        return sum(step.get(name, 0) * usd for step in steps for name, usd in USD_A_MILLION.items()) / 1e6

    def env(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": self.key}

    def handle(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        has_key = self.key in (request.headers.get("x-api-key"), bearer)
        if has_key and request.path == "/v1/messages/count_tokens":
            return {"input_tokens": 7}
        if request.path != "/v1/messages" or not has_key:
            return error(401, "authentication_error", "invalid x-api-key")
        body = request.json
        if problem := _problem(body):
            return error(400, "invalid_request_error", problem)
        searched = sum(block["type"] == "tool_result" for block in _message_blocks(body))
        may_search = body.get("tools") and _tool_choice(body) != "none"
        if may_search and searched < self.searches:
            thinking = {"type": "thinking", "thinking": "I should search.", "signature": _signature(body)}
            search = {"type": "tool_use", "id": f"toolu_{searched}", "name": "web_search"}
            content = [thinking, search | {"input": {"query": f"widget {searched}"}}]
            stop_reason = "tool_use"
        else:
            content = [{"type": "text", "text": self.answer(body["messages"])}]
            stop_reason = "end_turn"
        self.usages.append(self.usage or self._usage(body))
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        reply |= {"content": content, "stop_reason": stop_reason, "usage": self.usages[-1]}
        headers = {"request-id": f"req_{len(self.usages)}"}
        return messages_stream(reply, headers) if body.get("stream") else Raw(200, reply, headers)

    def _usage(self, body):
        """A mark writes the prompt up to it, and reads the longest one written at or shortly before it."""
        blocks = [*_head_blocks(body), *_message_blocks(body)]
        prefixes = _prefixes(body)
        marks = [position for position, block in enumerate(blocks) if "cache_control" in block]
        read = 0
        for mark in marks:
            for name, tokens in prefixes[max(0, mark - LOOKBACK_BLOCKS) : mark + 1]:
                if name in self._cache:
                    read = max(read, tokens)
        cached = read
        for name, tokens in (prefixes[mark] for mark in marks):
            if tokens >= LEAST_CACHED_TOKENS:
                self._cache.add(name)
                cached = max(cached, tokens)
        return {
            "input_tokens": prefixes[-1][1] - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
            "output_tokens": 100,
        }


def _problem(body):
    blocks = _message_blocks(body)
    if not body.get("tools") and any(block["type"] in ("tool_use", "tool_result") for block in blocks):
        return "Requests which include `tool_use` or `tool_result` blocks must define `tools`."
    if any(block["signature"] != _signature(body) for block in blocks if block["type"] == "thinking"):
        return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
    if sum("cache_control" in block for block in [*_head_blocks(body), *blocks]) > 4:
        return "A maximum of 4 blocks with cache_control may be provided."
    return None


def _signature(body):
    """Thinking is bound to the tools and the system prompt that it was written under."""
    return sha256("".join(map(_unmarked, _head_blocks(body))).encode()).hexdigest()


def _prefixes(body):
    """For each block, a name for the prompt up to its end, and that prompt's tokens."""
    head = _head_blocks(body)
    prefixes = []
    text = ""
    for position, block in enumerate([*head, *_message_blocks(body)]):
        text += _unmarked(block)
        choice = _tool_choice(body) if position >= len(head) else ""  # changing it voids cached messages
        prefixes.append((hash((text, choice)), len(text) // 4))
    return prefixes


def _tool_choice(body):
    return body.get("tool_choice", {"type": "auto"})["type"]


def _head_blocks(body):
    return [*body.get("tools", []), *_blocks(body.get("system", []))]


def _message_blocks(body):
    return [block for message in body["messages"] for block in _blocks(message["content"])]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _unmarked(block):
    return json.dumps({name: block[name] for name in sorted(block) if name != "cache_control"})
