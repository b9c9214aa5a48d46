"""Twenty clients write through two servers, while one of those and then Neo4j are killed."""

import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

from memex_v1.knowledge.answers import receipts
from memex_v1.knowledge.facts.recording import Claim, FactRecorder
from memex_v1.knowledge.model.fact import FactKind, FactOrigin
from memex_v1.knowledge.model.fact_events import EventType
from memex_v1.knowledge.notes.drafts import NoteDraft
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.protocol import FactFilter, Unavailable
from memex_v1.knowledge.team import membership
from memex_v1.knowledge.team.link import TeamLink
from memex_v1.repo import identity
from memex_v1.repo.location import locate
from tests.neo4j.balancer import Balancer
from tests.support.mcp_client import ids
from tests.support.team_server import RemoteTools, TeamServer

PROJECT = "example.com/acme/shop"
LAPTOPS, AGENTS, WRITES = 16, 4, 5_000
LEAD = 0.1  # of its share, that a client may be ahead of the slowest, so that all meet each kill
STALL = 240  # seconds without an acknowledgement
EVERYTHING = FactFilter(ended=True, limit=2 * WRITES)


class Writer:
    def __init__(self, name, run):
        self.name, self.run, self.acknowledged = name, run, {}  # ids, by text

    @property
    def progress(self):
        return len(self.acknowledged) / self.share

    def work(self):
        chance = random.Random(self.name)
        for number in range(self.share):
            self.run.until(lambda: self.progress <= self.run.progress + LEAD)
            text = " ".join(f"w{chance.randrange(10**6)}" for _ in range(6))
            kind = list(FactKind)[number % len(FactKind)]
            self.acknowledged[text] = ids(self.write(kind, text))[0]
            self.run.moved = time.monotonic()


class Laptop(Writer):
    """A write is acknowledged by its own store, and sent meanwhile by the real exchange."""

    share = 300

    def __init__(self, name, run, key, folder):
        super().__init__(name, run)
        subprocess.run(["git", "init", "-q", folder / "repo"], check=True)
        identity.pin(location := locate(folder / "repo"), PROJECT)
        self.manager = ProjectManager(folder / "state", watch=True)
        self.project = self.manager.project(location)
        link = membership.authenticate(TeamLink.to(run.balancer.url, {}), key, PROJECT)
        self.team = membership.join(self.manager, PROJECT, link, key)

    def write(self, kind, text):
        view = self.project.view()
        with self.project.recording():
            recorder = FactRecorder(view, "an agent", FactOrigin.AGENT)
            if kind is FactKind.NOTE:
                return receipts.store(recorder, NoteDraft(text, type="long_term"), False).text
            claim = Claim(kind, text, severity="low" * (kind is FactKind.PROBLEM))
            return receipts.record(recorder, claim, "", "", False).text

    def sync(self):
        with suppress(Unavailable):
            membership.sync(self.team)
            return True

    def keep_in_step(self):
        while not self.run.is_over.wait(random.uniform(2, 4)):
            self.sync()

    def close(self):
        self.manager.close()


class Agent(Writer):
    """It calls the server's tools, and after any error connects anew and repeats the call."""

    share = 50

    def __init__(self, name, run, key):
        super().__init__(name, run)
        self.key, self.tools, self.repeated = key, None, set()

    def write(self, kind, text):
        return self.run.until(lambda: self._attempt(kind, text), pause=0.3)

    def _attempt(self, kind, text):
        try:
            url = f"{self.run.balancer.url}/mcp?project={PROJECT}"
            self.tools = self.tools or RemoteTools(url, self.key)
            if kind is FactKind.NOTE:
                return self.tools.memory_store(content=text, type="long_term")
            return getattr(self.tools, f"record_{kind}")(text=text)
        except Exception as error:
            self.run.last_error = error
            self.repeated.add(text)
            self.close()

    def close(self):
        tools, self.tools = self.tools, None
        with suppress(Exception):  # it raises again what broke it
            tools and tools.close()


