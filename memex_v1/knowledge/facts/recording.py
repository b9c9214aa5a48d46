"""What agents and people do to facts."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memex_v1.code import quoting, secrets
from memex_v1.errors import MemexError
from memex_v1.knowledge import areas
from memex_v1.knowledge.facts import model
from memex_v1.knowledge.facts.anchoring import State
from memex_v1.knowledge.facts.model import Act, Anchor, End, Fact, Instant, Kind, Origin, Verb
from memex_v1.knowledge.facts.note import Bond, Link
from memex_v1.knowledge.graph.rows import PACKAGE, Node, Place
from memex_v1.knowledge.likeness import disagree, similarity
from memex_v1.knowledge.mining.mined import names_in
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.ranking import Keywords
from memex_v1.knowledge.store import Wanted

REPEAT = 0.85
SHORTEST, LONGEST = 10, 4_000  # characters
_TICK = 1e-5  # seconds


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
        self.outlook, self.origin = outlook, origin
        self.author = author.title() if author == model.MEMEX else author  # not to pass for memex
        self.now = time.time()
        self.instant = Instant(self.now, outlook.view.commit)

    def state(self, claim: Claim, supersedes: str = "", force: bool = False) -> Fact:
        shortest = SHORTEST if claim.kind is Kind.DECISION else 1
        text, rationale = clean("text", claim.text, shortest), clean("rationale", claim.rationale)
        old = self.live(supersedes, claim.kind) if supersedes else None
        if not (force or old) and (repeats := self._repeats(claim.kind, text, rationale)):
            raise Repeated(repeats)
        fact = replace(self.new(claim.kind, text), rationale=rationale)
        fact.severity, fact.supersedes = claim.severity, old.id if old else ""
        if old and not (claim.module or claim.symbol):
            fact.anchors, fact.topic = self.renewed(old), old.topic
        else:
            places, fact.topic = self._subject(claim._replace(text=text))
            fact.anchors = tuple(map(self.outlook.code.anchor, places))
        acts = [model.statement(fact)]
        if old:
            acts += self._ending(old, End.SUPERSEDED, successor=fact.id)
        return self.write(fact.id, acts)

    def corroborate(self, id: str, text: str = "") -> Fact:
        fact, text = self.live(id), clean("text", text)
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
        return self.write(fact.id, self._ending(fact, how, clean("reason", reason, 1)))

    def delete(self, id: str) -> Fact:
        note = self.live(id, Kind.NOTE, to_end=True)
        return self.write(note.id, self._ending(note, End.DELETED))

    def restore(self, id: str) -> Fact:
        """It starts to fade anew, and stays outdated if it was."""
        note = _of_kind(fact_named(self.outlook, id), Kind.NOTE)
        return self.write(note.id, [self.act(note, Verb.RESTORE)] if note.ending else [])

    def relate(self, id: str, bond: Bond, *other_ids: str) -> Fact:
        """To all of them or to none. To supersede a fact is to end it."""
        fact = self.live(id)
        others = {other.id: other for other in map(self.live, other_ids)}.values()
        return self.write(fact.id, [a for o in others for a in self._relating(fact, bond, o)])

    def _relating(self, fact: Fact, bond: Bond, other: Fact) -> list[Act]:
        if fact.id == other.id:
            raise MemexError("Nothing was recorded: a fact cannot be related to itself.")
        if bond is Bond.SUPERSEDES and other.note.is_lasting and not fact.note.is_lasting:
            raise MemexError(
                f"Nothing was recorded: {fact.id} is {fact.note.type}, and would fade with nothing "
                f"in place of {other.id}. Make it long_term first."
            )
        acts = self.linking(fact, bond, other)
        if bond is Bond.SUPERSEDES:
            acts += self._ending(other, End.SUPERSEDED, successor=fact.id)
        return acts

    def unrelate(self, id: str, bond: Bond, other_id: str) -> Fact:
        fact, other = (fact_named(self.outlook, each) for each in (id, other_id))
        if Link(bond, other.id) not in fact.links:
            raise MemexError(f"There is no relation {fact.id} {bond} {other.id} to remove.")
        acts = self.linking(fact, bond, other, Verb.UNRELATE)
        if bond is Bond.SUPERSEDES and other.ending and other.ending.successor == fact.id:
            acts.append(self.act(other, Verb.RESTORE))
        return self.write(fact.id, acts)

    def live(self, id: str, kind: Kind | None = None, to_end: bool = False) -> Fact:
        fact = fact_named(self.outlook, id)
        if fact.ending and not (to_end and fact.ending.how.is_dormant):
            how, successor = fact.ending.how, fact.ending.successor
            advice = f" by {successor}. Look at that one first" if successor else ""
            advice = advice or ", and can be restored" * (fact.kind is Kind.NOTE)
            raise MemexError(f"{fact.id} is already {how}{advice}.")
        return _of_kind(fact, kind)

    def new(self, kind: Kind, text: str) -> Fact:
        return Fact(
            model.new_id(kind), kind, self.origin, text, self.author, self.instant, self.now
        )

    def act(self, fact: Fact, verb: Verb, **fields: Any) -> Act:
        return model.act(fact.id, verb, self._after(fact), self.author, **fields)

    def linking(self, fact: Fact, bond: Bond, other: Fact, verb: Verb = Verb.RELATE) -> list[Act]:
        links = model.linking(fact, bond, other, self._after(fact, other), self.author, verb)
        return [*self._stored(fact), *self._stored(other), *links]

    def _confirm(self, fact: Fact, verb: Verb, text: str = "") -> Fact:
        confirmation = self.act(fact, verb, text=text, anchors=self.renewed(fact))
        return self.write(fact.id, [*self._stored(fact), confirmation])

    def _ending(self, fact: Fact, how: End, reason: str = "", successor: str = "") -> list[Act]:
        end = model.Ending(how, self.instant, self.author, reason, successor)
        return [*self._stored(fact), model.ending(fact.id, self._after(fact), end)]

    def _after(self, *facts: Fact) -> float:
        """Acts count in the order of their times, and a teammate's clock may be ahead."""
        return max(self.now, *(fact.acted + _TICK for fact in facts))

    def _stored(self, fact: Fact) -> list[Act]:
        """One that was mined from uncommitted work is stored once someone acts on it."""
        if fact.recorded:
            return []
        restored = model.act(fact.id, Verb.RESTORE, self.now - 1e-6, model.MEMEX)
        return [model.statement(replace(fact, recorded=self.now)), restored]

    def write(self, id: str, acts: Sequence[Act]) -> Fact:
        """Gives the fact as it is afterwards."""
        store, project = self.outlook.store, self.outlook.project
        store.append(project, acts)
        [fact] = store.facts(project, Wanted(ids=[id], ended=True))
        if any(act.verb in (Verb.STATE, Verb.REVISE) for act in acts):
            self.outlook.meaning.learn(project, [fact])
        self.now = max(time.time(), self.now + _TICK)  # so that its next acts come after these
        return fact

    def _repeats(self, kind: Kind, text: str, rationale: str) -> list[Fact]:
        outlook, wanted = self.outlook, Wanted(kind=kind, limit=40)
        candidates = Keywords.of(outlook, text).matching(wanted, enough=1)
        scored = sorted(((similarity(text, f.text), f) for f in candidates), key=lambda p: -p[0])
        if repeats := [fact for score, fact in scored if score >= REPEAT]:
            return repeats[:3]
        said, wanted = f"{text} {rationale}", replace(wanted, limit=3)
        return outlook.facts(Wanted(ids=outlook.meaning.repeats(outlook.project, said, wanted)))

    def renewed(self, fact: Fact, keep_gone: bool = True) -> tuple[Anchor, ...]:
        """Its anchors at the versions that the code has now, with every name that they have had."""
        renewed = []
        for anchor, (state, place, _) in zip(
            fact.anchors, self.outlook.standings(fact), strict=True
        ):
            others = tuple(other for other in anchor.places if other != place)
            now = self.outlook.code.anchor(place)._replace(later=others)
            renewed += [anchor] * keep_gone if state is State.GONE else [now]
        return tuple(renewed)

    def _subject(self, claim: Claim) -> tuple[list[Place], str]:
        """The code that it is about, and else the caller's own words for that."""
        module, symbol = clean("module", claim.module), clean("symbol", claim.symbol)
        path = areas.path_to_anchor(self.outlook, module) if module else None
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


