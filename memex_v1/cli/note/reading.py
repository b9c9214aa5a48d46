"""The `memex note` commands that read: `search`, `list` and `show`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from memex_v1.cli._support.options import HERE, Area, AsJson, Module, NoteId, Repo
from memex_v1.cli._support.projects import indexed_project
from memex_v1.cli._support.terminal import complain, say, say_json

if TYPE_CHECKING:
    from memex_v1.knowledge.answers.packet import ContextPacket
    from memex_v1.knowledge.model.fact import Fact
    from memex_v1.knowledge.query.view import ProjectView

Query = Annotated[list[str], typer.Argument(metavar="QUERY", help="Words, or a question.")]
Limit = Annotated[
    int, typer.Option("--limit", "-n", min=1, max=1_000_000, metavar="N", help="Show at most N.")
]
Tag = Annotated[str | None, typer.Option("--tag", metavar="TAG", help="Only those that have it.")]
MinImportance = Annotated[
    int,
    typer.Option(
        "--importance-min",
        min=1,
        max=5,
        metavar="N",
        help="Only those of at least this importance.",
    ),
]
Since = Annotated[
    str, typer.Option("--since", metavar="DATE", help="Written on or after this ISO date.")
]
Until = Annotated[
    str, typer.Option("--until", metavar="DATE", help="Written on or before this ISO date.")
]
Ended = Annotated[bool, typer.Option("--all", help="Also deleted, archived and superseded ones.")]


def search(
    query: Query,
    limit: Limit = 10,
    area: Area = None,
    module: Module = None,
    tag: Tag = None,
    min_importance: MinImportance = 1,
    since: Since = "",
    until: Until = "",
    as_json: AsJson = False,
    repo: Repo = HERE,
) -> None:
    """Search notes, decisions and problems, the best match first."""
    from memex_v1.knowledge.answers.memory import archived
    from memex_v1.knowledge.query.as_of import span_of
    from memex_v1.knowledge.search.fact_search import find
    from memex_v1.knowledge.storage.protocol import FactFilter

    start, end = span_of(("--since", since), ("--until", until))
    filters = FactFilter(area=area, tag=tag, importance=min_importance, after=start, until=end)
    with indexed_project(repo) as project:
        view = project.view()
        facts = find(view, words := " ".join(query), filters, limit, module or "")
        if trouble := view.semantic.trouble:
            complain(f"by keyword alone: {trouble}")
        if_none = "" if facts else archived(view, words, filters) or "Nothing matches."
        _report(view, facts, as_json, if_none)
        view.record_access([fact.id for fact in facts])


def list_(
    limit: Limit = 20,
    area: Area = None,
    tag: Tag = None,
    min_importance: MinImportance = 1,
    ended: Ended = False,
    as_json: AsJson = False,
    repo: Repo = HERE,
) -> None:
    """List notes, those last written or looked up first."""
    from memex_v1.knowledge.model.fact import FactKind
    from memex_v1.knowledge.storage.protocol import FactFilter

    filters = FactFilter(
        kind=FactKind.NOTE, area=area, tag=tag, importance=min_importance, ended=ended, limit=limit
    )
    with indexed_project(repo) as project:
        view = project.view()
        _report(view, view.facts(filters), as_json, "There are none.")
        if (more := project.store.count(project.id, filters) - limit) > 0 and not as_json:
            say(f"\n{more:,} more: raise --limit.")


def show(id: NoteId, as_json: AsJson = False, repo: Repo = HERE) -> None:
    """Show a note, decision or problem in full, with its relations."""
    from memex_v1.knowledge.answers import memory
    from memex_v1.knowledge.query.lookup import fact_named

    with indexed_project(repo) as project:
        view = project.view()
        fact = fact_named(view, id)
        if as_json:
            say_json(_as_json(view, fact))
        else:
            say("\n\n".join(_groups(memory.one(view, id))))
        view.record_access([fact.id])


def say_receipt(packet: ContextPacket) -> None:
    """Print the receipt of a write, without the parts that are meant for a model."""
    say("\n".join([packet.opening[:1].upper() + packet.opening[1:], *_groups(packet)]))
    if packet.closing:
        say(packet.closing)


def _groups(packet: ContextPacket) -> list[str]:
    return [group.text for group in packet.groups if group.items]


def _report(view: ProjectView, facts: Sequence[Fact], as_json: bool, if_none: str) -> None:
    from memex_v1.knowledge.answers.render import of_fact

    if as_json:
        say_json([_as_json(view, fact) for fact in facts])
    else:
        say("\n".join(of_fact(view, fact, lines=2).text for fact in facts) or if_none)


def _as_json(view: ProjectView, fact: Fact) -> dict[str, object]:
    from memex_v1.knowledge.model.confidence import confidence

    note, is_note = fact.note, fact.kind == "note"
    return {
        "id": fact.id,
        "kind": fact.kind,
        "content": fact.text,
        "summary": fact.gist,
        "type": note.type if is_note else None,
        "importance": note.importance,
        "area": note.area or None,
        "module": fact.topic or None,
        "tags": list(note.tags),
        "metadata": dict(note.metadata),
        "author": fact.author,
        "time": fact.since.time,
        "ended": fact.ending and fact.ending.how,
        "confidence": round(confidence(fact, view.now), 3),
        "anchors": [
            {"file": place.path, "symbol": place.name or None, "state": state}
            for state, place, *_ in view.anchor_statuses(fact)
        ],
        "relations": [
            {"relation": link.link_type, "from" if link.inward else "to": link.other}
            for link in fact.links
        ],
    }
