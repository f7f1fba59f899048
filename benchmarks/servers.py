"""The tests' Exa and OpenAI emulators in a process of their own: MODEL_MS SEARCH_MS.

A trial is three model calls and two searches. Prints the variables that point at the servers, and
serves until its input is closed.
"""

import json
import sys
from collections import deque

from tests.emulators.exa import Exa
from tests.emulators.openai import OpenAI, calls
from tests.emulators.vendor import Page

HITS = [Page(f"https://example.com/{n}", f"Page {n}", "A widget holds 50 items. " * 24) for n in range(8)]


def model(messages, tools):
    searches = sum(message["role"] == "tool" for message in messages)
    return calls(("web_search", {"query": f"widget {searches}"})) if searches < 2 else "50"


if __name__ == "__main__":
    with OpenAI() as openai, Exa() as exa:
        openai.delay_s, exa.delay_s = (int(ms) / 1000 for ms in sys.argv[1:])
        openai.requests = exa.requests = deque(maxlen=0)
        openai.reply, exa.search = model, lambda query: HITS
        print(json.dumps(openai.env() | exa.env()), flush=True)
        sys.stdin.read()
