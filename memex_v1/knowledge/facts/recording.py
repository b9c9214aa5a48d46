"""Check a write by an agent or a person, and store it as events."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import (
    MEMEX,
    Anchor,
    Ending,
    EndKind,
    Fact,
    FactKind,
    FactOrigin,
    Instant,
    new_id,
)
from memex_v1.knowledge.model.fact_events import EventType, FactEvent
from memex_v1.knowledge.model.note import FactLink, LinkType
from memex_v1.knowledge.model.rows import Place
from memex_v1.knowledge.query import lookup
from memex_v1.knowledge.query.anchoring import AnchorState
from memex_v1.knowledge.query.view import ProjectView, distinct
from memex_v1.knowledge.search.ranking import Keywords
from memex_v1.knowledge.storage.protocol import FactFilter
from memex_v1.knowledge.text.sentences import names_in
from memex_v1.knowledge.text.similarity import disagree, similarity
from memex_v1.util.errors import MemexError

DUPLICATE_SIMILARITY = 0.85
MIN_LENGTH, MAX_LENGTH = 10, 4_000  # characters
_TICK = 1e-5  # seconds


class Claim(NamedTuple):
    kind: FactKind
    text: str
    rationale: str = ""
    module: str = ""
    symbol: str = ""
    severity: str = ""


class DuplicateFact(Exception):
    """Raised when live facts say much the same as a new one."""

    def __init__(self, facts: list[Fact]) -> None:
        self.facts = facts


def refusal(reason: str) -> MemexError:
    return MemexError(f"Nothing was recorded: {reason}")


class FactRecorder:
    def __init__(self, view: ProjectView, author: str, origin: FactOrigin) -> None:
        self.view, self.origin = view, origin
        self.author = author.title() if author == MEMEX else author  # not to pass for memex
        self.now = time.time()
        self.instant = Instant(self.now, view.repo_view.commit)

    def state(self, claim: Claim, supersedes: str = "", force: bool = False) -> Fact:
        shortest = MIN_LENGTH if claim.kind is FactKind.DECISION else 1
        text, rationale = clean("text", claim.text, shortest), clean("rationale", claim.rationale)
        old = self.live(supersedes, claim.kind) if supersedes else None
        if not (force or old) and (duplicates := self._duplicates(claim.kind, text, rationale)):
            raise DuplicateFact(duplicates)
        fact = replace(self.new(claim.kind, text), rationale=rationale, severity=claim.severity)
        fact.supersedes = old.id if old else ""
        if old and not (claim.module or claim.symbol):
            fact.anchors, fact.topic = self.renewed_anchors(old), old.topic
        else:
            places, fact.topic = self._subject(claim._replace(text=text))
            fact.anchors = tuple(map(self.view.code.anchor, places))
        events = [fact_events.statement(fact)]
        if old:
            events += self._ending(old, EndKind.SUPERSEDED, successor=fact.id)
        return self.write(fact.id, events)

    def corroborate(self, id: str, text: str = "") -> Fact:
        fact, text = self.live(id), clean("text", text)
        if text and disagree(text.partition("\n")[0], fact.text):
            advice = "Give `supersedes` if it replaces that, or `corroborates` with no text."
            raise refusal(f"the text seems to say otherwise than {fact.id}. {advice}")
        return self._confirm(fact, EventType.CORROBORATE, text)

    def validate(self, id: str) -> Fact:
        if self.origin is not FactOrigin.PERSON:
            raise MemexError("Only a person can validate a fact, with `memex review`.")
        return self._confirm(self.live(id), EventType.VALIDATE)

    def end(self, id: str, how: EndKind, reason: str) -> Fact:
        fact = self.live(id, FactKind.PROBLEM if how is EndKind.RESOLVED else None, to_end=True)
        return self.write(fact.id, self._ending(fact, how, clean("reason", reason, 1)))

    def delete(self, id: str) -> Fact:
        note = self.live(id, FactKind.NOTE, to_end=True)
        return self.write(note.id, self._ending(note, EndKind.DELETED))

    def restore(self, id: str) -> Fact:
        """Bring back an ended note. It starts to fade anew, and stays outdated if it was."""
        note = _of_kind(lookup.fact_named(self.view, id), FactKind.NOTE)
        return self.write(note.id, [self.event(note, EventType.RESTORE)] if note.ending else [])

    def relate(self, id: str, link_type: LinkType, *other_ids: str) -> Fact:
        """Link a fact to all of the others or to none. A SUPERSEDES link ends the other fact."""
        fact = self.live(id)
        others = distinct(map(self.live, other_ids))
        return self.write(fact.id, [e for o in others for e in self._relating(fact, link_type, o)])

    def _relating(self, fact: Fact, link_type: LinkType, other: Fact) -> list[FactEvent]:
        if fact.id == other.id:
            raise refusal("a fact cannot be related to itself.")
        if link_type is LinkType.SUPERSEDES and other.note.is_lasting and not fact.note.is_lasting:
            loss = f"would fade with nothing in place of {other.id}"
            raise refusal(f"{fact.id} is {fact.note.type}, and {loss}. Make it long_term first.")
        events = self.linking(fact, link_type, other)
        if link_type is LinkType.SUPERSEDES:
            events += self._ending(other, EndKind.SUPERSEDED, successor=fact.id)
        return events

    def unrelate(self, id: str, link_type: LinkType, other_id: str) -> Fact:
        fact, other = (lookup.fact_named(self.view, each) for each in (id, other_id))
        if FactLink(link_type, other.id) not in fact.links:
            raise MemexError(f"There is no relation {fact.id} {link_type} {other.id} to remove.")
        events = self.linking(fact, link_type, other, EventType.UNRELATE)
        if link_type is LinkType.SUPERSEDES and other.ending and other.ending.successor == fact.id:
            events.append(self.event(other, EventType.RESTORE))
        return self.write(fact.id, events)

    def live(self, id: str, kind: FactKind | None = None, to_end: bool = False) -> Fact:
        fact = lookup.fact_named(self.view, id)
        if fact.ending and not (to_end and fact.ending.how.is_dormant):
            how, successor = fact.ending.how, fact.ending.successor
            advice = f" by {successor}. Look at that one first" if successor else ""
            if not successor and fact.kind is FactKind.NOTE:
                advice = ", and can be restored"
            raise MemexError(f"{fact.id} is already {how}{advice}.")
        return _of_kind(fact, kind)

    def new(self, kind: FactKind, text: str) -> Fact:
        return Fact(new_id(kind), kind, self.origin, text, self.author, self.instant, self.now)

    def event(self, fact: Fact, verb: EventType, **fields: Any) -> FactEvent:
        return fact_events.new_event(fact.id, verb, self._after(fact), self.author, **fields)

    def linking(
        self, fact: Fact, link_type: LinkType, other: Fact, verb: EventType = EventType.RELATE
    ) -> list[FactEvent]:
        when = self._after(fact, other)
        links = fact_events.linking(fact, link_type, other, when, self.author, verb)
        return [*self._first_stored(fact), *self._first_stored(other), *links]

    def _confirm(self, fact: Fact, verb: EventType, text: str = "") -> Fact:
        confirmation = self.event(fact, verb, text=text, anchors=self.renewed_anchors(fact))
        return self.write(fact.id, [*self._first_stored(fact), confirmation])

    def _ending(
        self, fact: Fact, how: EndKind, reason: str = "", successor: str = ""
    ) -> list[FactEvent]:
        end = Ending(how, self.instant, self.author, reason, successor)
        return [*self._first_stored(fact), fact_events.ending(fact.id, self._after(fact), end)]

    def _after(self, *facts: Fact) -> float:
        """Return a time after these facts' last events, since a teammate's clock may be ahead."""
        return max(self.now, *(fact.last_event_time + _TICK for fact in facts))

    def _first_stored(self, fact: Fact) -> list[FactEvent]:
        """Return the events that store a fact that so far was only mined from uncommitted work."""
        if fact.recorded:
            return []
        restored = fact_events.new_event(fact.id, EventType.RESTORE, self.now - 1e-6, MEMEX)
        return [fact_events.statement(replace(fact, recorded=self.now)), restored]

    def write(self, id: str, events: Sequence[FactEvent]) -> Fact:
        """Append the events, and return the fact as it is afterwards."""
        store, project = self.view.store, self.view.project
        store.append(project, events)
        [fact] = store.facts(project, FactFilter(ids=[id], ended=True))
        if any(event.verb in (EventType.STATE, EventType.REVISE) for event in events):
            self.view.semantic.embed_facts(project, [fact])
        self.now = max(time.time(), self.now + _TICK)  # so that its next events come after these
        return fact

    def _duplicates(self, kind: FactKind, text: str, rationale: str) -> list[Fact]:
        view, where = self.view, FactFilter(kind=kind, limit=40)
        candidates = Keywords.of(view, text).matching(where, enough=1)
        scored = sorted(((similarity(text, f.text), f) for f in candidates), key=lambda p: -p[0])
        if duplicates := [fact for score, fact in scored if score >= DUPLICATE_SIMILARITY]:
            return duplicates[:3]
        said, where = f"{text} {rationale}", replace(where, limit=3)
        return view.facts(FactFilter(ids=view.semantic.duplicates(view.project, said, where)))

    def renewed_anchors(self, fact: Fact, keep_gone: bool = True) -> tuple[Anchor, ...]:
        """Return the anchors at the code's present versions, with every name that it has had."""
        renewed, statuses = [], self.view.anchor_statuses(fact)
        for anchor, (state, place, *_) in zip(fact.anchors, statuses, strict=True):
            if state is not AnchorState.GONE:
                others = tuple(other for other in anchor.places if other != place)
                renewed.append(self.view.code.anchor(place)._replace(later=others))
            elif keep_gone:
                renewed.append(anchor)
        return tuple(renewed)

    def _subject(self, claim: Claim) -> tuple[list[Place], str]:
        """Return the code that a claim is about, and the caller's words for what names no code."""
        module, symbol = clean("module", claim.module), clean("symbol", claim.symbol)
        path = lookup.path_to_anchor(self.view, module) if module else None
        if path is None and not symbol and "." in module:  # a symbol may be given as the module
            module, symbol = "", module
        nodes = lookup.likeliest(lookup.symbols_named(self.view, symbol, path)) if symbol else []
        # A declaration in a header or a stub is the same symbol as the definition beside it.
        symbols = {(node.path.rpartition(".")[0].removesuffix(".d"), node.name) for node in nodes}
        if len(symbols) > 1:
            names = [f"{quoting.name(n.name)} in {quoting.name(n.path)}" for n in nodes]
            advice = "Give its file as `module`, or qualify its name."
            raise refusal(f"{quoting.name(symbol)} could mean {quoting.listed(names, 8)}. {advice}")
        if nodes:
            return [node.place for node in nodes], ""
        if path:
            return [Place(path)], symbol
        named = lookup.places_named(self.view, names_in(claim.text))
        return named, " ".join(filter(None, [module, symbol]))[:200]


def _of_kind(fact: Fact, kind: FactKind | None) -> Fact:
    if kind and fact.kind is not kind:
        raise MemexError(f"{fact.id} is a {fact.kind}, not a {kind}. To end it, invalidate it.")
    return fact


def clean(field: str, text: str, shortest: int = 0, longest: int = MAX_LENGTH) -> str:
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", "")
    text = text.removeprefix("\ufeff").strip()
    if len(text) < shortest:
        needed = f"at least {shortest} characters" if shortest > 1 else "some words"
        raise refusal(f"the {field} needs {needed}.")
    if len(text) > longest:
        size = f"the {field} has {len(text):,} characters, and may have {longest:,}"
        raise refusal(f"{size}. Keep to the point itself, and name the file that has the detail.")
    return secrets.redact(text)
