"""The agent researches how far a company has adopted AI, and returns a validated profile.

A reply must hold a label, a whole score and the main evidence. If it does not, the model is told what is
wrong, up to `reminders` times, and then the trial has no label. The other fields are kept as text in the
trial's `output`.

A model that reads the web picks the host for the `check_subdomain` tool, so the host is not trusted. The tool
takes only hosts under the company's domain, and connects only to a public address that it has just resolved.
It uses no proxy, and reports a redirect without following it.
"""

import asyncio
import re
import socket
from functools import cache
from ipaddress import IPv6Network, ip_address
from pathlib import Path
from ssl import SSLContext

from pydantic import NonNegativeInt

from evalcore import Budget, BudgetSpent, Effort, Episode, Message, Solution, fill

from .agent import Agent
from .shared.tools import Tool

_PROMPTS = Path(__file__).parent
REMINDER = (
    "That reply cannot be used: {problem}. Send the closing lines again, in the form that was asked for."
)

LABELS = ("AI_NATIVE", "AI_INTEGRATED", "AI_AUGMENTED", "AI_ADJACENT", "EXPLORING", "NO_AI_SIGNALS")
"""From the most adoption to the least."""

FIELDS = (
    "classification",
    "adoption_score",
    "primary_evidence",
    "ai_features_detected",
    "ai_providers_detected",
    "ai_depth",
    "founding_year",
    "employee_count",
    "industry",
    "product_signals",
    "github_signals",
    "job_post_signals",
    "blog_signals",
    "stack_signals",
    "sources_checked",
)
_FIELD = re.compile(rf"^[-*#> \t`]*({'|'.join(FIELDS)})[*` \t]*:[*]*", re.IGNORECASE | re.MULTILINE)
_SCORE = re.compile(r"([0-9]{1,3})(?: ?/ ?100)?")
_DECORATION = " \t*`\"'."

TIMEOUT_S = 5
_HOST = re.compile(r"(?:[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z][a-z0-9-]{0,61}[a-z0-9]")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class CompanyResearch(Agent):
    prompt: Path = _PROMPTS / "company.md"
    closed_book_prompt: Path = _PROMPTS / "company_closed_book.md"  # follows `prompt`
    subdomain_checks: NonNegativeInt = 4
    reminders: NonNegativeInt = 2

    async def solve(self, episode: Episode) -> Solution:
        messages = self.opening(episode)
        reply = await self.converse(episode, messages)
        reminders_left = self.reminders
        while True:
            try:
                return _solution(reply)
            except ValueError as error:
                problem = str(error)
            if reminders_left == 0:
                break
            reminders_left -= 1
            messages.append({"role": "user", "content": REMINDER.format(problem=problem)})
            try:
                reply = await self.last_turn(episode, messages)
            except BudgetSpent:
                episode.ran_out()
                break
        return Solution(output={"raw_output": reply, "error": f"No valid profile: {problem}."})

    def opening(self, episode: Episode) -> list[Message]:
        searches = episode.left("search") if episode.abilities else 0
        system = fill(self.prompt, searches=searches)
        if not episode.abilities:
            system += f"\n\n{fill(self.closed_book_prompt)}"
        system = self.dated(system, episode)
        return [{"role": "system", "content": system}, {"role": "user", "content": episode.question}]

    def tools(self, episode: Episode) -> list[Tool]:
        tools = super().tools(episode)
        if tools and self.subdomain_checks and episode.inputs.get("domain"):
            tools.append(_subdomain_tool(episode, self.subdomain_checks))
        return tools

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        return super().effort(abilities, budget)._replace(prompt_tokens=1000)


def _solution(reply: str) -> Solution:
    """Raises a `ValueError` that tells the model what to fix."""
    profile = read_profile(reply)
    return Solution(answer=str(profile["classification"]), output={**profile, "raw_output": reply})


def as_label(text: str) -> str | None:
    """The label that a text spells, in any case and with any separator, or None."""
    label = re.sub(r"[\s_-]+", "_", text.strip().strip(_DECORATION).upper())
    return label if label in LABELS else None


def read_profile(reply: str) -> dict[str, str | int]:
    """The `field: value` lines of a reply, or a `ValueError` that tells the model what to fix."""
    fields = _read_fields(reply)
    label = as_label(_first_line(fields["classification"]))
    score = _SCORE.fullmatch(_first_line(fields["adoption_score"]))
    if not label:
        raise ValueError(f"classification must be one of {', '.join(LABELS)}, and nothing more")
    if not score or int(score[1]) > 100:
        raise ValueError("adoption_score must be a whole number from 0 to 100")
    if not fields["primary_evidence"]:
        raise ValueError("primary_evidence is missing")
    return {**fields, "classification": label, "adoption_score": int(score[1])}


