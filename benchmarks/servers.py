"""The tests' Exa, OpenAI and Braintrust emulators in a process of their own: MODEL_MS SEARCH_MS.

An agent's trial is three model calls and two searches. Prints the variables that point at the servers, and
serves until its input is closed.
"""

import json
import sys
import zlib
from collections import deque

from benchmarks import prose
from tests.emulators.braintrust import Braintrust
from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI, calls


def model(messages, tools):
    if "test question" in messages[0]["content"]:  # drafting for `generate`
        name = json.loads(messages[-1]["content"])["text"].split()[0]
        question = f"Size of {name} {name}x {name}y?"
        return json.dumps({"question": question, "answer": "41 metres", "passage": "It is 41 metres."})
    if "SAME or DIFFERENT" in messages[0]["content"]:
        return "DIFFERENT"
    if not tools:  # a reader, which is right seven times in ten
        return "50" if zlib.crc32(str(messages).encode()) % 10 < 7 else "51"
    searches = sum(message["role"] == "tool" for message in messages)
    if searches == 2:
        return "50"
    question = next(message["content"] for message in messages if message["role"] == "user")
    return calls(("web_search", {"query": f"try {searches}: {question}"}))


if __name__ == "__main__":
    model_ms, search_ms = map(int, sys.argv[1:])
    with OpenAI() as openai, Exa() as exa, Braintrust() as braintrust:
        openai.delay_s = model_ms / 1000
        openai.reply = model
        exa.delay_s = search_ms / 1000
        exa.search = prose.hits
        openai.requests = exa.requests = braintrust.requests = deque(maxlen=0)
        env = openai.env() | exa.env() | braintrust.env()
        env["KEY_FOR_PUSH"] = env.pop("BRAINTRUST_API_KEY")  # so that no run is traced
        print(json.dumps(env), flush=True)
        sys.stdin.read()
