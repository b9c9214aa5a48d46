import socket

import pytest

from tests.hermes.hermes import ENVIRONMENT, Hermes, Model


@pytest.fixture
def hermes(tmp_path):
    """Hermes, with memex installed for a small repository."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"] and ENVIRONMENT.exists(), "Run these with `make test-hermes`."
    hermes = Hermes(tmp_path.resolve())
    yield hermes
    hermes.close()


@pytest.fixture
def model(hermes):
    with Model() as model:
        hermes.set(model={"provider": "custom", "default": "mock", "base_url": model.url})
        yield model
        model.shutdown()
