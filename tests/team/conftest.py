from contextlib import ExitStack, closing

import pytest

from tests.support.publishers import PublishingTeam
from tests.support.team_server import TeamServer


@pytest.fixture
def start_server(tmp_path):
    """Starts a team server. Those of one test share a state folder, unless `home` is given."""
    with ExitStack() as stack:

        def start(*flags, home=tmp_path / "server", **options):
            return stack.enter_context(closing(TeamServer(home, *flags, **options)))

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """One server for a file's tests, which must not mind each other's keys and projects."""
    with closing(TeamServer(tmp_path_factory.mktemp("team") / "server")) as server:
        yield server


@pytest.fixture
def team(world, shared_server):
    with ExitStack() as stack:
        yield PublishingTeam(world, shared_server, stack)


@pytest.fixture
def ann(team):
    """A publisher who has published the first commit."""
    ann = team.clone("ann")
    assert ann.publish() == f"The team's code graph is at {ann.head[:7]} of origin/main."
    return ann
