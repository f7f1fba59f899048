"""The agents of the gateway's section, for solver=function."""

import json
import os
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

SEARCHES = 300
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def timed(question, tools):
    """Answers with the milliseconds that each search took, in the format that FORMAT names."""
    name = os.environ["FORMAT"]
    url = urlsplit(tools.mcp_url if name == "mcp" else tools.env[f"{name.upper()}_BASE_URL"] + "/search")
    connection = HTTPConnection(url.netloc)
    times = []
    for number in range(SEARCHES):
        body = {"query": f"{name} {number}: {question}"}
        if name == "mcp":
            params = {"name": "web_search", "arguments": body}
            body = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        elif name == "tavily":
            body["max_results"] = 8
        start = time.perf_counter()
        connection.request("POST", url.path, json.dumps(body).encode(), HEADERS)
        reply = connection.getresponse().read()
        times.append(1000 * (time.perf_counter() - start))
        assert b"https://" in reply, reply
    return json.dumps(times)


def blocking(question, tools):
    """Keeps a core busy for 50 ms before each search, so that 16 of them want more than two cores."""
    for number in range(5):
        ends_at = time.process_time() + 0.05
        while time.process_time() < ends_at:
            pass
        tools.search(f"try {number}: {question}")
    return "50"
