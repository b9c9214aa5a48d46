"""What agents and people do to facts."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memex_v1.code import quoting, secrets
from memex_v1.errors import MemexError
from memex_v1.knowledge import areas
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.anchoring import State
from memex_v1.knowledge.facts.model import Act, Anchor, End, Fact, Instant, Kind, Origin, Verb
from memex_v1.knowledge.graph.rows import PACKAGE, Node, Place
from memex_v1.knowledge.likeness import disagree, similarity
from memex_v1.knowledge.mining.mined import names_in
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.store import Wanted
from memex_v1.knowledge.terms import distinct_terms

REPEAT = 0.85
SHORTEST, LONGEST = 10, 4_000  # characters


class Claim(NamedTuple):
    kind: Kind
    text: str
    rationale: str = ""
    module: str = ""
    symbol: str = ""
    severity: str = ""


class Repeated(Exception):
    """Live facts say much the same."""

    def __init__(self, facts: list[Fact]) -> None:
        self.facts = facts


class Recorder:
    def __init__(self, outlook: Outlook, author: str, origin: Origin) -> None:
        self.outlook, self.author, self.origin = outlook, author, origin
        self.now = time.time()
        self.instant = Instant(self.now, outlook.view.commit)

    def state(self, claim: Claim, supersedes: str = "", force: bool = False) -> Fact:
        shortest = SHORTEST if claim.kind is Kind.DECISION else 1
        text, rationale = _clean("text", claim.text, shortest), _clean("rationale", claim.rationale)
        old = self.live(supersedes, claim.kind) if supersedes else None
        if not (force or old) and (repeats := self._repeats(claim.kind, text)):
            raise Repeated(repeats)
        id = model.new_id(claim.kind)
        fact = Fact(
            id, claim.kind, self.origin, text, self.author, self.instant, self.now, rationale
        )
        fact.severity, fact.supersedes = claim.severity, old.id if old else ""
        if old and not (claim.module or claim.symbol):
            fact.anchors, fact.topic = self._renewed(old), old.topic
        else:
            places, fact.topic = self._subject(claim._replace(text=text))
            fact.anchors = tuple(map(self.outlook.code.anchor, places))
        acts = [model.statement(fact)]
        if old:
            acts += self._ending(old, End.SUPERSEDED, successor=id)
        return self._write(id, acts)

    def corroborate(self, id: str, text: str = "") -> Fact:
        fact, text = self.live(id), _clean("text", text)
        if text and disagree(text.partition("\n")[0], fact.text):
            raise MemexError(
                f"Nothing was recorded: the text seems to say otherwise than {fact.id}. Give "
                "`supersedes` if it replaces that, or `corroborates` with no text."
            )
        return self._confirm(fact, Verb.CORROBORATE, text)

    def validate(self, id: str) -> Fact:
        if self.origin is not Origin.PERSON:
            raise MemexError("Only a person can validate a fact, with `memex review`.")
        return self._confirm(self.live(id), Verb.VALIDATE)

    def end(self, id: str, how: End, reason: str) -> Fact:
        fact = self.live(id, Kind.PROBLEM if how is End.RESOLVED else None, to_end=True)
        return self._write(fact.id, self._ending(fact, how, _clean("reason", reason, 1)))

    def live(self, id: str, kind: Kind | None = None, to_end: bool = False) -> Fact:
        id = id.strip(" []`").lower()
        # One whose comment has just been removed is no longer listed, and can still be resolved.
        fact = self.outlook.fact(id) or next(iter(self._in_store(id)), None)
        if fact is None:
            raise MemexError(
                f"This project has no fact {quoting.name(id)}. Give an id that an answer showed "
                "in brackets, such as d-3f2a1c9b0e. Calls and imports follow the code alone."
            )
        if fact.ending and not (to_end and fact.ending.how is End.VANISHED):
            successor = fact.ending.successor
            advice = f" by {successor}. Look at that one first" if successor else ""
            raise MemexError(f"{id} is already {fact.ending.how}{advice}.")
        if kind and fact.kind is not kind:
            raise MemexError(f"{id} is a {fact.kind}, not a {kind}. To end it, invalidate it.")
        return fact

    def _confirm(self, fact: Fact, verb: Verb, text: str = "") -> Fact:
        anchors = self._renewed(fact)
        confirmation = model.act(fact.id, verb, self.now, self.author, text=text, anchors=anchors)
        return self._write(fact.id, [*self._stored(fact), confirmation])

    def _ending(self, fact: Fact, how: End, reason: str = "", successor: str = "") -> list[Act]:
        end = model.Ending(how, self.instant, self.author, reason, successor)
        return [*self._stored(fact), model.ending(fact.id, self.now, end)]

    def _stored(self, fact: Fact) -> list[Act]:
        """One that was mined from uncommitted work is stored once someone acts on it."""
        if fact.recorded:
            return []
        restored = model.act(fact.id, Verb.RESTORE, self.now - 1e-6, model.MEMEX)
        return [model.statement(replace(fact, recorded=self.now)), restored]

    def _write(self, id: str, acts: Sequence[Act]) -> Fact:
        self.outlook.store.append(self.outlook.project, acts)
        return self._in_store(id)[0]

    def _in_store(self, id: str) -> list[Fact]:
        return self.outlook.store.facts(self.outlook.project, Wanted(ids=[id], ended=True))

    def _repeats(self, kind: Kind, text: str) -> list[Fact]:
        candidates = self.outlook.facts(
            Wanted(kind=kind, terms=distinct_terms(text)[:60], limit=40)
        )
        scored = sorted(((similarity(text, f.text), f) for f in candidates), key=lambda p: -p[0])
        return [fact for score, fact in scored if score >= REPEAT][:3]

    def _renewed(self, fact: Fact) -> tuple[Anchor, ...]:
        """Its anchors at the versions that the code has now, with every name that they have had."""
        renewed = []
        for anchor, (state, place, _) in zip(
            fact.anchors, self.outlook.standings(fact), strict=True
        ):
            others = tuple(other for other in anchor.places if other != place)
            now = self.outlook.code.anchor(place)._replace(later=others)
            renewed.append(anchor if state is State.GONE else now)
        return tuple(renewed)

    def _subject(self, claim: Claim) -> tuple[list[Place], str]:
        """The code that it is about, and else the caller's own words for that."""
        module, symbol = _clean("module", claim.module), _clean("symbol", claim.symbol)
        path = areas.path_named(self.outlook, module) if module else None
        if path is None and not symbol and "." in module:  # a symbol may be given as the module
            module, symbol = "", module
        nodes = areas.likeliest(areas.symbols_named(self.outlook, symbol, path)) if symbol else []
        if len({node.name for node in nodes}) > 1 or (len(nodes) > 1 and not _is_one(nodes)):
            choices = [f"{quoting.name(n.name)} in {quoting.name(n.path)}" for n in nodes]
            raise MemexError(
                f"Nothing was recorded: {quoting.name(symbol)} could mean "
                f"{quoting.listed(choices, 8)}. Give its file as `module`, or qualify its name."
            )
        if nodes:
            return [node.place for node in nodes], ""
        if path:
            return [Place(path)], symbol
        named = places_named(self.outlook, names_in(claim.text))
        return named, " ".join(filter(None, [module, symbol]))[:200]