class Run:
    def __init__(self, balancer):
        self.balancer, self.writers, self.jobs, self.last_error = balancer, [], [], None
        self.is_over, self.has_ended, self.moved = threading.Event(), False, time.monotonic()

    @property
    def progress(self):
        return min(writer.progress for writer in self.writers)

    def until(self, condition, pause=0.1):
        while not (result := condition()):
            for job in self.jobs:
                assert not (job.done() and job.exception()), job.result()
            assert not self.has_ended
            assert time.monotonic() < self.moved + STALL, (self.progress, self.last_error)
            time.sleep(pause)
        return result

    def end(self):
        self.is_over.set()
        self.has_ended = True

    def kill(self, victim, progress, servers, failure):
        """While one of `servers` has a write in hand. Returns once a request has failed for it."""
        self.until(lambda: self.progress >= progress)
        self.until(lambda: any(self.balancer.writing[each] for each in servers), pause=0.001)
        before = self.balancer.failed[failure]
        victim.kill()
        assert all(0 < writer.progress < 1 for writer in self.writers)
        self.until(lambda: self.balancer.failed[failure] > before)


def test_no_acknowledged_write_is_lost_or_doubled(neo4j, store, tmp_path):
    with ExitStack() as stack:

        def kept(thing):
            return stack.enter_context(closing(thing))

        one, two = (
            kept(TeamServer(tmp_path / name, environment=neo4j.environment)) for name in "ab"
        )
        run = Run(balancer := kept(Balancer([one, two])))
        laptops = [
            kept(Laptop(name, run, one.key(name), tmp_path / name))
            for name in (f"laptop-{n}" for n in range(LAPTOPS))
        ]
        agents = [kept(Agent(f"agent-{n}", run, one.key(f"agent-{n}"))) for n in range(AGENTS)]
        pool = stack.enter_context(ThreadPoolExecutor(2 * LAPTOPS + AGENTS))
        stack.callback(run.end)
        run.writers = [*laptops, *agents]
        jobs = [each.work for each in run.writers] + [each.keep_in_step for each in laptops]
        run.jobs = list(map(pool.submit, jobs))

        run.kill(one, 0.2, [one], "down")
        run.until(lambda: run.progress >= 0.35)  # on the other server alone
        one.start()
        run.kill(neo4j, 0.55, [one, two], 503)
        neo4j.start()
        before = balancer.written.copy()
        run.until(lambda: run.progress == 1)
        run.is_over.set()
        for job in run.jobs:
            job.result()
        assert all(balancer.written[each] > before[each] for each in (one, two))
        assert balancer.lost["mcp"] and balancer.lost["acts"]
        for laptop in laptops * 2:  # to send the rest, and to get the others'
            run.until(laptop.sync)

        acknowledged = {t: id for each in run.writers for t, id in each.acknowledged.items()}
        assert len(acknowledged) == WRITES
        repeated = {acknowledged[text] for agent in agents for text in agent.repeated}
        all_acts = {act.id for act in store.events(PROJECT)}
        for each in (store, *(laptop.manager.local for laptop in laptops)):
            check(each, acknowledged, repeated)
            assert {act.id for act in each.events(PROJECT)} == all_acts
        assert [laptop.team.waiting() for laptop in laptops] == [0] * LAPTOPS
        assert "Traceback" not in one.output + two.output


def check(store, acknowledged, repeated):
    """To store a note again confirms it, so that is all that a repeated call may have added."""
    facts, acts = store.facts(PROJECT, EVERYTHING), store.events(PROJECT)
    assert sorted((fact.text, fact.id) for fact in facts) == sorted(acknowledged.items())
    stated = Counter(act.fact for act in acts if act.verb == EventType.STATE)
    assert stated == Counter(acknowledged.values())
    assert len({act.id for act in acts}) == len(acts)
    assert {act.fact for act in acts if act.verb != EventType.STATE} <= repeated
