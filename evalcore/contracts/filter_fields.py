"""Which filters a vendor takes, and how it spells them."""

from collections.abc import Mapping
from datetime import date
from string import Template
from typing import Any, Literal

from pydantic import PositiveInt, field_validator, model_validator

from evalcore.contracts.filters import Filters, is_within
from evalcore.contracts.nested import merged
from evalcore.contracts.options import Options, lookup
from evalcore.dates import today


class FilterField(Options):
    """One filter. A plain string stands for `field`. With no `field` or `in_query`, code must send it."""

    field: str | None = None  # a dotted path in the request
    in_query: bool = False  # it is added to the query's text, as `site:` is
    format: str = "$value"  # of the value, or of each domain; `$today` is known too
    date_format: str = "%Y-%m-%d"
    case: Literal["lower", "upper"] | None = None
    values: dict[str, str] | None = None  # the vendor's name for each code; it takes no other code
    join: str | None = None  # makes one string of the domains
    as_list: bool = False  # makes a list of a single value
    most: PositiveInt | None = None  # domains
    also: dict[str, Any] = {}  # further request fields that go with it
    only_if: dict[str, tuple[Any, ...]] = {}  # the values that other `params` may have; null is "not set"
    replaces: str | None = None  # a preset's own value of `field`, which gives way to the filter

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: object) -> object:
        return {"field": value} if isinstance(value, str) else value

    @field_validator("values", mode="before")
    @classmethod
    def _from_codes(cls, value: object) -> object:
        return {code: code for code in value} if isinstance(value, list) else value

    def problem(self, value: object, params: Mapping[str, Any]) -> str | None:
        """Why the vendor cannot be sent this value."""
        if isinstance(value, tuple) and self.most and len(value) > self.most:
            return f"it takes at most {self.most} domains"
        if isinstance(value, str) and self.values is not None and value not in self.values:
            return f"it does not take {value}"
        if self.is_set_in(params):
            return f"its `params.{self.field}` is set already"
        return self.conflict(params)

    def is_set_in(self, params: Mapping[str, Any]) -> bool:
        return self.field is not None and lookup(params, self.field) not in (None, self.replaces)

    def conflict(self, params: Mapping[str, Any]) -> str | None:
        """Why the vendor would reject or ignore this filter beside the other fields of the request."""
        for name, allowed in self.only_if.items():
            value = lookup(params, name)
            if value not in allowed:
                return f"it does not take this filter with `params.{name}={value}`"
        return None

    def spelled(self, value: tuple[str, ...] | date | str) -> str | list[str]:
        if not isinstance(value, tuple):
            text = self._formatted(value)
            return [text] if self.as_list else text
        texts = [self._formatted(domain) for domain in value]
        return texts if self.join is None else self.join.join(texts)

    def _formatted(self, value: date | str) -> str:
        if isinstance(value, date):
            text = value.strftime(self.date_format)
        else:
            text = (self.values or {}).get(value, value)
        if self.case == "lower":
            text = text.lower()
        elif self.case == "upper":
            text = text.upper()
        return Template(self.format).safe_substitute(value=text, today=today().strftime(self.date_format))


class FilterFields(Options):
    """A filter that is null here is one that the vendor cannot be sent."""

    include_domains: FilterField | None = None
    exclude_domains: FilterField | None = None
    since: FilterField | None = None
    country: FilterField | None = None
    language: FilterField | None = None
    both_domain_lists: bool = True  # false if it takes an allow-list or a block-list, but not both
    calls: tuple[Literal["search", "answer"], ...] = ("search",)  # those that take the filters

    def names(self, params: Mapping[str, Any] | None = None) -> list[str]:
        """The filters that the vendor takes beside these `params`."""
        specs = {name: getattr(self, name) for name in Filters.model_fields}
        return [name for name, spec in specs.items() if spec and not spec.conflict(params or {})]

    def sendable(
        self, kind: str, filters: Filters, params: Mapping[str, Any]
    ) -> tuple[Filters, dict[str, str]]:
        """The filters to send with a call, and by name why each of the others cannot be sent."""
        wanted = filters
        if filters.include_domains and not self._takes_both_lists(filters):
            # An allow-list already keeps out whatever lies outside it.
            within = [name for name in filters.exclude_domains if is_within(name, filters.include_domains)]
            if self.include_domains and not within:
                wanted = filters.without("exclude_domains")

        problems = {}
        for name, value in wanted:
            if value and (problem := self._problem(kind, name, value, params)):
                problems[name] = problem
        if "include_domains" in problems and filters.exclude_domains:  # the block-list is needed after all
            sent, others = self.sendable(kind, filters.without("include_domains"), params)
            return sent, {"include_domains": problems["include_domains"], **others}
        if wanted.include_domains and wanted.exclude_domains and not self.both_domain_lists:
            problems.setdefault("exclude_domains", "it takes an allow-list or a block-list, but not both")
        return wanted.without(*problems), problems

    def request(self, filters: Filters) -> dict[str, Any]:
        """The filters as request fields."""
        fields: dict[str, Any] = {}
        for spec, value in self._spelled(filters):
            fields = merged(fields, spec.also)
            if not spec.field:
                continue
            earlier = lookup(fields, spec.field)
            nested: Any = value
            if isinstance(earlier, list) and isinstance(value, list):  # two filters share the field
                nested = earlier + value
            elif isinstance(earlier, str):
                nested = f"{earlier}{spec.join or ' '}{value}"
            for name in reversed(spec.field.split(".")):
                nested = {name: nested}
            fields = merged(fields, nested)
        return fields

    def query(self, query: str, filters: Filters) -> str:
        """The query after the filters that go in its text. An engine may ignore the end of a long one."""
        words: list[str] = []
        for spec, value in self._spelled(filters):
            if spec.in_query:
                words += value if isinstance(value, list) else [value]
        return " ".join([*words, query])

    def _takes_both_lists(self, filters: Filters) -> bool:
        if not self.both_domain_lists or self.exclude_domains is None:
            return False
        return self.exclude_domains.problem(filters.exclude_domains, {}) is None

    def _problem(self, kind: str, name: str, value: object, params: Mapping[str, Any]) -> str | None:
        spec: FilterField | None = getattr(self, name)
        if spec is None:
            return "it has no such filter"
        if kind not in self.calls:
            return f"it has no such filter when it is asked to {kind}"
        return spec.problem(value, params) or self._other_list_problem(name, params)

    def _other_list_problem(self, name: str, params: Mapping[str, Any]) -> str | None:
        other_list = {"include_domains": self.exclude_domains, "exclude_domains": self.include_domains}
        other = other_list.get(name)
        if other and other.is_set_in(params) and not self.both_domain_lists:
            return f"it takes one list of domains, and its `params.{other.field}` is set already"
        return None

    def _spelled(self, filters: Filters) -> list[tuple[FilterField, str | list[str]]]:
        specs = [(getattr(self, name), value) for name, value in filters if value]
        return [(spec, spec.spelled(value)) for spec, value in specs if spec]
