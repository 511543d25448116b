import pytest

from tests.apps.kit import App, Bank


@pytest.fixture
def app(tmp_path):
    return App(tmp_path)


@pytest.fixture
def bank():
    with Bank() as server:
        yield server
        server.shutdown()
