"""Add a model's one-paragraph summary to the explanation of a commit."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b

from memex_v1.knowledge.answers import render
from memex_v1.knowledge.answers.change import commit_named
from memex_v1.knowledge.answers.packet import ContextPacket, Item, ItemGroup
from memex_v1.knowledge.llm.client import AnswerSchema, ModelError, ask, model_error, sanitise
from memex_v1.knowledge.llm.commit_prompt import describe_commit
from memex_v1.knowledge.llm.consent import Consents
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import Unavailable

REQUEST_TIMEOUT = 15.0  # with the wait for the graph, within the 60 s that Codex gives a tool

_ROOM, _LENGTH = 12_000, 800  # characters of the diff, and of the paragraph
_TASK = (
    "Explain this commit to an engineer who is about to work on the code, in one plain paragraph "
    "of at most 90 words: what behaves differently now, why if the commit says so, and what to "
    "watch for. Say only what the message and the diff show. The diff may be cut short."
)


class CommitSummary(AnswerSchema):
    paragraph: str


def prepare(
    manager: ProjectManager, view: ProjectView, commit_sha: str
) -> Callable[[ContextPacket], ContextPacket]:
    """Read what is to be sent, and return a function that asks the model and needs no lock."""
    consents = Consents(manager.home, manager.registry)
    store, project = view.store, view.project
    if (consent := consents.get(project)) is None:
        return lambda packet: packet
    commit = commit_named(view, commit_sha)
    try:
        data = describe_commit(view.code.worktree, commit, view.is_hidden, _ROOM)
    except ModelError as error:
        reason = str(error)
        return lambda packet: _without(packet, reason)
    # A paragraph is shown again only while all that it was written from may still be read.
    meta_key, basis = f"explained {commit.id}", blake2b(json.dumps(data).encode(), digest_size=8)

    def finish(packet: ContextPacket) -> ContextPacket:
        written_from, model, paragraph = store.get_meta(project, meta_key) or ("", "", "")
        if written_from == basis.hexdigest():
            return _with(packet, model, paragraph)
        try:
            key = consents.secret(project, consent)
            answer = ask(consent, key, _TASK, data, CommitSummary, REQUEST_TIMEOUT)
            if not (paragraph := sanitise(answer.paragraph, _LENGTH)):
                raise model_error("refused")
        except ModelError as error:
            return _without(packet, str(error))
        with suppress(sqlite3.OperationalError, Unavailable):  # the answer still stands
            if consents.get(project):  # it may have been purged meanwhile
                store.put_meta(project, {meta_key: (basis.hexdigest(), consent.model, paragraph)})
        return _with(packet, consent.model, paragraph)

    return finish


def _with(packet: ContextPacket, model: str, paragraph: str) -> ContextPacket:
    quoted = render.wrapped(paragraph, 5)
    summary = Item("Summary", f"written by a model, {model}", "it may be wrong", quoted)
    return replace(packet, groups=[ItemGroup("", 1, [summary]), *packet.groups])


def _without(packet: ContextPacket, reason: str) -> ContextPacket:
    return replace(packet, closing=f"{packet.closing} No summary by a model: {reason}.".strip())