def fact_named(outlook: Outlook, id: str) -> Fact:
    """Ended or not. One whose comment has just been removed is no longer listed, and is found."""
    id = id.strip(" []`").lower()
    if fact := outlook.fact(id):
        return fact
    for fact in outlook.store.facts(outlook.project, Wanted(ids=[id], ended=True)):
        if not (fact.origin.is_file and outlook.is_closed(fact.source)):
            return fact
    raise MemexError(
        f"This project has no fact {quoting.name(id)}. Give an id that an answer showed "
        "in brackets, whole, such as n-3f2a1c9b0e."
        + " Calls and imports follow the code alone."
        * (not re.match(r"[a-z]-|[0-9a-f]+$", id))
    )


def _of_kind(fact: Fact, kind: Kind | None) -> Fact:
    if kind and fact.kind is not kind:
        raise MemexError(f"{fact.id} is a {fact.kind}, not a {kind}. To end it, invalidate it.")
    return fact


def places_named(outlook: Outlook, names: Sequence[str]) -> list[Place]:
    """Those of these that can only mean one file or symbol."""
    places = []
    for name in names:
        if outlook.holds(path := areas.relative(outlook, name)):
            places.append(Place(path))
        elif len(nodes := areas.likeliest(areas.symbols_named(outlook, name))) == 1:
            places += [n.place for n in nodes if n.leaf in name and n.kind != PACKAGE]
    return list(dict.fromkeys(places))


def _is_one(nodes: Sequence[Node]) -> bool:
    """A declaration and its definition, as in a header or a stub beside the source."""
    return len({node.path.rpartition(".")[0].removesuffix(".d") for node in nodes}) == 1


def clean(field: str, text: str, shortest: int = 0, longest: int = LONGEST) -> str:
    text = text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\0", "")
    text = text.removeprefix("\ufeff").strip()
    if len(text) < shortest:
        needed = f"at least {shortest} characters" if shortest > 1 else "some words"
        raise MemexError(f"Nothing was recorded: the {field} needs {needed}.")
    if len(text) > longest:
        raise MemexError(
            f"Nothing was recorded: the {field} has {len(text):,} characters, and may have "
            f"{longest:,}. Keep to the point itself, and name the file that has the detail."
        )
    return secrets.hidden(text)
