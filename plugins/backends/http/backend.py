"""The backend: it checks the endpoints of a YAML file, and sends their requests."""

import json
from typing import Any, Self
from urllib.parse import quote

from pydantic import ValidationInfo, field_validator, model_validator

from evalcore import Backend, Fault, FilterField, Http, Options, Reply, Response, Variables

from ..shared.fields import field_at, first_set
from ..shared.reading import find, unexpected_shape
from ..shared.templates import REQUIRED_PLACEHOLDER, filled
from .endpoint import Endpoint


class Endpoints(Options):
    search: Endpoint | None = None
    fetch: Endpoint | None = None
    answer: Endpoint | None = None

    @field_validator("search", "fetch", "answer")
    @classmethod
    def _check_complete(cls, endpoint: Endpoint | None, info: ValidationInfo) -> Endpoint | None:
        if endpoint is None:
            return None
        kind = str(info.field_name)
        placeholder = REQUIRED_PLACEHOLDER[kind]
        if not endpoint.mentions(placeholder):
            raise ValueError(f"nothing would be asked. Put ${placeholder} in its `request` or its `url`.")
        if kind == "search" and not endpoint.hits:
            raise ValueError("add `hits: PATH`, the JMESPath of the hits in the reply.")
        if kind == "answer" and not endpoint.answer:
            raise ValueError("add `answer: PATH`, the JMESPath of the answer in the reply.")
        if kind == "fetch" and endpoint.hits:
            raise ValueError("a fetch has no `hits`. Write its `fields` as paths from the top of the reply.")
        return endpoint

    def by_kind(self) -> dict[str, Endpoint]:
        """The endpoints that are described."""
        return {kind: endpoint for kind, endpoint in self if endpoint}


class HttpApi(Backend):
    request_headers: dict[str, str] | None = None  # null for `Authorization: Bearer $key`
    endpoints: Endpoints = Endpoints()
    faults: dict[int, Fault] = {}  # statuses that mean something unusual here
    base_url_env: Variables = ()  # where `base_url` may come from
    count_field: str | None = None  # the field of `params` that would hold the number of hits

    incidental = frozenset({"base_url_env"})
    omitted_at_default = frozenset({"count_field"})

    @model_validator(mode="after")
    def _check_description(self) -> Self:
        if not self.abilities():
            raise ValueError(
                "no endpoint is described. Write conf/vendor/NAME.yaml with `backend: http` and "
                "`endpoints.search`, as docs/reference/plugins.md shows, and use vendor=NAME."
            )
        for kind, endpoint in self.endpoints.by_kind().items():
            is_under_base_url = self.base_url and endpoint.url.startswith("/")
            if not endpoint.host and not is_under_base_url:
                raise ValueError(
                    f"endpoints.{kind}.url must start with https://, or with / under `base_url`."
                )
        if "$key" in f"{self.request_headers} {self.endpoints}" and not self.api_key_env:
            raise ValueError("$key is used. Name its environment variable in `api_key_env`.")
        for name, spec in self.filter_fields:
            if isinstance(spec, FilterField) and not spec.field and not spec.in_query:
                raise ValueError(
                    f"filter_fields.{name} would not be sent. Give it a `field`, or `in_query: true`."
                )
        return self

    def chosen_url(self) -> str | None:
        # One HTTP_BASE_URL would send the API keys of many services to one host.
        return self.base_url or first_set(*self.base_url_env)

    def count(self, budgeted: int) -> int:
        own = field_at(self.params, *self.count_field.split(".")) if self.count_field else None
        return own if isinstance(own, int) else budgeted

    def account(self) -> tuple[str, ...]:
        hosts = [endpoint.host for endpoint in self.endpoints.by_kind().values()]
        return (self.chosen_url() or hosts[0], *self.api_key_env[:1])

    def abilities(self) -> frozenset[str]:
        return frozenset(self.endpoints.by_kind())

    def headers(self, key: str) -> dict[str, str]:
        if self.request_headers is None:
            return super().headers(key)
        return dict(filled(self.request_headers, {"key": key}))

    def fault(self, response: Response) -> Fault | None:
        for endpoint in self.endpoints.by_kind().values():
            fault = endpoint.fault(response)
            if fault and endpoint.is_at(response.path):
                return fault
        return self.faults.get(response.status) or super().fault(response)

    async def search(self, query: str, count: int, http: Http) -> Reply:
        endpoint = self.endpoints.search
        assert endpoint
        data = await self._send(endpoint, http, query=query, count=count)
        return endpoint.reply(data, [endpoint.hit(row) for row in endpoint.rows(data)])

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        endpoint = self.endpoints.fetch
        assert endpoint
        data = await self._send(endpoint, http, url=url, objective=objective)
        return endpoint.reply(data, [endpoint.hit(data, url)])

    async def answer(self, question: str, http: Http) -> Reply:
        endpoint = self.endpoints.answer
        assert endpoint
        data = await self._send(endpoint, http, query=question)
        answer = find(endpoint.answer, data)
        if answer is None:
            raise unexpected_shape("answer", endpoint.answer, "text")
        rows = find(endpoint.hits, data) or []
        return endpoint.reply(data, [endpoint.hit(row) for row in rows], answer)

    async def _send(self, endpoint: Endpoint, http: Http, **values: object) -> Any:
        values["key"] = first_set(*self.api_key_env) or ""
        escaped = {name: quote(str(value), safe="") for name, value in values.items()}
        path = filled(endpoint.url.removeprefix(endpoint.host), escaped)
        request = filled(endpoint.request, values)
        if endpoint is self.endpoints.search:
            request = self.request(**request)
        elif self.call_filters:  # an answer takes the filters, and none of the search's `params`
            filters_alone = self.model_copy(update={"params": self.filter_fields.request(self.call_filters)})
            request = filters_alone.request(**request)
        if endpoint.method == "POST":
            return await http.post(path, request, host=endpoint.host)
        return await http.get(path, _as_query_string(request), host=endpoint.host)


def _as_query_string(request: dict[str, Any]) -> dict[str, Any]:
    """A query string cannot nest, so a mapping is sent as JSON."""
    fields = dict(request)
    for name, value in request.items():
        if isinstance(value, dict):
            fields[name] = json.dumps(value)
    return fields
