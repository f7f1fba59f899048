"""The model clients, by the name that `model.client` gives."""

from evalcore.calls.models.client import ModelClient
from evalcore.calls.models.http_client import HttpClient
from evalcore.calls.models.lexical_client import LexicalClient
from evalcore.calls.models.litellm_client import LitellmClient
from evalcore.contracts.model import Model

_CLIENTS: dict[str, type[ModelClient]] = {
    "litellm": LitellmClient,
    "http": HttpClient,
    "lexical": LexicalClient,
}


def client_for(model: Model) -> ModelClient:
    return _CLIENTS[model.client](model)


async def close_clients() -> None:
    """Close what any client holds in the running event loop, also for a backend that called a model."""
    for client in _CLIENTS.values():
        await client.close()
