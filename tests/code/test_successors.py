import pytest

from memex_v1.code.changes import Change
from memex_v1.code.source import Source
from memex_v1.code.successors import find_successor


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("def cost(item): return item.cents", (Change.RENAMED, "cost")),
        ("class Till:\n  def price(self, item): return item.cents", (Change.MOVED, "Till.price")),
        ("def greet(): print('hello', file=out)", None),
    ],
)
def test_a_removed_symbol_is_followed_to_its_successor(after, expected):
    old, new = Source.of("a.py", "def price(item): return item.cents"), Source.of("a.py", after)
    found = find_successor(old, old.outline.symbols["price"], new)
    assert (found and (found[0], found[1].name)) == expected
