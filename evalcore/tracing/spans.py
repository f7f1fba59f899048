"""A trial as a trace: a root, under it the task with its calls, and a span for each judge.

- `trial`, the root (type eval). Its `input` is the task's id and question, so that rows line up across
  experiments and repeats are trials of one row. It has the gold as `expected`, the answer and the scores. Its
  metadata has the axes, `repeat`, `status`, the `cause` of a miss, and the `by` columns under `task`.
  Its metrics are `searches`, their mean `search_ms`, `search_cost_usd`, and `total_cost_usd` with the model.
- `task` (type task): the attempt, without the judging.
- A model's name (type llm): the messages that are new since the span before, the reply, token counts and
  `estimated_cost`.
- `search`, `fetch`, `answer` or a solver's own tool (type tool): the request, the text that the model was
  shown, the URLs and `estimated_cost`.
- A judge's label (type score): the score and the reason, as its output.

The root's `score` is the first judge's. Each other judge's is there under its label, and any further
scores as LABEL.NAME. A vendor error is 0, and an unscored trial is null.

Times are those of the run, even in a later upload. A call's span covers its last try, without queueing or
back-off. An unknown cost is left out, and Braintrust may then put its own price on a model call.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, TypeAlias

from evalcore.identity import digest
from evalcore.records import Call, Message, Status, Task, Trial, Verdict
from evalcore.store.history import conversations
from evalcore.store.manifest import CellEntry, JudgeEntry
from evalcore.store.reader import Store

Span: TypeAlias = dict[str, Any]

MAIN_SCORE = "score"
WITHHELD = "[withheld: private dataset]"
RECIPE = 4
"""Raise it when spans change shape, so that a push brings earlier uploads up to date."""

_MESSAGE_FIELDS = ("role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content")


def trace_id(store: Store, cell: CellEntry, key: str) -> str:
    """The same for every record of a trial, so that a later one replaces an earlier one."""
    return digest(store.manifest.id, cell.id, key).ljust(32, "0")


class Trace:
    """Of one row of the trials frame.

    `further` has, by judge key, the names of the further scores given anywhere in the cell.
    """

    def __init__(self, store: Store, cell: CellEntry, row: Any, further: Mapping[str, set[str]]) -> None:
        self.id = trace_id(store, cell, row.key)
        self._store = store
        self._cell = cell
        self._sweep = store.manifest.settings.name or store.manifest.name
        self._row = row
        self._trial: Trial = row.trial
        self._further = further
        self._private = cell.private and not store.manifest.settings.share_private
        named = store.manifest.settings.by or ()
        self._columns = {name: value for name, value in row.task.metadata.items() if name in named}
        self._verdicts = [(judge, store.verdict(row.trial, row.task, judge)) for judge in cell.judges]

    def version(self) -> str:
        """Changes whenever the spans would, and needs no call to be read."""
        verdicts = []
        for judge, verdict in self._verdicts:
            verdict_id = verdict.id if verdict else None
            verdicts.append((verdict_id, self._scores(judge, verdict)))
        cell = self._cell.label, self._cell.names, self._private, self._sweep
        task = self._input(self._row.task), _gold(self._row.task), self._columns
        return digest(RECIPE, cell, task, self._trial.id, self._trial.calls, verdicts, self._totals())

    def spans(self) -> Iterator[Span]:
        trial = self._trial
        root = self._root()
        yield root
        task = self._span("task", root, "task", "task", trial.started_at, trial.ended_at)
        yield task | {name: root[name] for name in ("input", "output", "error")}
        yield from self._calls(trial.calls, task, self._cell.options["model"].get("name", ""))
        for judge, verdict in self._verdicts:
            if verdict:
                score = self._judge_span(judge, verdict, root)
                yield score
                for span in self._calls(verdict.calls, score, judge.options.get("model.name", "")):
                    span["span_attributes"]["purpose"] = "scorer"
                    yield span

    def _root(self) -> Span:
        trial = self._trial
        task = self._row.task
        cell = self._cell
        scores: dict[str, float | None] = {}
        for judge, verdict in self._verdicts:
            scores |= self._scores(judge, verdict)
        scores[MAIN_SCORE] = scores.pop(cell.judges[0].label)
        metadata = cell.names | {
            "cell": cell.label,
            "sweep": self._sweep,
            "task_id": task.id,
            "repeat": trial.repeat,
            "status": self._row.status,
            "out_of_budget": trial.out_of_budget,
            "cause": self._row.cause or None,
            "flags": self._row.flags.split(),
            "task": self._unless_private(self._columns),
        }
        output = {"answer": trial.answer, **trial.output} if trial.output else trial.answer
        root = self._span("root", None, "trial", "eval", trial.started_at, trial.ended_at)
        root["metrics"] |= self._totals()
        return root | {
            "input": self._input(task),
            "expected": self._unless_private(_gold(task)),
            "output": self._unless_private(output),
            "error": self._unless_private(trial.error) or None,
            "scores": scores,
            "metadata": metadata,
        }

    def _totals(self) -> dict[str, float]:
        row = self._row
        totals = {
            "searches": row.searches,
            "search_ms": row.search_ms,
            "search_cost_usd": row.search_cost_usd,
            "total_cost_usd": row.search_cost_usd + row.model_cost_usd,
        }
        return {name: round(float(value), 12) for name, value in totals.items() if math.isfinite(value)}

    def _input(self, task: Task) -> dict[str, Any]:
        """Braintrust pairs rows whose inputs are equal, so this holds nothing about the cell or the run."""
        if self._private:
            return {"id": task.id, "question": WITHHELD, "digest": digest(task.question, task.inputs)}
        return {"id": task.id, "question": task.question}

    def _scores(self, judge: JudgeEntry, verdict: Verdict | None) -> dict[str, float | None]:
        if not verdict or not verdict.grade or self._trial.status == Status.UNSCORED:
            return {judge.label: None}
        score = verdict.grade.score
        further = verdict.grade.scores
        if self._trial.status == Status.VENDOR_ERROR:  # a miss in each of them, as in summary.csv
            further = dict.fromkeys(sorted(self._further.get(judge.key, ())), score)
        return {judge.label: score} | {f"{judge.label}.{name}": value for name, value in further.items()}

    def _judge_span(self, judge: JudgeEntry, verdict: Verdict, root: Span) -> Span:
        span = self._span(judge.key, root, judge.label, "score", verdict.started_at, verdict.ended_at)
        span["span_attributes"]["purpose"] = "scorer"
        span["error"] = self._unless_private(verdict.error) or None
        grade = verdict.grade
        if grade:
            # Not under `scores`, which the root has: Braintrust bills for each one that is recorded.
            score = self._scores(judge, verdict)[judge.label]
            span["output"] = {"score": score, "reason": self._unless_private(grade.reason)}
        if grade and grade.details:
            span["metadata"] = {"details": self._unless_private(grade.details)}
        return span

    def _calls(self, ids: Sequence[str], parent: Span, usual_model: str) -> Iterator[Span]:
        calls = self._store.read_calls(ids)
        calls += self._store.read_calls(part for call in calls for part in call.parts)
        sent = conversations(calls)
        for number, call in enumerate(calls):
            kind = "llm" if call.kind == "chat" else "tool"
            model = call.request.get("model") or usual_model  # a user's own agent names one in each call
            name = _span_name(call, model)
            ended_at = call.started_at + call.latency_ms / 1000
            span = self._span(f"{parent['id']}/{number}", parent, name, kind, call.started_at, ended_at)
            if call.kind == "chat":
                span |= self._chat(call, sent[call.id], model)
            else:
                span |= self._tool(call)
            span["metrics"] |= _metrics(call)
            span["metadata"]["retries"] = call.retries
            if call.member:
                span["metadata"]["vendor"] = call.member
            span["error"] = f"{call.fault}: {self._unless_private(call.error)}" if call.fault else None
            yield span

    def _chat(self, call: Call, messages: list[Message], model: str) -> Span:
        kept = call.request["kept"]  # those are on the spans before this one
        return {
            "input": self._unless_private([_readable(message) for message in messages[kept:]]),
            "output": self._unless_private(_readable(call.message) if call.message else None),
            "metadata": {"model": model, "earlier_messages": kept, "finish_reason": call.finish_reason},
        }

    def _tool(self, call: Call) -> Span:
        urls = [hit.url for hit in call.hits[: call.kept_hits]]
        return {
            "input": self._unless_private(call.request),
            "output": self._unless_private(call.shown or call.answer),
            "metadata": {"hits": len(urls), "urls": self._unless_private(urls)},
        }

    def _span(self, role: str, parent: Span | None, name: str, kind: str, start: float, end: float) -> Span:
        span_id = digest(self.id, role)
        return {
            "id": span_id,
            "span_id": span_id[:16],
            "root_span_id": self.id,
            "span_parents": [parent["span_id"]] if parent else None,
            "span_attributes": {"name": name, "type": kind},
            "created": datetime.fromtimestamp(start, UTC).isoformat(),
            "metrics": {"start": start, "end": end},
        }

    def _unless_private(self, value: Any) -> Any:
        """Anything that could quote the dataset passes through here."""
        return WITHHELD if self._private and value else value


def _span_name(call: Call, model: str) -> str:
    if call.kind == "chat" and model:
        return model
    if call.kind == "tool":
        return str(call.request.get("name") or call.kind)
    return call.kind


def _gold(task: Task) -> Any:
    if task.urls or task.expected or len(task.gold) > 1:
        parts = {"answers": task.gold, "urls": task.urls, "expected": task.expected}
        return {name: part for name, part in parts.items() if part}
    return task.gold[0] if task.gold else None


def _readable(message: Message) -> Message:
    """A message without the signed or encrypted reasoning that providers attach."""
    return {name: message[name] for name in _MESSAGE_FIELDS if name in message}


def _metrics(call: Call) -> dict[str, float]:
    metrics = {} if call.cost_usd is None else {"estimated_cost": call.cost_usd}
    usage = call.usage
    if usage:
        metrics |= {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "tokens": usage.input_tokens + usage.output_tokens,
            "prompt_cached_tokens": usage.cached_tokens,
            "prompt_cache_creation_tokens": usage.cache_write_tokens,
            "completion_reasoning_tokens": usage.reasoning_tokens,
        }
    return metrics
