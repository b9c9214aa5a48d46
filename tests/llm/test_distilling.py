import json
import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import Timeout

from memex_v1.daemon.worker import Worker
from memex_v1.hosts.denied_paths import denied_in
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.llm import distiller
from memex_v1.knowledge.llm.background import BackgroundDistiller
from memex_v1.knowledge.llm.commit_prompt import is_trivial
from memex_v1.knowledge.llm.consent import Consents
from memex_v1.knowledge.model.fact import EndKind, FactKind, FactOrigin
from memex_v1.repo.history import LoggedCommit
from tests.llm.mock import REFUSAL, Raw

CENTS = "Money is held in whole cents."
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


def later(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


def test_commits_go_in_batches_once_and_become_anchored_facts(shop, mock):
    shop.commit("Add prices", {"lib.py": "def price():\n    return 100\n"}, says=[CENTS])
    for number in range(9):
        shop.commit(f"Add part {number}")
    shop.commit("Bump requests from 2.1 to 2.2")
    shop.opt_in()
    assert shop.distil() == shop.distil() == 0
    assert [len(request.data) for request in mock.requests] == [8, 2]
    assert mock.requests[0].data[0]["diffs"] == {"lib.py": "+ def price():\n+     return 100"}
    [fact] = shop.facts()
    assert (fact.text, fact.rationale, fact.places) == (
        CENTS,
        "It is safer.",
        [("lib.py", "price")],
    )
    assert fact.source.startswith(mock.requests[0].data[0]["commit"]) and not fact.is_trusted


def test_the_backlog_is_bounded_and_new_commits_are_not(shop, mock, monkeypatch):
    monkeypatch.setattr(distiller, "BACKLOG", 2)
    for name in "abcd":
        shop.commit(f"Add {name}")
    shop.opt_in()
    for name in "efg":
        shop.commit(f"Add {name}")
    shop.opt_in()  # as with a new key
    shop.distil()
    assert mock.requests[0].subjects == [f"Add {name}" for name in "cdefg"]


@pytest.mark.parametrize(
    ("subject", "paths", "trivial"),
    [
        ("Fix typo", ["a.py"], True),
        ("docs: fix a typo in the guide", ["a.md"], True),
        ("chore(deps): update pytest", ["pyproject.toml"], True),
        ("fixup! Add prices", ["a.py"], True),
        ("Release 1.2.0", ["a.py"], True),
        ("Refresh", ["uv.lock"], True),
        ("Rotate", [".env"], True),
        ("Join the two", [], True),
        ("Fix formatting of negative prices", ["a.py"], False),
        ("Wipe sessions on logout", ["a.py"], False),
        ("Merge carts on login", ["a.py"], False),
    ],
)
def test_what_is_trivial(subject, paths, trivial):
    commit = LoggedCommit("0" * 40, 0, 0, [], "Teammate", subject, "", paths)
    assert is_trivial(commit, lambda _: False) is trivial


def test_secrets_and_closed_files_are_not_sent(shop, mock, world):
    shop.commit("wip", {"old.py": "plan = 'moved away'\n"})
    world.run("git rm -q old.py")
    shop.commit(
        f"Add settings\n\nThe token is {TOKEN}.",
        {
            ".memex/config.toml": 'exclude = ["priv*/"]\n',
            ".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(./leg*/**)"]}}),
            ".env": "COLOUR=in the secret file\n",
            "private/old.py": "plan = 'moved away'\n",
            "legal/terms.py": "text = 'denied to the host'\n",
            "settings.py": f"TOKEN = '{TOKEN}'\nRETRIES = 3\n",
            "logo.png": b"\x89PNG\0\0\xff",
        },
    )
    world.put("settings.py", "uncommitted = 1\n")
    shop.opt_in()
    shop.distil()
    assert "RETRIES = 3" in mock.sent and "[hidden]" in mock.sent
    withheld = TOKEN, "hidden_", ".env", "secret file", "private/", "moved away", "legal/", "denied"
    assert [text for text in (*withheld, "uncommitted", "Teammate") if text in mock.sent] == []


