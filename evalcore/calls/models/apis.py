"""The model APIs that a user's own agent can call through evalcore: how each is passed on and recorded."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

from evalcore.calls.http import parse_json
from evalcore.contracts.options import lookup
from evalcore.errors import CallError, Fault
from evalcore.records import Message
from evalcore.secrets import read_api_key
from evalcore.text import plural

Json: TypeAlias = dict[str, Any]

_EVENT = re.compile(r".+?(?:\r?\n\r?\n|\Z)", re.DOTALL)

_DONE: Json = {"is_done": True}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")

_FINISH_REASONS = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
_PROBE_TOKENS = 64


@dataclass(frozen=True)
class Provider:
    name: str
    usual_url: str
    api_key_variable: str
    api_key_header: str
    api_key_prefix: str = ""
    token_variable: str = ""  # of a bearer token, which serves in place of an API key

    @property
    def url_variables(self) -> list[str]:
        """That of the provider's SDK, and those of litellm and LangChain."""
        return [f"{self.name.upper()}_{ending}" for ending in ("BASE_URL", "API_BASE", "API_URL")]

    def url(self) -> str:
        for variable in self.url_variables:
            if url := os.environ.get(variable, "").strip():
                return url.rstrip("/")
        return self.usual_url

    def address(self, path: str) -> str:
        base_url = self.url()
        return (base_url.removesuffix("/v1") if path.startswith("/v1/") else base_url) + path

    def credentials(self) -> dict[str, str]:
        """As headers. A server of the user's own may need none."""
        headers = {}
        if api_key := read_api_key([self.api_key_variable]):
            headers[self.api_key_header] = self.api_key_prefix + api_key
        if token := read_api_key([self.token_variable]):
            headers["Authorization"] = f"Bearer {token}"
        if not headers and self.url() == self.usual_url:
            raise CallError(Fault.ACCESS, f"{self.api_key_variable} is not set")
        return headers


