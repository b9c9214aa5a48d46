"""Where a tool call finds its project, waits for the index, and is counted."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple, TypeVar

import anyio
from anyio import CapacityLimiter

from memex_v1.errors import MemexError
from memex_v1.guard.events import AgentId
from memex_v1.guard.witness import Witness
from memex_v1.hosts.closed import denied_in
from memex_v1.knowledge import upkeep
from memex_v1.knowledge.aside import aside
from memex_v1.knowledge.choice import Login
from memex_v1.knowledge.library import Library, explained
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, size_of, tokens
from memex_v1.knowledge.project import Project
from memex_v1.knowledge.published import Published
from memex_v1.knowledge.store import Unavailable, Usage
from memex_v1.knowledge.team import rounds
from memex_v1.knowledge.team.keys import OWNER, Key
from memex_v1.repo.location import locate
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.serve import access
from memex_v1.serve.discretion import DiscreetMeaning, Log, Teller
from memex_v1.serve.lull import Lull

_PATIENCE = 40.0  # seconds; Codex gives a tool 60
_AT_WORK = 120  # seconds after a call


class Request(NamedTuple):
    tool: str
    client: str
    repo: str | None = None
    project: str | None = None
    as_of: str | None = None
    known_at: str | None = None
    reads: bool = True  # a write spares nobody a read
    key: Key | None = None  # none for the owner of this machine's state


T = TypeVar("T")
Question = Callable[[Outlook], ContextPacket]
Finish = Callable[[ContextPacket], ContextPacket]
# Under the project's lock it prepares a last step, which may be slow and is taken without the lock.
Sequel = Callable[[Library, Outlook], Finish]


class Desk:
    def __init__(
        self,
        home: Path,
        folder: Path,
        patience: float = _PATIENCE,
        login: Login | None = None,
        tell: Teller = lambda _: None,
    ) -> None:
        self.home, self._folder, self._patience, self._login = home, folder, patience, login
        self.log, self._tell, self._opening = Log(tell), tell, threading.Lock()
        self._library: Library | None = None
        self._witness = Witness(home)
        self._stage = ""
        self._asked: dict[str, float] = {}  # when, of the projects that are checked out here
        self._closed, self.lull = threading.Event(), Lull()

    @property
    def library(self) -> Library:
        """Tried anew for each call, so that an error reaches the agent and ends once mended."""
        with self._opening:
            self._library = self._library or Library(self.home, True, self._login, self._tell)
            return self._library

    def close(self) -> None:
        self._closed.set()
        self._witness.close()
        if self._library:
            self._library.close()

    def warm_up(self) -> None:
        """Index while the agent reads its prompt. Any error will come again with a call."""
        threading.Thread(target=self._keep_in_step, daemon=True).start()
        with suppress(MemexError, OSError), explained(self.home):
            library, location = self.library, locate(self._folder)
            if location is None:
                library.meaning.warm_up()
                return
            known = library.registry.find(location.main.root)
            if (known is None or known.followed) and get_mode(location) is not Mode.OFF:
                project = library.project(location)
                self._asked[project.id] = time.monotonic()
                library.meaning.warm_up(project.id)
                with project.lock:
                    outlook = project.outlook(progress=self._note)
                upkeep.stand_in(project, outlook)

    def _keep_in_step(self) -> None:
        """With the team, since a client that fires no hooks starts no daemon."""
        while not self._closed.wait(1):
            for id, asked in self._asked.copy().items():
                is_at_work = time.monotonic() - asked < _AT_WORK
                rounds.nudge(self.library, id, rounds.AT_WORK if is_at_work else rounds.IDLE)

    def seen(self, outlook: Outlook, agent: AgentId) -> set[str]:
        checkout = outlook.code.checkout
        return self._witness.seen(checkout.root, agent) if checkout else set()

    def visible(self, key: Key) -> list[str]:
        return [*access.stores(self.library, key)]

    def explained_to(self, key: Key | None) -> AbstractContextManager[None]:
        is_owner = key is None or key is OWNER
        return explained(self.home) if is_owner else self.log.keeping_failures(self.home)

    async def survey(self, question: Callable[[], ContextPacket], key: Key | None = None) -> str:
        """It needs no repository, and waits for no index."""

        def work() -> str:
            with self.explained_to(key):
                return question().text

        return await anyio.to_thread.run_sync(work)

    async def answer(
        self, request: Request, question: Question, sequel: Sequel | None = None
    ) -> str:
        """Whichever side takes `turn` decides, so a write is never made after it was given up."""
        turn = threading.Lock()
        work = aside(lambda: self._answer(request, question, sequel, turn))
        try:
            await _wait(work, self._patience)
        finally:
            is_given_up = not work.done() and turn.acquire(blocking=False)
        if is_given_up:
            raise MemexError(
                f"The graph is still being built ({self._stage or 'in another process'}), and "
                "nothing was done. The work goes on: call again in a minute."
            )
        if not work.done():
            await _wait(work)
        return work.result()

    def _answer(
        self, request: Request, question: Question, sequel: Sequel | None, turn: threading.Lock
    ) -> str:
        with self.explained_to(request.key):
            with self._looking(request) as (project, outlook):
                if not turn.acquire(blocking=False):
                    return ""
                with nullcontext() if request.reads else project.recording():
                    packet = question(outlook)
                finish = sequel(self.library, outlook) if sequel else None
            packet = finish(packet) if finish else packet
            # On a full disk or with the store just gone, the answer still stands.
            with suppress(sqlite3.OperationalError, Unavailable):
                checkout = outlook.code.checkout
                if not checkout or self.library.registry.find(checkout.location.main.root):
                    _count(outlook, request, packet)  # unless it has been purged
        return packet.text

    def consult(self, request: Request, question: Callable[[Outlook], T]) -> T:
        """For a route. It waits as long as it takes, and is not counted."""
        with (
            self._looking(request) as (project, outlook),
            nullcontext() if request.reads else project.recording(),
        ):
            return question(outlook)

    @contextmanager
    def _looking(self, request: Request) -> Iterator[tuple[Project | Published, Outlook]]:
        id, repo = (request.project or "").strip(), (request.repo or "").strip()
        if key := request.key:
            project = access.for_key(self.library, self._folder, key, id or repo, request.reads)
        else:
            project = access.for_owner(self.library, self._folder, id, repo)
        with self.lull.broken(), project.lock:
            moment = project.moment(request.as_of, request.known_at)
            if isinstance(project, Published):
                outlook = project.outlook(moment)
            else:
                is_denied = denied_in(project.worktree.root, self._folder)
                self._asked[project.id] = time.monotonic()
                outlook = project.outlook(moment, is_denied, self._note)
            if key:
                outlook.meaning = DiscreetMeaning(outlook.meaning, self.log)
            yield project, outlook
        if isinstance(project, Project) and not request.reads:
            rounds.nudge(self.library, project.id, pause=0)

    def _note(self, stage: str, done: int, total: int) -> None:
        self._stage = f"{stage.lower()}: {done:,} of {total:,}" if done < total else ""


async def _wait(work: Future[str], seconds: float | None = None) -> None:
    """Outside anyio's common pool, which those who wait for one project would else fill."""
    await anyio.to_thread.run_sync(
        wait, [work], seconds, abandon_on_cancel=seconds is not None, limiter=CapacityLimiter(1)
    )


def _count(outlook: Outlook, request: Request, packet: ContextPacket) -> None:
    paths = {path for item in packet.items if request.reads for path in item.paths}
    drawn_on, answer = tokens(sum(map(outlook.code.size, paths))), tokens(size_of(packet.text))
    day, saved = date.today().isoformat(), max(drawn_on - answer, 0)
    outlook.store.add_usage(outlook.project, Usage(day, *request[:2], 1, answer, saved))
