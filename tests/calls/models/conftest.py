import pytest

from tests.calls.models.asking import Canned


@pytest.fixture
def server(serve):
    return serve(Canned())


@pytest.fixture(params=["litellm", "http"])
def either_client(request):
    return request.param
