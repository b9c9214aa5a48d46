from contextlib import ExitStack, closing

import pytest

from tests.support.team import Server


@pytest.fixture
def start_server(tmp_path):
    """Those of one test share a home, unless it names another."""
    with ExitStack() as stack:

        def start(*flags, home=tmp_path / "server", **options):
            return stack.enter_context(closing(Server(home, *flags, **options)))

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="module")
def common_server(tmp_path_factory):
    """For tests that do not mind each other's keys and projects."""
    with closing(Server(tmp_path_factory.mktemp("team") / "server")) as server:
        yield server
