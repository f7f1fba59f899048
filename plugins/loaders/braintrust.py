"""Tasks from a dataset in Braintrust."""

import os
from collections.abc import Sequence
from typing import Any

from evalcore import Columns, Loader, Refusal, Table, Task

_FIELDS = ("id", "input", "expected", "metadata", "tags")


class BraintrustDataset(Loader):
    project: str | None = None
    title: str | None = None  # the dataset's name in Braintrust
    columns: Columns = Columns()

    def keys(self) -> list[tuple[str, ...]]:
        return [("BRAINTRUST_API_KEY",)]

    def load(self) -> Sequence[Task]:
        if not self.title:
            raise Refusal("Name the Braintrust dataset with dataset.title=NAME.")
        api_key = os.environ.get("BRAINTRUST_API_KEY", "").strip()
        if not api_key:
            raise Refusal("dataset=braintrust needs BRAINTRUST_API_KEY. Put it in the environment or ./.env.")
        source = f"Braintrust dataset '{self.title}'"
        events = self._events(api_key, source)
        if not events:
            raise Refusal(f"{source} has no rows.")
        # Braintrust lists the last edit first. By creation, a row keeps its place when another is edited.
        events.sort(key=lambda event: (event.get("created") or "", event["id"]))
        records = [(f"row {event['id']}", _record(event)) for event in events]
        return self.columns.tasks(Table.placed(records, source))

    def _events(self, api_key: str, source: str) -> list[dict[str, Any]]:
        # The SDK's `init_dataset` would create a dataset whose name is misspelt.
        from braintrust import api

        try:
            with api.BraintrustClient(api_key=api_key) as client:
                org = client.auth.login().organization.name
                datasets = client.openapi.datasets
                return _all_pages(datasets, self._find(datasets, org))
        except api.BraintrustHTTPError as error:
            fix = "Check BRAINTRUST_API_KEY." if error.status_code in (401, 403) else "Try again later."
            raise Refusal(f"Cannot read {source}: HTTP {error.status_code}. {fix}") from None
        except api.BraintrustAPIError:
            raise Refusal(f"Cannot read {source}: no usable reply. Check the connection.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise Refusal(f"Cannot read {source}: {error}") from None

    def _find(self, datasets: Any, org: str) -> str:
        found = datasets.get_dataset(dataset_name=self.title, project_name=self.project, org_name=org)
        if len(found["objects"]) == 1:
            return str(found["objects"][0]["id"])
        if found["objects"]:
            raise Refusal(
                f"Several projects have a dataset '{self.title}'. Choose with dataset.project=NAME."
            )
        where = f"project '{self.project}'" if self.project else f"organization '{org}'"
        raise Refusal(f"Braintrust has no dataset '{self.title}' in {where}. Check the names.")


def _record(event: dict[str, Any]) -> dict[str, Any]:
    return {name: event[name] for name in _FIELDS if event.get(name) is not None}


def _all_pages(datasets: Any, dataset: str) -> list[dict[str, Any]]:
    latest: dict[str, dict[str, Any]] = {}
    body: dict[str, Any] = {"limit": 1000}
    cursors = set()
    while True:
        page = datasets.post_dataset_id_fetch(dataset, body=body)
        for event in page["events"]:
            latest.setdefault(event["id"], event)  # a later page may repeat a row as it was before an edit
        cursor = page.get("cursor")
        if not cursor:
            return [event for event in latest.values() if not event.get("_object_delete")]
        if cursor in cursors:
            raise ValueError("its pages go round in a circle.")
        cursors.add(cursor)
        body["cursor"] = cursor
