"""What the team's page shows."""

import pytest
from playwright.sync_api import expect

from memex_v1.knowledge.facts.recording import Claim
from memex_v1.knowledge.facts.review import Reviewer
from memex_v1.knowledge.model.fact import EndKind, FactKind, FactOrigin
from memex_v1.knowledge.model.note import LinkType
from memex_v1.serve.team.page.views import MAX_CARDS, MAX_EVENTS
from tests.browser.team_site import card, press

MARKUP = "</textarea></script><img src=x onerror=alert(1)> $data &amp; 日本語"


def go(page, name):
    page.locator("#tabs").get_by_role("link", name=name).click()


def test_a_project_is_found_among_hundreds_and_kept_in_the_address(site, tab):
    for number in range(300):
        site.decide("ana", "Keep it small.", project=f"github.com/acme/service-{number}")
    site.decide("ana", "Tell nobody of this.", project="github.com/other/vault")
    tab.goto(tab.origin)
    site.sign_in(tab, site.server.key("dana", "viewer", "github.com/acme/*"))
    expect(tab.locator(".lead")).to_have_text("This key sees 301 projects.")
    expect(tab.get_by_role("button", name="Show more (271 left)")).to_be_visible()
    tab.keyboard.type("vault")
    expect(tab.get_by_role("status")).to_have_text("No match")
    tab.get_by_label("Find a project").fill("ACME 217")
    tab.keyboard.press("Enter")
    go(tab, "Confidence")
    tab.reload()
    expect(tab.locator(".claim")).to_have_text("Keep it small.")
    assert tab.url.endswith("/#github.com%2Facme%2Fservice-217/confidence")
    tab.locator("#project").click()
    tab.get_by_title("github.com/acme/service-1", exact=True).click()
    expect(tab.locator("h1")).to_have_text("Confidence")


def test_activity_tells_who_did_what(site, open_signed_in):
    old = site.decide("ana", "Round tax per order.", "shop/tax.py", days_ago=3)
    new = site.decide("ben as codex", "Round tax per line.", supersedes=old, days_ago=2)
    problem = site.recorder("cho", 1).state(Claim(FactKind.PROBLEM, "Refunds lose a cent.")).id
    site.recorder("cho").relate(problem, LinkType.CAUSED_BY, new)
    site.recorder("ana").end(problem, EndKind.RESOLVED, "It rounds half up now.")
    Reviewer(site.view(), "eve").validate(new)
    page = open_signed_in("activity", "viewer")
    expect(page.locator(".deeds .head span")).to_have_text(
        [
            "eve validated a decision",
            "ana resolved a problem",
            "cho linked a problem",
            "cho recorded a problem",
            "ben as codex replaced a decision",
            "ana recorded a decision",
        ]
    )
    for text in (
        "It rounds half up now.",
        f"Caused by {new}",
        "It was: Round tax per order.",
        "3 days ago",
    ):
        expect(page.locator("#view")).to_contain_text(text)


def test_confidence_has_the_weakest_first_and_why(site, world, open_signed_in):
    site.decide("ana", "Couriers are paid weekly.", "shop/courier.py", days_ago=1)
    weak = site.decide("ben", "Round tax per line.", "shop/tax.py", days_ago=60)
    site.decide("cho", "Labels are printed late.", origin=FactOrigin.COMMIT, days_ago=400)
    world.run("echo 'RATE = 2' >> shop/tax.py && git commit -qam rate")
    site.publish()
    page = open_signed_in("confidence", "viewer")
    expect(page.locator(".head b")).to_have_text(["ben", "ana", "cho"])
    expect(card(page, weak).locator(".tag")).to_have_text(["code changed", "not validated"])
    expect(card(page, weak)).to_contain_text("confidence 0.15, stale, last confirmed 60 days ago")
    expect(page.locator(".figures b")).to_have_text(["3", "0", "2", "1", "0", "1"])


def test_each_conflict_is_shown_once_and_a_fork_first(site, open_signed_in):
    old, *_ = site.fork()
    site.decide_offline("dev", "Tax is worked out at checkout.", old)
    site.decide("eve", "Use floats for parcel weights.", "shop/parcel.py")
    site.decide("fay", "Never use floats for parcel weights.", "shop/parcel.py")
    page = open_signed_in("conflicts", "viewer")
    fork, pair = page.locator(".conflict").first, page.locator(".conflict").last
    expect(page.locator(".conflict")).to_have_count(2)
    expect(fork).to_contain_text("It was: Round tax per order.")
    expect(fork.locator(".head b")).to_have_text(["ben", "cho", "dev"])
    expect(pair.locator(".head b")).to_have_text(["eve", "fay"])
    left, right = (each.bounding_box() for each in pair.locator(".card").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]


