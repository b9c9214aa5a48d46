import time

import pytest

from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.confidence import DAY
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.notes import writing
from memex_v1.knowledge.notes.drafts import NoteDraft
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
def project(manager, shop):
    return manager.project(locate(shop.repo))


@pytest.fixture
def store_aged_note(project):
    """Stores a note as of some days ago, and returns its id."""

    def write(days, text, **fields):
        recorder = FactRecorder(project.view(), "Codex", FactOrigin.AGENT)
        recorder.now = time.time() - days * DAY
        recorder.instant = recorder.instant._replace(time=recorder.now)
        return writing.store(recorder, NoteDraft(text, **fields), force=True).note.id

    return write
