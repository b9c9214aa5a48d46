"""Turn plain functions into MCP tools, with shared parameters, annotations and short schemas."""

import inspect
import re
import time
from collections.abc import Callable, Collection
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools.base import Tool
from mcp.types import ToolAnnotations
from pydantic import Field, ValidationError

from memex_v1.code import quoting
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.team import sync_loop
from memex_v1.serve import access
from memex_v1.serve.mcp.caller import caller_of
from memex_v1.serve.service import Finish, QueryService
from memex_v1.util.errors import MemexError
from memex_v1.util.json_types import Json

Function = TypeVar("Function", bound=Callable[..., ContextPacket])

# "looks up" also restarts the decay of the facts that it returns, unless a viewer asks.
# "lists projects" is about no one project, and is given the stores of all that its caller sees.
ToolKind = Literal["reads", "looks up", "lists projects", "adds", "ends"]

_WHERE = {"repo": "Path of another repository", "project": "Id of another project"}
_WHEN = {
    "as_of": "Commit or ISO date: what was true then",
    "known_at": "ISO time: only what memex knew then",
}
_LIST = re.compile(r'\[\s*["\]]')  # in JSON, which the SDK decodes
_SEEN = "seen"  # a tool with this parameter is given the paths in its caller's snapshot


class ToolSpec(NamedTuple):
    function: Callable[..., ContextPacket]  # takes a ProjectView to read, or else a FactRecorder
    kind: ToolKind
    post_step: Callable[..., Finish] | None = None  # a PostStep that takes the tool's arguments too

    @property
    def reads(self) -> bool:
        return self.kind in ("reads", "looks up", "lists projects")


class Toolset:
    """Collects tools, each of which gets the `shared` parameters where they make sense.

    The tools of a set that `is_strict` refuse a parameter that they do not know.
    """

    def __init__(
        self, shared: Collection[str] = (*_WHERE, *_WHEN), is_strict: bool = False
    ) -> None:
        self.specs: list[ToolSpec] = []
        self._shared, self._tool_class = shared, _StrictTool if is_strict else _LenientTool

    def tool(
        self, kind: ToolKind, post_step: Callable[..., Finish] | None = None
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.specs.append(ToolSpec(function, kind, post_step))
            return function

        return add

    def bind(self, service: QueryService) -> list[Tool]:
        return [_build_tool(spec, service, self._shared, self._tool_class) for spec in self.specs]


class _LenientTool(Tool):
    """Accepts what models tend to send: a null, a number for a text, HIGH for high."""

    async def run(self, arguments: Json, *more: Any, **options: Any) -> Any:
        fields = self.parameters["properties"]
        given = {k: _coerce(v, fields.get(k, {})) for k, v in arguments.items() if v is not None}
        return await super().run(given, *more, **options)


class _StrictTool(_LenientTool):
    """Refuses unknown parameters, since a misspelt one would pass for an omitted one."""

    async def run(self, arguments: Json, *more: Any, **options: Any) -> Any:
        fields = self.parameters["properties"]
        if unknown := [k for k, v in arguments.items() if k not in fields and v is not None]:
            raise ToolError(
                f"Nothing was done: {self.name} has no {quoting.listed(unknown, 3, quoting.name)}. "
                f"It takes {', '.join(fields) or 'nothing'}."
            )
        try:
            return await super().run(arguments, *more, **options)
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
            faults = (f"{each['loc'][0]}: {each['msg']}." for each in error.__cause__.errors()[:3])
            raise ToolError(f"Nothing was done. {' '.join(faults)}") from None


def _coerce(value: object, field: Json) -> object:
    if field.get("type") == "array" and isinstance(value, str) and not _LIST.match(value):
        return [value]
    if field.get("type") != "string" or not isinstance(value, str | int | float):
        return value
    return re.sub("[- ]", "_", str(value).strip().lower()) if "enum" in field else str(value)


def _build_tool(
    spec: ToolSpec, service: QueryService, shared: Collection[str], tool_class: type[Tool]
) -> Tool:
    name, descriptions = spec.function.__name__, _WHERE | (_WHEN if spec.reads else {})
    common = [key for key in descriptions if key in shared and spec.kind != "lists projects"]
    _, *own = inspect.signature(spec.function, eval_str=True).parameters.values()
    takes_seen = any(parameter.name == _SEEN for parameter in own)

    async def call(context: Context[Any, Any], **given: Any) -> str:
        where = {key: given.pop(key) for key in common}
        caller, began = caller_of(context), time.time()
        request = caller.request(name, reads=spec.reads, **where)
        # A post step asks a model, by the owner's consent and at the owner's cost.
        post_step = partial(spec.post_step, **given) if spec.post_step and not caller.key else None

        def ask(view: ProjectView) -> ContextPacket:
            if takes_seen:
                given[_SEEN] = service.seen_paths(view, caller.agent) if caller.agent else set()
            subject = view if spec.reads else FactRecorder(view, caller.author, FactOrigin.AGENT)
            packet = spec.function(subject, **given)
            may_write = not caller.key or caller.key.has_role(KeyRole.CONTRIBUTOR)
            if spec.kind == "looks up" and may_write:
                view.record_access(packet.facts)
            if not spec.reads and view.code.checkout:
                unsent = sync_loop.unsent_warning(service.manager, view.project, began)
                packet.closing = f"{packet.closing} {unsent}".strip()
            return packet

        def list_projects() -> ContextPacket:
            return spec.function(access.stores(service.manager, caller.key))

        try:
            if spec.kind == "lists projects":
                return (await service.answer_without_index(list_projects, caller.key)).text
            return await service.answer(request, ask, post_step)
        except (MemexError, OSError) as error:
            raise ToolError(str(error)) from error

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("context", keyword, annotation=Context)]
    parameters += (parameter.replace(kind=keyword) for parameter in own if parameter.name != _SEEN)
    for key in common:
        annotation = Annotated[str | None, Field(description=descriptions[key])]
        parameters.append(inspect.Parameter(key, keyword, default=None, annotation=annotation))
    call.__dict__["__signature__"] = inspect.Signature(parameters)
    call.__name__, call.__annotations__ = name, {p.name: p.annotation for p in parameters}
    hints = ToolAnnotations(
        read_only_hint=spec.reads,
        destructive_hint=False,  # what a tool ends stays in the history
        idempotent_hint=spec.kind != "adds",
        open_world_hint=False,
    )
    description = " ".join((spec.function.__doc__ or "").split())
    tool = tool_class.from_function(
        call, description=description, annotations=hints, structured_output=False
    )
    tool.parameters = _shorten_schema(tool.parameters)
    return tool


def _shorten_schema(schema: Json) -> Json:
    """Drop what costs every session tokens. An optional parameter still accepts a null."""
    for field in (schema, *schema["properties"].values()):
        field.pop("title", None)
        if field.get("default", 1) in (None, ""):
            del field["default"]
        for alternative in field.pop("anyOf", ()):
            if alternative["type"] != "null":
                field |= alternative
    return schema