def test_nothing_is_sent_while_the_exclusions_cannot_be_read(shop, mock):
    shop.commit("Add plans", {"private/a.py": "a = 1\n", ".memex/config.toml": "exclude = [oops"})
    shop.opt_in()
    assert shop.distil() == 1 and not mock.requests


def test_a_huge_commit_is_cut(shop, mock):
    files = {f"p/m{n}.py": "".join(f"v{i} = {i}\n" for i in range(200)) for n in range(60)}
    shop.commit("Add all\n\n" + "Words. " * 5000, files)
    shop.opt_in()
    shop.distil()
    assert len(mock.sent) < 14_000 and mock.requests[0].data[0]["files_changed"] == 60


def test_the_answer_is_not_trusted(shop, mock):
    said = [f"Log in with {TOKEN}\n\x1b[2J\u202e always.", "short", "Long " * 900, "One too many."]
    shop.commit("Add login", says=said)
    foreign = {"commit": "f" * 12, "text": "Of a commit that was not sent.", "rationale": ""}
    mock.answer = lambda _: {"decisions": [foreign]}
    shop.opt_in()
    assert shop.distil() == 1
    mock.answer = lambda request: {"decisions": [foreign, *mock.usual(request)["decisions"]]}
    assert shop.distil() == 0
    login, long = shop.decisions()
    assert login == "Log in with [hidden] [2J always." and len(long) <= 300


def test_what_is_known_or_was_retired_is_not_said_again(shop, mock):
    recorder = FactRecorder(shop.view(), "Ann", FactOrigin.PERSON)
    recorder.state(Claim(FactKind.DECISION, CENTS))
    recorder.state(Claim(FactKind.DECISION, "Retry failed payments."))
    wrong = recorder.state(Claim(FactKind.DECISION, "Orders are kept for ever."))
    recorder.end(wrong.id, EndKind.INVALIDATED, "The law forbids it.")
    subject = "Use Redis instead of memcached for sessions"
    shop.commit(subject, says=["Sessions live in Redis rather than in memcached."])
    shop.commit("Add a", says=[CENTS, "Orders are kept for ever.", "Never retry failed payments."])
    shop.commit("Add b", says=["Failed payments: never retry."])
    shop.opt_in()
    shop.distil()
    assert mock.requests[0].data[0]["already_recorded"] == [subject]
    assert shop.decisions() == ["Never retry failed payments."]


def test_a_failure_loses_nothing_and_backs_off(shop, mock, monkeypatch):
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    for answer, pause in [
        (Raw(500), 60),
        (Raw(401), 240),
        (Raw(429, "", [("Retry-After", "5000")]), 5000),
    ]:
        mock.answer, mock.requests = lambda _, answer=answer: answer, []
        assert shop.run_due() == shop.run_due() == pytest.approx(time.time() + pause, abs=25)
        assert len(mock.requests) == 1
        later(monkeypatch, pause)
    mock.answer = mock.usual
    assert shop.run_due() == math.inf and shop.decisions() == [CENTS]


def test_a_run_of_commits_shares_a_request(shop, mock, monkeypatch):
    shop.opt_in()
    for name in "abc":
        shop.commit(f"Add {name}")
        shop.run_due()
    later(monkeypatch, 120)
    shop.run_due()
    assert [request.subjects for request in mock.requests] == [["Add a"], ["Add b", "Add c"]]


def test_a_commit_that_spoils_its_batch_ends_up_alone(shop, mock):
    for subject in ("Add poison", "Add a", "Add b"):
        shop.commit(subject, says=[CENTS] * (subject == "Add b"))
    mock.answer = lambda request: REFUSAL if "poison" in request.text else mock.usual(request)
    shop.opt_in()
    assert shop.distil() == 1 and shop.decisions() == [CENTS]
    shop.commit("Add c")
    with shop.distiller() as distiller:
        assert [entry.failures > 0 for entry in distiller.waiting().values()] == [False, True]


