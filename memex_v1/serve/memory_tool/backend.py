"""Carry out the memory tool's commands on one project's /memories."""

import threading
import traceback
from pathlib import Path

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
from memex_v1.util.json_types import Json


class _PlainPacket(ContextPacket):
    """A packet whose text is already in the tool's shape. Its items are kept for usage counts."""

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

    async def answer(self, request: bytes) -> Json:
        """Run one command, given as JSON. Returns the fields of a `tool_result` block."""
        try:
            return {"content": await self._run(commands.parse(request)), "is_error": False}
        except (MemexError, OSError) as error:
            return error_result(quoting.sanitized(str(error)))
        except Exception as error:  # a fault fails one request, never the server
            traceback.print_exc()
            return error_result(f"memex failed at this, with {error!a}.")

    async def _run(self, command: ViewCommand | WriteCommand) -> str:
        if isinstance(command, ViewCommand):
            parts = paths.parts_of(command.path)
            if parts and parts[0] != paths.AREA:
                return await self._view_projection(parts, command.view_range)
        return await self._service.answer_without_index(lambda: self._in_scratch(command))

    async def _view_projection(self, parts: list[str], span: Span) -> str:
        find, path = projection.finder(parts), paths.full_path(*parts)

        def question(view: ProjectView) -> ContextPacket:
            if isinstance(found := find(view), ContextPacket):
                return _PlainPacket(display.file(path, found.text, span), found.groups)
            return _PlainPacket(display.folder(path, found, span))

        return await self._service.answer(QueryRequest("memory", "the memory tool"), question)

    def _in_scratch(self, command: ViewCommand | WriteCommand) -> str:
        """Run a command without the project's lock, so that it never waits for an index."""
        project = self._service.manager.project(self._location)
        if isinstance(command, ViewCommand):
            scratch = _scratch(project)
            if paths.parts_of(command.path):
                return scratch.view(command)
            return display.folder(paths.ROOT, _root_entries(scratch), command.view_range)
        with project.recording():
            result = (scratch := _scratch(project)).write(command)
            project.store.put_meta(project.id, {meta_rules.SCRATCH: scratch.files})
        return result


def error_result(message: str) -> Json:
    return {"content": f"Error: {message}", "is_error": True}


def _scratch(project: Project) -> ScratchArea:
    return ScratchArea(project.store.get_meta(project.id, meta_rules.SCRATCH) or {})


def _root_entries(scratch: ScratchArea) -> list[DirectoryEntry]:
    sizes = scratch.sizes
    area = DirectoryEntry(f"{paths.AREA}/", sum(sizes.values()), "your own files: write only here")
    own = (e._replace(name=area.name + e.name) for e in display.below("", sizes))
    return [*projection.entries(), area, *own]
