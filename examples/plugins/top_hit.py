"""A solver. Copy it into ./plugins, and use solver=top_hit."""

from evalcore import Episode, Solver


class TopHit(Solver):
    uses_model = False

    async def solve(self, episode: Episode) -> str:
        hits = (await episode.search(episode.question)).seen
        return hits[0].text if hits else ""
