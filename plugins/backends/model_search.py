"""A model's built-in web search, through litellm. It only answers.

- OpenAI's models are made to search, and only their search tool takes filters. Other models may choose not to
  search.
- The cost is litellm's list price for tokens plus searches. It is unknown where litellm has no search fee.
- The sources have no dates.
"""

from typing import Any, Self

from pydantic import model_validator

import evalcore  # `complete` loads the HTTP clients, which listing vendors does not need
from evalcore import (
    Backend,
    CallError,
    Fault,
    FilterField,
    FilterFields,
    Hit,
    Http,
    Message,
    Model,
    Price,
    Refusal,
    Reply,
)

_MOST_REQUESTS = 6
# `_search_tool` sends these. Other providers' searches are reached through a switch that has no such fields.
_TOOL_FILTERS = FilterFields(
    include_domains=FilterField(most=100, only_if={"tools": (None,)}),
    country=FilterField(only_if={"tools": (None,)}),
    calls=("answer",),
)


class ModelSearch(Backend):
    """`params` go to litellm with the model's own."""

    model: Model
    price: Price = Price(reported=True)

    @model_validator(mode="after")
    def _declare_filters(self) -> Self:
        if self._searches_with_a_tool() and "tools" not in self.model.params:
            return self.model_copy(update={"filter_fields": _TOOL_FILTERS})
        return self

    def keys(self) -> list[tuple[str, ...]]:
        return self.model.keys()

    def account(self) -> tuple[str, ...]:
        return self.model.account()

    def open(self) -> None:
        if self.model.client != "litellm":
            raise Refusal(f"The vendor '{self.name}' searches through litellm. Remove vendor.model.client.")

    async def answer(self, question: str, http: Http) -> Reply:
        """Anthropic pauses a long turn, and goes on when it is sent what it has written so far."""
        model = self._searching()
        asked: Message = {"role": "user", "content": question}
        parts: list[Message] = []
        cost_usd: float | None = 0.0
        for _ in range(_MOST_REQUESTS):
            try:
                completion = await evalcore.complete(model, [asked, *parts])
            except CallError as error:
                error.cost_usd = _added(cost_usd, error.cost_usd)
                raise
            cost_usd = _added(cost_usd, completion.cost_usd)
            parts.append(completion.message)
            if completion.finish_reason != "pause_turn":
                return _reply(parts, cost_usd)
        problem = f"the model was still searching after {_MOST_REQUESTS} requests"
        raise CallError(Fault.REJECTED, problem, cost_usd=cost_usd)  # a retry would cost as much again

    def _searches_with_a_tool(self) -> bool:
        """OpenAI's search is a tool, except in its search-only models."""
        return self.model.provider in ("openai", "azure") and "-search-" not in self.model.name

    def _search_tool(self) -> dict[str, Any]:
        tool: dict[str, Any] = {"type": "web_search"}
        if self.call_filters.include_domains:
            tool["filters"] = {"allowed_domains": list(self.call_filters.include_domains)}
        if self.call_filters.country:
            tool["user_location"] = {"type": "approximate", "country": self.call_filters.country}
        return tool

    def _searching(self) -> Model:
        """The model with its search turned on."""
        model = self.model
        switch: dict[str, Any]
        if self._searches_with_a_tool():
            api = "responses"
            switch = {"tools": [self._search_tool()], "tool_choice": "required"}
        else:
            api = "chat"
            switch = {"web_search_options": {"search_context_size": "medium"}}
        params = self.request(**(switch | model.params))
        return model.model_copy(update={"params": params, "api": api})


def _added(first_usd: float | None, second_usd: float | None) -> float | None:
    if first_usd is None or second_usd is None:
        return None
    return first_usd + second_usd


def _reply(parts: list[Message], cost_usd: float | None) -> Reply:
    texts = [part["content"] for part in parts if part.get("content")]
    hits = [hit for part in parts for hit in _citations(part)]
    return Reply(answer="\n\n".join(texts), hits=hits, cost_usd=cost_usd)


def _citations(message: Message) -> list[Hit]:
    cited = [note.get("url_citation", note) for note in message.get("annotations", [])]
    by_block = message.get("provider_specific_fields", {}).get("citations") or []  # Anthropic's
    for block in by_block:
        cited.extend(block or [])
    return [Hit(url=row.get("url"), title=row.get("title"), text=row.get("cited_text")) for row in cited]
