"""The base of the model judges that need no gold."""

from evalcore import ModelJudge, Task


class NoGoldJudge(ModelJudge):
    """It grades every task, and has nothing to look for in the hits."""

    def applies(self, task: Task) -> bool:
        return True

    def evidence(self, task: Task, text: str) -> None:
        return None
