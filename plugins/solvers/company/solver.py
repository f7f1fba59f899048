"""The agent researches how far a company has adopted AI, and returns a validated profile.

A reply must hold a label, a whole score and the main evidence. If it does not, the model is told what is
wrong, up to `reminders` times, and then the trial has no label. The other fields are kept as text in the
trial's `output`.
"""

from pathlib import Path

from pydantic import NonNegativeInt

from evalcore import Budget, BudgetSpent, Effort, Episode, Message, Solution, fill

from ..agent import Agent
from ..shared.tools import Tool
from .profile import read_profile
from .subdomain import check_subdomain

_PROMPTS = Path(__file__).parent.parent
REMINDER = (
    "That reply cannot be used: {problem}. Send the closing lines again, in the form that was asked for."
)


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
