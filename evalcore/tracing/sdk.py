"""All that evalcore knows of the Braintrust SDK, for uploads.

It uses the SDK's API client and not its logger, whose queue drops rows without a word, and which cannot
delete a span. That client and the `/logs3` endpoint are not documented, so a new SDK may change them. That
raises `SdkChanged`, and fails `tests/tracing/test_sdk.py`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evalcore.errors import Refusal
from evalcore.secrets import redact
from evalcore.text import printable
from evalcore.tracing.errors import BraintrustError, SdkChanged

TESTED_VERSION = "0.48"


class Sdk:
    """Each method makes one try at one request, and raises nothing but `BraintrustError` or `Refusal`."""

    def __init__(self, api_key: str) -> None:
        with _expecting_this_sdk():
            from braintrust import api
            from braintrust.api.policies import DEFAULT_RETRYABLE_STATUSES

            self._api = api
            self._retryable_statuses = DEFAULT_RETRYABLE_STATUSES
            self._client: Any = api.BraintrustClient(api_key=api_key, enable_sdk_retries=False)
            self.app_url = str(self._client.router.app_url)

    def log_in(self) -> str:
        """Gives the organization's name."""
        with self._request():
            try:
                return str(self._client.auth.login().organization.name)
            except ValueError as error:
                if str(error).startswith("Organization") and "not found" in str(error):
                    raise Refusal(f"Braintrust: {error}. Check BRAINTRUST_ORG_NAME.") from None
                raise

    def find_experiments(self, **query: str | None) -> list[dict[str, Any]]:
        with self._request():
            return list(self._client.openapi.experiments.get_experiment(**query)["objects"])

    def create_project(self, fields: dict[str, Any]) -> str:
        """Gives its id."""
        with self._request():
            return str(self._client.openapi.projects.post_project(body=fields)["id"])

    def create_experiment(self, fields: dict[str, Any]) -> dict[str, Any]:
        with self._request():
            return dict(self._client.openapi.experiments.post_experiment(body=fields))

    def update_experiment(self, experiment_id: str, fields: dict[str, Any]) -> None:
        with self._request():
            self._client.openapi.experiments.patch_experiment_id(experiment_id, body=fields)

    def write_rows(self, rows: list[str]) -> None:
        """Send what `replacing_row` and `deleting_row` made."""
        body = '{"rows":[' + ",".join(rows) + '],"api_version":2}'
        with self._request():
            url = self._client.router.resolve(self._api.RequestTarget.API, "/logs3")
            headers = {"Authorization": f"Bearer {self._client.api_key}", "Content-Type": "application/json"}
            self._client.transport.request("POST", url, data=body.encode(), headers=headers)

    def close(self) -> None:
        with _expecting_this_sdk():
            self._client.close()

    @contextmanager
    def _request(self) -> Iterator[None]:
        with _expecting_this_sdk():
            try:
                yield
            except self._api.BraintrustHTTPError as error:
                body = " ".join(printable(redact(error.response_body)).split())[:120]
                raise BraintrustError(
                    f"HTTP {error.status_code} {body}".strip(),
                    status=error.status_code,
                    may_pass=error.status_code in self._retryable_statuses,
                    retry_after_s=error.retry_after,
                ) from None
            except self._api.BraintrustTransportError:
                raise BraintrustError("the connection failed", may_pass=True) from None
            except (self._api.BraintrustAPIError, ValueError, KeyError):
                raise BraintrustError("its reply could not be read", may_pass=True) from None


def replacing_row(experiment_id: str, span: dict[str, Any]) -> str:
    """A row, as JSON, that takes the place of any with the span's id."""
    return json.dumps(span | {"experiment_id": experiment_id, "_is_merge": False})


def deleting_row(experiment_id: str, span_id: str) -> str:
    return json.dumps({"id": span_id, "_object_delete": True, "experiment_id": experiment_id})


@contextmanager
def _expecting_this_sdk() -> Iterator[None]:
    try:
        yield
    except (BraintrustError, Refusal):
        raise
    except Exception as error:  # a module, name or signature that has moved
        cause = printable(redact(f"{type(error).__name__}: {error}"))[:200]
        raise SdkChanged(
            f"the braintrust package does not work as evalcore expects: {cause}; "
            f"pip install 'braintrust=={TESTED_VERSION}.*' gives one that does"
        ) from error
