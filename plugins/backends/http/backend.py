"""Any JSON search API, described in a vendor's YAML file."""

import json
import os
import re
from typing import Any, Self
from urllib.parse import quote

from pydantic import ValidationInfo, field_validator, model_validator

from evalcore import Backend, Fault, Http, Options, Reply, Response

from .endpoint import Endpoint, filled, find

_CREDENTIAL = re.compile(r"(authorization|api.?key|[-_]key|token|secret)$", re.IGNORECASE)
_NEEDS = {"search": ("query", "hits"), "fetch": ("url", None), "answer": ("query", "answer")}
"""The placeholder and the option that each kind of endpoint cannot do without."""


class Endpoints(Options):
    search: Endpoint | None = None
    fetch: Endpoint | None = None
    answer: Endpoint | None = None

    @field_validator("search", "fetch", "answer")
    @classmethod
    def _complete(cls, endpoint: Endpoint | None, info: ValidationInfo) -> Endpoint | None:
        placeholder, option = _NEEDS[str(info.field_name)]
        if endpoint and not endpoint.mentions(placeholder):
            raise ValueError(f"nothing would be asked. Put ${placeholder} in its `request` or its `url`.")
        if endpoint and option and not getattr(endpoint, option):
            raise ValueError(f"add `{option}: PATH`, the JMESPath of the {option} in the reply.")
        if endpoint and not option and endpoint.hits:
            raise ValueError("a fetch has no `hits`. Write its `fields` as paths from the top of the reply.")
        return endpoint


class HttpApi(Backend):
    request_headers: dict[str, str] | None = None  # null for `Authorization: Bearer $key`
    endpoints: Endpoints = Endpoints()
    faults: dict[int, Fault] = {}  # statuses that mean something unusual here

    @field_validator("request_headers")
    @classmethod
    def _hold_no_key(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        for name, value in (headers or {}).items():
            if _CREDENTIAL.search(name) and "$key" not in value:
                raise ValueError(
                    f"the value of {name} would be saved with the results. Write $key in place of the key, "
                    "and name its variable in `api_key_env`."
                )
        return headers

    @model_validator(mode="after")
    def _described(self) -> Self:
        if not self.abilities():
            raise ValueError(
                "no endpoint is described. Write conf/vendor/NAME.yaml with `backend: http` and "
                "`endpoints.search`, as docs/plugins.md shows, and use vendor=NAME."
            )
        for kind, endpoint in self.endpoints:
            if endpoint and not endpoint.host and not (self.base_url and endpoint.url.startswith("/")):
                raise ValueError(
                    f"endpoints.{kind}.url must start with https://, or with / under `base_url`."
                )
        if "$key" in f"{self.request_headers} {self.endpoints}" and not self.api_key_env:
            raise ValueError("$key is used. Name its environment variable in `api_key_env`.")
        return self

    def chosen_url(self) -> str | None:
        return self.base_url  # one HTTP_BASE_URL would send the keys of many services to one host

    def account(self) -> tuple[str, ...]:
        host = next(endpoint.host for _, endpoint in self.endpoints if endpoint)
        return (self.base_url or host, *self.api_key_env[:1])

    def abilities(self) -> frozenset[str]:
        return frozenset(kind for kind, endpoint in self.endpoints if endpoint)

    def headers(self, key: str) -> dict[str, str]:
        if self.request_headers is None:
            return super().headers(key)
        return dict(filled(self.request_headers, {"key": key}))

    def fault(self, response: Response) -> Fault | None:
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
        if (answer := find(endpoint.answer, data)) is None:
            raise endpoint.changed("answer", endpoint.answer, "text")
        return endpoint.reply(data, [endpoint.hit(row) for row in find(endpoint.hits, data) or []], answer)

    async def _send(self, endpoint: Endpoint, http: Http, **values: object) -> Any:
        keys = (os.environ.get(name, "").strip() for name in self.api_key_env)
        values["key"] = next(filter(None, keys), "")
        escaped = {name: quote(str(value), safe="") for name, value in values.items()}
        path = filled(endpoint.url.removeprefix(endpoint.host), escaped)
        request = filled(endpoint.request, values)
        if endpoint is self.endpoints.search:
            request = self.request(**request)
        if endpoint.method == "POST":
            return await http.post(path, request, host=endpoint.host)
        flat = {name: json.dumps(part) if isinstance(part, dict) else part for name, part in request.items()}
        return await http.get(path, flat, host=endpoint.host)
