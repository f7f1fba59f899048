"""Companies to research, from a file or from the command line.

A company's task id is its domain, or a digest of that in a private dataset.
"""

import logging
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from evalcore import Loader, Options, Refusal, Table, Task, read_table

from ..solvers.company import LABELS, as_label, host_of

log = logging.getLogger("evalcore")

_USUAL_NAMES = {
    "company": ("company", "company_name", "name"),
    "domain": ("domain", "company_domain", "website", "url"),
    "label": ("expected_classification", "expected_label", "classification", "label", "expected"),
}


class CompanyColumns(Options):
    """Which column holds what. One that is left out is found by its name."""

    company: str | None = None
    domain: str | None = None
    label: str | None = None

    def find(self, role: str, table: Table) -> str | None:
        if chosen := getattr(self, role):
            return table.require(chosen)
        option = f"dataset.columns.{role}"
        for name in _USUAL_NAMES[role]:
            if found := table.column(name, option=option):
                return found
        if role != "label":
            raise Refusal(f"{table.source} has no column '{role}'. Add it, or name it with {option}=NAME.")
        return None


class Company(NamedTuple):
    where: str
    name: str
    domain: str
    label: str = ""
    metadata: dict[str, Any] = {}


class Companies(Loader):
    path: Path | None = None
    columns: CompanyColumns = CompanyColumns()
    company: str | None = None
    domain: str | None = None

    def load(self) -> Iterator[Task]:
        seen: Counter[str] = Counter()
        for company in map(_checked, self._companies()):
            seen[company.domain] += 1
            name = company.domain
            if seen[name] > 1:
                log.warning("%s repeats the domain %s, and is researched again.", company.where, name)
                name = f"{name}-{seen[name]}"
            yield Task(
                id=sha256(name.encode()).hexdigest()[:12] if self.private else name,  # reports show ids
                question=f"How far has {company.name} ({company.domain}) adopted AI?",
                gold=(company.label,) if company.label else (),
                inputs={"company": company.name, "domain": company.domain},
                metadata=company.metadata,
            )

    def _companies(self) -> list[Company]:
        if self.path and not (self.company or self.domain):
            return self._read(self.path)
        if self.company and self.domain and not self.path:
            return [Company("The command", self.company.strip(), self.domain)]
        raise Refusal(
            "Name the companies in one of two ways: dataset.path=FILE, with the columns company and domain, "
            "or both dataset.company=NAME and dataset.domain=DOMAIN."
        )

    def _read(self, path: Path) -> list[Company]:
        expected = (self.columns.company,) if self.columns.company else _USUAL_NAMES["company"]
        table = read_table(path, expected)
        columns = {role: self.columns.find(role, table) for role in _USUAL_NAMES}
        chosen = ", ".join(f"{role} in '{column}'" for role, column in columns.items() if column)
        log.info("%s: %s%s.", path.name, chosen, "" if columns["label"] else ", no labels")
        companies = []
        for row in table.rows:
            rest = dict(row.cells)
            cells = {role: str(rest.pop(column, "")) for role, column in columns.items() if column}
            label = cells.get("label", "")
            companies.append(Company(table.where(row), cells["company"], cells["domain"], label, rest))
        return companies


def _checked(company: Company) -> Company:
    """The company with its domain and label in their plain forms."""
    if not company.name or not company.domain:
        lacking = "domain" if company.name else "company"
        raise Refusal(f"{company.where} has no {lacking}. Fill it in, or remove that company.")
    host = host_of(company.domain)
    domain = host_of(host.removeprefix("www.")) if host else None
    label = as_label(company.label)
    if not domain:
        raise Refusal(f"{company.where} has the domain '{company.domain:.80}'. Give one such as example.com.")
    if company.label and not label:
        fix = f"Leave it empty, or use one of {', '.join(LABELS)}."
        raise Refusal(f"{company.where} has the label '{company.label:.80}'. {fix}")
    return company._replace(domain=domain, label=label or "")
