"""The tool loop: ask the model, run the tools that it calls, and show it what came back."""

from pathlib import Path

from evalcore import Budget, Effort, Episode, Message, Solution, fill

from .shared.chat import PromptingSolver
from .shared.tools import Tool, run_tool_call, web_fetch, web_search, without_malformed_arguments

LAST_TURN = "Your budget for tools is spent. Give your final answer now, from what you have."


class Agent(PromptingSolver):
    prompt: Path = Path(__file__).with_name("agent.md")
    closed_book_prompt: Path = Path(__file__).with_name("closed_book.md")

    uses_tools = True

    async def solve(self, episode: Episode) -> str | Solution:
        return await self.converse(episode, self.opening(episode))

    def opening(self, episode: Episode) -> list[Message]:
        system = self.dated(fill(self.prompt if episode.abilities else self.closed_book_prompt), episode)
        return [{"role": "system", "content": system}, {"role": "user", "content": episode.question}]

    async def converse(self, episode: Episode, messages: list[Message]) -> str:
        """Carry the conversation on, in place, until the model answers."""
        tools = {tool.name: tool for tool in self.tools(episode)}
        schemas = [tool.schema() for tool in tools.values()]
        while episode.left("chat") and any(tool.left() for tool in tools.values()):
            reply = await episode.chat(messages, schemas)
            messages.append(without_malformed_arguments(reply))
            if not reply.get("tool_calls"):
                return reply.get("content") or ""
            for call in reply["tool_calls"]:
                result = await run_tool_call(tools, call)
                messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": result})
        if tools:
            episode.ran_out()
            messages.append({"role": "user", "content": LAST_TURN})
        return await self.last_turn(episode, messages)

    async def last_turn(self, episode: Episode, messages: list[Message]) -> str:
        """Ask for an answer, with no tool to call."""
        reply = await episode.chat(messages)
        # A call made all the same gets no result, and servers refuse a history with such a call.
        if reply.get("tool_calls"):
            reply = {"role": "assistant", "content": reply.get("content") or ""}
        messages.append(reply)
        return reply.get("content") or ""

    def tools(self, episode: Episode) -> list[Tool]:
        needs = self.needs(episode.abilities, episode.budget)
        tools = []
        if "search" in needs:
            tools.append(web_search(episode))
        if "fetch" in needs:
            tools.append(web_fetch(episode))
        return tools

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        needs = set()
        if abilities and budget.searches:
            needs.add("search")
        if abilities and budget.fetches:
            needs.add("fetch")
        return needs

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        searches = 0.7 * budget.searches if abilities else 0
        fetches = 0.3 * budget.fetches if abilities else 0
        tool_turns = min(budget.turns, 0.75 * (searches + fetches))  # a turn may make several calls
        return Effort(
            searches=searches,
            fetches=fetches,
            turns=tool_turns + 1,
            prompt_tokens=400,
            output_tokens=150,
        )
