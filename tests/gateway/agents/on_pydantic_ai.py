"""An agent on pydantic-ai, over MCP, as a function."""

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset


async def answer(question, tools):
    agent = Agent("openai:gpt-4.1", toolsets=[MCPToolset(tools.mcp_url)])
    result = await agent.run(question)
    return result.output
