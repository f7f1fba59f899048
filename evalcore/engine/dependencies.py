"""The services and plugins that a job needs, and whether they can be used now."""

from collections.abc import Iterable

from evalcore.calls import policy
from evalcore.calls.caller import Caller
from evalcore.calls.service import Service, StopFlag
from evalcore.calls.vendor import VendorQuery
from evalcore.contracts.filters import Filters
from evalcore.contracts.judge import Judge, ModelJudge
from evalcore.contracts.solver import Solver
from evalcore.engine.own_agent import OwnAgent, RunActivity
from evalcore.errors import CallError
from evalcore.gateway.solver import ProgramSolver
from evalcore.plan.agent_files import AgentFiles, EditWatch, is_watched
from evalcore.plan.cells import Cell
from evalcore.plan.checks import services
from evalcore.plan.jobs import Job
from evalcore.store.reader import Store


class PluginHealth:
    """A solver or a judge is stopped once it has failed many times in a row."""

    def __init__(self, name: str) -> None:
        self.stop = StopFlag(name)
        self._failures_in_a_row = 0

    def note_success(self) -> None:
        self._failures_in_a_row = 0

    def note_failure(self, error: CallError) -> None:
        if policy.counts_against_plugin(error.fault):
            self._failures_in_a_row += 1
        if self._failures_in_a_row >= policy.PLUGIN_FAILURES_TO_STOP:
            self.stop.set_for(error)


class Dependencies:
    def __init__(self, caller: Caller, run_stop: StopFlag, cells: Iterable[Cell]) -> None:
        self.caller = caller
        self.activity = RunActivity()
        self._api_key_variables: set[str] = set()
        for cell in cells:
            for service in services(cell, cell.judges):
                self._api_key_variables.update(*service.keys())
        self._run_stop = run_stop
        self._agents: dict[int, OwnAgent] = {}  # by the id of the solver, which its cells share
        self._plugins: dict[str, PluginHealth] = {}

    def health_of(self, plugin: Solver | Judge) -> PluginHealth:
        kind = "judge" if isinstance(plugin, Judge) else "solver"
        name = f"the {kind} {plugin.name}"
        if name not in self._plugins:
            self._plugins[name] = PluginHealth(name)
        return self._plugins[name]

    def agent_of(self, solver: Solver) -> OwnAgent | None:
        if not isinstance(solver, ProgramSolver):
            return None
        if id(solver) not in self._agents:
            self._agents[id(solver)] = OwnAgent(
                solver,
                self._api_key_variables,
                self.activity,
                self._run_stop,
                has_ceiling=self.caller.has_ceiling,
            )
        return self._agents[id(solver)]

    def has_stopped(self, job: Job) -> bool:
        agent = self._agent_needed(job)
        if agent and agent.stop.reason:
            return True
        plugins: list[Solver | Judge] = [job.cell.solver, *_judges(job)]
        if any(self.health_of(plugin).stop.reason for plugin in plugins):
            return True
        return any(service.stop.reason for service in self._services(job))

    def is_paused(self, job: Job) -> bool:
        agent = self._agent_needed(job)
        if agent and (agent.is_in_doubt or agent.awaits_a_cost):
            return True
        return any(service.is_paused for service in self._services(job))

    def recall_good_queries(self, cells: Iterable[Cell], store: Store) -> None:
        """What earlier runs learned: a query that had hits, to probe with, and what an agent writes."""
        for cell in cells:
            agent = self.agent_of(cell.solver)
            if agent and not agent.watch and not cell.entry.judge_only and is_watched(agent.solver):
                conditions = cell.conditions[cell.entry.conditions["solver"]]
                agent.watch = EditWatch(AgentFiles(agent.solver, cell, store), conditions)
            if store.trials and (query := _good_query(cell, store)):
                self.caller.vendor(cell.vendors[0]).remember_good_query(query)
                if agent:
                    agent.has_searched = True

    def _agent_needed(self, job: Job) -> OwnAgent | None:
        return None if job.stored else self.agent_of(job.cell.solver)

    def _services(self, job: Job) -> list[Service]:
        needed: list[Service] = []
        if not job.stored:
            needed += map(self.caller.vendor, job.cell.vendors)
            if job.cell.model:
                needed.append(self.caller.model(job.cell.model))
        if agent := self._agent_needed(job):
            needed += agent.models
        for judge in _judges(job):
            if isinstance(judge, ModelJudge):
                needed.append(self.caller.model(judge.model))
        return needed


def _judges(job: Job) -> list[Judge]:
    return [judge for judge, _ in job.verdicts.values()]


def _good_query(cell: Cell, store: Store) -> VendorQuery | None:
    calls = store.calls([slot.key for slot in cell.slots])
    is_own = calls["parts"].isna() & (calls["member"].fillna(cell.vendors[0].name) == cell.vendors[0].name)
    with_hits = calls["id"][is_own & (calls["kind"] == "search") & (calls["found_hits"] > 0)]
    for call in store.read_calls(with_hits[:1]):
        asked = Filters(**call.request.get("filters", {}))
        vendor = cell.vendors[0]
        sent, _ = vendor.filter_fields.sendable("search", asked, vendor.params)
        return VendorQuery("search", call.request["query"], call.kept_hits, filters=sent)
    return None
