"""Record a note of the files and symbols that each session changed, if the user opted in."""

import time
from pathlib import Path

from memex_v1.guard.events import AgentId
from memex_v1.guard.notices.agent_names import host_title
from memex_v1.guard.reports.sessions import SessionReader
from memex_v1.hosts.denied_paths import denied_in
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.model.note import TRACE_TAG
from memex_v1.knowledge.model.paths import is_storable
from memex_v1.knowledge.notes.composing import leave_trace
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.projects.project import Project

_IDLE_TIMEOUT = 20 * 60  # Codex does not always say that a session has ended
_RECENT_SECONDS = 7 * 86_400


class SessionTracer:
    def __init__(self, home: Path) -> None:
        self._sessions = SessionReader(home)
        self._traced: dict[tuple[Path, AgentId], float] = {}

    def trace(self, manager: ProjectManager, project: Project) -> None:
        """Record a trace for each session of this worktree that has newly ended."""
        if not (opted_in := manager.registry.setting(project.id, TRACE_TAG)):
            return
        root, now = project.worktree.root, time.time()
        since = max(opted_in, now - _RECENT_SECONDS)
        for session, ended in self._sessions.ended(root, since, now - _IDLE_TIMEOUT).items():
            if self._traced.get((root, session)) != ended:
                _record_trace(project, session, self._sessions.changed(root, session, opted_in))
                self._traced[root, session] = ended


def _record_trace(project: Project, session: AgentId, changed: dict[str, list[str]]) -> None:
    root = project.worktree.root
    with project.lock:
        view = project.view(is_denied=denied_in(root))
        paths = [path for path in changed if is_storable(path) and not view.is_hidden(path)]
        with project.recording():
            if paths:
                recorder = FactRecorder(view, host_title(session.host), FactOrigin.AGENT)
                leave_trace(recorder, (*session, str(root)), {p: changed[p] for p in paths})
