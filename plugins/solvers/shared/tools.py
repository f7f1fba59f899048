"""Tools for a model to call, and the two that reach the vendor."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from evalcore import Episode, Message


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: dict[str, str]  # each one's description; each is text, and only the first must not be blank
    run: Callable[..., Awaitable[str]]
    left: Callable[[], int]  # how many more calls the budget allows

    def schema(self) -> dict[str, Any]:
        properties = {}
        for name, description in self.arguments.items():
            properties[name] = {"type": "string", "description": description}
        parameters = {
            "type": "object",
            "properties": properties,
            "required": list(self.arguments),
            "additionalProperties": False,
        }
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def parse(self, text: str) -> dict[str, str]:
        """The model's arguments, or a `ValueError` that tells it what to fix."""
        first = next(iter(self.arguments))
        given = _json_object(text)
        if not isinstance(given.get(first), str) or not given[first].strip():
            raise ValueError(f'the arguments must be a JSON object with "{first}" as non-empty text')
        return {name: str(given.get(name) or "") for name in self.arguments}


def web_search(episode: Episode) -> Tool:
    async def run(query: str) -> str:
        call = await episode.search(query)
        return call.shown

    return Tool(
        name="web_search",
        description="Search the web. Returns pages, each with its URL, title and an excerpt.",
        arguments={"query": "What to search for."},
        run=run,
        left=lambda: episode.left("search"),
    )


def web_fetch(episode: Episode) -> Tool:
    async def run(url: str, objective: str) -> str:
        if not url.strip().lower().startswith(("http://", "https://")):
            return "Error: the URL must start with http:// or https://."
        call = await episode.fetch(url.strip(), objective.strip())
        return call.shown

    return Tool(
        name="web_fetch",
        description="Read one web page.",
        arguments={
            "url": "The page's URL.",
            "objective": "What you need from it, or empty for the whole page.",
        },
        run=run,
        left=lambda: episode.left("fetch"),
    )


async def run_tool_call(tools: Mapping[str, Tool], call: dict[str, Any]) -> str:
    """What the model is told about one of its tool calls. A mistake costs the turn and nothing else."""
    function = call.get("function") or {}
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


def without_malformed_arguments(reply: Message) -> Message:
    """The reply as it goes into the history. Some servers refuse a history that has malformed arguments."""
    if not reply.get("tool_calls"):
        return reply
    calls = []
    for call in reply["tool_calls"]:
        function = call.get("function") or {}
        if _json_object(function.get("arguments")):
            calls.append(call)
        else:
            emptied = function | {"arguments": "{}"}
            calls.append(call | {"function": emptied})
    return reply | {"tool_calls": calls}


def _json_object(text: Any) -> dict[str, Any]:
    """The object that a text holds, or an empty one."""
    try:
        value = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
