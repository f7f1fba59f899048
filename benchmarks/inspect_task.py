"""The same trial in Inspect AI, run in an environment of its own. TRIALS CONCURRENCY OUT."""

import json
import os
import sys
import time
from pathlib import Path

import aiohttp
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import exact
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import tool

latencies, sessions = [], []


@tool
def web_search():
    async def execute(query: str):
        """Search the web.

        Args:
            query: What to search for.
        """
        if not sessions:  # one pool with no limit, which is the kindest to its timings
            sessions.append(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        url, headers = os.environ["EXA_BASE_URL"] + "/search", {"x-api-key": os.environ["EXA_API_KEY"]}
        start = time.perf_counter()
        body = {"query": query, "contents": {"highlights": True}}
        async with sessions[0].post(url, json=body, headers=headers) as response:
            data = await response.json()
        latencies.append(1000 * (time.perf_counter() - start))
        return "\n\n".join(
            f"{hit['title']}\n{hit['url']}\n{' '.join(hit['highlights'])}" for hit in data["results"]
        )

    return execute


if __name__ == "__main__":
    trials, concurrency, out = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    samples = [Sample(input=f"How many items fit widget {n}?", target="50") for n in range(trials)]
    (log,) = eval(
        Task(dataset=samples, solver=[use_tools(web_search()), generate()], scorer=exact()),
        model="openai/gpt-4.1",
        model_args={"responses_api": False},
        max_connections=concurrency,
        max_samples=concurrency,
        log_dir=out,
        display="none",
    )
    assert log.status == "success", log.error
    assert len(latencies) == 2 * trials
    Path(out, "latencies.json").write_text(json.dumps(latencies))
