"""Who is compared with whom under a judge of pairs."""

from evalcore.identity import digest, seeded_order, verdict_key
from evalcore.records import AnyTask, Record

TIE = 0.5
"""What each side gets for one. A win gets 1."""


class Pairing(Record):
    """What a cell's win rate is measured against. Two win rates compare only if they have the same `key`."""

    cells: tuple[str, ...]  # the ids of all that are compared, this one among them
    anchor: str | None = None  # in a race, the one that each of the others meets
    key: str  # of the opponents' setups

    @property
    def orders_per_opponent(self) -> int:
        """How many of a pair's two orders are a trial's own cost. An anchor pays for none."""
        return 2 if self.anchor else 1

    def opponents(self, cell_id: str, task: AnyTask, repeat: int) -> list[str]:
        """Its two neighbours in a ring, which for up to three cells are all the others.

        Each task has a ring of its own. A new cell takes a place in it, and the others keep their order.
        """
        if self.anchor:
            return [] if cell_id == self.anchor else [self.anchor]
        ring = sorted(self.cells, key=lambda other: seeded_order(repeat, f"{task.id} {other}"))
        place = ring.index(cell_id)
        neighbours = {ring[place - 1], ring[(place + 1) % len(ring)]}
        return [other for other in self.cells if other in neighbours]


def pair_key(trial: str, other_trial: str, judge: str, task: AnyTask) -> str:
    """From the keys of two trials, in either order, and of the judge."""
    return verdict_key(digest(sorted([trial, other_trial])), judge, task)
