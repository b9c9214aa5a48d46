"""The prompt that asks for the decisions in a batch of commits, and storing its answer as facts."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from memex_v1.code.secrets import strip_hashes
from memex_v1.knowledge import extractors
from memex_v1.knowledge.extractors.mined import RATIONALE_LENGTH, TEXT_LENGTH, Mined
from memex_v1.knowledge.facts.recording import DUPLICATE_SIMILARITY, MIN_LENGTH
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.llm.client import AnswerSchema, model_error, sanitise
from memex_v1.knowledge.llm.commit_prompt import IsHidden, describe_commit
from memex_v1.knowledge.mining import sources
from memex_v1.knowledge.model import fact_events
from memex_v1.knowledge.model.fact import EndKind, Fact, FactKind, FactOrigin
from memex_v1.knowledge.storage.protocol import FactFilter, Store
from memex_v1.knowledge.text.sentences import names_in
from memex_v1.knowledge.text.similarity import disagree, similarity
from memex_v1.knowledge.text.terms import distinct_terms
from memex_v1.repo.history import LoggedCommit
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


class ModelDecision(AnswerSchema):
    commit: str
    text: str
    rationale: str


class ModelDecisions(AnswerSchema):
    decisions: list[ModelDecision]

    def by_commit(self, batch: Sequence[LoggedCommit]) -> dict[str, list[Mined]]:
        """Group the decisions by commit. An answer about other commits alone is an error."""
        said = {commit.id: self._about(commit.id) for commit in batch}
        if self.decisions and not any(said.values()):
            raise model_error("garbled")
        return {id: list(_mined(decisions[:_MOST])) for id, decisions in said.items()}

    def _about(self, id: str) -> list[ModelDecision]:
        named = (each for each in self.decisions if len(each.commit) >= _SHORTEST_ID)
        return [decision for decision in named if id.startswith(decision.commit)]


def question(worktree: Worktree, batch: Sequence[LoggedCommit], is_hidden: IsHidden) -> list[Any]:
    return [
        describe_commit(worktree, commit, is_hidden, _ROOM)
        | {"already_recorded": _by_rules(commit)}
        for commit in batch
    ]


def store_new(
    store: Store, project: str, file_index: FileIndex, commit: LoggedCommit, found: Sequence[Mined]
) -> list[str]:
    """Store the decisions that are not yet known, and return their ids."""
    ids, said = [], _by_rules(commit)
    for mined in found:
        if any(similarity(mined.text, text) >= _REWORDED for text in said):
            continue
        fact = sources.from_commit(file_index, commit, mined, FactOrigin.MODEL)
        if fact.id not in ids and not _is_known(store, project, fact):
            fact.recorded = time.time()
            store.append(project, [fact_events.statement(fact)])
            ids.append(fact.id)
    return ids


def _mined(decisions: Sequence[ModelDecision]) -> Iterator[Mined]:
    for decision in decisions:
        text = sanitise(decision.text, TEXT_LENGTH)
        why = sanitise(decision.rationale, RATIONALE_LENGTH)
        if len(text) >= MIN_LENGTH:
            yield Mined(text, why, names=names_in(text, why))


def _by_rules(commit: LoggedCommit) -> list[str]:
    return [strip_hashes(mined.text) for mined in extractors.in_commit(commit.subject, commit.body)]


def _is_known(store: Store, project: str, fact: Fact) -> bool:
    """Ended facts count too, so that a model does not bring one back in other words."""
    terms = distinct_terms(fact.text)
    where = FactFilter(kind=FactKind.DECISION, terms=terms, ended=True, limit=40)
    return any(
        similarity(fact.text, other.text) >= DUPLICATE_SIMILARITY
        and not disagree(fact.text, other.text)
        for other in store.facts(project, where)
        if other.id != fact.id and not (other.ending and other.ending.how is EndKind.VANISHED)
    )
