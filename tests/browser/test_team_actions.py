"""What people do on the team's page."""

from playwright.sync_api import expect

from memex_v1.knowledge.facts.review import Reviewer
from memex_v1.knowledge.model.fact import EndKind, FactOrigin
from tests.browser.team_site import card, press


def test_the_queue_is_worked_through_by_keyboard(site, open_signed_in):
    texts = "Round tax per line.", "Couriers are paid weekly.", "Labels are printed late."
    kept, edited, retired = (site.decide("ana", t, days_ago=9 - n) for n, t in enumerate(texts))
    page = open_signed_in("review")
    expect(page.locator(".claim")).to_have_text(texts)

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("Tab", "Tab", "Enter")
    expect(card(page, edited)).to_be_focused()
    keys("Tab", "Tab", "Enter", "Escape", "Enter", "Control+a")
    page.keyboard.type("Couriers are paid daily.")
    keys("Tab")
    page.keyboard.type("They asked for it.")
    keys("Tab", "Enter")
    expect(card(page, retired)).to_be_focused()
    keys("Tab", "Tab", "Tab", "Enter")
    page.keyboard.type("No labels now.\n")
    expect(page.locator(".empty")).to_contain_text("No decision needs a review.")
    expect(page.locator("#notice")).to_contain_text(f"Retired {retired}.")

    assert site.fact(kept).validated.author == "dana"
    new = site.fact(site.fact(edited).ending.successor)
    assert (new.text, new.rationale) == ("Couriers are paid daily.", "They asked for it.")
    assert (new.author, new.origin, new.validated.author) == ("dana", FactOrigin.PERSON, "dana")
    end = site.fact(retired).ending
    assert (end.how, end.author, end.reason) == (EndKind.INVALIDATED, "dana", "No labels now.")


def test_a_refused_edit_keeps_its_form(site, open_signed_in):
    id = site.decide("ana", "Round tax per line.")
    page = open_signed_in("review")
    page.refusals = [400]
    press(page, "Edit")
    page.get_by_label("Decision", exact=True).fill("Too short")
    press(page, "Save and validate")
    expect(page.get_by_role("alert")).to_contain_text("at least 10 characters")
    expect(page.get_by_label("Decision", exact=True)).to_have_value("Too short")
    assert not site.fact(id).ending


def test_a_double_click_validates_one_and_spares_an_edit_under_way(site, open_signed_in):
    ids = [site.decide("ana", f"Decision number {n}.", days_ago=9 - n) for n in range(3)]
    page = open_signed_in("review")
    press(card(page, ids[2]), "Edit")
    page.get_by_label("Why", exact=True).fill("Half a thought")
    press(card(page, ids[0]), "Validate")
    expect(page.locator(".card")).to_have_count(2)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.get_by_label("Why", exact=True)).to_have_value("Half a thought")
    press(page, "Save and validate")
    expect(page.locator("#notice")).to_contain_text(f"Replaced {ids[2]}")
    assert not site.fact(ids[1]).validated


def test_to_keep_one_side_ends_the_other(site, open_signed_in):
    _, first, second = site.fork()
    page = open_signed_in("conflicts")
    press(card(page, second), "Keep this one")
    expect(card(page, second)).to_contain_text(f"This ends {first} by ben")
    press(page, "Keep it")
    expect(page.locator(".empty")).to_contain_text("There are no conflicts.")
    end = site.fact(first).ending
    assert (end.how, end.author, end.successor) == (EndKind.SUPERSEDED, "dana", second)
    assert site.fact(second).validated.author == "dana"


def test_both_sides_may_stand(site, open_signed_in):
    _, *sides = site.fork()
    page = open_signed_in("conflicts")
    press(page, "Both stand")
    expect(page.locator(".empty")).to_contain_text("There are no conflicts.")
    assert all(site.fact(id).validated and not site.fact(id).ending for id in sides)


def test_two_people_who_keep_opposite_sides_do_not_end_both(site, open_signed_in):
    _, first, second = site.fork()
    page = open_signed_in("conflicts")
    page.refusals = [409]
    press(card(page, second), "Keep this one")
    eve, project = site.server.key("eve"), site.project
    [group] = site.server.get("/page/conflicts", eve, project=project).json()["shown"]
    stamps = {side["id"]: side["stamp"] for side in group["shown"]}
    site.server.post("/page/keep", eve, {"stamps": stamps}, project=project).raise_for_status()
    press(page, "Keep it")
    expect(page.locator("#notice")).to_contain_text(f"{second} was superseded by eve just now")
    expect(page.locator(".empty")).to_be_visible()
    assert not site.fact(first).ending


