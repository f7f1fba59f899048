"""OpenAI's Chat Completions."""

from evalcore.calls.models.apis.api import (
    OPENAI,
    Json,
    ModelApi,
    event_data,
    is_stream,
    message,
    objects,
    split_events,
    text_of,
    tool_call,
    tool_result,
)
from evalcore.contracts.options import lookup
from evalcore.records import Message


class ChatCompletions(ModelApi):
    provider = OPENAI
    path = "/chat/completions"
    history_fields = ("messages",)

    def probe_body(self, question: str) -> Json:
        return {"messages": [{"role": "user", "content": question}]}

    def history(self, body: Json) -> list[Message]:
        return [_stored(each) for each in objects(body.get("messages"))]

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
        if finish_reason is None and "usage" not in reply:
            return None
        return reply | {"choices": [{"message": _joined(deltas), "finish_reason": finish_reason}]}

    def read(self, reply: Json) -> tuple[Message, str | None]:
        choice = reply["choices"][0]
        return _stored({"role": "assistant", **choice["message"]}), choice.get("finish_reason")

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


def _stored(sent: Json) -> Message:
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
