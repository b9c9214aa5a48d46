import pytest

from tests.support.machine import Machine


@pytest.fixture
def machine(request, tmp_path, monkeypatch):
    """A scratch machine. An indirect parameter names its state folder."""
    scratch = Machine(tmp_path, getattr(request, "param", "state"))
    monkeypatch.setenv("TMPDIR", scratch.env["TMPDIR"])
    yield scratch
    scratch.close()
