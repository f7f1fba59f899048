"""Braintrust, as its SDK's source and API types describe it."""

import math
from statistics import mean

from tests.emulators.server import Emulator, Raw
from tests.emulators.vendor import Invalid, check

ROW_FIELDS = (
    "span_id root_span_id span_parents span_attributes created input output expected error scores "
    "metadata metrics tags _is_merge _object_delete"
)
EXPERIMENT_FIELDS = ["name", "tags", "metadata", "base_exp_id", "description"]
MAX_REQUEST_BYTES = 6 << 20


class Braintrust(Emulator):
    key = "sk-braintrust-0123456789"
    page_size = 3  # whatever limit is asked for

    def __init__(self):
        super().__init__()
        self.projects = {}  # ids by name
        self.experiments = {}  # by id
        self.rows = {}  # by experiment id, then by row id
        self.datasets = {}  # each one's events, newest first, by (project, name)
        self.rows_received = 0

    def env(self):
        return {
            "BRAINTRUST_APP_URL": self.url,
            "BRAINTRUST_API_URL": self.url,
            "BRAINTRUST_API_KEY": self.key,
        }

    def experiment(self, cell, sweep="sweep"):
        (found,) = (
            each
            for each in self.experiments.values()
            if (each["metadata"]["cell"], each["metadata"]["sweep"]) == (cell, sweep)
        )
        return found

    def spans(self, experiment=None, kind=None):
        tables = [self.rows[experiment["id"]]] if experiment else list(self.rows.values())
        rows = [row for table in tables for row in list(table.values())]
        return [row for row in rows if kind in (None, row["span_attributes"]["type"])]

    def roots(self, experiment=None):
        return [row for row in self.spans(experiment) if not row.get("span_parents")]

    def mean(self, experiment, name="score"):
        scores = [row.get("scores", {}).get(name) for row in self.spans(experiment)]
        return mean(score for score in scores if score is not None)

    def handle(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return Raw(401, "Invalid API key")
        if int(request.headers.get("Content-Length", 0)) > MAX_REQUEST_BYTES:
            return Raw(413, "Too large")
        try:
            return self._route(request)
        except Invalid as error:
            return Raw(400, str(error))

    def _route(self, request):
        body, query = request.json, request.query
        match request.method, *request.path.strip("/").split("/"):
            case "POST", "api", "apikey", "login":
                return {"org_info": [{"id": "org", "name": "Acme Labs", "api_url": self.url}]}
            case "POST", "v1", "project":
                check(body, ["name"], ["org_name"])
                project = self.projects.setdefault(body["name"], f"project-{len(self.projects)}")
                return {"id": project, "name": body["name"]}
            case "POST", "v1", "experiment":
                return self._create(body)
            case "GET", "v1", "experiment":
                project = self.projects.get(query["project_name"])
                return {"objects": self._find(project, query.get("experiment_name"), query.get("ids"))}
            case "PATCH", "v1", "experiment", experiment:
                check(body, optional=EXPERIMENT_FIELDS)
                if None in body.values():
                    raise Invalid("a field cannot be set to null")
                self.experiments[experiment].update(body)
                return self.experiments[experiment]
            case "POST", "v1", "experiment", experiment, "insert":
                return self._insert(experiment, body)
            case "GET", "v1", "dataset":
                return {"objects": self._datasets(query)}
            case "POST", "v1", "dataset", dataset, "fetch":
                return self._page(list(self.datasets.values())[int(dataset)], body)
        return Raw(404, "Not found")

    def _find(self, project, name=None, id=None):
        return [
            each
            for each in self.experiments.values()
            if each["project_id"] == project and name in (None, each["name"]) and id in (None, each["id"])
        ]

    def _create(self, body):
        check(body, ["project_id", "name"], [*EXPERIMENT_FIELDS, "ensure_new"])
        if (same := self._find(body["project_id"], body["name"])) and not body.get("ensure_new"):
            return same[0]
        experiment = f"experiment-{len(self.rows)}"
        self.rows[experiment] = {}
        return self.experiments.setdefault(experiment, {"id": experiment, "base_exp_id": None, **body})

    def _insert(self, experiment, body):
        check(body, ["events"])
        if experiment not in self.experiments:
            raise Invalid("no such experiment")
        for row in body["events"]:
            check(row, ["id"], ROW_FIELDS.split())
            if not all(score is None or 0 <= score <= 1 for score in row.get("scores", {}).values()):
                raise Invalid("scores are from 0 to 1")
            if not all(
                value is not None and math.isfinite(value) for value in row.get("metrics", {}).values()
            ):
                raise Invalid("metrics are numbers")
        for row in body["events"]:
            if row.get("_object_delete"):
                self.rows[experiment].pop(row["id"], None)
            else:
                self.rows[experiment][row["id"]] = row
        self.rows_received += len(body["events"])
        return {"row_ids": [row["id"] for row in body["events"]]}

    def _datasets(self, query):
        return [
            {"id": str(number), "name": name, "project_id": project}
            for number, (project, name) in enumerate(self.datasets)
            if query.get("project_name") in (None, project) and query.get("dataset_name") in (None, name)
        ]

    def _page(self, events, body):
        check(body, optional=["limit", "cursor", "version"])
        start = int(body.get("cursor") or 0)
        page = events[start : start + self.page_size]
        return {"events": page} | ({"cursor": str(start + len(page))} if page else {})
