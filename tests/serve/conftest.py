import pytest

LIB = """\
class Cart:
    def total(self, items):
        amounts = [price(item) for item in items]
        return sum(amounts, start=0)


def price(item, limit=5):
    cost = item.cost * item.count
    return min(cost, limit)
"""
APP = "from lib import Cart\n\n\ndef checkout(items):\n    return Cart().total(items)\n"


@pytest.fixture
def shop(world):
    world.start({"lib.py": LIB, "web/app.py": APP})
    return world
