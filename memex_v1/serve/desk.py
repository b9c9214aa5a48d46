"""Where a tool call finds its project, waits for the index, and is counted."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import date
from pathlib import Path
from typing import NamedTuple

import anyio

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.guard.events import AgentId
from memex_v1.guard.witness import Witness
from memex_v1.hosts.closed import denied_in
from memex_v1.knowledge import upkeep
from memex_v1.knowledge.library import Library, explained
from memex_v1.knowledge.moments import moment_of
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, size_of, tokens
from memex_v1.knowledge.store import Usage
from memex_v1.repo.location import Location, locate
from memex_v1.repo.mode import Mode, get_mode

_PATIENCE = 40.0  # seconds; Codex gives a tool 60


class Request(NamedTuple):
    tool: str
    client: str
    repo: str | None = None
    project: str | None = None
    as_of: str | None = None
    known_at: str | None = None
    reads: bool = True  # a write spares nobody a read


Question = Callable[[Outlook], ContextPacket]
Finish = Callable[[ContextPacket], ContextPacket]
# Under the project's lock it prepares a last step, which may be slow and is taken without the lock.
Sequel = Callable[[Library, Outlook], Finish]


class Desk:
    def __init__(self, home: Path, folder: Path, patience: float = _PATIENCE) -> None:
        self._home, self._folder, self._patience = home, folder, patience
        self._opening = threading.Lock()
        self._library: Library | None = None
        self._witness = Witness(home)
        self._stage = ""

    def _open(self) -> Library:
        """Tried anew for each call, so that an error reaches the agent and ends once mended."""
        with self._opening:
            self._library = self._library or Library(self._home, watch=True)
            return self._library

    def close(self) -> None:
        self._witness.close()
        if self._library:
            self._library.close()

    def warm_up(self) -> None:
        """Index while the agent reads its prompt. Any error will come again with a call."""
        with suppress(MemexError, OSError), explained(self._home):
            library = self._open()
            location = self._location(library, Request("", ""))
            known = library.registry.find(location.main.root)
            if (known is None or known.followed) and get_mode(location) is not Mode.OFF:
                project = library.project(location)
                library.meaning.warm_up(project.id)
                with project.lock:
                    outlook = project.outlook(progress=self._note)
                upkeep.stand_in(project, outlook)

    def seen(self, outlook: Outlook, agent: AgentId) -> set[str]:
        return self._witness.seen(outlook.code.worktree.root, agent)

    async def survey(self, question: Callable[[Library], ContextPacket]) -> str:
        """It needs no repository, and waits for no index."""

        def work() -> str:
            with explained(self._home):
                return question(self._open()).text

        return await anyio.to_thread.run_sync(work)

    async def answer(
        self, request: Request, question: Question, sequel: Sequel | None = None
    ) -> str:
        """Whichever side takes `turn` decides, so a write is never made after it was given up."""
        turn, done = threading.Lock(), threading.Event()
        result: list[str | Exception] = []

        def work() -> None:
            try:
                result.append(self._answer(request, question, sequel, turn))
            except Exception as error:
                result.append(error)
            done.set()

        threading.Thread(target=work, daemon=True).start()
        try:
            await anyio.to_thread.run_sync(done.wait, self._patience, abandon_on_cancel=True)
        finally:
            is_given_up = not done.is_set() and turn.acquire(blocking=False)
        if is_given_up:
            raise MemexError(
                f"The graph is still being built ({self._stage or 'in another process'}), and "
                "nothing was done. The work goes on: call again in a minute."
            )
        if not done.is_set():
            await anyio.to_thread.run_sync(done.wait)
        if isinstance(result[0], Exception):
            raise result[0]
        return result[0]

    def _answer(
        self, request: Request, question: Question, sequel: Sequel | None, turn: threading.Lock
    ) -> str:
        with explained(self._home):
            library = self._open()
            project = library.project(self._location(library, request))
            with project.lock:
                moment = moment_of(project.worktree.git, request.as_of, request.known_at)
                is_denied = denied_in(project.worktree.root, self._folder)
                outlook = project.outlook(moment, is_denied, self._note)
                if not turn.acquire(blocking=False):
                    return ""
                with nullcontext() if request.reads else project.recording():
                    packet = question(outlook)
                finish = sequel(library, outlook) if sequel else None
            packet = finish(packet) if finish else packet
            with suppress(sqlite3.OperationalError):  # on a full disk, the answer still stands
                if library.registry.find(project.worktree.location.main.root):  # else it is purged
                    _count(outlook, request, packet)
        return packet.text

    def _location(self, library: Library, request: Request) -> Location:
        id, repo = (request.project or "").strip(), (request.repo or "").strip()
        if os.path.isabs(id) and os.path.isdir(id):  # for the tools that have no `repo`
            id, repo = "", id
        folder = self._folder / os.path.expanduser(repo)
        location = locate(folder) if os.path.exists(folder) else None
        if id:
            return library.location_of(id, near=location)
        if location is None:
            raise MemexError(
                f"{quoting.name(str(folder))} is in no git repository. Give `project` the whole "
                "path of one."
            )
        return location

    def _note(self, stage: str, done: int, total: int) -> None:
        self._stage = f"{stage.lower()}: {done:,} of {total:,}" if done < total else ""


def _count(outlook: Outlook, request: Request, packet: ContextPacket) -> None:
    paths = {path for item in packet.items if request.reads for path in item.paths}
    stamps = filter(None, map(outlook.code.worktree.disk.stamp, paths))
    drawn_on, answer = tokens(sum(stamp[0] for stamp in stamps)), tokens(size_of(packet.text))
    day, saved = date.today().isoformat(), max(drawn_on - answer, 0)
    outlook.store.add_usage(outlook.project, Usage(day, *request[:2], 1, answer, saved))
