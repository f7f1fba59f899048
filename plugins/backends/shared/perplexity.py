"""What Perplexity's Search API and Sonar have in common."""

from typing import Any

from evalcore import Backend, Fault, FilterField, FilterFields, Hit, Response, Variables

from .fields import field_at

SEARCH_FILTERS = FilterFields(
    include_domains=FilterField(field="search_domain_filter", most=20),
    exclude_domains=FilterField(field="search_domain_filter", format="-$value", most=20),
    since=FilterField(
        field="search_after_date_filter", date_format="%m/%d/%Y", only_if={"search_recency_filter": (None,)}
    ),
    country=FilterField(field="country"),
    language=FilterField(field="search_language_filter", as_list=True),
    both_domain_lists=False,
)


class PerplexityAccount(Backend):
    """The API key, host and errors that all of Perplexity's APIs share."""

    api_key_env: Variables = ("PERPLEXITY_API_KEY", "PERPLEXITY_API")

    host = "https://api.perplexity.ai"

    def fault(self, response: Response) -> Fault | None:
        error_type = field_at(response.body, "error", "type")
        error_code = field_at(response.body, "error", "code")
        if "insufficient_quota" in (error_type, error_code):
            return Fault.CREDIT  # it comes as a 401
        return super().fault(response)


def read_hit(row: Any) -> Hit:
    """`last_updated` is left alone: it is no date of publication."""
    return Hit(url=row.get("url"), title=row.get("title"), text=row.get("snippet"), published=row.get("date"))
