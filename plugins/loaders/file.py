"""Questions from any ordinary file: your own, or a public set's, which is downloaded on first use."""

from pathlib import Path

from evalcore import Columns, Loader, Refusal, Table, Task, read_table


class File(Loader):
    path: Path | None = None  # wins over `url`, and is not checked against `sha256`
    table: str | None = None  # one of a workbook's sheets, or of a document's lists
    header: bool | None = None  # whether a table has a header row; null to guess
    columns: Columns = Columns()
    url: str | None = None
    sha256: str | None = None
    homepage: str | None = None  # where to get a set that has no fixed address

    def load(self) -> list[Task]:
        return self.columns.tasks(self.read())

    def read(self) -> Table:
        return read_table(self._file(), self.columns.expected(), self.table, self.header)

    def _file(self) -> Path:
        if self.path:
            return self.path
        if self.url:
            from .shared.download import cached

            return cached(self.url, self.sha256)
        if self.homepage:
            raise Refusal(
                f"The dataset '{self.name}' has no fixed address. Get it from {self.homepage}\n"
                "and point at your copy with dataset.path=FILE."
            )
        raise Refusal(f"dataset={self.name} needs a file of questions. Add dataset.path=FILE.")
