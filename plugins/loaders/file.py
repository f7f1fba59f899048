"""Questions from any ordinary file."""

from pathlib import Path

from evalcore import Columns, Loader, Refusal, Task, read_table


class File(Loader):
    path: Path | None = None
    columns: Columns = Columns()
    url: str | None = None
    sha256: str | None = None

    def load(self) -> list[Task]:
        if not self.path:
            raise Refusal("Name your file of questions with dataset.path=FILE.")
        return self.columns.tasks(read_table(self.path, self.columns.expected()))
