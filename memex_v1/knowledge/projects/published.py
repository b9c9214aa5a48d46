"""`PublishedProject`: a project with no checkout here, known only from its stored graph."""

import math
from contextlib import AbstractContextManager, nullcontext

from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.model.fact import PRESENT, Fact, Instant, Moment
from memex_v1.knowledge.model.rows import GraphVersion, HistoryStep
from memex_v1.knowledge.query import anchoring
from memex_v1.knowledge.query.anchoring import AnchorStatus, CheckedOutCode, IndexedCode
from memex_v1.knowledge.query.as_of import ANCESTORS, moment_of, step_at
from memex_v1.knowledge.query.view import ProjectView
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.vectors.protocol import SemanticSearch
from memex_v1.repo.content import View
from memex_v1.repo.worktree import Worktree

_SHORTEST = 4  # digits of a commit's id, as for git


class _PublishedView(ProjectView):
    code: IndexedCode

    def anchor_statuses(self, fact: Fact, before: str = "") -> list[AnchorStatus]:
        statuses = []
        for state, place, *_ in self._without_lines(fact):
            lines = self.graph.lines(place) if place.name else None
            statuses.append(AnchorStatus(state, place, lines[0] if lines else 0))
        return statuses

    def has_drifted(self, fact: Fact) -> bool:
        """Skip the line numbers, which cost a query for each file: this is asked of every fact."""
        return anchoring.has_drifted(self._without_lines(fact))

    def _without_lines(self, fact: Fact) -> list[AnchorStatus]:
        return [self.code.status_since(anchor, fact.confirmed) for anchor in fact.anchors]


class PublishedProject:
    """Answers as a `Project` does, and to any number of threads at once."""

    def __init__(self, id: str, store: Store, semantic: SemanticSearch | None = None) -> None:
        self.id, self.store, self.semantic = id, store, semantic or SemanticSearch()
        self.lock = nullcontext()
        self._latest = self._graph(None)

    def moment(self, as_of: str | None, known_at: str | None) -> Moment:
        return moment_of(self._commit, "published commit", as_of, known_at)

    def view(self, moment: Moment = PRESENT) -> ProjectView:
        if moment.is_present:
            step, graph = self.store.tip(self.id), self._latest
            if graph.at != GraphVersion.of(self.id, step):
                graph = self._latest = self._graph(step)
        else:
            step = step_at(self.store.steps(self.id, moment.known), moment)
            graph = self._graph(step)
        repo_view, code = View(step.commit if step else "", "", {}), IndexedCode(graph)
        view = _PublishedView(self.store, self.id, repo_view, code, lambda _: False, moment)
        view.now, view.semantic = moment.clock(), self.semantic
        return view

    def recording(self) -> AbstractContextManager[object]:
        return self.store.lock(self.id, "facts")

    def _graph(self, step: HistoryStep | None) -> Graph:
        return Graph(self.store, GraphVersion.of(self.id, step), {})

    def _commit(self, revision: str) -> Moment | None:
        """Resolve HEAD or a commit's id. Branches and tags are in git alone."""
        steps = self.store.steps(self.id)
        start = steps[-1].commit if steps and revision == "HEAD" else revision.lower()
        named = [step for step in steps if step.commit.startswith(start)]
        if len(start) < _SHORTEST or len({step.commit for step in named}) != 1:
            return None
        before = [step.commit for step in steps if step.time < named[0].time]
        return Moment(Instant(named[0].time, named[0].commit), math.inf, before[-ANCESTORS:])


def view_without_indexing(
    store: Store, project: str, worktree: Worktree | None = None
) -> ProjectView:
    """Make a view of the code as it is on the disk, or else as it was last indexed."""
    if worktree is None:
        return PublishedProject(project, store).view()
    code = CheckedOutCode(worktree, worktree.read)
    return ProjectView(store, project, View("", "", {}), code, lambda _: False)
