"""What a provider's error means. The status is not enough: a 429 can be four different things."""

import re
from collections.abc import Mapping

from evalcore.calls.http.session import stated_wait_s
from evalcore.contracts.backend import fault_of_status
from evalcore.errors import CallError, Fault, RequestTooLarge

_SHOWN_CHARS = 300
_SMALLER_BUDGET = (
    "The request is too large for the model or for its rate limit. Lower budget.hits, budget.hit_chars, "
    "budget.page_chars or budget.searches, or the model's params.max_tokens."
)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_TOO_LARGE = _any_of(
    r"request[ _]too[ _]large",  # OpenAI and Groq, when it alone is over the limit for a minute
    r"context_length_exceeded",
    r"maximum (context|prompt) length",  # OpenAI, vLLM, OpenRouter, Mistral, xAI
    r"exceeds? (the )?(model's |available )?context (window|size|limit|length)",
    r"exceed_context_size_error",  # llama.cpp
    r"(prompt|input) is too long",  # Anthropic, Bedrock
    r"input token count.{0,40}exceeds the maximum",  # Gemini
    r"reduce the length of the messages",  # Groq
    r"ContextWindowExceededError",  # litellm, where the provider's reply cannot be seen
)
_NO_CREDIT = _any_of(
    r"insufficient_quota",
    r"exceeded your current quota",
    r"credit balance is too low",
    r"billing_hard_limit_reached",
    r"reached your specified (workspace )?API usage limits",
)
_BUSY = _any_of(
    r"loading model",  # llama.cpp, and its three ways to say that no slot is free
    r"no slots? (is )?available",
    r"slot unavailable",
    r"unavailable_error",
    r"server (is )?busy",  # Ollama
)
# Gemini words every limit as a spent quota, and states a short delay even for a day's.
_LASTING_QUOTA = re.compile(r"quotaId\W+\w*PerDay|limit: 0\b")
_PASSING_QUOTA = re.compile(r"quotaId\W+\w*PerMinute")
_STATED_DELAY = re.compile(r"(?:retryDelay\W+|Please retry in )(\d+(?:\.\d+)?)s")


def model_error(status: int, text: str, headers: Mapping[str, str]) -> CallError:
    """The failure that a reply stands for. `text` is its whole body, already redacted."""
    message = f"HTTP {status}: {' '.join(text.split())[:_SHOWN_CHARS]}"
    if status == 413 or (status in (400, 422, 429, 500) and _TOO_LARGE.search(text)):
        return RequestTooLarge(f"{_SMALLER_BUDGET} {message}")
    fault = _fault(status, text)
    delay = _STATED_DELAY.search(text)
    wait_s = float(delay[1]) if delay else stated_wait_s(headers, fault)
    return CallError(fault, message, retry_after_s=wait_s)


def _fault(status: int, text: str) -> Fault:
    if status == 429 and _LASTING_QUOTA.search(text):
        return Fault.CREDIT
    if status == 429 and (_PASSING_QUOTA.search(text) or _STATED_DELAY.search(text)):
        return Fault.RATE
    if _NO_CREDIT.search(text):
        return Fault.CREDIT
    if status == 503 and _BUSY.search(text):
        return Fault.RATE
    if status == 400 and "API_KEY_INVALID" in text:  # Gemini's
        return Fault.ACCESS
    return fault_of_status(status) or Fault.VENDOR
