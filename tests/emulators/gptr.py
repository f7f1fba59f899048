"""What the real GPT Researcher needs besides a retriever: a model, embeddings and pages to read."""

import json

from tests.emulators.openai import text_of
from tests.emulators.server import Emulator, Raw

FACT = "A widget holds at most 50 items."
ARTICLE = f"{FACT} " + "Widgets are small containers that are sold in many colours and sizes. " * 5


class Site(Emulator):
    def handle(self, request):
        if request.path != "/widgets":
            return Raw(404, "Not found")
        page = f"<html><head><title>Widgets</title></head><body><p>{ARTICLE}</p></body></html>"
        return Raw(200, page, {"Content-Type": "text/html"})


class ResearchModel(Emulator):
    """OpenAI's API, with a reply for each step. It knows the answer only if the prompt holds it."""

    def env(self):
        return {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "sk-openai-0123456789"}

    def handle(self, request):
        body = request.json
        if request.path == "/v1/embeddings":
            return _embeddings(body)
        message = {"role": "assistant", "content": _reply(text_of(body["messages"]))}
        reply = {"id": "c1", "created": 1, "model": body["model"]}
        if body.get("stream"):
            choice = {"index": 0, "delta": message, "finish_reason": "stop"}
            chunk = json.dumps({**reply, "object": "chat.completion.chunk", "choices": [choice]})
            return Raw(200, f"data: {chunk}\n\ndata: [DONE]\n\n", {"Content-Type": "text/event-stream"})
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {**reply, "object": "chat.completion", "choices": [choice]}


def _embeddings(body):
    rows = [{"object": "embedding", "index": n, "embedding": [1.0, 0.0]} for n in range(len(body["input"]))]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return {"object": "list", "model": body["model"], "data": rows, "usage": usage}


def _reply(prompt):
    learned = FACT if FACT in prompt else "Nothing is known."
    if "Answer this question in a sentence or two" in prompt:
        return "50" if FACT in prompt else "I do not know."
    if "agent_role_prompt" in prompt:
        return json.dumps({"server": "Researcher", "agent_role_prompt": "You research widgets."})
    if "learnings" in prompt:
        return f"Learning: {learned}\nQuestion: What else holds items?"
    if "research goal" in prompt.lower():
        return "Query: widget capacity\nGoal: Find the limit"
    return json.dumps(["widget capacity"])
