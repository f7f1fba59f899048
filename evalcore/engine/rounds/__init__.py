"""The rounds that a process is to start. A race decides as it goes which of them are still wanted."""

from pathlib import Path

from evalcore.engine.rounds.plain import Rounds, Share, rounds_in
from evalcore.plan.planning import Plan
from evalcore.resume.jobs import Job

__all__ = ["Rounds", "Share", "rounds_to_start"]


def rounds_to_start(
    plan: Plan, rounds: list[list[Job]], folder: Path, run: int, share: Share | None = None
) -> Rounds:
    """`rounds` are those of the whole run, and the plan is saved in the folder."""
    if plan.is_race:
        from evalcore.engine.rounds.racing import RaceRounds  # only now, since it loads scipy

        return RaceRounds(rounds, folder, run, share)
    return Rounds(rounds_in(share, rounds))
