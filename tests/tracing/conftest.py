import pytest

from tests.emulators.braintrust import Braintrust


@pytest.fixture
def braintrust(serve):
    return serve(Braintrust())


@pytest.fixture
def sweep(exa, openai, questions):
    """The overrides of a quick sweep of two vendors over these tasks."""
    usual = ["vendor=exa_auto,exa_fast", "model.client=http", "judge=exact", "max_lag_ms=null"]

    def overrides(rows=3, *changes):
        merged = {each.partition("=")[0]: each for each in [*questions(rows), *usual, *changes]}
        return ["-m", *merged.values()]

    return overrides