def test_an_overtaken_edit_gives_back_what_was_typed(site, open_signed_in):
    id = site.decide("ana", "Round tax per line.")
    page = open_signed_in("review")
    page.refusals = [409]
    press(page, "Edit")
    page.get_by_label("Decision", exact=True).fill("Round tax per invoice.")
    Reviewer(site.view(), "eve").retire(id, "No tax now.")
    press(page, "Save and validate")
    expect(page.locator("#notice")).to_contain_text("Nothing was changed")
    expect(page.locator("#notice pre")).to_have_text("Round tax per invoice.")
    expect(page.locator(".card")).to_have_count(0)


def test_nobody_vouches_for_code_that_came_after_they_looked(site, world, open_signed_in):
    id = site.decide("ana", "Round tax per line.", "shop/tax.py")
    page = open_signed_in("review")
    page.refusals = [409]
    expect(card(page, id)).to_be_visible()
    world.run("echo 'RATE = 2' >> shop/tax.py && git commit -qam rate")
    site.publish()
    press(page, "Validate")
    expect(card(page, id)).to_contain_text("code changed")
    assert not site.fact(id).validated
    press(page, "Validate")
    expect(page.locator(".empty")).to_be_visible()


def test_a_viewer_has_no_buttons_and_the_routes_refuse_one(site, open_signed_in):
    _, first, _ = site.fork()
    page = open_signed_in("review", "viewer")
    for view in ("Review queue", "Conflicts"):
        page.get_by_role("link", name=view).click()
        expect(page.locator("h1:visible")).to_have_text(view)
        expect(page.locator(".card")).to_have_count(2)
        expect(page.locator("#view button")).to_have_text(["Refresh"])
    expect(page.get_by_role("link", name="Keys")).to_have_count(0)
    key, project = site.server.key("eve", "viewer"), site.project
    shown = site.server.get("/page/review", key, project=project).json()["shown"]
    body = {"stamps": {each["id"]: each["stamp"] for each in shown}, "reason": "Because."}
    for action in ("validate", "edit", "retire", "keep"):
        assert site.server.post(f"/page/{action}", key, body, project=project).status_code == 403
    assert not site.fact(first).validated and not site.fact(first).ending


def test_a_request_that_the_page_would_not_send_changes_nothing(site):
    id = site.decide("ana", "Round tax per line.")
    key, project = site.server.key("eve"), site.project
    other = site.decide("ben", "Ship on Tuesdays only.")
    cards = site.server.get("/page/review", key, project=project).json()["shown"]
    both = {each["id"]: each["stamp"] for each in cards}
    stamps = {id: both[id]}
    for action, body in [
        ("validate", {"stamps": [id]}),
        ("validate", {"stamps": {}}),
        ("validate", {"stamps": stamps | {"d-0000000000": ""}}),
        ("edit", {"stamps": stamps, "text": 5}),
        ("retire", {"stamps": stamps, "reason": " "}),
        ("keep", {"stamps": stamps}),
        ("keep", {"stamps": stamps | {other: both[other], id.upper(): both[id]}}),
    ]:
        response = site.server.post(f"/page/{action}", key, body, project=project)
        assert response.status_code == 400 and response.json()["error"]
    assert len(site.manager.shared.activity(project, 10)) == 2


def test_an_admin_makes_a_key_sees_it_once_and_revokes_it(site, open_signed_in):
    page = open_signed_in("keys", "admin")
    page.refusals = [400]
    page.get_by_label("Name").fill("eve")
    page.get_by_label("Role").select_option("contributor")
    page.get_by_label("Projects").fill("github.com/acme/*, other")
    press(page, "Add key")
    key = page.locator(".secret").inner_text()
    me = site.server.get("/team/v1/me", key).json()
    assert (me["role"], set(me["projects"])) == ("contributor", {"github.com/acme/*", "other"})
    expect(card(page, "key eve")).to_contain_text("contributor")
    press(page, "Dismiss")
    assert key not in page.content()
    page.get_by_label("Name").fill("eve")
    press(page, "Add key")
    expect(page.get_by_role("alert")).to_contain_text("eve")
    press(card(page, "key eve"), "Revoke")
    press(page, "Revoke it")
    expect(card(page, "key eve")).to_contain_text("revoked")
    assert site.server.get("/team/v1/me", key).status_code == 401
