"""Take the vendor's own answer."""

from evalcore import Budget, Effort, Episode, Solver


class Direct(Solver):
    uses_model = False

    async def solve(self, episode: Episode) -> str:
        call = await episode.answer(episode.question)
        return call.answer

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        return {"answer"}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        return Effort(answers=1)
