"""A task and its transcripts as the JSON that the page's script reads."""

import base64
import zlib
from typing import Any, NamedTuple

import msgspec

from evalcore.records import Hit, Task
from evalcore.report.local_paths import without_home
from evalcore.report.transcript import Step, Transcript
from evalcore.text import excerpt, printable


class Lengths(NamedTuple):
    """The characters to which texts are cut. None leaves them whole."""

    prose: int | None  # questions, answers and reasons
    snippet: int | None  # hits, requests and errors


WHOLE = Lengths(prose=None, snippet=None)
EXCERPTS = Lengths(prose=4_000, snippet=300)


def compressed_json(value: object) -> str:
    """For a <script> element. It is in Base64, so no text in it can end the element or become markup."""
    return base64.b64encode(zlib.compress(msgspec.json.encode(value), level=3)).decode()


def question_and_gold(task: Task, length: int | None) -> dict[str, str]:
    return {"question": _cut(task.question, length), "gold": _cut(" | ".join(task.gold), length)}


def task_data(task: Task, lengths: Lengths) -> dict[str, Any]:
    """Each accepted answer stands apart, to be highlighted in the hits."""
    golds = [_cut(gold, lengths.prose) for gold in task.gold]
    return {"question": _cut(task.question, lengths.prose), "golds": golds}


def trial_data(transcript: Transcript, task: Task, lengths: Lengths) -> dict[str, Any]:
    verdicts = []
    for verdict in transcript.verdicts:
        reason = _cut(without_home(verdict.reason), lengths.prose)
        verdicts.append(_without_empty(judge=verdict.judge, outcome=verdict.outcome, reason=reason))
    return _without_empty(
        repeat=transcript.repeat,
        problem=transcript.problem,
        error=_cut(without_home(transcript.error), lengths.snippet),
        answer=_cut(transcript.answer, lengths.prose),
        verdicts=verdicts,
        steps=[_step_data(step, task, lengths.snippet) for step in transcript.steps],
    )


def _step_data(step: Step, task: Task, length: int | None) -> dict[str, Any]:
    return _without_empty(
        kind=step.kind,
        request=_cut(step.request, length),
        facts=step.facts,
        error=_cut(without_home(step.error), length),
        text=_cut(step.text, length, around=task.gold),
        hits=[_hit_data(hit, task, length) for hit in step.hits],
    )


def _hit_data(hit: Hit, task: Task, length: int | None) -> dict[str, Any]:
    url = hit.url if hit.url.startswith("http") else without_home(hit.url)
    return _without_empty(
        url=printable(url), title=_cut(hit.title, length), text=_cut(hit.text, length, around=task.gold)
    )


def _cut(text: str, length: int | None, around: tuple[str, ...] = ()) -> str:
    return printable(text if length is None else excerpt(text, length, around))


def _without_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
