"""What the solvers that prompt a model share."""

from evalcore import Episode, Solver


class PromptingSolver(Solver):
    tell_date: bool = False  # without it, a model cannot tell who holds an office now

    omitted_at_default = frozenset({"tell_date"})

    def dated(self, system: str, episode: Episode) -> str:
        return f"{system}\n\nToday's date is {episode.today}." if self.tell_date else system


async def ask(episode: Episode, system: str, user: str) -> str:
    """One question, with no tools."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    reply = await episode.chat(messages)
    return str(reply.get("content") or "")
