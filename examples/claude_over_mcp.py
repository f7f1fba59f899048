"""An async function that lets Claude use whatever tools an MCP server lists.

evalcore -m vendor=exa,tavily,brave solver=function solver.function=examples/claude_over_mcp.py:answer
"""

import os

import httpx
from mcp import Client

MODEL = os.environ.get("MODEL", "claude-sonnet-4-6")  # sweep it with solver.env.MODEL=a,b


async def answer(question, tools):
    messages = [{"role": "user", "content": question}]
    async with Client(tools.mcp_url) as server:
        listed = (await server.list_tools()).tools
        schemas = [tool.model_dump(include={"name", "description", "input_schema"}) for tool in listed]
        while True:
            content = await ask_claude(messages, schemas)
            uses = [block for block in content if block["type"] == "tool_use"]
            if not uses:
                return "".join(block.get("text", "") for block in content)
            results = []
            for use in uses:
                found = (await server.call_tool(use["name"], use["input"])).content[0].text
                results.append({"type": "tool_result", "tool_use_id": use["id"], "content": found})
            messages += [{"role": "assistant", "content": content}, {"role": "user", "content": results}]


async def ask_claude(messages, schemas):
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"}
    request = {"model": MODEL, "max_tokens": 1000, "messages": messages, "tools": schemas}
    async with httpx.AsyncClient(timeout=None) as http:
        reply = await http.post(url, json=request, headers=headers)
    return reply.raise_for_status().json()["content"]
