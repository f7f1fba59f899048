"""Anthropic's Messages API: a model that thinks, searches once and then answers."""

from tests.emulators.server import Emulator, Raw

THINKING = {"type": "thinking", "thinking": "I should search.", "signature": "signed-thought"}


def error(status, kind, message):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})


class Anthropic(Emulator):
    key = "sk-ant-0123456789"

    def env(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": self.key}

    def handle(self, request):
        if request.path != "/v1/messages" or request.headers.get("x-api-key") != self.key:
            return error(401, "authentication_error", "invalid x-api-key")
        body = request.json
        searched = "tool_result" in str(body["messages"])
        if searched or not body.get("tools"):
            content, stop = [{"type": "text", "text": "50"}], "end_turn"
        else:
            search = {"type": "tool_use", "id": "toolu_1", "name": "web_search", "input": {"query": "widget"}}
            content, stop = [THINKING, search], "tool_use"
        usage = {"input_tokens": 1000, "output_tokens": 100}
        reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": body["model"]}
        return {**reply, "content": content, "stop_reason": stop, "usage": usage}
