"""Every call starts here, so that each account has one limiter and each service one state."""

from typing import Self

from evalcore.calls.http import Connections
from evalcore.calls.limits import Limiter
from evalcore.calls.model import ForwardingService, ModelService
from evalcore.calls.models import litellm_internals
from evalcore.calls.service import RunContext
from evalcore.calls.vendor import VendorService
from evalcore.contracts.backend import Backend
from evalcore.contracts.model import Model


class Caller:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._connections = Connections()
        self._limiters: dict[tuple[str, ...], Limiter] = {}
        self._vendors: list[VendorService] = []
        self._models: list[ModelService] = []
        self._forwardings: list[ForwardingService] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._connections.close()
        await litellm_internals.close_connections()

    def vendor(self, backend: Backend) -> VendorService:
        for service in self._vendors:
            if service.backend is backend:  # cells with the same options share one instance
                return service
        service = VendorService(backend, self._connections, self._limiter(backend.account()), self._context)
        self._vendors.append(service)
        return service

    def model(self, model: Model) -> ModelService:
        for service in self._models:
            if service.model == model:  # a judge's may equal a solver's
                return service
        service = ModelService(model, self._connections, self._limiter(model.account()), self._context)
        self._models.append(service)
        return service

    def forwarding(self, model: Model) -> ForwardingService:
        """For the calls of a user's own agent to this model."""
        for service in self._forwardings:
            if service.model == model:
                return service
        service = ForwardingService(model, self._connections, self._limiter(model.account()), self._context)
        self._forwardings.append(service)
        return service

    @property
    def has_ceiling(self) -> bool:
        return self._context.spending.left_usd is not None

    def charge(self, usd: float) -> None:
        """Count against the ceiling what was spent without a call of ours."""
        self._context.spending.charge(usd)

    def _limiter(self, account: tuple[str, ...]) -> Limiter:
        return self._limiters.setdefault(account, Limiter(self._context.settings.backoff_s))
