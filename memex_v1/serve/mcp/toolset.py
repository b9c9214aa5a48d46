"""Plain functions as MCP tools: the parameters that all share, annotations, and lean schemas."""

from __future__ import annotations

import inspect
import re
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools.base import Tool
from mcp.types import ToolAnnotations
from pydantic import Field, ValidationError

from memex_v1.code import quoting
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.model.fact import FactOrigin
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.api_keys import KeyRole
from memex_v1.knowledge.team import sync_loop
from memex_v1.serve import access
from memex_v1.serve.mcp.caller import caller_of
from memex_v1.serve.service import Finish, QueryRequest, QueryService
from memex_v1.util.errors import MemexError

Function = TypeVar("Function", bound=Callable[..., ContextPacket])

# A look-up restarts the clock of the facts that it returns. A listing or a briefing does not,
# nor does a viewer. A survey is of all projects that its caller sees, and is given their stores.
ToolKind = Literal["reads", "looks up", "surveys", "adds", "ends"]

_WHERE = {"repo": "Path of another repository", "project": "Id of another project"}
_WHEN = {
    "as_of": "Commit or ISO date: what was true then",
    "known_at": "ISO time: only what memex knew then",
}
_LIST = re.compile(r'\[\s*["\]]')  # in JSON, which the SDK decodes
_SEEN = "seen"  # a tool with this parameter is given the paths in its caller's snapshot


@dataclass(frozen=True)
class ToolSpec:
    function: Callable[..., ContextPacket]  # of an outlook if it reads, and else of a recorder
    kind: ToolKind
    post_step: Callable[..., Finish] | None = None  # the desk's, with the tool's own parameters too

    @property
    def reads(self) -> bool:
        return self.kind in ("reads", "looks up", "surveys")


class Toolset:
    def __init__(
        self, shares: Collection[str] = (*_WHERE, *_WHEN), is_strict: bool = False
    ) -> None:
        """`shares` are the parameters that each of its tools has, where they make sense.

        If it `is_strict`, they refuse a parameter that they do not know.
        """
        self.specs: list[ToolSpec] = []
        self._shares, self._sort = shares, _Strict if is_strict else _Lenient

    def tool(
        self, kind: ToolKind, post_step: Callable[..., Finish] | None = None
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.specs.append(ToolSpec(function, kind, post_step))
            return function

        return add

    def at(self, service: QueryService) -> list[Tool]:
        return [_tool(spec, service, self._shares, self._sort) for spec in self.specs]


class _Lenient(Tool):
    """Takes what models send for what they mean: a null, a number for a text, HIGH for high."""

    async def run(self, arguments: dict[str, Any], *more: Any, **options: Any) -> Any:
        fields = self.parameters["properties"]
        given = {k: _meant(v, fields.get(k, {})) for k, v in arguments.items() if v is not None}
        return await super().run(given, *more, **options)


class _Strict(_Lenient):
    """Where a call with nothing given means something, a misspelt name must not pass for that."""

    async def run(self, arguments: dict[str, Any], *more: Any, **options: Any) -> Any:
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


def _meant(value: object, field: dict[str, Any]) -> object:
    if field.get("type") == "array" and isinstance(value, str) and not _LIST.match(value):
        return [value]
    if field.get("type") != "string" or not isinstance(value, str | int | float):
        return value
    return re.sub("[- ]", "_", str(value).strip().lower()) if "enum" in field else str(value)


def _tool(spec: ToolSpec, service: QueryService, shares: Collection[str], sort: type[Tool]) -> Tool:
    name, meanings = spec.function.__name__, _WHERE | (_WHEN if spec.reads else {})
    shared = {key: meanings[key] for key in meanings if key in shares and spec.kind != "surveys"}
    _, *own = inspect.signature(spec.function, eval_str=True).parameters.values()
    is_sighted = any(parameter.name == _SEEN for parameter in own)

    async def call(context: Context[Any, Any], **given: Any) -> str:
        where = {key: given.pop(key) for key in shared}
        caller, began = caller_of(context), time.time()
        request = caller.request(name, reads=spec.reads, **where)
        # A sequel asks a model, by the owner's consent and at the owner's cost.
        post_step = partial(spec.post_step, **given) if spec.post_step and not caller.key else None

        def ask(view: ProjectView) -> ContextPacket:
            if is_sighted:
                given[_SEEN] = service.seen(view, caller.agent) if caller.agent else set()
            packet = _ask(spec, request, given, view)
            if not spec.reads and view.code.checkout:
                unsent = sync_loop.unsent_warning(service.manager, view.project, began)
                packet.closing = f"{packet.closing} {unsent}".strip()
            return packet

        def survey() -> ContextPacket:
            return spec.function(access.stores(service.manager, caller.key))

        try:
            if spec.kind == "surveys":
                return await service.survey(survey, caller.key)
            return await service.answer(request, ask, post_step)
        except (MemexError, OSError) as error:
            raise ToolError(str(error)) from error

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("context", keyword, annotation=Context)]
    parameters += (parameter.replace(kind=keyword) for parameter in own if parameter.name != _SEEN)
    for key, semantic in shared.items():
        annotation = Annotated[str | None, Field(description=semantic)]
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
    tool = sort.from_function(
        call, description=description, annotations=hints, structured_output=False
    )
    tool.parameters = _lean(tool.parameters)
    return tool


def _ask(
    spec: ToolSpec, request: QueryRequest, given: dict[str, Any], view: ProjectView
) -> ContextPacket:
    subject = view if spec.reads else Recorder(view, request.client, FactOrigin.AGENT)
    packet = spec.function(subject, **given)
    if spec.kind == "looks up" and (not request.key or request.key.has_role(KeyRole.CONTRIBUTOR)):
        view.record_access(packet.facts)
    return packet


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Every session pays for these in tokens. A null is still taken for an optional parameter."""
    for field in (schema, *schema["properties"].values()):
        field.pop("title", None)
        if field.get("default", 1) in (None, ""):
            del field["default"]
        for alternative in field.pop("anyOf", ()):
            field |= alternative if alternative["type"] != "null" else {}
    return schema
