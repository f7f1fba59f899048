"""The tests' Exa and OpenAI emulators in a process of their own: MODEL_MS SEARCH_MS.

An agent's trial is three model calls and two searches. Prints the variables that point at the servers, and
serves until its input is closed.
"""

import json
import sys
import zlib
from collections import deque

from benchmarks import prose
from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI, calls


def model(messages, tools):
    if not tools:  # a reader, which is right seven times in ten
        return "50" if zlib.crc32(str(messages).encode()) % 10 < 7 else "51"
    searches = sum(message["role"] == "tool" for message in messages)
    if searches == 2:
        return "50"
    question = next(message["content"] for message in messages if message["role"] == "user")
    return calls(("web_search", {"query": f"try {searches}: {question}"}))


if __name__ == "__main__":
    model_ms, search_ms = map(int, sys.argv[1:])
    with OpenAI() as openai, Exa() as exa:
        openai.delay_s = model_ms / 1000
        openai.reply = model
        exa.delay_s = search_ms / 1000
        exa.search = prose.hits
        openai.requests = exa.requests = deque(maxlen=0)
        print(json.dumps(openai.env() | exa.env()), flush=True)
        sys.stdin.read()
