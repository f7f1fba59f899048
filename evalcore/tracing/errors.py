"""The ways in which an upload fails. None of them may stop a run."""


class BraintrustError(Exception):
    """Braintrust did not do what was asked. `status` is None if it gave no usable reply."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        may_pass: bool = False,
        retry_after_s: float | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.may_pass = may_pass  # whether the same request is worth another try
        self.retry_after_s = retry_after_s


class SdkChanged(BraintrustError):
    """The installed SDK is not as `sdk.py` expects, so nothing can be sent."""
