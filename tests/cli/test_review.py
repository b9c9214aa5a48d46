import asyncio
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from dataclasses import replace

import pytest

from memex_v1.cli.review.app import ReviewApp, ReviewForm
from memex_v1.cli.review.session import ReviewSession
from memex_v1.knowledge.facts import review
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.facts.review import Reviewer, ReviewReason
from memex_v1.knowledge.model.confidence import DAY
from memex_v1.knowledge.model.fact import EndKind, FactKind, FactOrigin
from memex_v1.repo.location import locate
from tests.support.sessions import Claude
from tests.support.shop import APP, BROKEN, SHOP

CENTS = "Prices are whole cents."
THRICE, FIVE = "Retry a failed payment 3 times.", "Retry a failed payment 5 times."


@pytest.fixture
def project(world, manager):
    world.start(SHOP | {"pay/card.py": "def charge():\n    return 1\n"})
    return manager.project(locate(world.repo))


def agent(project):
    return FactRecorder(project.view(), "Codex", FactOrigin.AGENT)


def person(project):
    return Reviewer(project.view(), "Ada")


def decide(project, text, **about):
    return agent(project).state(Claim(FactKind.DECISION, text, **about), force=True).id


def doubts(project, days=0):
    view = project.view()
    queue = review.queue(replace(view, now=view.now + days * DAY))
    return [(entry.decision.id, entry.reasons[0]) for entry in queue]


def play(project, *steps, size=(80, 24)):
    """The screen after each step, which is some keys, or something that happens meanwhile."""

    async def run():
        app, screens = ReviewApp(ReviewSession(project, "Ada")), []
        async with app.run_test(size=size) as pilot:
            for step in steps:
                if callable(step):
                    step(app)
                else:
                    await pilot.press(*step)
                await pilot.pause()
                strips = app.screen._compositor.render_strips()
                screens.append("\n".join(strip.text for strip in strips))
        return screens

    return asyncio.run(run())


def test_the_order_is_that_of_the_harm(world, project):
    world.put("cart.py", "def add():\n    pass\n")
    world.run("git add -A && git commit -qm 'Use a list instead of a set for the cart'")
    plain = decide(project, "The cart keeps its order.", module="cart.py")
    changed = decide(project, CENTS, symbol="price")
    gone = decide(project, "Totals leave out the tax.", symbol="total")
    rivals = {decide(project, text, symbol="charge") for text in (THRICE, FIVE)}
    person(project).validate(decide(project, "Adding never fails.", symbol="add"))
    world.put("lib.py", BROKEN)
    world.put("app.py", "")
    first, second, *rest, mined = doubts(project)
    assert {first, second} == {(id, ReviewReason.CONFLICT) for id in rivals}
    assert rest == [
        (gone, ReviewReason.GONE),
        (changed, ReviewReason.CHANGED),
        (plain, ReviewReason.UNVALIDATED),
    ]
    assert mined[1] is ReviewReason.MINED


def test_a_validated_decision_returns_only_for_a_new_reason(world, project):
    id = person(project).validate(decide(project, THRICE, symbol="price")).id
    assert doubts(project, days=138) == []
    assert doubts(project, days=140) == [(id, ReviewReason.STALE)]
    for text, doubt in ((BROKEN, ReviewReason.CHANGED), ("", ReviewReason.GONE)):
        world.put("lib.py", text)
        assert doubts(project) == [(id, doubt)]
        person(project).validate(id)
        assert doubts(project) == []


def test_rivals_that_are_both_validated_are_settled(project):
    old = person(project).validate(decide(project, THRICE, symbol="charge")).id
    new = decide(project, FIVE, symbol="charge")
    assert dict(doubts(project)) == {old: ReviewReason.CONFLICT, new: ReviewReason.CONFLICT}
    for id in (old, new):
        person(project).validate(id)
    assert doubts(project) == []


def test_validate_skip_and_go_back(project):
    first, second = (decide(project, text, symbol="price") for text in (CENTS, "Nothing is free."))
    start, _, end, back = play(project, "", "v", "s", "bb")
    assert "1 of 2" in start and CENTS in start and "1 │ def price(item):" in start
    assert all(key in start for key in ("v Validate", "s Skip", "b Back", "q Quit"))
    assert "1 validated. 1 decision not reviewed." in end
    assert "validated by Ada" in back
    assert project.view().fact(first).validated.author == "Ada"
    assert doubts(project) == [(second, ReviewReason.UNVALIDATED)]


def test_an_edit_supersedes_and_holds_the_agent_that_had_the_old_one(world, project):
    old = decide(project, CENTS, symbol="price", rationale="Floats\tround.")
    claude = Claude(world)
    claude.read("lib.py")
    assert CENTS in (claude.greeting + claude.edit("lib.py", "item.cost", "item.net")).notice
    *_, back = play(project, "e", ["backspace", *" net", "enter"], "b")
    view = project.view()
    new = view.fact(view.fact(old).ending.successor)
    assert (new.text, new.rationale) == ("Prices are whole cents net", "Floats\tround.")
    assert (new.origin, new.validated.author, new.places[0].name) == ("person", "Ada", "price")
    assert f"It replaced: {CENTS}" in back
    answer = claude.edit("lib.py", "item.net", "item.gross")
    assert answer.verdict == "hold" and new.text in answer.notice


