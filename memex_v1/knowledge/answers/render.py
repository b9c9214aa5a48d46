"""Render facts, code and commits as the items of a packet."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice

from memex_v1.code import quoting
from memex_v1.knowledge.answers.budget import Section, section
from memex_v1.knowledge.answers.packet import Item
from memex_v1.knowledge.model import confidence, node_text
from memex_v1.knowledge.model.fact import Anchor, Fact, FactKind, FactOrigin
from memex_v1.knowledge.model.note import DEFAULT_IMPORTANCE
from memex_v1.knowledge.model.rows import PACKAGE, CommitRow, Node, Place
from memex_v1.knowledge.query import relations
from memex_v1.knowledge.query.anchoring import AnchorState, AnchorStatus, has_drifted, overall_state
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.text import values

_WIDTH = 230
_ANCHORS = 3
_SUMMARIZED, _TITLE = 8_000, 50  # characters
_SPANS = (("year", 365 * 86_400), ("day", 86_400), ("hour", 3_600), ("minute", 60))
_STATES = {
    AnchorState.UNCHANGED: "code unchanged",
    AnchorState.CHANGED: "code changed since",
    AnchorState.GONE: "its code is gone",
}


def fact_section(
    view: ProjectView, title: str, facts: Sequence[Fact], lines: int = 3, most: int = 200
) -> Section:
    return section(title, facts, lambda fact: of_fact(view, fact, lines), most)


def of_fact(view: ProjectView, fact: Fact, lines: int = 3) -> Item:
    """Render a fact with so many `lines` of its text, and half as many again of its rationale."""
    statuses = view.anchor_statuses(fact)
    subjects = list(dict.fromkeys(map(_subject, fact.anchors, statuses)))
    subject = quoting.listed(subjects, _ANCHORS) or quoting.name(fact.topic)
    kind = " ".join(filter(None, [fact.ending and fact.ending.how, fact.severity, fact.kind]))
    full = full_text(fact)
    fits = len(full) <= lines and sum(map(len, full)) <= lines * _WIDTH
    quoted = [*full] if fits and fact.kind is FactKind.NOTE else wrapped(_brief(fact, full), lines)
    if fact.rationale:
        quoted += wrapped(f"Why: {fact.rationale}", lines // 2)
    if fact.ending and fact.ending.reason:
        quoted += wrapped(f"{fact.ending.how.capitalize()}: {fact.ending.reason}", 2)
    return Item(
        f"[{fact.id}] {kind}" + (f" on {subject}" if subject else ""),
        ", ".join(_provenance(fact, view.now)),
        ", ".join(_freshness(view, fact, statuses)),
        quoted,
        fact.id,
        [status.place.path for status in statuses],
        [] if fact.ending else full,
        holds=not fact.ending,
        supersedes=fact.supersedes,
    )


def full_text(fact: Fact) -> list[str]:
    """Return all of a fact's lines, with its summary unless that was taken from the text."""
    summary, lines = fact.note.summary, fact.text.split("\n")
    opening = summary.partition(". ")[0].partition("。")[0].rstrip("…")
    if opening not in " ".join(fact.text[:_SUMMARIZED].split()):
        lines.insert(0, f"Summary: {summary}")
    return lines + f"Why: {fact.rationale}".split("\n") if fact.rationale else lines


def _brief(fact: Fact, full: list[str]) -> str:
    """Return the summary, followed by the start of the text if it is no more than a title."""
    if len(fact.note.summary) >= _TITLE or not fact.note.summary:
        return fact.gist
    return "\n".join([fact.gist, *(line for line in full[:9] if fact.gist not in line)])


def of_node(view: ProjectView, node: Node, lines: int = 4) -> Item:
    item = of_place(view, node.place, node.kind)
    if view.is_hidden(node.path):
        return item
    if node.kind == PACKAGE:
        return item._replace(head=f"{item.head} {quoting.name(node.signature)}")
    signature = _signature(view, node).split("\n") if node.signature else []
    return item._replace(quoted=[*signature[: lines - 1], "…"] if signature[lines:] else signature)


def _signature(view: ProjectView, node: Node) -> str:
    """Return a signature with its values, which only a checkout has, or else as it is stored."""
    if view.code.checkout and values.GAP in node.signature and (at := view.graph.lines(node.place)):
        first, count = at[0] - 1, node.signature.count("\n") + 1
        lines = view.code.read(node.path).lines[first : first + count]
        if node_text.signature(node.path, node.name, node.kind, "\n".join(lines)) == node.signature:
            return node_text.shortened(lines)
    return node.signature.rstrip()


