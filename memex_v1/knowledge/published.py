"""A project with no checkout here. Its code is known only from the stored graph."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager, nullcontext

from memex_v1.knowledge.facts import drift
from memex_v1.knowledge.facts.anchoring import Indexed, Standing
from memex_v1.knowledge.facts.model import PRESENT, Fact, Instant, Moment
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import At, Step
from memex_v1.knowledge.meaning import Meaning
from memex_v1.knowledge.moments import ANCESTORS, moment_of, step_at
from memex_v1.knowledge.outlook import Outlook
from memex_v1.knowledge.store import Store
from memex_v1.repo.content import View

_SHORTEST = 4  # digits of a commit's id, as for git


class _Outlook(Outlook):
    code: Indexed

    def standings(self, fact: Fact, before: str = "") -> list[Standing]:
        return [
            each._replace(line=lines[0])
            if each.place.name and (lines := self.graph.lines(each.place))
            else each
            for each in self._without_lines(fact)
        ]

    def has_drifted(self, fact: Fact) -> bool:
        """Asked of every fact, and so it spares the store their files' lines."""
        return drift.has_drifted(self._without_lines(fact))

    def _without_lines(self, fact: Fact) -> list[Standing]:
        return [self.code.standing_since(anchor, fact.confirmed) for anchor in fact.anchors]


class Published:
    """It answers as a `Project` does, and to any number of threads at once."""

    def __init__(self, id: str, store: Store, meaning: Meaning | None = None) -> None:
        self.id, self.store, self.meaning = id, store, meaning or Meaning()
        self.lock = nullcontext()
        self._latest = self._graph(None)

    def moment(self, as_of: str | None, known_at: str | None) -> Moment:
        return moment_of(self._commit, "published commit", as_of, known_at)

    def outlook(self, moment: Moment = PRESENT) -> Outlook:
        if moment.is_present:
            step, graph = self.store.tip(self.id), self._latest
            if graph.at != At.of(self.id, step):
                graph = self._latest = self._graph(step)
        else:
            step = step_at(self.store.line(self.id, moment.known), moment)
            graph = self._graph(step)
        view = View(step.commit if step else "", "", {})
        outlook = _Outlook(self.store, self.id, view, Indexed(graph), lambda _: False, moment)
        outlook.now, outlook.meaning = moment.clock(), self.meaning
        return outlook

    def recording(self) -> AbstractContextManager[object]:
        return self.store.lock(self.id, "facts")

    def _graph(self, step: Step | None) -> Graph:
        return Graph(self.store, At.of(self.id, step), {})

    def _commit(self, revision: str) -> Moment | None:
        """Only HEAD and ids: branches and tags are in git alone."""
        steps = self.store.line(self.id)
        start = steps[-1].commit if steps and revision == "HEAD" else revision.lower()
        named = [step for step in steps if step.commit.startswith(start)]
        if len(start) < _SHORTEST or len({step.commit for step in named}) != 1:
            return None
        before = [step.commit for step in steps if step.time < named[0].time]
        return Moment(Instant(named[0].time, named[0].commit), math.inf, before[-ANCESTORS:])
