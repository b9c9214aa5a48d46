"""One project's /memories: a request in, and a result out."""

from __future__ import annotations

import threading
import traceback
from pathlib import Path
from typing import NamedTuple

from memex_v1.code import quoting
from memex_v1.errors import MemexError
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket
from memex_v1.knowledge.project import Project
from memex_v1.knowledge.transfer import marks
from memex_v1.repo.location import Location
from memex_v1.serve.desk import Desk, Request
from memex_v1.serve.memory_tool import commands, display, paths, projection
from memex_v1.serve.memory_tool.commands import View, Write
from memex_v1.serve.memory_tool.display import Entry, Span
from memex_v1.serve.memory_tool.scratch import Scratch


class Result(NamedTuple):
    """Named as in a `tool_result` block."""

    content: str
    is_error: bool = False


class _Shown(ContextPacket):
    """An answer in the tool's own shape, which is what the desk should count and hand on."""

    @property
    def text(self) -> str:
        return self.opening


class Memories:
    def __init__(self, home: Path, location: Location) -> None:
        self._location = location
        self._desk = Desk(home, location.root)

    def warm_up(self) -> None:
        threading.Thread(target=self._desk.warm_up, daemon=True).start()

    def close(self) -> None:
        self._desk.close()

    async def answer(self, request: bytes) -> Result:
        try:
            command = commands.parse(request)
            parts = paths.parts_of(command.path) if isinstance(command, View) else []
            if isinstance(command, View) and parts and parts[0] != paths.AREA:
                return Result(await self._project(parts, command.view_range))
            return Result(await self._desk.survey(lambda: _Shown(self._in_scratch(command))))
        except (MemexError, OSError) as error:
            return Result(f"Error: {quoting.defused(str(error))}", True)
        except Exception as error:  # a fault fails one request, never the server
            traceback.print_exc()
            return Result(f"Error: memex failed at this, with {error!a}.", True)

    async def _project(self, parts: list[str], span: Span) -> str:
        find, path = projection.finder(parts), paths.spelled(*parts)

        def question(outlook: Outlook) -> ContextPacket:
            if isinstance(found := find(outlook), ContextPacket):
                return _Shown(display.file(path, found.text, span), found.groups)
            return _Shown(display.folder(path, found, span))

        return await self._desk.answer(Request("memory", "the memory tool"), question)

    def _in_scratch(self, command: View | Write) -> str:
        """Without the project's lock, so that it never waits for an index."""
        project = self._desk.library.project(self._location)
        if isinstance(command, View):
            scratch = _scratch(project)
            if paths.parts_of(command.path):
                return scratch.view(command)
            return display.folder(paths.ROOT, _top(scratch), command.view_range)
        with project.recording():
            result = (scratch := _scratch(project)).write(command)
            project.store.put(project.id, {marks.SCRATCH: scratch.files})
        return result


def _scratch(project: Project) -> Scratch:
    return Scratch(project.store.get(project.id, marks.SCRATCH) or {})


def _top(scratch: Scratch) -> list[Entry]:
    sizes = scratch.sizes
    area = Entry(f"{paths.AREA}/", sum(sizes.values()), "your own files: write only here")
    own = (e._replace(name=area.name + e.name) for e in display.below("", sizes))
    return [*projection.entries(), area, *own]
