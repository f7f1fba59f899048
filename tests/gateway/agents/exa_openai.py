"""An agent on exa-py and OpenAI's SDK, as it would be written without evalcore."""

import json
import sys

from exa_py import Exa
from openai import OpenAI

QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
TOOLS = [{"type": "function", "function": {"name": "web_search", "parameters": QUERY}}]

exa = Exa()
client = OpenAI()
messages = [{"role": "user", "content": sys.stdin.read()}]
while True:
    reply = client.chat.completions.create(model="gpt-4.1", messages=messages, tools=TOOLS).choices[0].message
    if not reply.tool_calls:
        break
    messages.append(reply)
    for call in reply.tool_calls:
        hits = exa.search(json.loads(call.function.arguments)["query"], num_results=3).results
        page = exa.get_contents([hits[0].url]).results[0]
        messages.append({"role": "tool", "tool_call_id": call.id, "content": f"{hits[0].text}\n{page.text}"})
print(reply.content)
