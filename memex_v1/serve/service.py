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

from memex_v1.guard.events import AgentId
from memex_v1.guard.reports.sessions import SessionReader
from memex_v1.hosts.denied_paths import denied_in
from memex_v1.knowledge.answers.packet import ContextPacket, size_of, tokens
from memex_v1.knowledge.background import jobs
from memex_v1.knowledge.projects.manager import ProjectManager, friendly_errors
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.projects.published import PublishedProject
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import OWNER, ApiKey
from memex_v1.knowledge.storage.config import StoreConfig
from memex_v1.knowledge.storage.protocol import Unavailable, Usage
from memex_v1.knowledge.team import sync_loop
from memex_v1.repo.location import locate
from memex_v1.repo.mode import Mode, get_mode
from memex_v1.serve import access
from memex_v1.serve.lull import IdleGate
from memex_v1.serve.redaction import LogWriter, OperatorLog, RedactingSearch
from memex_v1.util.errors import MemexError
from memex_v1.util.threads import run_detached

_PATIENCE = 40.0  # seconds; Codex gives a tool 60
_AT_WORK = 120  # seconds after a call


class QueryRequest(NamedTuple):
    tool: str
    client: str
    repo: str | None = None
    project: str | None = None
    as_of: str | None = None
    known_at: str | None = None
    reads: bool = True  # a write spares nobody a read
    key: ApiKey | None = None  # none for the owner of this machine's state


T = TypeVar("T")
Question = Callable[[ProjectView], ContextPacket]
Finish = Callable[[ContextPacket], ContextPacket]
# Under the project's lock it prepares a last step, which may be slow and is taken without the lock.
PostStep = Callable[[ProjectManager, ProjectView], Finish]


