"""Plugins that can hold something open for the length of a run."""

from evalcore.contracts.options import Plugin


class RunPlugin(Plugin):
    """A backend, a solver or a judge. Both methods run in one task of the run's event loop."""

    async def aopen(self) -> None:
        """Open what the run needs, once, before any spend. Raise `Refusal` for bad options."""

    async def aclose(self) -> None:
        """Close what `aopen` opened, however the run ended."""
