from tests.emulators import perplexity
from tests.emulators.failures import Failure
from tests.emulators.perplexity import Perplexity, error, row
from tests.emulators.server import Raw
from tests.emulators.vendor import Invalid, check

FILTERS = ["search_domain_filter", "search_after_date_filter", "search_recency_filter"]
FAILED = {"status": "failed", "error": {"message": "No."}, "output": []}

ERRORS = [
    *(failure._replace(kind="answer") for failure in perplexity.ERRORS),
    Failure("token limit", error(429, "token_rate_limit_exceeded"), "rate", "answer"),
    Failure("failed inside a 200", Raw(200, FAILED), "vendor", "answer"),
]


class Sonar(Perplexity):
    backend = "sonar"

    def __init__(self):
        super().__init__()
        self.key = Perplexity().key  # one variable holds the key of both

    def _routes(self):
        return {"/v1/responses": self._agent}

    def _agent(self, body):
        check(body, ["input"], ["model", "effort", "tools", "tool_choice", "instructions", "stream"])
        if "/" not in body.get("model", "/"):
            raise Invalid("A model is named provider/model.")
        (tool,) = body.get("tools", [{"type": "web_search"}])
        check(tool, ["type"], ["filters", "user_location", "search_context_size"])
        check(tool.get("filters", {}), optional=FILTERS)
        pages = self._filtered(body["input"], tool.get("filters", {}), _country(tool))
        rows = [{"id": n, **row(page)} for n, page in enumerate(pages, 1)]
        found = [{"type": "search_results", "queries": [body["input"]], "results": rows}]
        text = {"type": "output_text", "text": self.answer(body["input"]), "annotations": []}
        message = {
            "type": "message",
            "id": "m1",
            "role": "assistant",
            "status": "completed",
            "content": [text],
        }
        cost = {"currency": "USD", "input_cost": 0.0002, "output_cost": 0.00001, "total_cost": 0.00271}
        return {
            "id": "r1",
            "object": "response",
            "created_at": 1,
            "model": body.get("model", "perplexity/sonar"),
            "status": "completed",
            "error": None,
            "output": [*(found if body.get("tool_choice") == "required" else []), message],
            "usage": {"input_tokens": 800, "output_tokens": 4, "total_tokens": 804, "cost": cost},
        }


def _country(options):
    return options.get("user_location", {}).get("country")
