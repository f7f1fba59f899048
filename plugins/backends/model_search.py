"""A model's built-in web search, through litellm. It only answers."""

from typing import Any

import evalcore  # `prepare` and `complete` load the HTTP clients, which listing vendors does not need
from evalcore import Backend, Hit, Http, Model, Refusal, Reply


class ModelSearch(Backend):
    """`params` go to litellm with the model's own."""

    model: Model

    def keys(self) -> list[tuple[str, ...]]:
        return self.model.keys()

    def account(self) -> tuple[str, ...]:
        return self.model.account()

    def open(self) -> None:
        if self.model.client != "litellm":
            raise Refusal(f"The vendor '{self.name}' searches through litellm. Remove vendor.model.client.")
        evalcore.prepare(self._searching())

    async def answer(self, question: str, http: Http) -> Reply:
        completion = await evalcore.complete(self._searching(), [{"role": "user", "content": question}])
        cost_usd = completion.cost_usd
        if cost_usd is not None and not self._covers_searches(cost_usd, completion.raw["usage"]):
            cost_usd = None  # the tokens alone would make it look cheap
        message = completion.message
        return Reply(answer=message.get("content"), hits=_citations(message), cost_usd=cost_usd)

    def _searching(self) -> Model:
        """The model with its search turned on. OpenAI's is a tool, except in its search-only models."""
        model = self.model
        as_tool = model.provider in ("openai", "azure") and "-search-" not in model.name
        switch: dict[str, Any] = (
            {"tools": [{"type": "web_search"}], "tool_choice": "required"}
            if as_tool
            else {"web_search_options": {"search_context_size": "medium"}}
        )
        params = self.request(**{**switch, **model.params})
        return model.model_copy(update={"params": params, "api": "responses" if as_tool else "chat"})

    def _covers_searches(self, cost_usd: float, usage: dict[str, Any]) -> bool:
        """litellm adds the fee where it knows one and sees the searches, and is silent where it does not."""
        import litellm

        if self.model.provider == "anthropic" and not usage.get("server_tool_use", {}).get(
            "web_search_requests"
        ):
            return True  # Anthropic counts every search, so there was none
        if self.model.price:  # a price of the user's own is for tokens
            return False
        tokens_usd = litellm.cost_per_token(
            model=self.model.name,
            prompt_tokens=usage["prompt_tokens"],
            completion_tokens=usage["completion_tokens"],
            cache_read_input_tokens=usage.get("prompt_tokens_details", {}).get("cached_tokens", 0),
        )
        return bool(cost_usd > sum(tokens_usd) + 1e-6)


def _citations(message: dict[str, Any]) -> list[Hit]:
    notes = [note.get("url_citation", note) for note in message.get("annotations", [])]
    by_block = message.get("provider_specific_fields", {}).get("citations") or []  # Anthropic's
    cited = [*notes, *(citation for block in by_block for citation in block or [])]
    return [Hit(url=row.get("url"), title=row.get("title"), text=row.get("cited_text")) for row in cited]
