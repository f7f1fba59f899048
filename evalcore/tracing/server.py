"""Requests to Braintrust, each of which succeeds or raises within a set time.

They go through the SDK's API client and not its logger, whose queue drops rows without a word, and
which cannot delete a span.
"""

import queue
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote

from braintrust import api
from braintrust.api.policies import DEFAULT_RETRYABLE_STATUSES

from evalcore.errors import Refusal
from evalcore.secrets import redact
from evalcore.text import printable

T = TypeVar("T")
_TRIES = 5


class ServerError(Exception):
    """Braintrust did not do what was asked. `status` is None if it gave no usable reply."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Server:
    """One project in Braintrust. Logs in when it is made, and raises `Refusal` for a bad key."""

    def __init__(self, key: str, project: str, patience_s: float) -> None:
        if not (key.isascii() and key.isprintable()):
            raise Refusal("BRAINTRUST_API_KEY holds a character that no key has. Paste the key again.")
        self._client = api.BraintrustClient(api_key=key, enable_sdk_retries=False)
        self._experiments: Any = self._client.openapi.experiments
        self._project = project
        self._project_id = ""
        self._patience_s = patience_s
        try:
            self._org = self._ask(self._login)
        except ServerError as error:
            if error.status in (401, 403):
                raise Refusal(f"Braintrust rejected BRAINTRUST_API_KEY ({error}). Check the key.") from None
            raise

    def _login(self) -> str:
        try:
            return self._client.auth.login().organization.name
        except ValueError as error:
            if str(error).startswith("Organization") and "not found" in str(error):
                raise Refusal(f"Braintrust: {error}. Check BRAINTRUST_ORG_NAME.") from None
            raise

    def find(self, *, name: str | None = None, id: str | None = None) -> dict[str, Any] | None:
        """The project's experiment with this name or id. Creates nothing."""
        query = {"experiment_name": name, "ids": id, "project_name": self._project, "org_name": self._org}
        try:
            found = self._ask(lambda: self._experiments.get_experiment(**query)["objects"])
        except ServerError as error:
            if error.status == 404:
                return None
            raise
        return next((each for each in found if each["name"] == name or each["id"] == id), None)

    def create(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A new experiment, or the one that already has this name."""
        if not self._project_id:
            projects: Any = self._client.openapi.projects
            project = {"name": self._project, "org_name": self._org}
            self._project_id = self._ask(lambda: projects.post_project(body=project)["id"])
        body = {name: value for name, value in fields.items() if value is not None}
        body |= {"project_id": self._project_id, "ensure_new": False}
        return self._ask(lambda: dict(self._experiments.post_experiment(body=body)))

    def update(self, experiment: str, fields: dict[str, Any]) -> None:
        self._ask(lambda: self._experiments.patch_experiment_id(experiment, body=fields))

    def url(self, name: str) -> str:
        org, project, experiment = (quote(part, safe="") for part in (self._org, self._project, name))
        return f"{self._client.router.app_url.rstrip('/')}/app/{org}/p/{project}/experiments/{experiment}"

    def log(self, rows: list[str]) -> None:
        """Write rows, given as JSON, to any experiments. Each replaces the row that has its id."""
        url = self._client.router.resolve(api.RequestTarget.API, "/logs3")
        headers = {"Authorization": f"Bearer {self._client.api_key}", "Content-Type": "application/json"}
        body = f'{{"rows":[{",".join(rows)}],"api_version":2}}'.encode()
        self._ask(lambda: self._client.transport.request("POST", url, data=body, headers=headers))

    def close(self) -> None:
        self._client.close()

    def _ask(self, request: Callable[[], T]) -> T:
        """Make a request that is safe to repeat, trying again while there is time."""
        deadline = time.monotonic() + self._patience_s
        tries = 0
        while True:
            tries += 1
            pause_s = self._patience_s * 2**tries / 100
            try:
                return _before(deadline, request)
            except TimeoutError:
                raise ServerError(f"no reply in {self._patience_s:g} s") from None
            except api.BraintrustHTTPError as error:
                body = " ".join(printable(redact(error.response_body)).split())[:120]
                failure = ServerError(f"HTTP {error.status_code} {body}".strip(), error.status_code)
                if error.status_code not in DEFAULT_RETRYABLE_STATUSES:
                    raise failure from None
                pause_s = error.retry_after or pause_s
            except api.BraintrustTransportError:
                failure = ServerError("the connection failed")
            except (api.BraintrustAPIError, ValueError, KeyError, TypeError):
                failure = ServerError("its reply could not be read")
            if tries == _TRIES or time.monotonic() + pause_s >= deadline:
                raise failure
            time.sleep(pause_s)


def _before(deadline: float, request: Callable[[], T]) -> T:
    """A socket's timeout does not cover a name look-up or a reply that trickles, so wait on a thread."""
    outcome: queue.SimpleQueue[T | Exception] = queue.SimpleQueue()

    def work() -> None:
        try:
            outcome.put(request())
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        result = outcome.get(timeout=max(0, deadline - time.monotonic()))
    except queue.Empty:
        raise TimeoutError from None
    if isinstance(result, Exception):
        raise result
    return result
