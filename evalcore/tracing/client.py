"""Braintrust's REST API, through its SDK's API client.

The SDK's logger will not do: its queue drops rows without a word, and it cannot delete a span.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from braintrust import api
from requests import Response
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from evalcore.errors import Refusal
from evalcore.secrets import redact
from evalcore.text import printable


class BraintrustClient:
    """One project in Braintrust. Logs in when it is made, and raises `Refusal` for a bad API key."""

    def __init__(self, api_key: str, project: str, patience_s: float) -> None:
        if not (api_key.isascii() and api_key.isprintable()):
            raise Refusal("BRAINTRUST_API_KEY holds a character that no key has. Paste the key again.")
        self._adapter = _Adapter(patience_s)
        self._sdk: Any = api.BraintrustClient(api_key=api_key, adapter=self._adapter)
        self._project = project
        self._project_id = ""
        self._organization = self._log_in()

    def find_experiment(self, *, name: str | None = None, id: str | None = None) -> dict[str, Any] | None:
        """The project's experiment with this name or id. Creates nothing."""
        try:
            with _request():
                found = self._sdk.openapi.experiments.get_experiment(
                    experiment_name=name, ids=id, project_name=self._project, org_name=self._organization
                )["objects"]
        except BraintrustError as error:
            if error.status == 404:
                return None
            raise
        return next((each for each in found if each["name"] == name or each["id"] == id), None)

    def create_experiment(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A new experiment, or the one that already has this name."""
        with _request():
            if not self._project_id:
                project = {"name": self._project, "org_name": self._organization}
                self._project_id = self._sdk.openapi.projects.post_project(body=project)["id"]
            body = fields | {"project_id": self._project_id, "ensure_new": False}
            return dict(self._sdk.openapi.experiments.post_experiment(body=body))

    def update_experiment(self, experiment_id: str, fields: dict[str, Any]) -> None:
        with _request():
            self._sdk.openapi.experiments.patch_experiment_id(experiment_id, body=fields)

    def insert(self, experiment_id: str, events: list[dict[str, Any]]) -> None:
        """Each event takes the place of any row with its id, or deletes it with `_object_delete`."""
        with _request():
            self._sdk.openapi.experiments.post_experiment_id_insert(experiment_id, body={"events": events})

    def experiment_url(self, name: str) -> str:
        # A self-hosted Braintrust may have one address for programs and another for browsers.
        app_url = os.environ.get("BRAINTRUST_APP_PUBLIC_URL") or self._sdk.router.app_url
        parts = ["app", self._organization, "p", self._project, "experiments", name]
        return "/".join([app_url.rstrip("/"), *(quote(part, safe="") for part in parts)])

    def close(self) -> None:
        self._sdk.close()
        self._adapter.close()

    def _log_in(self) -> str:
        """Gives the organization's name."""
        with _request():
            try:
                return str(self._sdk.auth.login().organization.name)
            except api.BraintrustHTTPError as error:
                if error.status_code in (401, 403):
                    raise Refusal(
                        f"Braintrust rejected BRAINTRUST_API_KEY ({_described(error)}). Check the key."
                    ) from None
                raise
            except ValueError as error:
                if str(error).startswith("Organization") and "not found" in str(error):
                    raise Refusal(f"Braintrust: {error}. Check BRAINTRUST_ORG_NAME.") from None
                raise


class _Adapter(HTTPAdapter):
    """By itself the SDK waits a minute for a reply, and repeats no write. Ours are all safe to repeat."""

    def __init__(self, patience_s: float) -> None:
        retry = Retry(
            total=4,
            connect=0,  # a server that is down or silent is not waited for twice
            read=0,
            allowed_methods=None,
            status_forcelist=api.RetryPolicy().retryable_statuses,
            raise_on_status=False,
            backoff_factor=patience_s / 50,
            retry_after_max=int(patience_s / 4),
        )
        super().__init__(max_retries=retry)
        self._patience_s = patience_s

    def send(self, *arguments: Any, **options: Any) -> Response:
        options["timeout"] = self._patience_s
        return super().send(*arguments, **options)


@contextmanager
def _request() -> Iterator[None]:
    try:
        yield
    except api.BraintrustHTTPError as error:
        raise BraintrustError(_described(error), error.status_code) from None
    except api.BraintrustTransportError:
        raise BraintrustError("no reply") from None
    except (api.BraintrustAPIError, ValueError, KeyError, TypeError):
        raise BraintrustError("its reply could not be read") from None


def _described(error: api.BraintrustHTTPError) -> str:
    body = " ".join(printable(redact(error.response_body)).split())[:120]
    return f"HTTP {error.status_code} {body}".strip()


class BraintrustError(Exception):
    """Braintrust did not do what was asked. `status` is None if it gave no usable reply."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
