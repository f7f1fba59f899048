"""The tool loop: ask the model, run the tools that it calls, and show it what came back."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore import Budget, Effort, Episode, Message, Solution, Solver, fill

LAST_TURN = "Your budget for tools is spent. Give your final answer now, from what you have."


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: dict[str, str]  # each is text, and only the first must not be blank
    run: Callable[..., Awaitable[str]]
    left: Callable[[], int]

    def schema(self) -> dict[str, Any]:
        parameters = {
            "type": "object",
            "properties": {name: {"type": "string", "description": d} for name, d in self.arguments.items()},
            "required": list(self.arguments),
            "additionalProperties": False,
        }
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def parse(self, text: str) -> dict[str, str]:
        """The model's arguments, or a `ValueError` that tells it what to fix."""
        first = next(iter(self.arguments))
        given = _object(text)
        if not isinstance(given.get(first), str) or not given[first].strip():
            raise ValueError(f'the arguments must be a JSON object with "{first}" as non-empty text')
        return {name: str(given.get(name) or "") for name in self.arguments}


class Agent(Solver):
    prompt: Path = Path(__file__).with_name("agent.md")
    closed_book_prompt: Path = Path(__file__).with_name("closed_book.md")

    uses_tools = True

    async def solve(self, episode: Episode) -> str | Solution:
        return await self.converse(episode, self.opening(episode))

    def opening(self, episode: Episode) -> list[Message]:
        system = fill(self.prompt if episode.abilities else self.closed_book_prompt)
        return [{"role": "system", "content": system}, {"role": "user", "content": episode.question}]

    async def converse(self, episode: Episode, messages: list[Message]) -> str:
        """Carry the conversation on, in place, until the model answers."""
        tools = {tool.name: tool for tool in self.tools(episode)}
        schemas = [tool.schema() for tool in tools.values()]
        while episode.left("chat") and any(tool.left() for tool in tools.values()):
            reply = await episode.chat(messages, schemas)
            messages.append(_mended(reply))
            if not reply.get("tool_calls"):
                return reply.get("content") or ""
            for call in reply["tool_calls"]:
                result = await _use(tools, call.get("function") or {})
                messages.append({"role": "tool", "tool_call_id": call.get("id"), "content": result})
        if tools:
            episode.ran_out()
            messages.append({"role": "user", "content": LAST_TURN})
        messages.append(await episode.chat(messages))
        return messages[-1].get("content") or ""

    def tools(self, episode: Episode) -> list[Tool]:
        needs = self.needs(episode.abilities, episode.budget)
        makers = {"search": _web_search, "fetch": _web_fetch}
        return [make(episode) for kind, make in makers.items() if kind in needs]

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        allowed = {"search": budget.searches, "fetch": budget.fetches}
        return {kind for kind, count in allowed.items() if count and abilities}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        searches, fetches = (0.7 * budget.searches, 0.3 * budget.fetches) if abilities else (0, 0)
        turns = min(budget.turns, 0.75 * (searches + fetches)) + 1
        return Effort(searches=searches, fetches=fetches, turns=turns, prompt_tokens=400, output_tokens=150)


async def _use(tools: dict[str, Tool], function: dict[str, Any]) -> str:
    """What the model is told about one of its tool calls. A mistake costs the turn and nothing else."""
    tool = tools.get(str(function.get("name")))
    if tool is None:
        return f"Error: there is no such tool. The tools are {', '.join(tools)}."
    if not tool.left():
        return f"Error: the budget for {tool.name} is spent. Go on with what you have."
    try:
        arguments = tool.parse(function.get("arguments", ""))
    except ValueError as error:
        return f"Error: {error}."
    return await tool.run(**arguments)


def _object(text: Any) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _mended(reply: Message) -> Message:
    """The reply without malformed arguments, for which some servers refuse the whole history."""
    calls = [
        call
        if _object((function := call.get("function") or {}).get("arguments"))
        else call | {"function": function | {"arguments": "{}"}}
        for call in reply.get("tool_calls") or []
    ]
    return reply | {"tool_calls": calls} if calls else reply


def _web_search(episode: Episode) -> Tool:
    async def run(query: str) -> str:
        return (await episode.search(query)).shown

    about = "Search the web. Returns pages, each with its URL, title and an excerpt."
    return Tool("web_search", about, {"query": "What to search for."}, run, lambda: episode.left("search"))


def _web_fetch(episode: Episode) -> Tool:
    async def run(url: str, objective: str) -> str:
        if not url.strip().lower().startswith(("http://", "https://")):
            return "Error: the URL must start with http:// or https://."
        return (await episode.fetch(url.strip(), objective.strip())).shown

    arguments = {"url": "The page's URL.", "objective": "What you need from it, or empty for the whole page."}
    return Tool("web_fetch", "Read one web page.", arguments, run, lambda: episode.left("fetch"))
