"""Grading one made-up trial with a shipped judge, for checks that need no run."""

import asyncio
import functools

from evalcore import Call, Case, Judge, Task, registry
from evalcore.config.presets import Presets


@functools.cache
def _preset(name):
    return Presets().preset("judge", name)


def judge(name, **options):
    return registry.build(Judge, {**_preset(name), **options}, "judge")


def retrieved(*hits, kind="search", kept_hits=10, kept_chars=None):
    facts = {"id": "c", "trial": "t", "digest": "d", "started_at": 0, "latency_ms": 1, "request": {}}
    return Call(kind=kind, hits=hits, kept_hits=kept_hits, kept_chars=kept_chars, **facts)


def grade(judge, answer="", calls=(), reply=None, **task):
    """`reply(prompt)` stands for the judge's model. Without one, asking it fails the test."""

    async def ask(prompt, parse):
        return parse(reply(prompt))

    task = Task(**{"id": "t", "question": "How many items fit?", **task})
    return asyncio.run(judge.grade(Case(task=task, answer=answer, output={}, calls=calls, ask=ask)))
