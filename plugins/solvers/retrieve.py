"""Search once and stop, for judges that score the hits."""

from evalcore import Episode, Solver


class Retrieve(Solver):
    uses_model = False
    gives_answer = False

    async def solve(self, episode: Episode) -> str:
        await episode.search(episode.question)
        return ""
