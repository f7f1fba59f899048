"""The function that `evalcore.run` was given as `judge=`."""

import asyncio
import inspect

from evalcore import Case, Grade, Judge, Refusal, Task, given_function


class FunctionJudge(Judge):
    code: str = ""  # the function's digest, so that its grades stand when it is not at hand

    incidental = frozenset({"code"})
    needs_gold = False

    def fingerprint(self) -> object:
        given = given_function("judge")
        return given.code if given and given.name == self.name else self.code

    def applies(self, task: Task) -> bool:
        return True

    async def aopen(self) -> None:
        given = given_function("judge")
        if given is None or given.name != self.name:
            raise Refusal(f"The judge '{self.name}' is a Python function. Pass it to evalcore.run as judge=.")

    async def grade(self, case: Case) -> Grade:
        given = given_function("judge")
        assert given
        result = await asyncio.to_thread(given.function, case)  # it must not delay the timing of a search
        if inspect.isawaitable(result):
            result = await result
        if isinstance(result, Grade):
            return result
        if not hasattr(result, "__float__"):
            raise TypeError(f"it must return a bool, a number or a Grade, not {type(result).__name__}")
        return Grade(score=float(result))
