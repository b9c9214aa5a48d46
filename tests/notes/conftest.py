import time

import pytest

from memex_v1.knowledge.facts.confidence import DAY
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.notes import writing
from memex_v1.knowledge.notes.drafts import Draft
from memex_v1.repo.location import locate

LIB = """\
class Cart:
    def total(self, items):
        return sum(price(item) for item in items)


def price(item, limit=5):
    return min(item.cost, limit)


def refund(order):
    return -order.paid
"""


@pytest.fixture(autouse=True)
def shop(world):
    world.start({"lib.py": LIB, "web/app.py": "def checkout(cart):\n    return cart\n"})
    return world


@pytest.fixture
def project(library, shop):
    return library.project(locate(shop.repo))


@pytest.fixture
def written(project):
    """Stores a note as of some days ago, and gives its id."""

    def write(days, text, **fields):
        recorder = Recorder(project.outlook(), "Codex", Origin.AGENT)
        recorder.now = time.time() - days * DAY
        recorder.instant = recorder.instant._replace(time=recorder.now)
        return writing.store(recorder, Draft(text, **fields), force=True).note.id

    return write
