"""The memory's MCP tools. Names and parameters are public, and each docstring is sent to models."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from memex_v1.knowledge.answers import memory, receipts
from memex_v1.knowledge.answers.budget import BUDGET
from memex_v1.knowledge.answers.packet import ContextPacket
from memex_v1.knowledge.facts.recording import FactRecorder
from memex_v1.knowledge.model.note import LinkType
from memex_v1.knowledge.notes import composing
from memex_v1.knowledge.notes.drafts import NoteDraft
from memex_v1.knowledge.query.as_of import span_of
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import FactFilter, Store
from memex_v1.serve.mcp.toolset import Toolset

TOOLS = Toolset(shared=["project"], is_strict=True)

Type = Literal["working", "short_term", "episodic", "long_term", "semantic"]
Relation = Literal[
    "relates_to", "depends_on", "contradicts", "supersedes", "derived_from", "part_of", "caused_by"
]
Importance = Annotated[int | None, Field(description="1-5")]
Date = Annotated[str | None, Field(description="ISO")]
Tokens = Annotated[int, Field(ge=1)]


@TOOLS.tool("adds")
def memory_store(
    recorder: FactRecorder,
    content: str,
    summary: str | None = None,
    area: Annotated[str | None, Field(description="A short label")] = None,
    module: Annotated[str | None, Field(description="A file or folder")] = None,
    importance: Importance = None,
    metadata: dict[str, Any] | None = None,
    tags: list[str] | None = None,
    type: Annotated[Type | None, Field(description="Fades in hours to hardly ever")] = None,
    force: bool = False,
) -> ContextPacket:
    """Use to keep a lesson, gotcha or how-to for every agent's later sessions. Name files and
    `symbols`, so that it is flagged when they change."""
    draft = NoteDraft(content, summary, area, module, importance, metadata, tags, type)
    return receipts.store(recorder, draft, force)


@TOOLS.tool("looks up")
def memory_search(
    view: ProjectView,
    seen: Collection[str],
    query: str,
    top_k: int = 10,
    max_tokens: Tokens = BUDGET,
    area: str | None = None,
    module: str | None = None,
    tag: str | None = None,
    importance_min: int = 0,
    time_range_start: Date = None,
    time_range_end: Date = None,
) -> ContextPacket:
    """Use before working something out: what earlier sessions noted, decided or ran into."""
    start, end = span_of(("time_range_start", time_range_start), ("time_range_end", time_range_end))
    wanted = FactFilter(
        area=(area or "").strip() or None,
        importance=min(max(importance_min, 0), 6),
        tag=(tag or "").strip() or None,
        after=start,
        until=end,
    )
    count = min(max(top_k, 1), 50)
    return memory.search(view, query, wanted, count, max_tokens, (module or "").strip(), seen)


@TOOLS.tool("looks up")
def memory_get(view: ProjectView, point_id: str, page: int = 1) -> ContextPacket:
    """Use for a fact's whole text and relations, by the id that an answer showed in brackets."""
    return memory.one(view, point_id, page)


@TOOLS.tool("adds")
def memory_update(
    recorder: FactRecorder,
    point_id: str,
    content: str | None = None,
    summary: str | None = None,
    area: str | None = None,
    module: str | None = None,
    importance: Importance = None,
    metadata: dict[str, Any] | None = None,
    tags: list[str] | None = None,
    type: Type | None = None,
    restore: Annotated[bool, Field(description="Undo a delete")] = False,
) -> ContextPacket:
    """Use to correct a note. With only its id, it confirms that an outdated note still holds."""
    draft = NoteDraft(content, summary, area, module, importance, metadata, tags, type)
    return receipts.update(recorder, point_id, draft, restore)


@TOOLS.tool("ends")
def memory_delete(recorder: FactRecorder, point_id: str) -> ContextPacket:
    """Use when a note is wrong or of no more use. It can be restored."""
    return receipts.delete(recorder, point_id)


@TOOLS.tool("ends")
def memory_relate(
    recorder: FactRecorder,
    source_id: str,
    target_id: str,
    relation: Relation = "relates_to",
    remove: bool = False,
) -> ContextPacket:
    """Use to link two notes, decisions or problems. `supersedes` ends the target."""
    return receipts.relate(recorder, source_id, LinkType(relation), target_id, remove)


@TOOLS.tool("adds")
def memory_compile(
    recorder: FactRecorder,
    title: str,
    source_ids: Annotated[list[str] | None, Field(description="Else found by title")] = None,
    content: Annotated[str | None, Field(description="Else the sources are joined")] = None,
    area: str | None = None,
) -> ContextPacket:
    """Use to make one article of several notes. It is marked stale when they change; the same
    title then makes it anew."""
    article = composing.compile_article(recorder, title, source_ids or (), content, area)
    sources = ", ".join(article.linked(LinkType.DERIVED_FROM))
    return receipts.receipt(recorder, f"compiled from {sources}.", [article])


@TOOLS.tool("reads")
def memory_manifest(
    view: ProjectView, area: str | None = None, max_tokens: Tokens = 1_000
) -> ContextPacket:
    """Use to see what the memory holds: its areas, articles and most important notes."""
    return memory.manifest(view, (area or "").strip() or None, max_tokens)


@TOOLS.tool("adds")
def memory_summarize_session(
    recorder: FactRecorder,
    session_id: str = "",
    observations: list[str] | None = None,
    conclusion: Annotated[str, Field(description="Where things stand, and what is next")] = "",
    area: str | None = None,
) -> ContextPacket:
    """Use before you stop on unfinished work: the next session, of any agent, starts with this."""
    return receipts.hand_off(recorder, session_id, observations or (), conclusion, area)


@TOOLS.tool("lists projects")
def memory_list_projects(stores: Mapping[str, Store]) -> ContextPacket:
    """Use to find the id of another project's memory."""
    return memory.projects(stores)


@TOOLS.tool("reads")
def memory_stats(view: ProjectView) -> ContextPacket:
    """Use for counts of notes by type, importance and area."""
    return memory.stats(view)
