"""Anthropic's Messages."""

from collections import defaultdict

from evalcore.calls.http.session import parse_json
from evalcore.calls.models.apis.api import ANTHROPIC, Json, ModelApi, message, objects, tool_call, tool_result
from evalcore.records import Message

_FINISH_REASONS = {"end_turn": "stop", "tool_use": "tool_calls", "max_tokens": "length"}
_PROBE_TOKENS = 64


class Messages(ModelApi):
    provider = ANTHROPIC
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
            rest = _stored(sent)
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
        stored = _stored({"role": "assistant", "content": reply["content"]})
        return stored, _FINISH_REASONS.get(reason, reason) or None


def _blocks(sent: Json, kind: str) -> list[Json]:
    return [block for block in objects(sent.get("content")) if block.get("type") == kind]


def _stored(sent: Json) -> Message:
    uses = _blocks(sent, "tool_use")
    calls = [tool_call(use.get("id"), use.get("name"), use.get("input")) for use in uses]
    return message(sent.get("role"), sent.get("content"), calls)


def _filled(block: Json, streamed: str) -> Json:
    if block["type"] == "text":
        return block | {"text": block.get("text", "") + streamed}
    if streamed:
        return block | {"input": parse_json(streamed)}
    return block
