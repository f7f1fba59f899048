"""How an upload fails. It never stops a run."""


class BraintrustError(Exception):
    """Braintrust did not do what was asked. `status` is None if it gave no usable reply."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
