"""OpenAI's Responses."""

from evalcore.calls.models.apis.api import OPENAI, Json, ModelApi, message, objects, tool_call, tool_result
from evalcore.contracts.options import lookup
from evalcore.records import Message

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Responses(ModelApi):
    provider = OPENAI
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
                messages.append(message("assistant", "", [_tool_call(item)]))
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
                calls.append(_tool_call(item))
        finish_reason = "tool_calls" if calls else "stop"
        if lookup(reply, "incomplete_details.reason") == "max_output_tokens":
            finish_reason = "length"
        return message("assistant", parts, calls), finish_reason


def _tool_call(item: Json) -> Json:
    return tool_call(item.get("call_id"), item.get("name"), item.get("arguments"))