def test_an_edit_that_changes_nothing_only_validates(project):
    id = decide(project, CENTS)
    assert "anchored to no code" in play(project, "", "e", ["escape"], "e", ["enter"])[0]
    fact = project.view().fact(id)
    assert fact.validated and not fact.ending


def test_retiring_needs_a_reason_and_settles_the_rival(project):
    kept = person(project).validate(decide(project, THRICE, symbol="charge")).id
    wrong = decide(project, FIVE, symbol="charge")
    start, _, refused, end = play(project, "", "r", ["enter"], [*"void", "enter"])
    assert f"May conflict with: {THRICE}" in start and "needs some words" in refused
    assert "1 retired. None is left." in end
    ending = project.view().fact(wrong).ending
    assert (ending.how, ending.author, ending.reason) == (EndKind.INVALIDATED, "Ada", "void")
    assert doubts(project) == [] and not project.view().fact(kept).ending


def test_someone_ends_it_meanwhile(project):
    ids = [decide(project, text) for text in (CENTS, THRICE, "Nothing is free.")]

    def end(index):
        return lambda _: agent(project).end(ids[index], EndKind.INVALIDATED, "It was wrong.")

    def poll(app):
        app.screen.poll()

    def is_open(app):
        assert isinstance(app.screen, ReviewForm)

    steps = end(0), "v", poll, "ver", end(1), "s", "e", end(2), ["!", "enter"], is_open
    screens = play(project, *steps)
    assert "Invalidated by Codex just now: It was wrong." in screens[3]
    assert "2 of 2" in screens[5]
    assert "already invalidated" in screens[-1] and "Nothing is free.!" in screens[-1]
    assert not any(project.view().fact(id).validated for id in ids)


def test_a_person_vouches_only_for_the_code_that_was_shown(world, project):
    id = decide(project, CENTS, symbol="price")
    play(project, lambda _: world.put("lib.py", BROKEN), "v")
    assert doubts(project) == [(id, ReviewReason.CHANGED)]


def test_every_anchor_is_shown_with_its_change(world, project):
    decide(project, "Both `price` and `total` are in cents, unlike `charge`.")
    world.put("lib.py", BROKEN)
    world.put("app.py", APP.partition("def")[0])
    [screen] = play(project, "")
    assert "- def price(item):" in screen and "1 + def price(item, currency):" in screen
    assert "app.py total  gone" in screen and "- def total(item):" in screen
    assert "Code, in 3 places" in screen and "pay/card.py charge  unchanged" in screen


@pytest.mark.parametrize(
    ("path", "content", "module", "shown"),
    [
        ("pay/bank.py", "", "pay", "bank.py, card.py"),
        ("notes.txt", "line\n" * 300, "notes.txt", "9 │ line"),
        ("empty.py", "", "empty.py", "It is empty."),
        ("key.py", f'TOKEN = "ghp_{"a1" * 15}"\n', "key.py", 'TOKEN = "[hidden]"'),
        (".env", "A=1\n", ".env", "holds secrets"),
        ("logo.png", b"\0\1", "logo.png", "is binary"),
    ],
    ids=["folder", "file", "empty", "token", "secret", "binary"],
)
def test_files_and_folders(world, project, path, content, module, shown):
    world.put(path, content)
    decide(project, CENTS, module=module)
    assert shown in play(project, "", size=(140, 24))[0]


def test_text_stays_text(world, project):
    odd = "[/] [@click=app.quit]a[/] \x1b[2J\u202e\x0c"
    world.put("[b].py", f"x = '{odd}'\n")
    decide(project, f"Keep {odd}.", module="[b].py", rationale=f"{odd}.")
    card, form = play(project, "", "e")
    inert = r"[/] [@click=app.quit]a[/] \x1b[2J\u202e\x0c"
    assert card.count(inert) == 3 and "[b].py" in card and form.count(inert) >= 2
    assert "\x1b" not in card + form


def test_it_refuses_without_a_terminal(project, command):
    decide(project, CENTS)
    assert "needs a terminal" in command("review", code=1)


def test_in_a_real_terminal(world, project):
    id = decide(project, CENTS, symbol="price")
    world.run("git config user.name 'Grace Hopper'")
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    env = os.environ | {"MEMEX_HOME": str(world.home), "TERM": "xterm-256color"}

    def run():
        command = [sys.executable, "-m", "memex_v1", "review"]
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        return subprocess.Popen(command, cwd=world.repo, env=env, **streams)

    def expect(text):
        seen, deadline = b"", time.monotonic() + 60
        while text not in seen:
            assert time.monotonic() < deadline, seen
            seen += os.read(ours, 65_536) if select.select([ours], [], [], 1)[0] else b""

    process = run()
    try:
        expect(CENTS.encode())
        os.write(ours, b"v")
        expect(b"The end of the queue")
        os.write(ours, b"q")
        expect(b"1 validated. None is left.\r\n")
        assert process.wait(60) == 0
        process = run()
        expect(b"No decision needs a review.")
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert project.view().fact(id).validated.author == "Grace Hopper"
