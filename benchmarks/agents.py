"""The agents of the gateway's section, for solver=function."""

import json
import os
import time
from base64 import b64encode
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

SEARCHES = 300
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def connect(name, tools):
    """A connection that is kept, and the path to search at."""
    if name != "proxy":
        url = urlsplit(tools.mcp_url if name == "mcp" else tools.env[f"{name.upper()}_BASE_URL"] + "/search")
        return HTTPConnection(url.netloc), url.path
    proxy = urlsplit(os.environ["HTTPS_PROXY"])
    credentials = b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
    connection = HTTPSConnection(proxy.hostname, proxy.port)
    connection.set_tunnel("search.test", headers={"Proxy-Authorization": f"Basic {credentials}"})
    return connection, "/search"


def timed(question, tools):
    """Answers with the milliseconds that each search took, in the format that FORMAT names."""
    name = os.environ["FORMAT"]
    connection, path = connect(name, tools)
    times = []
    for number in range(SEARCHES):
        body = {"query": f"{name} {number}: {question}"}
        if name == "mcp":
            params = {"name": "web_search", "arguments": body}
            body = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        elif name == "exa":
            body["numResults"] = 8
        else:
            body["max_results"] = 8
        start = time.perf_counter()
        connection.request("POST", path, json.dumps(body).encode(), HEADERS)
        reply = connection.getresponse().read()
        times.append(1000 * (time.perf_counter() - start))
        assert b"https://" in reply, reply
    return json.dumps(times)


def blocking(question, tools):
    """Keeps a core busy for 50 ms before each search, so that 16 of them want more than two cores."""
    connection, path = connect("proxy", tools)
    for number in range(5):
        ends_at = time.process_time() + 0.05
        while time.process_time() < ends_at:
            pass
        connection.request("POST", path, json.dumps({"query": f"try {number}: {question}"}).encode(), HEADERS)
        assert b"https://" in connection.getresponse().read()
    return "50"
