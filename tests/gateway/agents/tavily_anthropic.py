"""An agent on Tavily's SDK and Anthropic's, streaming. Nothing in it is there for evalcore."""

import sys

from anthropic import Anthropic
from tavily import TavilyClient

QUERY = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
OPTIONS = {"model": "claude-sonnet-4-6", "max_tokens": 500}
TOOLS = [{"name": "web_search", "input_schema": QUERY}]

tavily = TavilyClient()
client = Anthropic()
question = sys.stdin.read()
messages = [{"role": "user", "content": question}]
while True:
    with client.messages.stream(messages=messages, tools=TOOLS, **OPTIONS) as stream:
        text = "".join(stream.text_stream)
        reply = stream.get_final_message()
    if reply.stop_reason != "tool_use":
        break
    results = []
    for use in (block for block in reply.content if block.type == "tool_use"):
        hit = tavily.search(question, max_results=3)["results"][0]
        page = tavily.extract([hit["url"]])["results"][0]
        found = f"{hit['content']}\n{page['raw_content']}"
        results.append({"type": "tool_result", "tool_use_id": use.id, "content": found})
    messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
print(text)
