"""Where the user has asked for it, a note of what each session changed. It has only names."""

from __future__ import annotations

import time
from pathlib import Path

from memex_v1.guard.events import AgentId
from memex_v1.guard.naming import host_title
from memex_v1.guard.witness import Witness
from memex_v1.hosts.closed import denied_in
from memex_v1.knowledge.facts.model import Origin
from memex_v1.knowledge.facts.note import TRACE
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.graph.sketch import is_storable
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.notes.composing import leave_trace
from memex_v1.knowledge.project import Project

_IDLE_SECONDS = 20 * 60  # Codex does not always say that a session has ended
_RECENT_SECONDS = 7 * 86_400


class Tracer:
    def __init__(self, home: Path) -> None:
        self._witness = Witness(home)
        self._traced: dict[tuple[Path, AgentId], float] = {}

    def trace(self, library: Library, project: Project) -> None:
        if not (opted_in := library.registry.setting(project.id, TRACE)):
            return
        root, now = project.worktree.root, time.time()
        since = max(opted_in, now - _RECENT_SECONDS)
        for session, ended in self._witness.ended(root, since, now - _IDLE_SECONDS).items():
            if self._traced.get((root, session)) != ended:
                _leave(project, session, self._witness.changed(root, session, opted_in))
                self._traced[root, session] = ended


def _leave(project: Project, session: AgentId, changed: dict[str, list[str]]) -> None:
    root = project.worktree.root
    with project.lock:
        outlook = project.outlook(is_denied=denied_in(root))
        paths = [path for path in changed if is_storable(path) and not outlook.is_closed(path)]
        with project.recording():
            if paths:
                recorder = Recorder(outlook, host_title(session.host), Origin.AGENT)
                leave_trace(recorder, (*session, str(root)), {p: changed[p] for p in paths})
