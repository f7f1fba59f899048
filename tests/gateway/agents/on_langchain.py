"""A LangChain agent with Tavily's own tool, which logs as it goes. Nothing in it is there for evalcore."""

import json
import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langchain_tavily import TavilySearch

agent = create_agent(ChatOpenAI(model="gpt-4.1"), [TavilySearch(max_results=3, search_depth="advanced")])


def ask(question):
    messages = agent.invoke({"messages": [{"role": "user", "content": question}]})["messages"]
    for message in messages:
        message.pretty_print()
    return messages[-1].content


if __name__ == "__main__":
    print(json.dumps({"answer": ask(sys.argv[1])}))