OPENAI = Provider("openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "Authorization", "Bearer ")
ANTHROPIC = Provider(
    "anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "x-api-key", "", "ANTHROPIC_AUTH_TOKEN"
)


class ModelApi(ABC):
    path: ClassVar[str]  # after the provider's base URL
    history_fields: ClassVar[tuple[str, ...]]  # of a request
    is_a_turn: ClassVar[bool] = True

    @abstractmethod
    def probe_body(self, question: str) -> Json:
        """The simplest request, without its model."""

    @abstractmethod
    def history(self, body: Json) -> list[Message]:
        """A request's messages, in the shape in which they are stored."""

    @abstractmethod
    def assemble(self, events: list[Json]) -> Json | None:
        """The reply that a stream amounts to, or None if it broke off."""

    @abstractmethod
    def read(self, reply: Json) -> tuple[Message, str | None]:
        """A reply's message, and its finish reason as Chat Completions would word it."""

    def body_to_send(self, body: Json) -> Json:
        return body

    def reply_to_return(self, body: Json, text: str) -> str:
        return text


def is_stream(text: str) -> bool:
    return not text.lstrip().startswith(("{", "["))


def split_events(stream: str) -> list[str]:
    """Server-sent events, each with the blank line that ends it."""
    return _EVENT.findall(stream)


def event_data(event: str) -> Json:
    """The JSON object that an event carries, or an empty one. OpenAI's last event has one of ours."""
    lines = [line.removeprefix("data:") for line in event.split("\n") if line.startswith("data:")]
    data = parse_json("\n".join(lines).strip())
    if data == "[DONE]":
        return _DONE
    return data if isinstance(data, dict) else {}


def objects(value: object) -> list[Json]:
    """The objects in a list. An agent's request is recorded whatever its shape."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]


def text_of(content: object) -> str:
    """Content that is either text or a list of parts. Parts such as images are left out."""
    if isinstance(content, str):
        return content
    return "".join(str(part.get("text") or part.get("refusal") or "") for part in objects(content))


def message(role: object, content: object, tool_calls: list[Json] | None = None) -> Message:
    stored: Message = {"role": str(role), "content": text_of(content)}
    if tool_calls:
        stored["tool_calls"] = tool_calls
    return stored


def tool_call(call_id: object, name: object, arguments: object) -> Json:
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False)
    return {"id": str(call_id), "type": "function", "function": {"name": str(name), "arguments": arguments}}


def tool_result(call_id: object, content: object) -> Message:
    return message("tool", content) | {"tool_call_id": str(call_id)}


class ChatCompletions(ModelApi):
    path = "/chat/completions"
    history_fields = ("messages",)

    def probe_body(self, question: str) -> Json:
        return {"messages": [{"role": "user", "content": question}]}

    def history(self, body: Json) -> list[Message]:
        return [_stored_chat_message(each) for each in objects(body.get("messages"))]

    def assemble(self, events: list[Json]) -> Json | None:
        reply: Json = {}
        deltas = []
        finish_reason = None
        for event in events:
            reply |= {name: value for name, value in event.items() if value}
            for choice in objects(event.get("choices")):
                if not choice.get("index"):  # only the first choice is recorded
                    deltas.append(choice.get("delta") or {})
                    finish_reason = choice.get("finish_reason") or finish_reason
        if finish_reason is None and _DONE not in events:  # some servers give only one of the two
            return None
        return reply | {"choices": [{"message": _joined(deltas), "finish_reason": finish_reason}]}

    def read(self, reply: Json) -> tuple[Message, str | None]:
        choice = reply["choices"][0]
        return _stored_chat_message({"role": "assistant", **choice["message"]}), choice.get("finish_reason")

    def body_to_send(self, body: Json) -> Json:
        """A stream says what it used only if it is asked to, and without that it has no price."""
        if not _streams_without_usage(body):
            return body
        options = body.get("stream_options")
        if not isinstance(options, dict):
            options = {}
        return body | {"stream_options": options | {"include_usage": True}}

    def reply_to_return(self, body: Json, text: str) -> str:
        """The chunk with the usage has no choice, which breaks an agent that did not ask for it."""
        if not (_streams_without_usage(body) and is_stream(text)):
            return text
        return "".join(event for event in split_events(text) if not _is_only_usage(event))


def _streams_without_usage(body: Json) -> bool:
    return bool(body.get("stream")) and not lookup(body, "stream_options.include_usage")


def _is_only_usage(event: str) -> bool:
    data = event_data(event)
    return bool(data.get("usage")) and not data.get("choices")


def _stored_chat_message(sent: Json) -> Message:
    if sent.get("role") == "tool":
        return tool_result(sent.get("tool_call_id"), sent.get("content"))
    calls = [
        tool_call(call.get("id"), lookup(call, "function.name"), lookup(call, "function.arguments"))
        for call in objects(sent.get("tool_calls"))
    ]
    return message(sent.get("role"), sent.get("content"), calls)


def _joined(deltas: list[Json]) -> Json:
    calls: dict[object, Json] = {}  # by index
    for delta in deltas:
        for part in objects(delta.get("tool_calls")):
            call = calls.setdefault(part.get("index"), tool_call(part.get("id"), "", ""))
            for name in ("name", "arguments"):
                call["function"][name] += lookup(part, f"function.{name}") or ""
    content = "".join(text_of(delta.get("content")) for delta in deltas)
    return {"content": content, "tool_calls": list(calls.values())}


class Responses(ModelApi):
    path = "/responses"
    history_fields = ("instructions", "input")

    def probe_body(self, question: str) -> Json:
        return {"input": question}

    def history(self, body: Json) -> list[Message]:
        messages = []
        if body.get("instructions"):
            messages.append(message("system", body["instructions"]))
        if isinstance(body.get("input"), str):
            messages.append(message("user", body["input"]))
        for item in objects(body.get("input")):
            if item.get("type") == "function_call":
                messages.append(message("assistant", "", [_function_call(item)]))
            elif item.get("type") == "function_call_output":
                messages.append(tool_result(item.get("call_id"), item.get("output")))
            elif "role" in item:
                messages.append(message(item["role"], item.get("content")))
        return messages

    def assemble(self, events: list[Json]) -> Json | None:
        for event in events:
            if event.get("type") in _LAST_EVENTS:
                return dict(event["response"])
        return None

    def read(self, reply: Json) -> tuple[Message, str | None]:
        parts = []
        calls = []
        for item in reply["output"]:
            if item["type"] == "message":
                parts += item["content"]
            elif item["type"] == "function_call":
                calls.append(_function_call(item))
        finish_reason = "tool_calls" if calls else "stop"
        if lookup(reply, "incomplete_details.reason") == "max_output_tokens":
            finish_reason = "length"
        return message("assistant", parts, calls), finish_reason


class Compaction(Responses):
    path = "/responses/compact"


class Embeddings(ModelApi):
    path = "/embeddings"
    history_fields = ("input",)
    is_a_turn = False

    def probe_body(self, question: str) -> Json:
        return {"input": question}

    def history(self, body: Json) -> list[Message]:
        return []

    def assemble(self, events: list[Json]) -> Json | None:
        return None

    def read(self, reply: Json) -> tuple[Message, str | None]:
        return message("assistant", f"[{plural(len(reply['data']), 'embedding')}]"), "stop"


def _function_call(item: Json) -> Json:
    return tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))


class Messages(ModelApi):
    path = "/v1/messages"
    history_fields = ("system", "messages")

    def probe_body(self, question: str) -> Json:
        return {"max_tokens": _PROBE_TOKENS, "messages": [{"role": "user", "content": question}]}

    def history(self, body: Json) -> list[Message]:
        messages = []
        if body.get("system"):
            messages.append(message("system", body["system"]))
        for sent in objects(body.get("messages")):
            results = _blocks(sent, "tool_result")
            messages += [tool_result(block.get("tool_use_id"), block.get("content")) for block in results]
            rest = _stored_blocks(sent)
            if rest["content"] or not results:
                messages.append(rest)
        return messages

    def assemble(self, events: list[Json]) -> Json | None:
        reply: Json = {}
        blocks: dict[int, Json] = {}
        pieces: defaultdict[int, list[str]] = defaultdict(list)  # of each block's text or arguments
        for event in events:
            kind = event.get("type")
            if kind == "message_start":
                reply = dict(event["message"])
            elif kind == "content_block_start":
                blocks[event["index"]] = event["content_block"]
            elif kind == "content_block_delta":
                delta = event["delta"]
                pieces[event["index"]].append(delta.get("text") or delta.get("partial_json") or "")
            elif kind == "message_delta":
                reply |= event["delta"]
                totals = {name: count for name, count in event.get("usage", {}).items() if count is not None}
                reply["usage"] = reply.get("usage", {}) | totals
            elif kind == "message_stop":
                content = [_filled(block, "".join(pieces[index])) for index, block in blocks.items()]
                return reply | {"content": content}
        return None

    def read(self, reply: Json) -> tuple[Message, str | None]:
        reason = reply.get("stop_reason") or ""
        stored = _stored_blocks({"role": "assistant", "content": reply["content"]})
        return stored, _FINISH_REASONS.get(reason, reason) or None


def _blocks(sent: Json, kind: str) -> list[Json]:
    return [block for block in objects(sent.get("content")) if block.get("type") == kind]


def _stored_blocks(sent: Json) -> Message:
    uses = _blocks(sent, "tool_use")
    calls = [tool_call(use.get("id"), use.get("name"), use.get("input")) for use in uses]
    return message(sent.get("role"), sent.get("content"), calls)


def _filled(block: Json, streamed: str) -> Json:
    if block["type"] == "text":
        return block | {"text": block.get("text", "") + streamed}
    if streamed:
        return block | {"input": parse_json(streamed)}
    return block


MODEL_APIS: tuple[ModelApi, ...] = (ChatCompletions(), Responses(), Compaction(), Embeddings(), Messages())
