import time

import pytest

from tests.emulators.openai import OpenAI, error
from tests.emulators.server import Raw
from tests.scenarios import row

pytestmark = pytest.mark.usefixtures("no_reports")


class OneSlot(OpenAI):
    """A local server that works on one request at a time. It queues the others, or else refuses them."""

    key = None
    reply_s = 0.05

    def __init__(self, queues):
        super().__init__()
        self.queues = queues
        self.free_at = 0

    def env(self):
        return {"LOCAL_MODEL_BASE_URL": f"{self.url}/v1"}

    def handle(self, request):
        now = time.monotonic()
        if now < self.free_at and not self.queues:
            return error(503, "unavailable_error", "no slot available")
        self.free_at = max(now, self.free_at) + self.reply_s
        return Raw(200, super().handle(request), delay_s=self.free_at - now)


@pytest.fixture
def run(cli, questions):
    def start(*overrides):
        local = ["vendor=none", "judge=exact", "model=local", "concurrency=16", "max_lag_ms=null"]
        return cli(*questions(16), *local, "max_outage_s=10", *overrides)

    return start


def test_a_server_with_no_free_slot_is_waited_for(serve, run, either_client):
    server = serve(OneSlot(queues=False))
    result = run(f"model.client={either_client}", "retries=0")
    assert (result.code, row()["scored"]) == (0, 16), result.err
    assert len(server.requests) > 16


def test_a_queue_that_outlasts_the_deadline_neither_stops_the_run_nor_costs_a_point(serve, run):
    server = serve(OneSlot(queues=True))
    result = run("model.client=http", "model.timeout_s=0.4")
    assert len(server.requests) > 16
    assert (result.code, row()["scored"], row()["score"]) == (0, 16, 1)
    assert "down" not in result.err


def test_a_server_that_is_loading_its_model_is_waited_for(serve, run):
    server = serve(OneSlot(queues=True))
    loading = error(503, "unavailable_error", "Loading model")
    server.sabotage = lambda request: loading if request.at < server.requests[0].at + 0.3 else None
    assert (run("model.client=http").code, row()["scored"]) == (0, 16)
