"""For `evalcore generate`: the share of a trial's pages whose question passed every check."""

from evalcore import Case, Grade, Judge, Task


class Drafted(Judge):
    needs_answer = False

    async def grade(self, case: Case) -> Grade:
        reasons = [draft["dropped"] for draft in case.output.get("drafts", [])]
        failures = [reason for reason in reasons if reason]
        passed = len(reasons) - len(failures)
        return Grade(score=passed / len(reasons) if reasons else 0, reason="; ".join(failures))

    def applies(self, task: Task) -> bool:
        return True
