"""Perplexity's Sonar, which searches and answers in one call.

Unconfirmed: that the Agent API accepts the preset's very combination of `model`, `tools` and `tool_choice`.
"""

from typing import Any, Literal

from evalcore import CallError, Fault, FilterField, FilterFields, Http, Refusal, Reply

from .shared.fields import field_at, first_set
from .shared.perplexity import SEARCH_FILTERS, PerplexityAccount, read_hit

# These places are in the keys of stored trials. The Agent API takes the same values in its search tool.
_FILTERS = SEARCH_FILTERS.model_copy(
    update={
        "country": FilterField(field="web_search_options.user_location.country"),
        "language": None,  # the Agent API has no such field
        "calls": ("answer",),
    }
)


class Sonar(PerplexityAccount):
    route: Literal["agent", "chat"] = "agent"  # stored cells may have `chat`, which makes no new trial
    filter_fields: FilterFields = _FILTERS

    def open(self) -> None:
        if self.route == "chat":
            raise Refusal(
                f"'{self.name}' can make no new trial, as Perplexity has withdrawn chat completions. "
                "Name the vendors to run, such as vendor=sonar."
            )

    async def answer(self, question: str, http: Http) -> Reply:
        request = self.request(input=question)
        if self.call_filters:
            request = _with_filters_in_the_tool(request)
        return _agent_reply(await http.post("/v1/responses", request))

    def chosen_url(self) -> str | None:
        # Perplexity's SDK reads this variable for all of its APIs.
        return super().chosen_url() or first_set("PERPLEXITY_BASE_URL")


def _with_filters_in_the_tool(request: dict[str, Any]) -> dict[str, Any]:
    rest = dict(request)
    search: dict[str, Any] = {"type": "web_search"}
    other_tools = []
    for tool in rest.pop("tools", []):
        if tool.get("type") == "web_search":
            search |= tool
        else:
            other_tools.append(tool)
    for name in ("search_domain_filter", "search_after_date_filter"):
        if name in rest:
            search["filters"] = {**search.get("filters", {}), name: rest.pop(name)}
    search |= rest.pop("web_search_options", {})
    return {**rest, "tools": [search, *other_tools]}


def _agent_reply(data: Any) -> Reply:
    if data["status"] not in ("completed", "incomplete"):
        reason = field_at(data, "error", "message") or f"The reply's status is {data['status']}."
        raise CallError(Fault.VENDOR, reason, cost_usd=_cost(data) or 0.0)
    parts = _gather(data["output"], "message", "content")
    answer = "".join(part.get("text") or "" for part in parts if part.get("type") == "output_text")
    sources = [read_hit(row) for row in _gather(data["output"], "search_results", "results")]
    return Reply(answer=answer, hits=sources, cost_usd=_cost(data))


def _gather(output: Any, item_type: str, field: str) -> list[Any]:
    """The entries of one field, over all of the output's items of one type."""
    entries: list[Any] = []
    for item in output:
        if item.get("type") == item_type:
            entries.extend(item.get(field) or [])
    return entries


def _cost(data: Any) -> Any:
    return field_at(data, "usage", "cost", "total_cost")
