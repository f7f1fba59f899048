"""Backends describe requests and replies. The core performs them."""

import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Protocol, Self, TypeAlias

from pydantic import BeforeValidator, PositiveFloat

from evalcore.contracts.filter_fields import FilterFields
from evalcore.contracts.filters import NO_FILTERS, Filters
from evalcore.contracts.nested import merged, without_nulls
from evalcore.contracts.options import RunPlugin, lookup
from evalcore.contracts.price import Price
from evalcore.errors import Fault
from evalcore.records import VENDOR_CALLS, Reply


def _variables(value: Any) -> object:
    names = [value] if isinstance(value, str) else value or []
    if not isinstance(names, list | tuple) or not all(str(name).isidentifier() for name in names):
        raise ValueError("give the name of an environment variable, such as MY_API_KEY, never the key itself")
    return names


Variables: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_variables)]
"""Names of environment variables. The first one that is set is used."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any  # parsed JSON, or the text if it is not JSON
    path: str = ""  # as the backend asked for it


class Http(Protocol):
    """Sends a backend's requests with its key, and returns the reply's JSON or raises `CallError`.

    `path` is added to the base URL. `host` names another of the vendor's hosts, and gives way to a
    base URL that the user has set.
    """

    async def get(self, path: str, params: Mapping[str, Any], *, host: str | None = None) -> Any: ...

    async def post(self, path: str, json: Any, *, host: str | None = None) -> Any: ...

    async def exchange(
        self, method: str, url: str, json: Any, send: Callable[[], Awaitable[Response]]
    ) -> Any:
        """For a backend with its own transport. `send` makes the request, and gives the reply as text.

        Only `send` is timed, and its reply is treated like any other. The rest is for the record.
        """


class Backend(RunPlugin):
    """A search service. Override any of `search`, `fetch` and `answer`.

    Each is one try: the core adds limits, retries, the deadline, timing, prices and redaction. Index the
    reply directly, because an error raised while reading it is recorded as the vendor's broken reply.
    """

    backend: str = ""  # the plugin's name
    params: dict[str, Any] = {}  # fields of the search request, sent as given
    base_url: str | None = None  # wins over <BACKEND>_BASE_URL, which wins over `host`
    api_key_env: Variables = ()
    rps: PositiveFloat | None = None
    timeout_s: PositiveFloat = 60
    fetch_timeout_s: PositiveFloat = 90
    price: Price = Price()
    filter_fields: FilterFields = FilterFields()  # in the key of a trial that has filters, and of no other

    incidental = frozenset({"api_key_env", "rps", "timeout_s", "fetch_timeout_s", "price", "filter_fields"})
    host: ClassVar[str] = ""
    in_process: ClassVar[bool] = False  # true if it does its work here, with no reply to wait for
    starts_a_program: ClassVar[bool] = False  # if true, `selftest --live` calls it only by name
    count_param: ClassVar[str | None] = None  # where `params` would hold the number of hits

    _call_filters: Filters = NO_FILTERS

    async def search(self, query: str, count: int, http: Http) -> Reply:
        raise NotImplementedError

    async def fetch(self, url: str, objective: str, http: Http) -> Reply:
        """`objective` is what the model is looking for, and may be empty."""
        raise NotImplementedError

    async def answer(self, question: str, http: Http) -> Reply:
        raise NotImplementedError

    def open(self) -> None:
        """Do blocking work, such as loading an index, before `aopen`. Raise `Refusal` for bad options."""

    async def before_try(self) -> None:
        """Reopen a lost connection, outside the try's deadline and timing. Raise `CallError` if it fails."""

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def fault(self, response: Response) -> Fault | None:
        """What an HTTP reply means. None hands its body to the method that asked.

        For a failure inside a 200, that method can raise `CallError` itself.
        """
        return fault_of_status(response.status)

    def retry_after_s(self, response: Response) -> float | None:
        """The wait before another try, for a vendor that states it outside the usual headers."""
        return None

    def abilities(self) -> frozenset[str]:
        """Which of search, fetch and answer it has. Override this if that depends on its options."""
        overridden = [
            kind for kind in VENDOR_CALLS if getattr(type(self), kind) is not getattr(Backend, kind)
        ]
        return frozenset(overridden)

    def keys(self) -> list[tuple[str, ...]]:
        return [self.api_key_env] if self.api_key_env else []

    def chosen_url(self) -> str | None:
        """The base URL that the user set, if any."""
        return self.base_url or os.environ.get(f"{self.backend.upper()}_BASE_URL", "").strip() or None

    def account(self) -> tuple[str, ...]:
        """Presets with the same account share one rate limit."""
        return (self.chosen_url() or self.host or self.name, *self.api_key_env[:1])

    def count(self, budgeted: int) -> int:
        """How many hits a search asks for: the budget's number, unless `params` has its own."""
        own = lookup(self.params, self.count_param) if self.count_param else None
        return own if isinstance(own, int) else budgeted

    @property
    def call_filters(self) -> Filters:
        """Those of the call that is being made. `params` has their fields already."""
        return self._call_filters

    def with_filters(self, filters: Filters) -> Self:
        """The shallow copy that makes one filtered call. An attribute that is set on it is lost."""
        copy = self.model_copy(update={"params": merged(self.params, self.filter_fields.request(filters))})
        copy._call_filters = filters
        return copy

    def request(self, **fields: Any) -> dict[str, Any]:
        """These fields with `params` laid over them, mapping by mapping. A null in `params` removes one."""
        return without_nulls(merged(fields, self.params))


_FAULT_OF_STATUS = {
    401: Fault.ACCESS,
    402: Fault.CREDIT,
    403: Fault.ACCESS,
    404: Fault.ACCESS,  # a wrong address is no more the vendor's fault than a wrong key
    405: Fault.ACCESS,
    407: Fault.NETWORK,
    408: Fault.VENDOR,
    409: Fault.VENDOR,
    429: Fault.RATE,
}


def fault_of_status(status: int) -> Fault | None:
    """What a status means at most services."""
    if 200 <= status < 300:
        return None
    if status in _FAULT_OF_STATUS:
        return _FAULT_OF_STATUS[status]
    return Fault.VENDOR if status >= 500 else Fault.REJECTED
