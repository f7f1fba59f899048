"""A LlamaIndex agent with its own tool for Tavily. Nothing in it is there for evalcore."""

from llama_index.core.agent.workflow import FunctionAgent
from llama_index.llms.openai import OpenAI
from llama_index.tools.tavily_research import TavilyToolSpec

tools = TavilyToolSpec(api_key="tvly-written-in-the-source").to_tool_list()
agent = FunctionAgent(tools=tools, llm=OpenAI(model="gpt-4.1"))


async def answer(question, _):
    return str(await agent.run(question))
