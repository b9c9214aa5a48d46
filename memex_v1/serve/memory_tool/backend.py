"""One project's /memories: a request in, and a result out."""

from __future__ import annotations

import threading
import traceback
from pathlib import Path
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.projects.project import Project
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.transfer import meta_rules
from memex_v1.repo.location import Location
from memex_v1.serve.memory_tool import commands, display, paths, projection
from memex_v1.serve.memory_tool.commands import ViewCommand, WriteCommand
from memex_v1.serve.memory_tool.display import DirectoryEntry, Span
from memex_v1.serve.memory_tool.scratch import ScratchArea
from memex_v1.serve.service import QueryRequest, QueryService
from memex_v1.util.errors import MemexError


class MemoryToolResult(NamedTuple):
    """Named as in a `tool_result` block."""

    content: str
    is_error: bool = False


class _Shown(ContextPacket):
    """An answer in the tool's own shape, which is what the desk should count and hand on."""

    @property
    def text(self) -> str:
        return self.opening


class MemoryToolBackend:
    def __init__(self, home: Path, location: Location) -> None:
        self._location = location
        self._service = QueryService(home, location.root)

    def warm_up(self) -> None:
        threading.Thread(target=self._service.warm_up, daemon=True).start()

    def close(self) -> None:
        self._service.close()

    async def answer(self, request: bytes) -> MemoryToolResult:
        try:
            command = commands.parse(request)
            parts = paths.parts_of(command.path) if isinstance(command, ViewCommand) else []
            if isinstance(command, ViewCommand) and parts and parts[0] != paths.AREA:
                return MemoryToolResult(await self._project(parts, command.view_range))
            return MemoryToolResult(
                await self._service.survey(lambda: _Shown(self._in_scratch(command)))
            )
        except (MemexError, OSError) as error:
            return MemoryToolResult(f"Error: {quoting.sanitized(str(error))}", True)
        except Exception as error:  # a fault fails one request, never the server
            traceback.print_exc()
            return MemoryToolResult(f"Error: memex failed at this, with {error!a}.", True)

    async def _project(self, parts: list[str], span: Span) -> str:
        find, path = projection.finder(parts), paths.spelled(*parts)

        def question(view: ProjectView) -> ContextPacket:
            if isinstance(found := find(view), ContextPacket):
                return _Shown(display.file(path, found.text, span), found.groups)
            return _Shown(display.folder(path, found, span))

        return await self._service.answer(QueryRequest("memory", "the memory tool"), question)

    def _in_scratch(self, command: ViewCommand | WriteCommand) -> str:
        """Without the project's lock, so that it never waits for an index."""
        project = self._service.manager.project(self._location)
        if isinstance(command, ViewCommand):
            scratch = _scratch(project)
            if paths.parts_of(command.path):
                return scratch.view(command)
            return display.folder(paths.ROOT, _top(scratch), command.view_range)
        with project.recording():
            result = (scratch := _scratch(project)).write(command)
            project.store.put_meta(project.id, {meta_rules.SCRATCH: scratch.files})
        return result


def _scratch(project: Project) -> ScratchArea:
    return ScratchArea(project.store.get_meta(project.id, meta_rules.SCRATCH) or {})


def _top(scratch: ScratchArea) -> list[DirectoryEntry]:
    sizes = scratch.sizes
    area = DirectoryEntry(f"{paths.AREA}/", sum(sizes.values()), "your own files: write only here")
    own = (e._replace(name=area.name + e.name) for e in display.below("", sizes))
    return [*projection.entries(), area, *own]