def of_symbol(view: ProjectView, place: Place) -> Item:
    node = view.graph.node(place)
    return of_node(view, node) if node else of_place(view, place)


def of_place(view: ProjectView, place: Place, note: str = "") -> Item:
    head = quoting.name(place.path)
    if place.name and (lines := view.graph.lines(place)):
        head += f":{lines[0]}-{lines[1]}" if lines[1] > lines[0] else f":{lines[0]}"
    freshness = "uncommitted" if place.path in view.repo_view.files else ""
    return Item(f"{head} {quoting.name(place.name)}".strip(), note, freshness, paths=[place.path])


def of_commit(view: ProjectView, commit: CommitRow) -> Item:
    who = f"{quoting.person(commit.author)}, {ago(commit.time, view.now)}"
    return Item(commit.id[:9], who, quoted=wrapped(commit.subject, 1))


def revision_label(view: ProjectView) -> str:
    """Describe the state of the code that an answer rests on."""
    commit, is_as_known = view.repo_view.commit, view.moment.known < math.inf
    at = f"commit {commit[:9]}" if commit else "no commit"
    if not view.moment.is_present and not commit:
        return "before any commit that memex knew of" if is_as_known else "before any commit"
    if not view.moment.is_present:
        return f"as it was known at {at}" if is_as_known else f"as it was at {at}"
    if not (commit or view.code.checkout):
        return "with no code graph published yet"
    return f"at {at} with uncommitted work" if view.repo_view.files else f"at {at}"


def ago(then: float, now: float) -> str:
    for unit, seconds in _SPANS:
        if (count := int((now - then) // seconds)) >= (2 if unit == "year" else 1):
            return f"{quoting.counted(count, unit)} ago"
    return "just now"


def wrapped(text: str, most: int) -> list[str]:
    paragraphs = filter(str.strip, text[: (most + 1) * _WIDTH * 2].split("\n"))
    lines = []
    for paragraph in paragraphs:
        lines += textwrap.wrap(paragraph, _WIDTH) if len(paragraph) > _WIDTH else [paragraph]
    return [*lines[: most - 1], f"{lines[most - 1]} …"] if len(lines) > most > 0 else lines[:most]


def _subject(anchor: Anchor, status: AnchorStatus) -> str:
    path, name = status.place
    text = f"{quoting.name(path)}:{status.line}" if status.line else quoting.name(path)
    if name:
        text += f" {quoting.name(name)}"
    if status.place == anchor.place:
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


def _freshness(view: ProjectView, fact: Fact, statuses: list[AnchorStatus]) -> Iterator[str]:
    if ending := fact.ending:
        how = f"replaced with {ending.successor}" if ending.successor else "ended"
        yield f"{how} by {quoting.person(ending.author)} {ago(ending.at.time, view.now)}"
        return
    yield f"confidence {confidence.confidence(fact, view.now):.2f}"
    if confidence.is_stale(fact, view.now):
        yield "fading" if fact.kind is FactKind.NOTE else "stale"
    if fact.kind is FactKind.NOTE and has_drifted(statuses):
        yield _outdated(statuses)
    elif said := _STATES.get(overall_state(statuses)):
        helper = next((status.helper for status in statuses if status.helper), "")
        yield f"{said} in its helper {quoting.name(helper)}" if helper else said
    if sources := relations.changed_sources(view, fact):
        yield f"stale: {quoting.listed([s.id for s in sources], 2)} of its sources changed since"
    yield from _conflicts(view, fact)


def _conflicts(view: ProjectView, fact: Fact) -> Iterator[str]:
    if not (ids := [other.id for other in relations.conflicts_of(view, fact)]):
        return
    forks = {other.id: old.id for other, old in relations.forks_of(view, fact) if other.id in ids}
    for id, old in islice(forks.items(), 2):
        yield f"conflicts with {id}: both supersede {old}"
    if others := [id for id in ids if id not in forks]:
        yield f"may conflict with {quoting.listed(others, 2)}"


def _outdated(statuses: list[AnchorStatus]) -> str:
    """Name the gravest change. A change to a whole file mostly leaves a note on it true."""
    if gone := [status.place for status in statuses if status.state is AnchorState.GONE]:
        path, name = min(gone, key=lambda place: not place.name)
        return f"outdated: {quoting.name(name or path)} is gone"
    changed = [
        status.place._replace(name=status.helper or status.place.name)
        for status in statuses
        if status.state is AnchorState.CHANGED
    ]
    path, name = min(changed, key=lambda place: not place.name)
    verdict = "outdated" if name else "may be outdated"
    return f"{verdict}: {quoting.name(name or path)} changed since"
