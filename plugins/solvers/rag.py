"""Search once with the question as it stands, then have the model read the hits."""

from pathlib import Path

from evalcore import Budget, Effort, Episode, Solver, fill


class Rag(Solver):
    prompt: Path = Path(__file__).with_name("rag.md")
    closed_book_prompt: Path = Path(__file__).with_name("closed_book.md")

    async def solve(self, episode: Episode) -> str:
        if not episode.abilities:
            system, user = fill(self.closed_book_prompt), episode.question
        else:
            retrieve = episode.search if "search" in episode.abilities else episode.answer
            call = await retrieve(episode.question)
            if call.fault:
                return ""
            system = fill(self.prompt)
            user = f"<documents>\n{call.shown}\n</documents>\n\nQuestion: {episode.question}"
        reply = await episode.chat([{"role": "system", "content": system}, {"role": "user", "content": user}])
        return reply.get("content") or ""

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        if not abilities:
            return set()
        return {"answer" if "answer" in abilities and "search" not in abilities else "search"}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        needs = self.needs(abilities, budget)
        return Effort(searches="search" in needs, answers="answer" in needs, turns=1)
