"""Links from the page's tables into the explorer. `scripts/address.js` reads these addresses."""

from collections.abc import Mapping
from urllib.parse import urlencode

from evalcore.report.findings.flags import TaskFlags
from evalcore.report.headings import FLAG_HEADINGS
from evalcore.report.local_paths import shareable
from evalcore.report.render.html.explorer.outcomes import CAUSES
from evalcore.report.table import ReportTable
from evalcore.results.cells import CellResults

_CAUSE_BY_HEADING = {heading: cause for cause, heading in CAUSES.items()}
_FLAG_BY_HEADING = {heading: flag for flag, heading in FLAG_HEADINGS.items()}


class Links:
    def __init__(self, sheets: Mapping[str, list[CellResults]], flagged: TaskFlags) -> None:
        self._sheets = sheets
        self._flagged = flagged
        self._title_by_label = {cell.label: title for title, cells in sheets.items() for cell in cells}

    def address(self, table: ReportTable, row_number: int, heading: str) -> str:
        """Of the tasks behind one value of a table. It is empty where there are none."""
        row = table.frame.iloc[row_number]
        if table.kind == "flagged":
            title = self._title_of_task(row["Task"], _FLAG_BY_HEADING[row["Flag"]], row["Question"])
            if heading == "Task":
                return self._address(title, show=_FLAG_BY_HEADING[row["Flag"]], task=row["Task"])
            if heading == "Flag":
                return self._address(title, show=_FLAG_BY_HEADING[row["Flag"]])
            return ""

        if heading == table.headings[0] or not row[heading]:
            return ""
        title = self._title_by_label[row.iloc[0]]
        name = shareable(row.iloc[0])
        if table.kind == "flags":
            return self._address(title, show=_FLAG_BY_HEADING[heading], flagged=name)
        if heading == "Lost":
            return self._address(title, wrong=name)
        return self._address(title, wrong=name, cause=_CAUSE_BY_HEADING[heading])

    def _title_of_task(self, task_id: str, flag: str, question: str) -> str:
        """Datasets may use the same ids, and then the question tells them apart."""
        titles = []
        for title, cells in self._sheets.items():
            if any(flag in self._flagged.get((cell.label, task_id), ()) for cell in cells):
                titles.append(title)
        if len(titles) == 1:
            return titles[0]
        for title in titles:
            cell = self._sheets[title][0]
            if question:
                is_the_task = any(task.id == task_id and task.question == question for task in cell.tasks)
            else:
                is_the_task = cell.entry.private
            if is_the_task:
                return title
        return titles[0]

    def _address(self, title: str, **parts: str) -> str:
        if len(self._sheets) > 1:
            parts = {"dataset": title, **parts}
        return f"#explore?{urlencode(parts)}"
