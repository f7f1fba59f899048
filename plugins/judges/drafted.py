"""For `evalcore generate`: the share of a trial's pages whose question passed every check."""

from evalcore import Case, Grade, Judge, Task


class Drafted(Judge):
    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        reasons = [draft["dropped"] for draft in case.output.get("drafts", [])]
        passed = reasons.count("") / len(reasons) if reasons else 0
        return Grade(score=passed, reason="; ".join(filter(None, reasons)))

    def applies(self, task: Task) -> bool:
        return True
