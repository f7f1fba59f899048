"""A loader. Copy it into ./plugins, and use dataset=capitals."""

from evalcore import Loader, Task


class Capitals(Loader):
    def load(self) -> list[Task]:
        return [Task(id="fr", question="What is the capital of France?", gold=["Paris"])]