class QueryService:
    def __init__(
        self,
        home: Path,
        folder: Path,
        index_timeout: float = _PATIENCE,
        login: StoreConfig | None = None,
        write_log: LogWriter = lambda _: None,
    ) -> None:
        self.home, self._folder, self._index_timeout, self._login = (
            home,
            folder,
            index_timeout,
            login,
        )
        self.log, self._tell, self._opening = OperatorLog(write_log), write_log, threading.Lock()
        self._manager: ProjectManager | None = None
        self._sessions = SessionReader(home)
        self._stage = ""
        self._asked: dict[str, float] = {}  # when, of the projects that are checked out here
        self._closed, self.lull = threading.Event(), IdleGate()

    @property
    def manager(self) -> ProjectManager:
        """Tried anew for each call, so that an error reaches the agent and ends once mended."""
        with self._opening:
            self._manager = self._manager or ProjectManager(
                self.home, True, self._login, self._tell
            )
            return self._manager

    def close(self) -> None:
        self._closed.set()
        self._sessions.close()
        if self._manager:
            self._manager.close()

    def warm_up(self) -> None:
        """Index while the agent reads its prompt. Any error will come again with a call."""
        threading.Thread(target=self._keep_in_step, daemon=True).start()
        with suppress(MemexError, OSError), friendly_errors(self.home):
            manager, location = self.manager, locate(self._folder)
            if location is None:
                manager.semantic.warm_up()
                return
            known = manager.registry.find(location.main.root)
            if (known is None or known.followed) and get_mode(location) is not Mode.OFF:
                project = manager.project(location)
                self._asked[project.id] = time.monotonic()
                manager.semantic.warm_up(project.id)
                with project.lock:
                    view = project.view(progress=self._note)
                jobs.maintain_daily(project, view)

    def _keep_in_step(self) -> None:
        """With the team, since a client that fires no hooks starts no daemon."""
        while not self._closed.wait(1):
            for id, asked in self._asked.copy().items():
                is_at_work = time.monotonic() - asked < _AT_WORK
                sync_loop.request_sync(
                    self.manager,
                    id,
                    sync_loop.ACTIVE_INTERVAL if is_at_work else sync_loop.IDLE_INTERVAL,
                )

    def seen(self, view: ProjectView, agent: AgentId) -> set[str]:
        checkout = view.code.checkout
        return self._sessions.seen(checkout.root, agent) if checkout else set()

    def visible(self, key: ApiKey) -> list[str]:
        return [*access.stores(self.manager, key)]

    def explained_to(self, key: ApiKey | None) -> AbstractContextManager[None]:
        is_owner = key is None or key is OWNER
        return friendly_errors(self.home) if is_owner else self.log.keeping_failures(self.home)

    async def survey(self, question: Callable[[], ContextPacket], key: ApiKey | None = None) -> str:
        """It needs no repository, and waits for no index."""

        def work() -> str:
            with self.explained_to(key):
                return question().text

        return await anyio.to_thread.run_sync(work)

    async def answer(
        self, request: QueryRequest, question: Question, post_step: PostStep | None = None
    ) -> str:
        """Whichever side takes `turn` decides, so a write is never made after it was given up."""
        turn = threading.Lock()
        work = run_detached(lambda: self._answer(request, question, post_step, turn))
        try:
            await _wait(work, self._index_timeout)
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
        self,
        request: QueryRequest,
        question: Question,
        post_step: PostStep | None,
        turn: threading.Lock,
    ) -> str:
        with self.explained_to(request.key):
            with self._looking(request) as (project, view):
                if not turn.acquire(blocking=False):
                    return ""
                with nullcontext() if request.reads else project.recording():
                    packet = question(view)
                finish = post_step(self.manager, view) if post_step else None
            packet = finish(packet) if finish else packet
            # On a full disk or with the store just gone, the answer still stands.
            with suppress(sqlite3.OperationalError, Unavailable):
                checkout = view.code.checkout
                if not checkout or self.manager.registry.find(checkout.location.main.root):
                    _count(view, request, packet)  # unless it has been purged
        return packet.text

    def consult(self, request: QueryRequest, question: Callable[[ProjectView], T]) -> T:
        """For a route. It waits as long as it takes, and is not counted."""
        with (
            self._looking(request) as (project, view),
            nullcontext() if request.reads else project.recording(),
        ):
            return question(view)

    @contextmanager
    def _looking(
        self, request: QueryRequest
    ) -> Iterator[tuple[Project | PublishedProject, ProjectView]]:
        id, repo = (request.project or "").strip(), (request.repo or "").strip()
        if key := request.key:
            project = access.for_key(self.manager, self._folder, key, id or repo, request.reads)
        else:
            project = access.for_owner(self.manager, self._folder, id, repo)
        with self.lull.broken(), project.lock:
            moment = project.moment(request.as_of, request.known_at)
            if isinstance(project, PublishedProject):
                view = project.view(moment)
            else:
                is_denied = denied_in(project.worktree.root, self._folder)
                self._asked[project.id] = time.monotonic()
                view = project.view(moment, is_denied, self._note)
            if key:
                view.semantic = RedactingSearch(view.semantic, self.log)
            yield project, view
        if isinstance(project, Project) and not request.reads:
            sync_loop.request_sync(self.manager, project.id, pause=0)

    def _note(self, stage: str, done: int, total: int) -> None:
        self._stage = f"{stage.lower()}: {done:,} of {total:,}" if done < total else ""


async def _wait(work: Future[str], seconds: float | None = None) -> None:
    """Outside anyio's common pool, which those who wait for one project would else fill."""
    await anyio.to_thread.run_sync(
        wait, [work], seconds, abandon_on_cancel=seconds is not None, limiter=CapacityLimiter(1)
    )


def _count(view: ProjectView, request: QueryRequest, packet: ContextPacket) -> None:
    paths = {path for item in packet.items if request.reads for path in item.paths}
    drawn_on, answer = tokens(sum(map(view.code.size, paths))), tokens(size_of(packet.text))
    day, saved = date.today().isoformat(), max(drawn_on - answer, 0)
    view.store.add_usage(view.project, Usage(day, *request[:2], 1, answer, saved))
