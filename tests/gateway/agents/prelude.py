"""What the tests' small agents start with. It speaks HTTP itself, since importing a client takes long."""

import json
import os
import socket
import sys
import time  # noqa: F401

question = sys.stdin.read()
env = os.environ


def send(url, body, headers=(), method="POST", timeout=None):
    """The status and the text of a reply."""
    _, _, address, path = url.split("/", 3)
    host, port = address.split(":")
    data = json.dumps(body).encode()
    head = [f"{method} /{path} HTTP/1.0", f"Host: {address}", f"Content-Length: {len(data)}", *headers]
    head += ["Content-Type: application/json", "Accept: application/json, text/event-stream"]
    with socket.create_connection((host, int(port)), timeout) as connection:
        connection.sendall("\r\n".join([*head, "", ""]).encode() + data)
        with connection.makefile("rb") as file:
            head, _, text = file.read().decode().partition("\r\n\r\n")
    return int(head.split()[1]), text


def connect(target, proxy=None):
    """The proxy's status, and the connection."""
    import base64

    credentials, address = (proxy or env["HTTPS_PROXY"]).removeprefix("http://").split("@")
    host, port = address.split(":")
    connection = socket.create_connection((host, int(port)))
    authorization = f"Proxy-Authorization: Basic {base64.b64encode(credentials.encode()).decode()}"
    connection.sendall(f"CONNECT {target} HTTP/1.1\r\n{authorization}\r\n\r\n".encode())
    return int(connection.recv(1000).split()[1]), connection


def https(url, body, **headers):
    """Through a real client, which follows the proxy's variables."""
    from urllib.request import Request, urlopen

    with urlopen(Request(url, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


def post(service, path, body, **options):
    headers = [f"x-api-key: {env[service + '_API_KEY']}", "anthropic-version: 2023-06-01"]
    return send(env[service + "_BASE_URL"] + path, body, headers, **options)


def search(query="widget", timeout=None, **fields):
    return json.loads(post("EXA", "/search", {"query": query, **fields}, timeout=timeout)[1])["results"]


def chat(text="Hi", timeout=None, **fields):
    body = {"model": "gpt-4.1", "messages": [{"role": "user", "content": text}], **fields}
    return post("OPENAI", "/chat/completions", body, timeout=timeout)


def mcp(name, **arguments):
    params = {"name": name, "arguments": arguments}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return json.loads(send(env["EVALCORE_MCP_URL"], body)[1])["result"]


def keep(**values):
    """Leave something for the test to read."""
    with open("kept.jsonl", "a") as file:  # noqa: PTH123
        file.write(json.dumps(values) + "\n")
