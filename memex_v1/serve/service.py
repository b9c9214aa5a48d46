"""Answer a question about a project: find the project, wait for its index, count the call."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from datetime import date
from functools import partial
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
from memex_v1.serve.redaction import LogWriter, OperatorLog, RedactingSearch
from memex_v1.util.errors import MemexError
from memex_v1.util.threads import run_detached

_INDEX_TIMEOUT = 40.0  # seconds; Codex gives a tool 60
_ACTIVE_SECONDS = 120  # after a call
_QUIET_SECONDS, _IDLE_TIMEOUT = 0.1, 2.0


class QueryRequest(NamedTuple):
    tool: str
    client: str
    repo: str | None = None
    project: str | None = None
    as_of: str | None = None
    known_at: str | None = None
    reads: bool = True  # False for a write
    key: ApiKey | None = None  # none for the owner of this machine's state


T = TypeVar("T")
Question = Callable[[ProjectView], ContextPacket]
Finish = Callable[[ContextPacket], ContextPacket]
# Runs under the project's lock, and returns a slow last step that runs without it.
PostStep = Callable[[ProjectManager, ProjectView], Finish]


class IdleGate:
    """Makes background work wait for a gap between calls, which share its interpreter."""

    def __init__(self) -> None:
        self._calls: set[object] = set()
        self._idle_at = 0.0

    @contextmanager
    def busy(self) -> Iterator[None]:
        self._calls.add(call := object())
        try:
            yield
        finally:
            self._idle_at = time.monotonic() + _QUIET_SECONDS
            self._calls.remove(call)

    def wait(self) -> None:
        """Wait for a gap, but only briefly: a server that is never idle must still do its work."""
        deadline = time.monotonic() + _IDLE_TIMEOUT
        while time.monotonic() < deadline and (self._calls or time.monotonic() < self._idle_at):
            time.sleep(_QUIET_SECONDS)


class QueryService:
    """The projects of one state folder, for any number of callers. `folder` is the default."""

    def __init__(
        self,
        home: Path,
        folder: Path,
        index_timeout: float = _INDEX_TIMEOUT,
        store_config: StoreConfig | None = None,
        write_log: LogWriter = lambda _: None,
    ) -> None:
        self.home, self._folder, self._index_timeout = home, folder, index_timeout
        self._open_manager = partial(ProjectManager, home, True, store_config, write_log)
        self.log, self._opening = OperatorLog(write_log), threading.Lock()
        self._manager: ProjectManager | None = None
        self._sessions = SessionReader(home)
        self._stage = ""
        self._last_call: dict[str, float] = {}  # by project, for those checked out here
        self._closed, self.idle_gate = threading.Event(), IdleGate()

    @property
    def manager(self) -> ProjectManager:
        """Open the projects on first use. An error reaches the agent, and the next call retries."""
        with self._opening:
            self._manager = self._manager or self._open_manager()
            return self._manager

    def close(self) -> None:
        self._closed.set()
        self._sessions.close()
        if self._manager:
            self._manager.close()

    def warm_up(self) -> None:
        """Index while the agent reads its prompt. Any error will come again with a call."""
        threading.Thread(target=self._sync_forever, daemon=True).start()
        with suppress(MemexError, OSError), friendly_errors(self.home):
            manager, location = self.manager, locate(self._folder)
            if location is None:
                manager.semantic.warm_up()
                return
            known = manager.registry.find(location.main.root)
            if (known is None or known.followed) and get_mode(location) is not Mode.OFF:
                project = manager.project(location)
                self._last_call[project.id] = time.monotonic()
                manager.semantic.warm_up(project.id)
                with project.lock:
                    view = project.view(progress=self._set_stage)
                jobs.maintain_daily(project, view)

    def _sync_forever(self) -> None:
        """Sync with the team, since a client that fires no hooks starts no daemon to do it."""
        while not self._closed.wait(1):
            for id, asked in self._last_call.copy().items():
                is_active = time.monotonic() - asked < _ACTIVE_SECONDS
                pause = sync_loop.ACTIVE_INTERVAL if is_active else sync_loop.IDLE_INTERVAL
                sync_loop.request_sync(self.manager, id, pause)

    def seen_paths(self, view: ProjectView, agent: AgentId) -> set[str]:
        checkout = view.code.checkout
        return self._sessions.seen(checkout.root, agent) if checkout else set()

    def visible_projects(self, key: ApiKey) -> list[str]:
        return [*access.stores(self.manager, key)]

    def errors_for(self, key: ApiKey | None) -> AbstractContextManager[None]:
        """Word the block's errors for a caller. Only the owner hears of the server's own."""
        is_owner = key is None or key is OWNER
        return friendly_errors(self.home) if is_owner else self.log.redacting(self.home)

    async def answer_without_index(self, question: Callable[[], T], key: ApiKey | None = None) -> T:
        """Run, in a thread, a question that needs no project's view."""

        def work() -> T:
            with self.errors_for(key):
                return question()

        return await anyio.to_thread.run_sync(work)

    async def answer(
        self, request: QueryRequest, question: Question, post_step: PostStep | None = None
    ) -> str:
        """Answer a tool call, or raise MemexError if the index is not ready in time.

        The work and the timeout race for `claim`, so a write is never made after it was given up.
        """
        claim = threading.Lock()
        work = run_detached(lambda: self._answer(request, question, post_step, claim))
        try:
            await _wait(work, self._index_timeout)
        finally:
            is_given_up = not work.done() and claim.acquire(blocking=False)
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
        claim: threading.Lock,
    ) -> str:
        with self.errors_for(request.key):
            with self._open_view(request) as (project, view):
                if not claim.acquire(blocking=False):
                    return ""
                with nullcontext() if request.reads else project.recording():
                    packet = question(view)
                finish = post_step(self.manager, view) if post_step else None
            packet = finish(packet) if finish else packet
            # On a full disk or with the store just gone, the answer still stands.
            with suppress(sqlite3.OperationalError, Unavailable):
                checkout = view.code.checkout
                if not checkout or self.manager.registry.find(checkout.location.main.root):
                    _record_usage(view, request, packet)  # unless it has been purged
        return packet.text

    def query(self, request: QueryRequest, question: Callable[[ProjectView], T]) -> T:
        """Answer an HTTP route. This blocks for as long as it takes, and is not counted."""
        with (
            self._open_view(request) as (project, view),
            nullcontext() if request.reads else project.recording(),
        ):
            return question(view)

    @contextmanager
    def _open_view(self, request: QueryRequest) -> Iterator[tuple[access.AnyProject, ProjectView]]:
        id, repo = (request.project or "").strip(), (request.repo or "").strip()
        if key := request.key:
            project = access.for_key(self.manager, self._folder, key, id or repo, request.reads)
        else:
            project = access.for_owner(self.manager, self._folder, id, repo)
        with self.idle_gate.busy(), project.lock:
            moment = project.moment(request.as_of, request.known_at)
            if isinstance(project, PublishedProject):
                view = project.view(moment)
            else:
                is_denied = denied_in(project.worktree.root, self._folder)
                self._last_call[project.id] = time.monotonic()
                view = project.view(moment, is_denied, self._set_stage)
            if key:
                view.semantic = RedactingSearch(view.semantic, self.log)
            yield project, view
        if isinstance(project, Project) and not request.reads:
            sync_loop.request_sync(self.manager, project.id, pause=0)

    def _set_stage(self, stage: str, done: int, total: int) -> None:
        self._stage = f"{stage.lower()}: {done:,} of {total:,}" if done < total else ""


async def _wait(work: Future[str], seconds: float | None = None) -> None:
    """Wait outside anyio's common thread pool, which the callers of one project could fill."""
    await anyio.to_thread.run_sync(
        wait, [work], seconds, abandon_on_cancel=seconds is not None, limiter=CapacityLimiter(1)
    )


def _record_usage(view: ProjectView, request: QueryRequest, packet: ContextPacket) -> None:
    paths = {path for item in packet.items if request.reads for path in item.paths}
    source, answer = tokens(sum(map(view.code.size, paths))), tokens(size_of(packet.text))
    day, saved = date.today().isoformat(), max(source - answer, 0)
    view.store.add_usage(view.project, Usage(day, request.tool, request.client, 1, answer, saved))
