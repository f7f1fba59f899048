"""The agent researches how far a company has adopted AI, and returns a validated profile."""

from pathlib import Path

from pydantic import NonNegativeInt

from evalcore import Budget, BudgetSpent, Effort, Episode, Message, Solution, fill

from ..agent import Agent, Tool
from .profile import read_profile
from .subdomain import check_subdomain

REMINDER = (
    "That reply cannot be used: {problem}. Send the closing lines again, in the form that was asked for."
)


class CompanyResearch(Agent):
    prompt: Path = Path(__file__).parent.with_name("company.md")
    closed_book_prompt: Path = Path(__file__).parent.with_name("company_closed_book.md")  # follows `prompt`
    subdomain_checks: NonNegativeInt = 4
    reminders: NonNegativeInt = 2

    async def solve(self, episode: Episode) -> Solution:
        messages = self.opening(episode)
        reply = await self.converse(episode, messages)
        reminders = self.reminders
        while True:
            try:
                profile = read_profile(reply)
            except ValueError as error:
                again = await _remind(episode, messages, error) if reminders else None
                if again is None:
                    return Solution(output={"raw_output": reply, "error": f"No valid profile: {error}."})
                reply, reminders = again, reminders - 1
            else:
                return Solution(
                    answer=str(profile["classification"]), output={**profile, "raw_output": reply}
                )

    def opening(self, episode: Episode) -> list[Message]:
        system = fill(self.prompt, searches=episode.left("search") if episode.abilities else 0)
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


async def _remind(episode: Episode, messages: list[Message], problem: ValueError) -> str | None:
    """The model's next try, or None if the budget has no turn left for one."""
    messages.append({"role": "user", "content": REMINDER.format(problem=problem)})
    try:
        messages.append(await episode.chat(messages))
    except BudgetSpent:
        episode.ran_out()
        return None
    return messages[-1].get("content") or ""


def _subdomain_tool(episode: Episode, checks: int) -> Tool:
    domain = episode.inputs["domain"]

    async def run(subdomain: str) -> str:
        nonlocal checks
        checks -= 1
        return (
            await episode.tool("check_subdomain", check_subdomain, subdomain=subdomain, domain=domain)
        ).shown

    about = f"Check whether a host under {domain} answers over HTTPS."
    return Tool(
        "check_subdomain", about, {"subdomain": f"The host, such as docs.{domain}."}, run, lambda: checks
    )
