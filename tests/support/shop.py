"""The smallest project in which one file rests on another."""

LIB = "def price(item):\n    return item.cost\n"
BROKEN = LIB.replace("(item)", "(item, currency)")
APP = "from lib import price\n\n\ndef total(item):\n    return 0\n"
SHOP = {"lib.py": LIB, "app.py": APP}
CALL = "app.py", "return 0", "return price(item)"
