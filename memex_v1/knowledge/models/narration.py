"""The paragraph that a model adds to the explanation of a commit."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b

from memex_v1.knowledge import items
from memex_v1.knowledge.answers.change import commit_named
from memex_v1.knowledge.library import Library
from memex_v1.knowledge.models.account import account
from memex_v1.knowledge.models.asking import Form, ModelError, ask, failure, tidied
from memex_v1.knowledge.models.consent import Consents
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.packet import ContextPacket, Group, Item
from memex_v1.knowledge.store import Unavailable

SECONDS = 15.0  # on top of the wait for the graph, this stays within the 60 that Codex gives a tool

_ROOM, _LENGTH = 12_000, 800  # characters of the diff, and of the paragraph
_TASK = (
    "Explain this commit to an engineer who is about to work on the code, in one plain paragraph "
    "of at most 90 words: what behaves differently now, why if the commit says so, and what to "
    "watch for. Say only what the message and the diff show. The diff may be cut short."
)


class Summary(Form):
    paragraph: str


def prepare(
    library: Library, outlook: Outlook, commit_sha: str
) -> Callable[[ContextPacket], ContextPacket]:
    """Read what is to be sent. What this returns waits for the model, and needs no lock."""
    consents = Consents(library.home, library.registry)
    store, project = outlook.store, outlook.project
    if (consent := consents.of(project)) is None:
        return lambda packet: packet
    commit = commit_named(outlook, commit_sha)
    try:
        data = account(outlook.code.worktree, commit, outlook.is_closed, _ROOM)
    except ModelError as error:
        reason = str(error)
        return lambda packet: _without(packet, reason)
    # A paragraph is shown again only while all that it was written from may still be read.
    mark, basis = f"explained {commit.id}", blake2b(json.dumps(data).encode(), digest_size=8)

    def finish(packet: ContextPacket) -> ContextPacket:
        written_from, model, paragraph = store.get(project, mark) or ("", "", "")
        if written_from == basis.hexdigest():
            return _with(packet, model, paragraph)
        try:
            answer = ask(consent, consents.key(project, consent), _TASK, data, Summary, SECONDS)
            if not (paragraph := tidied(answer.paragraph, _LENGTH)):
                raise failure("refused")
        except ModelError as error:
            return _without(packet, str(error))
        with suppress(sqlite3.OperationalError, Unavailable):  # the answer still stands
            if consents.of(project):  # it may have been purged meanwhile
                store.put(project, {mark: (basis.hexdigest(), consent.model, paragraph)})
        return _with(packet, consent.model, paragraph)

    return finish


def _with(packet: ContextPacket, model: str, paragraph: str) -> ContextPacket:
    quoted = items.wrapped(paragraph, 5)
    summary = Item("Summary", f"written by a model, {model}", "it may be wrong", quoted)
    return replace(packet, groups=[Group("", 1, [summary]), *packet.groups])


def _without(packet: ContextPacket, reason: str) -> ContextPacket:
    return replace(packet, closing=f"{packet.closing} No summary by a model: {reason}.".strip())
