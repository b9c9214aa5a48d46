"""Facts, code and commits as the items of a packet."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator
from itertools import islice

from memex_v1.code import quoting
from memex_v1.knowledge.answers.packet import Item
from memex_v1.knowledge.model import confidence
from memex_v1.knowledge.model.fact import Anchor, Ending, Fact, FactKind, FactOrigin
from memex_v1.knowledge.model.note import DEFAULT_IMPORTANCE
from memex_v1.knowledge.model.rows import PACKAGE, CommitRow, Node, Place
from memex_v1.knowledge.query.anchoring import AnchorState, AnchorStatus, has_drifted, overall_state
from memex_v1.knowledge.query.view import ProjectView

_WIDTH = 230
_ANCHORS = 3
_SUMMARIZED, _TITLE = 8_000, 50  # characters
_SPANS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))
_STATES = {
    AnchorState.UNCHANGED: "code unchanged",
    AnchorState.CHANGED: "code changed since",
    AnchorState.GONE: "its code is gone",
}


def of_fact(project_view: ProjectView, fact: Fact, lines: int = 3) -> Item:
    """`lines` is for its text, and half as many again go to its rationale."""
    anchor_statuses = project_view.anchor_statuses(fact)
    subjects = list(dict.fromkeys(map(_subject, fact.anchors, anchor_statuses)))
    subject = quoting.listed(subjects, _ANCHORS) or quoting.name(fact.topic)
    kind = " ".join(filter(None, [fact.ending and fact.ending.how, fact.severity, fact.kind]))
    full = full_text(fact)
    is_short = (
        fact.kind is FactKind.NOTE and len(full) <= lines and sum(map(len, full)) <= lines * _WIDTH
    )
    quoted = list(full) if is_short else wrapped(_brief(fact, full), lines)
    quoted += wrapped(f"Why: {fact.rationale}", lines // 2) if fact.rationale else []
    if fact.ending and fact.ending.reason:
        quoted += wrapped(f"{fact.ending.how.capitalize()}: {fact.ending.reason}", 2)
    return Item(
        f"[{fact.id}] {kind}" + (f" on {subject}" if subject else ""),
        ", ".join(_provenance(fact, project_view.now)),
        ", ".join(_freshness(project_view, fact, anchor_statuses)),
        quoted,
        fact.id,
        [standing.place.path for standing in anchor_statuses],
        [] if fact.ending else full,
        holds=not fact.ending,
        supersedes=fact.supersedes,
    )


def full_text(fact: Fact) -> list[str]:
    """A summary that memex took from the text adds nothing to it."""
    summary, lines = fact.note.summary, fact.text.split("\n")
    opening = summary.partition(". ")[0].partition("。")[0].rstrip("…")
    is_own = opening not in " ".join(fact.text[:_SUMMARIZED].split())
    why = f"Why: {fact.rationale}".split("\n") if fact.rationale else []
    return [*[f"Summary: {summary}"] * is_own, *lines, *why]


def _brief(fact: Fact, full: list[str]) -> str:
    """A summary may be no more than a title, so the text goes on where there are lines left."""
    if len(fact.note.summary) >= _TITLE or not fact.note.summary:
        return fact.gist
    return "\n".join([fact.gist, *(line for line in full[:9] if fact.gist not in line)])


def of_node(project_view: ProjectView, node: Node, lines: int = 4) -> Item:
    item = of_place(project_view, node.place, node.kind)
    if project_view.is_hidden(node.path):
        return item
    if node.kind == PACKAGE:
        return item._replace(head=f"{item.head} {quoting.name(node.signature)}")
    signature = node.signature.split("\n") if node.signature else []
    return item._replace(quoted=[*signature[: lines - 1], "…"] if signature[lines:] else signature)


def of_place(project_view: ProjectView, place: Place, note: str = "") -> Item:
    first, last = project_view.graph.lines(place) or (0, 0) if place.name else (0, 0)
    lines = f":{first}" + f"-{last}" * (last > first) if first else ""
    head = f"{quoting.name(place.path)}{lines} {quoting.name(place.name)}".strip()
    return Item(
        head, note, "uncommitted" * (place.path in project_view.repo_view.files), paths=[place.path]
    )


def of_commit(project_view: ProjectView, commit: CommitRow) -> Item:
    who = f"{quoting.person(commit.author)}, {ago(commit.time, project_view.now)}"
    return Item(commit.id[:9], who, quoted=wrapped(commit.subject, 1))


def revision_label(project_view: ProjectView) -> str:
    """The state of the code that an answer rests on."""
    view, moment = project_view.repo_view, project_view.moment
    at = f"commit {view.commit[:9]}" if view.commit else "no commit"
    if not moment.is_present and not view.commit:
        return (
            "before any commit that memex knew of"
            if moment.known < math.inf
            else "before any commit"
        )
    if not moment.is_present:
        return f"as it was {'known ' * (moment.known < math.inf)}at {at}"
    if not (view.commit or project_view.code.checkout):
        return "with no code graph published yet"
    return f"at {at}" + " with uncommitted work" * bool(view.files)


def ago(then: float, now: float) -> str:
    for unit, seconds in _SPANS:
        if (count := int((now - then) // seconds)) >= (2 if unit == "year" else 1):
            return f"{quoting.counted(count, unit)} ago"
    return "just now"


def wrapped(text: str, most: int) -> list[str]:
    paragraphs = filter(str.strip, text[: (most + 1) * _WIDTH * 2].split("\n"))
    lines = [line for p in paragraphs for line in (textwrap.wrap(p, _WIDTH) if p[_WIDTH:] else [p])]
    return [*lines[: most - 1], f"{lines[most - 1]} …"] if len(lines) > most > 0 else lines[:most]


def _subject(anchor: Anchor, standing: AnchorStatus) -> str:
    path, name = standing.place
    text = quoting.name(path) + f":{standing.line}" * bool(standing.line)
    text += f" {quoting.name(name)}" * bool(name)
    if standing.place == anchor.place:
        return text
    was = anchor.name if path == anchor.path else f"{anchor.path} {anchor.name}"
    return f"{text}, formerly {' '.join(map(quoting.name, was.split(' ', 1))).strip()}"


def _provenance(fact: Fact, now: float) -> Iterator[str]:
    who, when, source = quoting.person(fact.author), ago(fact.since.time, now), fact.source
    yield {
        FactOrigin.COMMIT: f"from commit {source[:9]} by {who} {when}",
        FactOrigin.MODEL: f"distilled by a model from commit {source[:9]} {when}",
        FactOrigin.ADR: f"from {quoting.name(source)} {when}",
        FactOrigin.COMMENT: f"from a comment, seen {when}",
    }.get(fact.origin, f"recorded by {who} {when}")
    if fact.revised:
        yield f"revised by {quoting.person(fact.revised.author)} {ago(fact.revised.time, now)}"
    if fact.note.importance != DEFAULT_IMPORTANCE:
        yield f"importance {fact.note.importance}"
    if fact.note.area:
        yield f"area {quoting.name(fact.note.area)}"
    if fact.note.tags:
        yield f"tagged {quoting.listed(fact.note.tags, 3, quoting.name)}"
    if fact.validated:
        yield f"validated by {quoting.person(fact.validated.author)}"
    if fact.evidence:
        yield f"corroborated {quoting.counted(len(fact.evidence), 'time')}"
    if fact.supersedes:
        yield f"supersedes {fact.supersedes}"


def _freshness(
    project_view: ProjectView, fact: Fact, anchor_statuses: list[AnchorStatus]
) -> Iterator[str]:
    if fact.ending:
        yield _ended(fact.ending, project_view.now)
        return
    yield f"confidence {confidence.confidence(fact, project_view.now):.2f}"
    if confidence.is_stale(fact, project_view.now):
        yield "fading" if fact.kind is FactKind.NOTE else "stale"
    if fact.kind is FactKind.NOTE and has_drifted(anchor_statuses):
        yield _outdated(anchor_statuses)
    elif said := _STATES.get(overall_state(anchor_statuses)):
        yield said
    if sources := project_view.changed_sources(fact):
        yield f"stale: {quoting.listed([s.id for s in sources], 2)} of its sources changed since"
    yield from _conflicts(project_view, fact)


def _conflicts(project_view: ProjectView, fact: Fact) -> Iterator[str]:
    rivals = [rival.id for rival in project_view.rivals(fact)]
    forks = (
        {o.id: old.id for o, old in project_view.forks(fact) if o.id in rivals} if rivals else {}
    )
    for id, old in islice(forks.items(), 2):
        yield f"conflicts with {id}: both supersede {old}"
    if others := [id for id in rivals if id not in forks]:
        yield f"may conflict with {quoting.listed(others, 2)}"


def _outdated(anchor_statuses: list[AnchorStatus]) -> str:
    """Most changes to a file leave what was said of it true."""
    moved_on = [s for s in anchor_statuses if s.state in (AnchorState.CHANGED, AnchorState.GONE)]
    state, (path, name), _ = min(
        moved_on, key=lambda s: (s.state is not AnchorState.GONE, not s.place.name)
    )
    verdict = "outdated" if name or state is AnchorState.GONE else "may be outdated"
    what = "is gone" if state is AnchorState.GONE else "changed since"
    return f"{verdict}: {quoting.name(name or path)} {what}"


def _ended(ending: Ending, now: float) -> str:
    who = (
        f"with {ending.successor} " * bool(ending.successor) + f"by {quoting.person(ending.author)}"
    )
    return f"{'replaced' if ending.successor else 'ended'} {who} {ago(ending.at.time, now)}"