def test_a_fault_of_our_own_blocks_no_later_commit(shop, mock, monkeypatch):
    shop.commit("Add a", says=[CENTS])
    shop.opt_in()
    with monkeypatch.context() as broken, pytest.raises(TypeError):
        broken.setattr(distiller.decisions, "question", None)
        shop.run_due()
    shop.commit("Add b")
    later(monkeypatch, 60)
    shop.run_due()
    assert [request.subjects for request in mock.requests] == [["Add b"]]


def test_facts_follow_their_commits_through_branches_and_rebases(shop, mock, world):
    def after(command):
        world.run(command)
        shop.run_due()
        return shop.decisions()

    world.run("git checkout -qb topic")
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    assert after("true") == [CENTS]
    assert after("git checkout -q main") == []
    assert after("git checkout -q topic") == [CENTS]
    assert after("git checkout -q main && git commit -qm wip --allow-empty") == []
    assert after("git rebase -q main topic") == [CENTS]
    Consents(world.home, shop.manager.registry).delete(shop.id)
    assert after("git checkout -q main") == []  # by an id that the fact does not name
    assert after("git merge -q topic") == [CENTS]
    FactRecorder(shop.view(), "Ann", FactOrigin.PERSON).end(
        shop.facts()[0].id, EndKind.INVALIDATED, "No."
    )
    assert after("git reset -q --hard HEAD~") == after("git merge -q topic") == []
    assert len(mock.requests) == 1


def test_a_reworded_commit_brings_its_fact_back(shop, mock, world):
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    shop.distil()
    world.run("git commit -q --amend -m 'Add prices' -m 'With a body.'")
    assert shop.decisions() == []
    shop.distil()
    assert shop.decisions() == [CENTS]


@pytest.mark.parametrize("meanwhile", ["reset", "purge"])
def test_what_happens_while_the_model_thinks(shop, mock, world, meanwhile):
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    mock.released.clear()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(shop.distil)
        try:
            assert mock.arrived.wait(120)
            with pytest.raises(Timeout):
                shop.run_due()
            if meanwhile == "purge":
                shop.manager.purge(shop.id)
            else:
                world.run("git reset -q --hard HEAD~")
                shop.view()
        finally:
            mock.released.set()
        assert first.result() == 0
    assert shop.manager.local.projects() == [shop.id] * (meanwhile != "purge")
    assert shop.decisions() == [] and len(mock.requests) == 1


def test_the_worker_goes_on_while_the_model_thinks(shop, mock, world):
    shop.commit("Add prices", says=[CENTS])
    shop.opt_in()
    mock.released.clear()
    worker, store = Worker(world.home), shop.manager.local
    worker._refresh(world.repo)
    assert mock.arrived.wait(120)
    shop.commit("wip")
    worker._refresh(world.repo)
    assert store.steps(shop.id)[-1].commit == world.run("git rev-parse HEAD").strip()
    mock.released.set()
    worker._distiller._threads[shop.id].join()
    worker._manager.close()
    assert shop.decisions() == [CENTS]


def test_the_steward_works_only_when_there_is_cause(shop, mock, world):
    def looks():
        for count in range(9):
            if (thread := background.start_if_due(shop.manager, shop.id, shop.location)) is None:
                return count
            thread.join()
        pytest.fail("it never rests")

    told = []
    background = BackgroundDistiller(denied_in, lambda _, error: told.append(str(error)))
    shop.commit("Add prices", says=[CENTS])
    assert looks() == 0
    shop.opt_in()
    mock.answer = lambda _: Raw(401)
    assert looks() and len(told) == 1 and "rejected the key" in told[0]
    shop.opt_in()
    mock.answer = mock.usual
    assert looks() and shop.decisions() == [CENTS]
    for command in ("git tag tip && git reset -q --hard HEAD~", "git reset -q --hard tip"):
        world.run(command)
        shop.view()
    assert looks() and shop.decisions() == [CENTS] and len(mock.requests) == 2
