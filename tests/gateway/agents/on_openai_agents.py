"""An agent on the OpenAI Agents SDK, over MCP, streaming from the Responses API."""

import asyncio
import os
import sys

from agents import Agent, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp


async def main():
    set_tracing_disabled(True)
    params = {"url": os.environ["EVALCORE_MCP_URL"], "timeout": 60}
    async with MCPServerStreamableHttp(params, client_session_timeout_seconds=60) as server:
        agent = Agent(name="researcher", model="gpt-4.1", mcp_servers=[server])
        result = Runner.run_streamed(agent, sys.stdin.read())
        async for _ in result.stream_events():
            pass
    print(result.final_output)


asyncio.run(main())
