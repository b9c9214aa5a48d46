"""The example of most host tests: an agent sees `price`, someone changes it, the agent calls it."""

LIB = "def price(item, limit=5):\n    return min(item.cost, limit)\n"
NEW_LIB = LIB.replace("item, limit", "item, currency, limit")
APP = "from lib import price\n\n\ndef total(items):\n    return 0\n"
OLD_LINE, NEW_LINE = "    return 0", "    return sum(price(item) for item in items)"
CHANGE = "| + def price(item, currency, limit=5):"


def call_price(agent):
    return agent.edit("app.py", OLD_LINE, NEW_LINE)


def has_seen_price(agent, lib="lib.py"):
    """An edit is held only for what was seen."""
    agent.world.put(lib, agent.world.text(lib).replace(LIB, NEW_LIB))
    return call_price(agent).verdict == "hold"
