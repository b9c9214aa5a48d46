"""What `search_context` and `get_engineering_context` find, and in what order."""

import pytest

from tests.support.mcp_client import ToolRefused, ids

SHOP = {
    "shop/cart.py": (
        "from shop.tax import levy\n\n\n"
        "class Cart:\n    coupon = None\n\n"
        "    def add(self, item):\n        return item\n\n"
        "    def subtotal(self):\n        return levy(1)\n"
    ),
    "shop/tax.py": "def levy(amount):\n    return amount\n",
    "shop/invoice.py": 'def round_invoice(total):\n    """Half to even."""\n    return total\n',
    "shop/mail.py": 'def send():\n    """領収書を送信する"""\n',
    "tests/test_invoice.py": "def test_round_invoice():\n    assert True\n",
}


@pytest.fixture(autouse=True)
def shop(world):
    world.start(SHOP)


def hits(answer):
    """Each as a fact's id, or as a path and a name."""
    body = "\n".join(answer.split("\n")[1:])
    heads = [line.split() for line in body.split("\n") if line.startswith(("[", "shop/", "tests/"))]
    return [
        first[1:-1] if first[0] == "[" else f"{first.partition(':')[0]} {name}"
        for first, name, *_ in heads
    ]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Cart", "shop/cart.py Cart"),
        ("add", "shop/cart.py Cart.add"),
        ("Cart.subtotal()", "shop/cart.py Cart.subtotal"),
        ("coupon", "shop/cart.py Cart.coupon"),
        ("how are invoices rounded?", "shop/invoice.py round_invoice"),
        ("test for invoice rounding", "tests/test_invoice.py test_round_invoice"),
        ("add half-even", "shop/invoice.py round_invoice"),
        ("領収書", "shop/mail.py send"),
        ('"levy" AND NOT (x* OR y:z) NEAR/2 ^"', "shop/tax.py levy"),
        pytest.param("levy " + "word " * 20_000, "shop/tax.py levy", id="100 KB"),
    ],
)
def test_the_best_match_is_first(tools, query, first):
    answer = tools.search_context(query=query)
    assert hits(answer)[0] == first
    assert len(answer) < 2_000


@pytest.mark.parametrize(
    "query", ['"', "*", "the of", "zebra.", "\0", "'); DROP TABLE nodes; --", "zebra"]
)
def test_a_query_that_matches_nothing_says_so(tools, query):
    assert "There are none" in tools.search_context(query=query)


def test_an_empty_query_is_refused(tools):
    with pytest.raises(ToolRefused, match="empty"):
        tools.search_context(query=" \n")


def test_a_callee_is_found_without_the_querys_words(tools):
    assert "shop/tax.py levy" in hits(tools.search_context(query="subtotal"))


def test_a_file_is_found_by_the_words_of_its_commits(world, tools):
    world.put("shop/tax.py", "def levy(amount):\n    return amount * 2\n")
    world.run("git commit -qam 'Norwegian VAT'")
    assert hits(tools.search_context(query="VAT"))[0].startswith("shop/tax.py")


def test_uncommitted_code_is_found_and_deleted_code_is_not(world, tools):
    world.put("shop/refund.py", "def refund_invoice():\n    pass\n")
    world.run("rm shop/invoice.py")
    answer = tools.search_context(query="refund an invoice")
    assert hits(answer)[0] == "shop/refund.py refund_invoice"
    assert "shop/invoice.py" not in answer


@pytest.fixture
def parcels(world):
    world.put("shop/depot.py", "".join(f"def parcel_{n}():\n    pass\n" for n in range(30)))
    world.put("shop/post.py", "def post(parcel):\n    pass\n")
    world.run("git add -A && git commit -qm more")


@pytest.mark.parametrize(("top_k", "found", "given"), [(-1, 1, 1), (3, 3, 3), (99, 20, 8)])
def test_top_k_is_kept_within_its_bounds(tools, parcels, top_k, found, given):
    assert len(hits(tools.search_context(query="parcel", top_k=top_k))) == found
    assert len(hits(tools.get_engineering_context(query="parcel", top_k=top_k))) == given


def test_one_file_does_not_crowd_out_the_others(tools, parcels):
    assert "shop/post.py post" in hits(tools.search_context(query="parcel"))


def test_a_decision_ranks_by_how_much_of_the_query_it_has(tools, parcels):
    apt = tools.decide("A heavy parcel goes by freight, never by post.")
    stray = tools.decide("Each parcel label is printed in black.")
    found = hits(tools.search_context(query="post a heavy parcel"))
    assert apt in found[:2]
    assert stray not in found
    assert apt in hits(tools.search_context(query="parcel post"))[:3]


def test_a_decision_comes_with_its_code_and_its_code_with_it(tools):
    id = tools.decide("Norway is exempt until spring.", symbol="levy")
    assert hits(tools.search_context(query="levy"))[:2] == ["shop/tax.py levy", id]
    assert hits(tools.search_context(query="Norway exempt")) == [id, "shop/tax.py levy"]
    assert hits(tools.search_context(query=id))[0] == id


def test_ended_facts_come_only_when_allowed(tools):
    old = tools.decide("Invoices are rounded down.", symbol="round_invoice")
    new = tools.decide("Invoices are rounded half to even.", symbol="round_invoice", supersedes=old)
    ask = {"query": "invoice rounding"}
    assert ids(tools.search_context(**ask)) == ids(tools.get_engineering_context(**ask)) == [new]
    assert {*ids(tools.get_engineering_context(**ask, allow_historical=True))} == {old, new}
