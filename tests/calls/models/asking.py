"""One try through a real client, and replies for a server to give it."""

import asyncio
import os
from typing import NamedTuple
from unittest.mock import patch

from evalcore import CallError, Model
from evalcore.calls.http import Connections
from evalcore.calls.models import litellm_internals
from evalcore.calls.models.client import ChatRequest
from evalcore.calls.models.clients import client_for
from evalcore.calls.request import TryTrace
from tests.emulators.server import Emulator

QUESTION = [{"role": "user", "content": "How many items fit?"}]
TOOLS = [
    {"type": "function", "function": {"name": name, "description": "d", "parameters": {"type": "object"}}}
    for name in ("web_fetch", "web_search")
]
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}


class Canned(Emulator):
    """It gives `reply` to any request."""

    key = "canned-key-0123456789"

    def __init__(self):
        super().__init__()
        self.reply = chat_reply()

    def env(self):
        return {"CANNED_API_KEY": self.key}

    def handle(self, request):
        return self.reply

    def model(self, name="gpt-4.1", **options):
        return Model(name=name, base_url=self.url, api_key_env="CANNED_API_KEY", **options)


class Asked(NamedTuple):
    result: object  # a completion or a CallError
    trace: TryTrace


def chat_reply(content="50", finish_reason="stop", usage=USAGE, **fields):
    message = {"role": "assistant", "content": content, **fields}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    reply = {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    return reply | {"usage": usage} if usage else reply


def ask(model, messages=QUESTION, tools=(), **fields):
    return in_a_loop(lambda connections: try_once(connections, model, ChatRequest(messages, tools, **fields)))


async def try_once(connections, model, request):
    trace = TryTrace()
    try:
        return Asked(await client_for(model).complete(request, connections, trace), trace)
    except CallError as error:
        return Asked(error, trace)


def in_a_loop(work):
    async def run():
        connections = Connections()
        try:
            return await work(connections)
        finally:
            await connections.close()
            await litellm_internals.close_connections()

    # Loading the CA bundle would take most of the call's time, and a folder is read only when needed.
    with patch.dict(os.environ, SSL_CERT_FILE="", SSL_CERT_DIR="."):
        return asyncio.run(run())
