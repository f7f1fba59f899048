"""OpenAI's Chat Completions and Responses APIs, with the model's behaviour supplied by the test."""

import itertools
import json

from tests.emulators.server import Emulator, Raw
from tests.emulators.streams import chat_stream, responses_stream

_ids = itertools.count(1)
_FREE_ROUTES = {
    "/v1/models": {"object": "list", "data": [{"id": "gpt-4.1", "object": "model"}]},
    "/v1/responses/input_tokens": {"input_tokens": 7},
}
_EMBEDDED_TOKENS = 5000
_EMBEDDING_USD_PER_MILLION = 0.02  # text-embedding-3-small's


def calls(*named_arguments):
    """An assistant message that calls tools: `calls(("web_search", {"query": "q"}))`."""
    tool_calls = [
        {
            "id": f"call_{next(_ids)}",
            "type": "function",
            "function": {"name": name, "arguments": args if isinstance(args, str) else json.dumps(args)},
        }
        for name, args in named_arguments
    ]
    return {"content": None, "tool_calls": tool_calls}


def error(status, code, message="No."):
    return Raw(status, {"error": {"message": message, "type": code, "param": None, "code": code}})


def text_of(messages):
    return "\n".join(message.get("content") or "" for message in messages)


class OpenAI(Emulator):
    """Set `reply(messages, tools)`. It returns text, or a message such as `calls(...)` makes.

    `messages` is in the Chat Completions shape on either API, and `tools` names those that may be called.
    """

    key = "sk-openai-0123456789"

    def __init__(self):
        super().__init__()
        self.reply = lambda messages, tools: "50"
        self.usage = {"input": 1000, "cached": 0, "output": 100}
        self.usages = []
        self.embedded_tokens = 0
        self.usd_per_million = {"input": 2, "cached": 0.5, "output": 8}  # gpt-4.1's

    @property
    def billed_usd(self):
        fresh = sum(usage["input"] - usage["cached"] for usage in self.usages)
        cached = sum(usage["cached"] for usage in self.usages)
        output = sum(usage["output"] for usage in self.usages)
        usd = self.usd_per_million
        embeddings = self.embedded_tokens * _EMBEDDING_USD_PER_MILLION
        return (usd["input"] * fresh + usd["cached"] * cached + usd["output"] * output + embeddings) / 1e6

    def env(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": self.key}

    def handle(self, request):
        if self.key and request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "invalid_api_key", "Incorrect API key provided")
        if request.path in _FREE_ROUTES:
            return _FREE_ROUTES[request.path]
        if request.path == "/v1/embeddings":
            return self._embeddings(request.json)
        routes = {
            "/v1/chat/completions": self._chat,
            "/v1/responses": self._responses,
            "/v1/responses/compact": self._responses,
        }
        if request.path not in routes:
            return error(404, "not_found")
        body = request.json
        reply = routes[request.path](body)
        if isinstance(reply, Raw):
            return reply
        self.usages.append(self.usage)
        if not body.get("stream"):
            return reply
        if "choices" in reply:
            return chat_stream(reply, (body.get("stream_options") or {}).get("include_usage"))
        return responses_stream(reply)

    def _embeddings(self, body):
        self.embedded_tokens += _EMBEDDED_TOKENS
        data = [{"object": "embedding", "index": 0, "embedding": [0.6, 0.8]}]
        usage = {"prompt_tokens": _EMBEDDED_TOKENS, "total_tokens": _EMBEDDED_TOKENS}
        return {"object": "list", "model": body["model"], "data": data, "usage": usage}

    def _message(self, messages, tools):
        reply = self.reply(messages, tools)
        return {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}

    def _chat(self, body):
        asked = {call["id"] for message in body["messages"] for call in message.get("tool_calls") or []}
        if asked != {message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"}:
            return error(400, "invalid_request_error", "Every tool call needs exactly one result")
        if problem := _unsupported_in_chat(body):
            return error(400, "invalid_request_error", problem)
        message = self._message(body["messages"], _callable_tools(body))
        finish = message.pop("finish_reason", "tool_calls" if message.get("tool_calls") else "stop")
        choice = {"index": 0, "message": message, "finish_reason": finish}
        reply = {"id": "c1", "object": "chat.completion", "created": 1, "model": body["model"]}
        usage = self.usage and {
            "prompt_tokens": self.usage["input"],
            "completion_tokens": self.usage["output"],
            "total_tokens": self.usage["input"] + self.usage["output"],
            "prompt_tokens_details": {"cached_tokens": self.usage["cached"]},
        }
        return {**reply, "choices": [choice], **({"usage": usage} if usage else {})}

    def _responses(self, body):
        messages = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        items = (
            [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]
        )
        messages += [_as_message(item) for item in items if item.get("type") != "reasoning"]
        message = self._message(messages, _callable_tools(body))
        number = next(_ids)
        output = [
            {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"E{number}"}
        ]
        for call in message.get("tool_calls", []):
            output.append(
                {"type": "function_call", "id": f"fc_{number}", "call_id": call["id"]} | call["function"]
            )
        if message["content"] is not None:
            part = {"type": "output_text", "text": message["content"], "annotations": []}
            output.append({"type": "message", "id": "m", "role": "assistant", "status": "completed"})
            output[-1]["content"] = [part]
        usage = {
            "input_tokens": self.usage["input"],
            "output_tokens": self.usage["output"],
            "total_tokens": self.usage["input"] + self.usage["output"],
            "input_tokens_details": {"cached_tokens": self.usage["cached"]},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        reply = {"id": f"resp_{number}", "object": "response", "created_at": 1, "status": "completed"}
        return {**reply, "model": body["model"], "output": output, "usage": usage}


def _callable_tools(body):
    if body.get("tool_choice") == "none":
        return []
    return [tool.get("function", tool).get("name", tool["type"]) for tool in body.get("tools") or []]


def _unsupported_in_chat(body):
    if "tool_choice" in body and not body.get("tools"):
        return "'tool_choice' is only allowed when 'tools' are specified."
    if not body["model"].startswith(("gpt-5.6", "gpt-6")):
        return None
    if body.get("tools") and body.get("reasoning_effort") != "none":
        return "Function tools need /v1/responses, or reasoning_effort set to 'none'."
    if "max_tokens" in body:
        return "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    return None


def _as_message(item):
    if item.get("type") == "function_call":
        call = {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if item.get("type") == "function_call_output":
        return {"role": "tool", "tool_call_id": item["call_id"], "content": _text(item["output"])}
    return {"role": item["role"], "content": _text(item["content"])}


def _text(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)
