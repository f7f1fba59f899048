"""Requests to Braintrust, each of which succeeds or raises within a set time."""

import os
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import quote

from evalcore.errors import Refusal
from evalcore.tracing.errors import BraintrustError
from evalcore.tracing.sdk import Sdk

T = TypeVar("T")
_TRIES = 5


class BraintrustClient:
    """One project in Braintrust. Logs in when it is made, and raises `Refusal` for a bad API key."""

    def __init__(self, api_key: str, project: str, patience_s: float) -> None:
        if not (api_key.isascii() and api_key.isprintable()):
            raise Refusal("BRAINTRUST_API_KEY holds a character that no key has. Paste the key again.")
        self._sdk = Sdk(api_key)
        self._project = project
        self._project_id = ""
        self._patience_s = patience_s
        try:
            self._organization = self._with_retries(self._sdk.log_in)
        except BraintrustError as error:
            if error.status in (401, 403):
                raise Refusal(f"Braintrust rejected BRAINTRUST_API_KEY ({error}). Check the key.") from None
            raise

    def find_experiment(self, *, name: str | None = None, id: str | None = None) -> dict[str, Any] | None:
        """The project's experiment with this name or id. Creates nothing."""
        query = {
            "experiment_name": name,
            "ids": id,
            "project_name": self._project,
            "org_name": self._organization,
        }
        try:
            found = self._with_retries(lambda: self._sdk.find_experiments(**query))
        except BraintrustError as error:
            if error.status == 404:
                return None
            raise
        for experiment in found:
            if experiment["name"] == name or experiment["id"] == id:
                return experiment
        return None

    def create_experiment(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A new experiment, or the one that already has this name."""
        if not self._project_id:
            project = {"name": self._project, "org_name": self._organization}
            self._project_id = self._with_retries(lambda: self._sdk.create_project(project))
        body = fields | {"project_id": self._project_id, "ensure_new": False}
        return self._with_retries(lambda: self._sdk.create_experiment(body))

    def update_experiment(self, experiment_id: str, fields: dict[str, Any]) -> None:
        self._with_retries(lambda: self._sdk.update_experiment(experiment_id, fields))

    def experiment_url(self, name: str) -> str:
        # A self-hosted Braintrust may have one address for programs and another for browsers.
        app_url = os.environ.get("BRAINTRUST_APP_PUBLIC_URL") or self._sdk.app_url
        parts = ["app", self._organization, "p", self._project, "experiments", name]
        return "/".join([app_url.rstrip("/"), *(quote(part, safe="") for part in parts)])

    def write_rows(self, rows: list[str]) -> None:
        self._with_retries(lambda: self._sdk.write_rows(rows))

    def close(self) -> None:
        self._sdk.close()

    def _with_retries(self, request: Callable[[], T]) -> T:
        """Make a request that is safe to repeat, trying again while there is time."""
        deadline = time.monotonic() + self._patience_s
        tries = 0
        while True:
            tries += 1
            try:
                return _by_deadline(deadline, request)
            except TimeoutError:
                raise BraintrustError(f"no reply in {self._patience_s:g} s") from None
            except BraintrustError as error:
                pause_s = error.retry_after_s or self._patience_s * 2**tries / 100
                has_time = time.monotonic() + pause_s < deadline
                if not (error.may_pass and tries < _TRIES and has_time):
                    raise
                time.sleep(pause_s)


def _by_deadline(deadline: float, request: Callable[[], T]) -> T:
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
