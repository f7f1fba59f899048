"""Search once with the question as it stands, then have the model read the hits."""

from pathlib import Path

from evalcore import Budget, Effort, Episode, fill

from .shared.chat import PromptingSolver, ask


class Rag(PromptingSolver):
    prompt: Path = Path(__file__).with_name("rag.md")
    closed_book_prompt: Path = Path(__file__).with_name("closed_book.md")

    async def solve(self, episode: Episode) -> str:
        if not episode.abilities:
            return await ask(episode, self.dated(fill(self.closed_book_prompt), episode), episode.question)
        if "search" in episode.abilities:
            call = await episode.search(episode.question)
        else:
            call = await episode.answer(episode.question)
        if call.fault:
            return ""
        documents = f"<documents>\n{call.shown}\n</documents>"
        system = self.dated(fill(self.prompt), episode)
        return await ask(episode, system, f"{documents}\n\nQuestion: {episode.question}")

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        if not abilities:
            return set()
        if "answer" in abilities and "search" not in abilities:
            return {"answer"}
        return {"search"}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        needs = self.needs(abilities, budget)
        if "search" in needs:
            return Effort(searches=1, turns=1)
        if "answer" in needs:
            return Effort(answers=1, turns=1)
        return Effort(turns=1)