def test_the_graph_needs_no_checkout(site, world, open_signed_in):
    id = site.decide("ana", "Round tax per line.", "shop/tax.py")
    site.decide("ana", "Keep it small.", project="github.com/acme/bare")
    world.run("mv .git ../gone && rm -r shop")
    page = open_signed_in("review")
    card(page, id).get_by_role("link", name="shop/tax.py").click()
    expect(page.locator("#panel h1")).to_have_text("tax.py")
    page.locator(".hub a").click()
    page.reload()
    expect(page.locator("pre")).to_have_text("def tax(order):")
    expect(page.locator("#panel article")).to_contain_text("Round tax per line.")
    page.keyboard.press("/")
    page.keyboard.type("courier.py")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h1")).to_have_text("courier.py")
    go(page, "Graph")
    expect(page.locator("#panel h1")).to_have_text("shop")
    expect(page.locator(".node")).to_have_count(2)
    page.goto(f"{page.origin}/{site.address('graph', 'github.com/acme/bare')}")
    expect(page.locator(".empty")).to_contain_text(f"memex team join {page.origin}")
    page.keyboard.press("Escape")  # the map's keys are the map's alone
    assert page.url.endswith("bare/graph")


def test_an_empty_view_says_what_fills_it(site, open_signed_in):
    page = open_signed_in("activity")
    for view, text in {
        "Activity": "memex team join",
        "Confidence": "record_decision",
        "Conflicts": "two people replace the same decision",
        "Review queue": "when an agent records it",
    }.items():
        go(page, view)
        expect(page.locator(".empty")).to_contain_text(text)
    press(page, "Sign out")
    page.goto(f"{page.origin}/#not/%there")
    page.evaluate("location.hash = '#%'")
    site.sign_in(page, site.server.key("eve", "viewer", "github.com/other/*"))
    expect(page.locator(".empty")).to_contain_text("This key sees no project yet.")


def test_a_long_list_says_that_it_is_cut(site, open_signed_in):
    for number in range(MAX_EVENTS + 1):
        site.decide("ana", f"Decision number {number}.")
    page = open_signed_in("activity")
    expect(page.locator(".deeds li")).to_have_count(MAX_EVENTS)
    expect(page.locator(".cut")).to_contain_text("Older activity is not shown.")
    for view in ("Confidence", "Review queue"):
        go(page, view)
        expect(page.locator("h1:visible")).to_have_text(view)
        expect(page.locator(".card")).to_have_count(MAX_CARDS)
        expect(page.locator(".cut")).to_contain_text(
            f"first {MAX_CARDS} of {MAX_EVENTS + 1} decisions"
        )


@pytest.mark.parametrize("width", [1280, 360])
def test_teammates_text_stays_text_and_within_the_screen(site, open_signed_in, width):
    project, text = f"acme/{MARKUP} 100%#?+{'x' * 80}", f"{MARKUP} {'y' * 300} \u202eend"
    site.project = project
    old = site.decide(MARKUP, "Round tax per order.", MARKUP)
    site.decide(MARKUP, text, why=MARKUP, supersedes=old)
    site.decide_offline(MARKUP, text, old)
    page = open_signed_in("activity", "admin")
    page.set_viewport_size({"width": width, "height": 700})
    for view in ("Activity", "Confidence", "Conflicts", "Review queue"):
        go(page, view)
        expect(page.locator("h1:visible")).to_have_text(view)
        expect(page.locator("#view")).to_contain_text(text.replace("\u202e", "\\u202e"))
        expect(page.locator(".head b").first).to_have_text(MARKUP)
        expect(page.locator("#project")).to_have_text(project)
        for selector in ("html", "#view"):
            assert page.locator(selector).evaluate("node => node.scrollWidth") <= width
    press(page.locator(".card").first, "Edit")
    assert page.get_by_label("Decision", exact=True).input_value().startswith(MARKUP)
    page.locator("#project").click()
    page.locator(".projects").get_by_role("link", name="onerror").click()
    expect(page.locator(".card")).to_have_count(2)
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1


def test_light_and_dark(open_signed_in):
    page = open_signed_in("activity")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 24)")
    press(page, "Switch between light and dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