def _read_fields(reply: str) -> dict[str, str]:
    """Every field's text, which runs up to the next field's name. A field that is left out is empty."""
    pieces = _FIELD.split(reply.strip().removesuffix("```"))  # a preamble, then names and values in turn
    names = pieces[1::2]
    values = pieces[2::2]
    given = {name.lower(): value.strip() for name, value in zip(names, values, strict=True)}
    return {name: given.get(name, "") for name in FIELDS}


def _first_line(value: str) -> str:
    return value.partition("\n")[0].strip().strip(_DECORATION)


def _subdomain_tool(episode: Episode, checks: int) -> Tool:
    domain = episode.inputs["domain"]
    checks_left = checks

    async def run(subdomain: str) -> str:
        nonlocal checks_left
        checks_left -= 1
        call = await episode.tool("check_subdomain", check_subdomain, subdomain=subdomain, domain=domain)
        return call.shown

    return Tool(
        name="check_subdomain",
        description=f"Check whether a host under {domain} answers over HTTPS.",
        arguments={"subdomain": f"The host, such as docs.{domain}."},
        run=run,
        left=lambda: checks_left,
    )


def host_of(text: str) -> str | None:
    """The host name in a name or a URL, in ASCII. None for an address, a port, a login or anything else."""
    without_scheme = re.sub(r"(?i)^https?://", "", text.strip())
    name = re.split(r"[/?#]", without_scheme)[0].removesuffix(".")
    try:
        host = name.encode("idna").decode().lower()
    except UnicodeError:
        return None
    return host if len(host) <= 253 and _HOST.fullmatch(host) else None


async def check_subdomain(subdomain: str, domain: str) -> str:
    """What one HEAD request says about a host under the domain. A redirect is reported, never followed."""
    if "." not in subdomain:
        subdomain = f"{subdomain.strip()}.{domain}"
    host = host_of(subdomain)
    if not host or not f".{host}".endswith(f".{domain}"):
        return f"Error: only hosts under {domain} can be checked."
    try:
        async with asyncio.timeout(TIMEOUT_S):
            addresses = await _resolve(host)
            public = [address for address in addresses if _is_public(address)]
            if not public:
                return f"{host} has no public address."
            return await _head(host, public[0])
    except TimeoutError:
        return f"{host} did not answer within {TIMEOUT_S} seconds."


async def _resolve(host: str) -> list[str]:
    """The host's addresses, with IPv4 first because more networks can reach it."""
    try:
        # The final dot keeps the resolver from trying the name under this machine's own domains.
        found = await asyncio.get_running_loop().getaddrinfo(f"{host}.", 443, type=socket.SOCK_STREAM)
    except OSError:
        return []
    addresses = [str(socket_address[0]) for *_, socket_address in found]
    ipv4 = [address for address in addresses if ":" not in address]
    ipv6 = [address for address in addresses if ":" in address]
    return ipv4 + ipv6


def _is_public(text: str) -> bool:
    address = ip_address(text)
    # Several kinds of IPv6 address count as global while they carry a private IPv4 one.
    if address.version == 6 and (address not in _GLOBAL_UNICAST or address.sixtofour or address.teredo):
        return False
    return address.is_global and not address.is_multicast


async def _head(host: str, address: str) -> str:
    """Connects to the very address that was checked, with no second look-up and through no proxy."""
    import httpx

    url = httpx.URL(scheme="https", host=address, path="/")
    request = httpx.Request("HEAD", url, headers={"Host": host}, extensions={"sni_hostname": host})
    try:
        async with httpx.AsyncHTTPTransport(verify=await asyncio.to_thread(_tls)) as transport:
            response = await transport.handle_async_request(request)
            await response.aclose()
    except (httpx.HTTPError, OSError):
        return f"{host} has an address, but no HTTPS connection could be made."
    location = response.headers.get("location", "")[:200]
    if location:
        return f"{host} is live: HTTP {response.status_code}, redirecting to {location}"
    return f"{host} is live: HTTP {response.status_code}."


@cache
def _tls() -> SSLContext:
    # Loading the certificates is slow enough to show in the latency of other trials' searches.
    import httpx

    return httpx.create_ssl_context()
