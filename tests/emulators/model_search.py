"""OpenAI's and Anthropic's built-in web search."""

from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, VendorEmulator, check, code, domains


class ModelSearch(VendorEmulator):
    backend = "model_search"
    searches = 3
    pauses = 0  # how many times Anthropic pauses its turn before it answers

    def env(self):
        urls = {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_API_BASE": self.url}
        offline = {"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}  # evalcore sets it only once a process
        return {**urls, **offline, "OPENAI_API_KEY": self.key, "ANTHROPIC_API_KEY": self.key}

    def route(self, request):
        if request.path == "/v1/responses" and request.headers.get("Authorization") == f"Bearer {self.key}":
            return self._openai(request.json)
        if request.path == "/v1/messages" and request.headers.get("x-api-key") == self.key:
            return self._anthropic(request.json)
        return Raw(401, {"error": {"type": "authentication_error", "message": "Bad key"}})

    def refuse(self, message):
        return Raw(400, {"error": {"type": "invalid_request_error", "message": message}})

    def _openai(self, body):
        if [tool["type"] for tool in body.get("tools", [])] != ["web_search"]:
            raise Invalid("search is off")
        (tool,) = body["tools"]
        check(tool, ["type"], ["filters", "user_location"])
        include = domains(tool.get("filters", {}).get("allowed_domains"), 100)
        country = code(tool.get("user_location", {}).get("country"), "[A-Z]{2}")
        question = body["input"][0]["content"][0]["text"]
        search = {
            "type": "web_search_call",
            "status": "completed",
            "action": {"type": "search", "query": "q"},
        }
        notes = [
            {"type": "url_citation", "url": page.url, "title": page.title, "start_index": 0, "end_index": 1}
            for page in self.find(question, include, country=country)
        ]
        text = {"type": "output_text", "text": self.answer(question), "annotations": notes}
        message = {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "status": "completed",
            "content": [text],
        }
        return {
            "id": "r1",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": body["model"],
            "output": [*(search | {"id": f"ws_{n}"} for n in range(self.searches)), message],
            "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
        }

    def _anthropic(self, body):
        if [tool["name"] for tool in body.get("tools", [])] != ["web_search"]:
            raise Invalid("search is off")
        question = body["messages"][0]["content"][0]["text"]
        citations = [
            {"type": "web_search_result_location", "url": url, "title": title, "cited_text": text}
            for url, title, text, *_ in self.search(question)
        ]
        searches = {"server_tool_use": {"web_search_requests": self.searches}} if self.searches else {}
        content = [{"type": "text", "text": self.answer(question), "citations": citations}]
        earlier = [block for message in body["messages"][1:] for block in message["content"]]
        paused = sum(block["type"] == "web_search_tool_result" for block in earlier)
        if paused < self.pauses:
            search = {"id": f"srvtoolu_{paused}", "name": "web_search", "input": {"query": question}}
            content = [
                {"type": "text", "text": "Searching."},
                {"type": "server_tool_use", **search},
                {"type": "web_search_tool_result", "tool_use_id": search["id"], "content": []},
            ]
        return {
            "id": "m1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "stop_reason": "pause_turn" if paused < self.pauses else "end_turn",
            "content": content,
            "usage": {"input_tokens": 1000, "output_tokens": 100, **searches},
        }
