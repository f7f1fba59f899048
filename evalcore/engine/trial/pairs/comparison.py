"""One pair, from its two trials to its stored record."""

from dataclasses import dataclass

from evalcore.calls.service import WhileWaiting
from evalcore.contracts.judge import ModelJudge
from evalcore.contracts.pair_judge import PairJudge
from evalcore.engine.trial.dependencies import Dependencies
from evalcore.engine.trial.judging import JudgeRun
from evalcore.engine.trial.pairs import rules
from evalcore.engine.trial.pairs.contestants import Contestant
from evalcore.engine.trial.recorder import Recorder
from evalcore.records import Task
from evalcore.resume.matchups import Matchup
from evalcore.store.schema import FORMAT, PreferenceRow, StoredSide
from evalcore.text import encodable


@dataclass(frozen=True)
class Comparison:
    """One judge's work on one task."""

    judge: PairJudge
    task: Task
    of_hits: bool
    dependencies: Dependencies
    recorder: Recorder
    while_waiting: WhileWaiting

    async def make(self, matchup: Matchup, own: Contestant, opponent: Contestant) -> PreferenceRow:
        """It is stored only with both orders. The call of a lone one is replayed on the next try."""
        decided = rules.without_judge(own, opponent, of_hits=self.of_hits)
        if decided:
            points, reason = decided
            own_side = self._side(own, points, reason)
            opponents_side = self._side(opponent, 1 - points, reason)
        else:
            own_side = await self._ask(matchup, own, opponent, payer=own)
            payer = own if matchup.is_against_anchor else opponent
            opponents_side = await self._ask(matchup, opponent, own, payer=payer)
            self.dependencies.health_of(self.judge).note_success()
        sides = {own.trial.key: own_side, opponent.trial.key: opponents_side}
        preference = PreferenceRow(format=FORMAT, key=matchup.key, sides=sides, is_judged=not decided)
        self.recorder.write_preference(preference)
        return preference

    async def _ask(
        self, matchup: Matchup, first: Contestant, second: Contestant, payer: Contestant
    ) -> StoredSide:
        log = self.recorder.call_log(payer.trial.key, matchup.key)
        model = None
        if isinstance(self.judge, ModelJudge):
            model = self.dependencies.caller.model(self.judge.model)
        run = JudgeRun(self.judge, model, log, self.while_waiting)
        preference = await run.prefer(self.task, first.side, second.side, of_hits=self.of_hits)
        return self._side(first, rules.POINTS[preference.winner], encodable(preference.reason), log.ids)

    def _side(self, first: Contestant, points: float, reason: str, calls: tuple[str, ...] = ()) -> StoredSide:
        length = len(rules.compared_text(first.side, of_hits=self.of_hits))
        return StoredSide(first.trial.id, length, points, reason, calls)
