"""The least that a trial can cost: a bare aiohttp loop with no records. TRIALS CONCURRENCY OUT."""

import asyncio
import json
import os
import sys
import time
from pathlib import Path

import aiohttp

PARAMETERS = {"type": "object", "properties": {"query": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "web_search", "parameters": PARAMETERS}}]
latencies = []


async def post(session, url, headers, body):
    async with session.post(url, json=body, headers=headers) as response:
        response.raise_for_status()
        return await response.json()


async def search(session, query):
    url, headers = os.environ["EXA_BASE_URL"] + "/search", {"x-api-key": os.environ["EXA_API_KEY"]}
    start = time.perf_counter()
    data = await post(session, url, headers, {"query": query, "contents": {"highlights": True}})
    latencies.append(1000 * (time.perf_counter() - start))
    return "\n\n".join(
        f"{hit['title']}\n{hit['url']}\n{' '.join(hit['highlights'])}" for hit in data["results"]
    )


async def work(session, numbers):
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    for number in numbers:
        messages = [{"role": "user", "content": f"How many items fit widget {number}?"}]
        while messages[-1]["role"] != "assistant":
            data = await post(session, url, headers, {"model": "m", "messages": messages, "tools": TOOLS})
            messages.append(data["choices"][0]["message"])
            for call in messages[-1].get("tool_calls", []):
                found = await search(session, json.loads(call["function"]["arguments"])["query"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": found})


async def main(trials, concurrency):
    numbers = iter(range(trials))
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(work(session, numbers) for _ in range(concurrency)))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2])))
    Path(sys.argv[3], "latencies.json").write_text(json.dumps(latencies))
