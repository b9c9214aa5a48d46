import pytest

from memex_v1.daemon import control
from tests.cli.user import User


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path.resolve())
    yield user
    control.stop(user.state)