def places_named(outlook: Outlook, names: Sequence[str]) -> list[Place]:
    """Those of these that can only mean one file or symbol."""
    places = []
    for name in names:
        if outlook.code.worktree.holds(outlook.view, path := areas.relative(outlook, name)):
            places.append(Place(path))
        elif len(nodes := areas.likeliest(areas.symbols_named(outlook, name))) == 1:
            places += [n.place for n in nodes if n.leaf in name and n.kind != PACKAGE]
    return list(dict.fromkeys(places))


def _is_one(nodes: Sequence[Node]) -> bool:
    """A declaration and its definition, as in a header or a stub beside the source."""
    return len({node.path.rpartition(".")[0].removesuffix(".d") for node in nodes}) == 1


def _clean(field: str, text: str, shortest: int = 0) -> str:
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", "").strip()
    if len(text) < shortest:
        needed = f"at least {shortest} characters" if shortest > 1 else "some words"
        raise MemexError(f"Nothing was recorded: the {field} needs {needed}.")
    if len(text) > LONGEST:
        raise MemexError(
            f"Nothing was recorded: the {field} has {len(text):,} characters, and may have "
            f"{LONGEST:,}. Keep to the point itself, and name the file that has the detail."
        )
    return secrets.unmark(secrets.mask(text, code=False))
