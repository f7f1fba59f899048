"""Fetch the task's page and give its text as the answer, to compare how vendors extract pages."""

from evalcore import Budget, Effort, Episode, Refusal, Solver


class Fetch(Solver):
    """The URL is the question. Or it is the input `url`, and the question is what to look for on the page."""

    uses_model = False

    async def solve(self, episode: Episode) -> str:
        url = str(episode.inputs.get("url", episode.question))
        if not url.lower().startswith(("http://", "https://")):
            raise Refusal(
                f"solver={self.name} needs a URL for each task. Add dataset.columns.question=COLUMN, or "
                "dataset.columns.inputs=[url] to keep the question."
            )
        call = await episode.fetch(url, "" if url == episode.question else episode.question)
        return call.seen[0].text if call.seen else ""

    def needs(self, abilities: frozenset[str], budget: Budget) -> set[str]:
        if not budget.fetches:
            raise Refusal(f"solver={self.name} needs a budget that allows a fetch. Add budget.fetches=1.")
        return {"fetch"}

    def effort(self, abilities: frozenset[str], budget: Budget) -> Effort:
        return Effort(fetches=1)
