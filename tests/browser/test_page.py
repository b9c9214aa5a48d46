from itertools import combinations

import pytest
from playwright.sync_api import expect

from memex_v1.knowledge.background.jobs import refresh
from memex_v1.repo.location import locate
from memex_v1.serve.page.data import page_data
from tests.support.clustered_shop import SHOP

MARKUP = "</script><!--<script><img src=x onerror=alert(1)> $data &amp;"


@pytest.fixture
def data(world, manager):
    return lambda: page_data(refresh(manager, locate(world.repo)))


def titled(page, title):
    heading = page.get_by_role("heading", name=title)
    return page.locator("#panel section", has=heading).locator(".label")


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def test_from_a_cluster_to_a_symbols_callers_and_facts(world, tools, data, visit):
    world.start(SHOP)
    tools.decide(
        "Round per line.", module="shop/tax.py", symbol="tax", rationale="The law says so."
    )
    world.put("shop/tax.py", SHOP["shop/tax.py"] + "    return 0\n")
    page = visit(data())
    expect(page.locator(".node")).to_have_count(2)
    page.locator(".node .disc", has=page.locator(".badge")).click()
    page.locator(".node .label", has_text="tax.py").click()
    expect(titled(page, "Uses")).to_have_text(["invoice.py", "ledger.py", "refund.py"])
    page.locator(".hub a").click()
    expect(page.locator("pre")).to_have_text("def tax(order):")
    expect(titled(page, "Callers")).to_have_text(["invoice", "ledger", "refund", "test_tax"])
    for text in (
        "Round per line.",
        "The law says so.",
        "recorded by",
        "just now",
        "confidence 0.60",
    ):
        expect(page.locator("article")).to_contain_text(text)
    expect(page.locator(".changed")).to_contain_text("code changed since")
    page.reload()
    expect(page.locator("h1")).to_have_text("tax")
    page.go_back()
    expect(page.locator("h1")).to_have_text("tax.py")


def test_by_keyboard_alone(world, tools, data, visit):
    world.start(SHOP)
    id = tools.decide("Couriers are paid weekly.", module="shop/courier.py")
    page = visit(data())
    for key in ("ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    name = page.locator(".node:focus .label").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(name)
    page.keyboard.press("Escape")
    expect(page.locator(".node:focus .label")).to_have_text(name)
    for query, found in {"shop/route.py": "route.py", "LEDG": "ledger", "paid weekly": id}.items():
        search(page, query)
        expect(page.locator("h1")).to_contain_text(found)
    search(page, "nothing like it")
    expect(page.locator("#results")).to_have_text("No match")


def test_users_text_stays_text(world, tools, data, visit):
    path = "shop/<img src=x onerror=alert(1)> 100%#.json"
    world.start(
        SHOP | {path: f'{{"{MARKUP}": 1}}', ".memex/clusters.yaml": "<b>bold</b>: shop/*.json"}
    )
    tools.decide(MARKUP, module=path)
    page = visit(data() | {"title": f"</title>{MARKUP}"})
    page.locator(".node .label", has_text="<b>bold</b>").click()
    page.locator(".node.file .disc").click()
    expect(page.locator("h1")).to_have_text(path.removeprefix("shop/"))
    expect(page.locator("article .text")).to_have_text(MARKUP)
    page.locator(".hub a").click()
    expect(page.locator("h1")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2


def test_light_and_dark(world, data, visit):
    world.start({})
    page = visit(data())
    expect(page.locator("#legend")).to_have_text("There are no source files.")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 24)")
    page.locator("#theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")


@pytest.mark.parametrize("width", [1440, 420])
def test_no_labels_overlap_at_5000_files(world, data, visit, width):
    world.start({})
    files = [
        [f"app{n // 100}/a_module_with_a_long_name_{n}.py", 0, [], [0, n, n * 7 % 5_000], []]
        for n in range(5_000)
    ]
    clusters = [
        {"id": f"c{n}", "name": f"cluster-with-a-long-name-{n}", "where": "", "parts": []}
        | {"files": list(range(n * 100, n * 100 + 100))}
        for n in range(50)
    ]
    page = visit(data() | {"files": files, "clusters": clusters})
    page.set_viewport_size({"width": width, "height": 860})
    for address, count in (("#cluster/c7", 90), ("#not/%there", 50)):
        page.evaluate("address => location.hash = address", address)
        expect(page.locator(".node")).to_have_count(count)
        boxes = page.locator(".node").evaluate_all("all => all.map(n => n.getBoundingClientRect())")
        assert all(box["left"] >= 0 and box["right"] <= width for box in boxes)
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert across <= 0 or down <= 0
    search(page, "name_4321")
    expect(page.locator("h1")).to_have_text("a_module_with_a_long_name_4321.py")
