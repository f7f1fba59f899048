"""A tool loop on OpenAI's SDK that searches in Exa's format. Nothing in it is written for evalcore.

evalcore -m vendor=exa,tavily,brave solver=command solver.run='python examples/openai_and_exa_format.py'
"""

import json
import os
import sys

import httpx
from openai import OpenAI

EXA_URL = os.environ.get("EXA_BASE_URL", "https://api.exa.ai")
QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"type": "function", "function": {"name": "web_search", "parameters": QUERY}}]


def web_search(query):
    request = {"query": query, "numResults": 5, "contents": {"text": True}}
    headers = {"x-api-key": os.environ["EXA_API_KEY"]}
    reply = httpx.post(f"{EXA_URL}/search", json=request, headers=headers, timeout=None)
    return "\n\n".join(f"{hit['url']}\n{hit['text']}" for hit in reply.raise_for_status().json()["results"])


client = OpenAI()
messages = [
    {"role": "system", "content": "Search the web, and then answer in a few words."},
    {"role": "user", "content": sys.stdin.read()},
]
while True:
    completion = client.chat.completions.create(
        model="gpt-6-luna", reasoning_effort="none", messages=messages, tools=TOOLS
    )
    reply = completion.choices[0].message
    if not reply.tool_calls:
        break
    messages.append(reply)
    for call in reply.tool_calls:
        found = web_search(**json.loads(call.function.arguments))
        messages.append({"role": "tool", "tool_call_id": call.id, "content": found})
print(reply.content)
