"""What Perplexity's Search API and Sonar have in common."""

from typing import Any

from evalcore import Backend, Fault, Hit, Response, Variables

from .fields import field_at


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
    return Hit(url=row.get("url"), title=row.get("title"), text=row.get("snippet"))
