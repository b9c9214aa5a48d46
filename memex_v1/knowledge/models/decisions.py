"""The question that is put about a batch of commits, and the facts that come of its answer."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import Any

from memex_v1.code.secrets import unmark
from memex_v1.knowledge import mining
from memex_v1.knowledge.facts import model, sources
from memex_v1.knowledge.facts.model import End, Kind, Origin
from memex_v1.knowledge.facts.recording import REPEAT, SHORTEST
from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.likeness import disagree, similarity
from memex_v1.knowledge.mining.mined import RATIONALE_LENGTH, TEXT_LENGTH, Mined, names_in
from memex_v1.knowledge.models.account import IsClosed, account
from memex_v1.knowledge.models.asking import Form, failure, tidied
from memex_v1.knowledge.store import Store, Wanted
from memex_v1.knowledge.terms import distinct_terms
from memex_v1.repo.history import Logged
from memex_v1.repo.worktree import Worktree

_ROOM = 4_000  # characters of each commit's diff
_MOST = 3  # decisions of one commit
_REWORDED = 0.6  # two accounts of one commit need less in common than any two facts
_SHORTEST_ID = 7

TASK = (
    "Find the decisions in these commits: choices or rules that later work should respect, "
    "and that the code alone does not explain. Most commits only report work and have none, and a "
    f"false one costs more than a missed one. Give at most {_MOST} for a commit, and none that "
    "its `already_recorded` has. For each give `commit`, that commit's id as it is given; `text`, "
    "the decision in one sentence that stands alone, with the names of symbols in backticks; and "
    "`rationale`, the reason if the commit gives one and otherwise an empty string."
)


class Decision(Form):
    commit: str
    text: str
    rationale: str


class Decisions(Form):
    decisions: list[Decision]

    def by_commit(self, batch: Sequence[Logged]) -> dict[str, list[Mined]]:
        """What is said of other commits is dropped. If that is all, the answer is no answer."""
        said = {commit.id: list(self._about(commit)) for commit in batch}
        if self.decisions and not any(said.values()):
            raise failure("garbled")
        return {id: list(_mined(decisions[:_MOST])) for id, decisions in said.items()}

    def _about(self, commit: Logged) -> Iterator[Decision]:
        for decision in self.decisions:
            if len(decision.commit) >= _SHORTEST_ID and commit.id.startswith(decision.commit):
                yield decision


def question(worktree: Worktree, batch: Sequence[Logged], is_closed: IsClosed) -> list[Any]:
    return [
        account(worktree, commit, is_closed, _ROOM) | {"already_recorded": _by_rules(commit)}
        for commit in batch
    ]


def keep(
    store: Store, project: str, atlas: Atlas, commit: Logged, found: Sequence[Mined]
) -> list[str]:
    """Store those that are news. Returns the ids of those that stand or fall with the commit."""
    ids, said = [], _by_rules(commit)
    for mined in found:
        if any(similarity(mined.text, text) >= _REWORDED for text in said):
            continue
        fact = sources.from_commit(atlas, commit, mined, Origin.MODEL)
        if fact.id not in ids and not _is_known(store, project, fact):
            fact.recorded = time.time()
            store.append(project, [model.statement(fact)])
            ids.append(fact.id)
    return ids


def _mined(decisions: Sequence[Decision]) -> Iterator[Mined]:
    for decision in decisions:
        text, why = tidied(decision.text, TEXT_LENGTH), tidied(decision.rationale, RATIONALE_LENGTH)
        if len(text) >= SHORTEST:
            yield Mined(text, why, names=names_in(text, why))


def _by_rules(commit: Logged) -> list[str]:
    return [unmark(mined.text) for mined in mining.in_commit(commit.subject, commit.body)]


def _is_known(store: Store, project: str, fact: model.Fact) -> bool:
    """What someone has ended counts, so that a model does not bring it back in other words."""
    terms = distinct_terms(fact.text)
    others = store.facts(project, Wanted(kind=Kind.DECISION, terms=terms, ended=True, limit=40))
    return any(
        similarity(fact.text, other.text) >= REPEAT and not disagree(fact.text, other.text)
        for other in others
        if other.id != fact.id and not (other.ending and other.ending.how is End.VANISHED)
    )
