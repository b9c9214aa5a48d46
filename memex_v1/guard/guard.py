"""The guard's entry point: one hook's events go in, and one reply comes out."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from memex_v1.guard import schema
from memex_v1.guard.events import Event, HookRequest, Reply
from memex_v1.guard.handlers import prefetch
from memex_v1.guard.handlers.dispatch import EVER, handle_events
from memex_v1.guard.handlers.fact_reader import FactReader
from memex_v1.guard.handlers.hook import Hook
from memex_v1.guard.session.agent import Agent
from memex_v1.guard.session.paths import OpenWorktrees, PathResolver
from memex_v1.guard.session.store import AgentStore
from memex_v1.repo.content import ContentStore
from memex_v1.repo.database import Database, is_corruption, was_set_aside
from memex_v1.repo.mode import Mode
from memex_v1.util.errors import MemexError

_COLLECT_SECONDS = 3600
_LOCK_TIMEOUT = 120  # so that a hook that never ends cannot tie up a thread for each that follows


class Guard:
    """Handles hooks from any thread: one agent's in turn, and different agents' side by side."""

    def __init__(self, home: Path, report: Callable[[str], None]) -> None:
        self._report = report
        self._database = Database(home / schema.FILE, schema.MIGRATIONS)
        content = ContentStore(self._database)
        self._store = AgentStore(self._database, content)
        self._worktrees = OpenWorktrees(self._database, content)
        self._idle, self._fact_reader = prefetch.IdleQueue(), FactReader(home)
        self._active: set[Path] = set()
        self._has_lost_agents = was_set_aside(self._database.path)
        self._collect_at = time.time() + 60

    def handle(self, request: HookRequest, events: Iterable[Event], is_new: bool = False) -> Reply:
        """Handle one hook. `is_new` says that the agent has no past, so none has been lost.

        `events` is drawn from under the agent's lock, so it may keep state for the agent.
        """
        paths = PathResolver(self._worktrees, request.cwd)
        if paths.origin and paths.mode(paths.origin) is Mode.OFF:
            return Reply()
        agent = self._store.agent(request.agent)
        with _locked(agent):
            if not self._store.load(agent, paths.at) and self._has_lost_agents and not is_new:
                agent.missed_since = EVER
            hook = Hook(request, agent, paths, self._store, self._fact_reader)
            try:
                handle_events(hook, events, is_new)
                if not hook.is_late:
                    self._save(hook)
            except BaseException:
                self._save(hook)
                raise
            if hook.is_late:  # if only through saving
                _postpone(hook)
                self._save(hook)
            if (home := paths.home) and (snapshot := agent.snapshots.get(str(home.root))):
                self._idle.add((home, snapshot.start), prefetch.index_changes(home, snapshot))
                self._idle.add(home, prefetch.watch_siblings(paths, home))
                self._active.add(home.root)
            for worktree, path in hook.recorder.touched:
                task = prefetch.outline_file(worktree, agent.snapshot(worktree), path)
                self._idle.add((worktree, path), task)
        return hook.reply.build()

    def _save(self, hook: Hook) -> None:
        try:
            self._store.save(hook.agent, hook.log_entries)
            hook.log_entries.clear()
        except sqlite3.DatabaseError as error:
            if is_corruption(error):
                raise
            problem = (
                f"{self._database.path} cannot be written ({error}). Edits are still guarded, but "
                "a restart of the daemon would forget recent reads. Free some space there."
            )
            if problem not in hook.agent.warned:
                self._report(problem)
            hook.reply.warn(problem)

    def idle(self, is_quiet: Callable[[], bool]) -> bool:
        """Do background work while `is_quiet`: a request would wait for the GIL at every step.

        Return whether to come back soon, even if no hook fires.
        """
        while is_quiet() and self._idle.step():
            pass
        if time.time() > self._collect_at:
            self._collect_at = time.time() + _COLLECT_SECONDS
            self._store.collect(time.time(), self._worktrees.keep_views())
            self._store.purge_pending_copies(costly_too=False)
        return self._store.backups.late_saves.look()

    def take_active(self) -> set[Path]:
        """Return the worktrees that have had hooks since the last call, if there is any graph."""
        active, self._active = self._active, set()
        return active.copy() if self._fact_reader.exists else set()

    def close(self) -> None:
        self._fact_reader.close()
        self._idle.clear()
        self._store.purge_pending_copies(costly_too=True)
        self._worktrees.close()
        self._database.close()


@contextmanager
def _locked(agent: Agent) -> Iterator[None]:
    if not agent.lock.acquire(timeout=_LOCK_TIMEOUT):
        raise MemexError("an earlier hook of this agent has not ended. Run `memex v1 stop`.")
    try:
        yield
    finally:
        agent.lock.release()


def _postpone(hook: Hook) -> None:
    """Keep the reply for the agent's next hook. The log must not count a hold that held nothing."""
    if hook.reply.is_hold:
        hook.log_entries[:] = [
            replace(entry, verdict="advise", notice=hook.reply.as_advice(entry.notice))
            if entry.verdict == "hold"
            else entry
            for entry in hook.log_entries
        ]
    hook.reply.postpone()
