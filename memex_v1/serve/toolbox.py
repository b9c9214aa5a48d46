"""Plain functions as MCP tools: the parameters that all share, annotations, and lean schemas."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools.base import Tool
from mcp.types import ToolAnnotations
from pydantic import Field

from memex_v1.errors import MemexError
from memex_v1.knowledge.facts.model import MEMEX, Origin
from memex_v1.knowledge.facts.recording import Recorder
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket
from memex_v1.serve.desk import Desk, Finish, Request

Function = TypeVar("Function", bound=Callable[..., ContextPacket])

# A look-up restarts the clock of the facts that it returns. A listing or a briefing does not.
Manner = Literal["reads", "looks up", "adds", "ends"]

_WHERE = {"repo": "Path of another repository", "project": "Id of another project"}
_WHEN = {
    "as_of": "Commit or ISO date: what was true then",
    "known_at": "ISO time: only what memex knew then",
}
_CLIENTS = {"claude-code": "Claude Code", "codex-mcp-client": "Codex"}


@dataclass(frozen=True)
class Spec:
    function: Callable[..., ContextPacket]  # of an outlook if it reads, and else of a recorder
    manner: Manner
    sequel: Callable[..., Finish] | None = None  # the desk's, with the tool's own parameters too

    @property
    def reads(self) -> bool:
        return self.manner in ("reads", "looks up")


class Toolbox:
    def __init__(self) -> None:
        self.specs: list[Spec] = []

    def tool(
        self, manner: Manner, sequel: Callable[..., Finish] | None = None
    ) -> Callable[[Function], Function]:
        def add(function: Function) -> Function:
            self.specs.append(Spec(function, manner, sequel))
            return function

        return add

    def at(self, desk: Desk) -> list[Tool]:
        return [_tool(spec, desk) for spec in self.specs]


class _Lenient(Tool):
    """Takes what models send for what they mean: a null, a number for a text, HIGH for high."""

    async def run(self, arguments: dict[str, Any], *more: Any, **options: Any) -> Any:
        fields = self.parameters["properties"]
        given = {k: _meant(v, fields.get(k, {})) for k, v in arguments.items() if v is not None}
        return await super().run(given, *more, **options)


def _meant(value: object, field: dict[str, Any]) -> object:
    if field.get("type") != "string" or not isinstance(value, str | int | float):
        return value
    return str(value).strip().lower() if "enum" in field else str(value)


def client_of(context: Context[Any, Any]) -> str:
    given = context.session.client_params
    name = re.sub(r"[^\w. -]", "", given.client_info.name)[:40].strip() if given else ""
    return _CLIENTS.get(name, name) if name not in ("", MEMEX) else "an agent"


def _tool(spec: Spec, desk: Desk) -> Tool:
    name, shared = spec.function.__name__, _WHERE | (_WHEN if spec.reads else {})

    async def call(context: Context[Any, Any], **given: Any) -> str:
        where = {key: given.pop(key) for key in shared}
        request = Request(name, client_of(context), reads=spec.reads, **where)
        sequel = partial(spec.sequel, **given) if spec.sequel else None
        try:
            return await desk.answer(request, partial(_ask, spec, request, given), sequel)
        except (MemexError, OSError) as error:
            raise ToolError(str(error)) from error

    keyword = inspect.Parameter.KEYWORD_ONLY
    _, *own = inspect.signature(spec.function, eval_str=True).parameters.values()
    parameters = [inspect.Parameter("context", keyword, annotation=Context)]
    parameters += (parameter.replace(kind=keyword) for parameter in own)
    for key, meaning in shared.items():
        annotation = Annotated[str | None, Field(description=meaning)]
        parameters.append(inspect.Parameter(key, keyword, default=None, annotation=annotation))
    call.__dict__["__signature__"] = inspect.Signature(parameters)
    call.__name__, call.__annotations__ = name, {p.name: p.annotation for p in parameters}
    hints = ToolAnnotations(
        read_only_hint=spec.reads,
        destructive_hint=False,  # what a tool ends stays in the history
        idempotent_hint=spec.manner != "adds",
        open_world_hint=False,
    )
    description = " ".join((spec.function.__doc__ or "").split())
    tool = _Lenient.from_function(
        call, description=description, annotations=hints, structured_output=False
    )
    tool.parameters = _lean(tool.parameters)
    return tool


def _ask(spec: Spec, request: Request, given: dict[str, Any], outlook: Outlook) -> ContextPacket:
    subject = outlook if spec.reads else Recorder(outlook, request.client, Origin.AGENT)
    packet = spec.function(subject, **given)
    ids = [item.fact for item in packet.items if item.fact]
    if spec.manner == "looks up" and outlook.moment.is_present and ids:
        outlook.store.touch(outlook.project, ids, outlook.now)
    return packet


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Every session pays for these in tokens. A null is still taken for an optional parameter."""
    for field in (schema, *schema["properties"].values()):
        field.pop("title", None)
        if "default" in field and field["default"] is None:
            del field["default"]
        for alternative in field.pop("anyOf", ()):
            field |= alternative if alternative["type"] != "null" else {}
    return schema
