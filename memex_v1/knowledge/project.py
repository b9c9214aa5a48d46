"""A project as one worktree has it: bring the store up to date, and look at any moment."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from pathspec import GitIgnoreSpec

from memex_v1.code.digests import digest
from memex_v1.errors import MemexError
from memex_v1.knowledge import harvest
from memex_v1.knowledge.facts.anchoring import CheckedOut
from memex_v1.knowledge.facts.model import PRESENT, Moment
from memex_v1.knowledge.graph import line
from memex_v1.knowledge.graph.atlas import Atlas
from memex_v1.knowledge.graph.crew import Crew, Progress, quietly
from memex_v1.knowledge.graph.overlay import Overlay, lay
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.rows import At, Parts, Step
from memex_v1.knowledge.graph.sketches import Sketches
from memex_v1.knowledge.meaning import Meaning
from memex_v1.knowledge.moments import at_revision, moment_of, step_at
from memex_v1.knowledge.outlook import Outlook, Unsettled
from memex_v1.knowledge.store import Store
from memex_v1.repo import history
from memex_v1.repo.config import read_config
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.worktree import Worktree

MOVED = "moved"  # in the store: when the step was recorded that all else is in line with
_THOROUGH_SECONDS = 60  # between checks of the watcher against git


class Project:
    """Not thread-safe: hold `lock` from the question to the answer."""

    def __init__(
        self,
        id: str,
        worktree: Worktree,
        store: Store,
        sketches: Sketches,
        meaning: Meaning,
        machine: str,
    ) -> None:
        """`machine` tells this one from the others that use the store."""
        self.id, self.worktree, self.store, self.sketches = id, worktree, store, sketches
        self.lock, self.meaning = threading.RLock(), meaning
        # The line follows the main checkout. To it, a linked worktree is another overlay.
        main = worktree.location.main
        is_main = main == worktree.location
        self._main = worktree if is_main else Worktree(main, worktree.content, watch=False)
        self._keeper = digest([machine, str(main.git_dir)])
        self._caught_up: object = None
        self._joined = (GitIgnoreSpec([]),) * 3
        self._doubt_at = time.monotonic() + _THOROUGH_SECONDS
        self._laid: dict[bool, tuple[Overlay, Outlook]] = {}  # the present's, and the last past's

    def catch_up(self, progress: Progress = quietly, afresh: bool = False) -> None:
        """Bring the line and the mined facts to HEAD, and notice if another has moved them."""
        main = self._main
        head = self._atlas(main, View(main.git.resolve("HEAD"), "", {}))
        state = head.view.commit, head.recipe, bool(main.branch)
        if (state, moved := self.store.get(self.id, MOVED)) == self._caught_up and not afresh:
            return
        tip = self.store.tip(self.id)
        # Whoever has nothing to move need not wait for a teammate's indexing.
        if afresh or tip is None or tip.keeper == self._keeper or self._may_move(head, tip):
            with self.store.lock(self.id, "project"):
                head = head.at(View(main.git.resolve("HEAD"), "", {}))  # after a wait
                if head.view.commit and (afresh or self._may_move(head, self.store.tip(self.id))):
                    self._move(head, progress, afresh)
                moved = self.store.get(self.id, MOVED)
        self._caught_up, self._laid = (state, moved), {}

    def _may_move(self, head: Atlas, tip: Step | None) -> bool:
        main, commit = self._main, head.view.commit
        mover = self._keeper, bool(main.branch), head.recipe
        return bool(commit) and line.may_move(main.git, tip, commit, *mover)

    def _move(self, head: Atlas, progress: Progress, afresh: bool) -> None:
        with Crew(progress) as crew:
            line.move(self.store, self.id, head, self._keeper, crew, afresh)
            crew.cover(head)
        progress("Reading history", 0, 1)
        step = self.store.line(self.id)[-1]
        harvest.harvest(self._outlook(step, {}, head, PRESENT), head, afresh)
        self.store.put(self.id, {MOVED: step.recorded})
        progress("Reading history", 1, 1)

    def moment(self, as_of: str | None, known_at: str | None) -> Moment:
        find = partial(at_revision, self.worktree.git)
        return moment_of(find, "commit, branch or tag of this clone", as_of, known_at)

    def outlook(
        self,
        moment: Moment = PRESENT,
        is_denied: Callable[[str], bool] = lambda _: False,
        progress: Progress = quietly,
    ) -> Outlook:
        """The present is the disk as it is now, whatever has been indexed."""
        self.catch_up(progress)
        base = (
            self._as_known(moment) if moment.known < math.inf else self._laid_for(moment, progress)
        )
        return replace(
            base,
            moment=moment,
            meaning=self.meaning,
            now=moment.clock(),
            is_closed=lambda path: base.is_closed(path) or is_denied(path),
        )

    def recording(self) -> AbstractContextManager[object]:
        """Held from a write's checks until it is made, so that two servers cannot both pass."""
        return self.store.lock(self.id, "facts")

    def close(self) -> None:
        self.worktree.close()
        self._main.close()

    def _laid_for(self, moment: Moment, progress: Progress) -> Outlook:
        view = self._view(moment)
        last, outlook = self._laid.get(moment.is_present, (None, None))
        exclude = self._exclusions(self.worktree)
        if last and outlook and last.atlas.view == view and last.atlas.exclude is exclude:
            return outlook
        atlas = self._atlas(self.worktree, view, last.atlas if last else None)
        if last and last.atlas.view.commit == view.commit:
            step = last.step
        else:
            step = line.nearest(self.worktree.git, self.store.line(self.id), view.commit)
        with Crew(progress) as crew:
            overlay = lay(step, atlas, last, crew)
        graph, unsettled = (outlook.graph, outlook.unsettled) if outlook else (None, Unsettled())
        outlook = self._outlook(overlay.step, overlay.parts, atlas, moment, graph)
        outlook.unsettled = harvest.unsettled(outlook, atlas, step, unsettled)
        if moment.is_present:
            before = View(step.commit if step else view.commit, "HEAD", {})
            changed = self.worktree.changed(last.atlas.view if last else before, view)
            harvest.follow(outlook, changed, before.commit)
        self._laid[moment.is_present] = overlay, outlook
        return outlook

    def _as_known(self, moment: Moment) -> Outlook:
        """memex keeps no record of overlays, so this is the line alone."""
        step = step_at(self.store.line(self.id, moment.known), moment)
        atlas = self._atlas(self.worktree, View(step.commit if step else "", "HEAD", {}))
        outlook = self._outlook(step, {}, atlas, moment)
        excluded = filter(
            atlas.exclude.match_file, outlook.graph.modules if atlas.exclude.patterns else ()
        )
        return self._outlook(step, dict.fromkeys(excluded), atlas, moment)

    def _view(self, moment: Moment) -> View:
        worktree = self.worktree
        if valid := moment.valid:
            head = worktree.git.resolve("HEAD")
            commit = valid.commit or (head and history.at_time(worktree.git, head, valid.time))
            return View(commit, "HEAD", {})
        if thorough := time.monotonic() > self._doubt_at:
            self._doubt_at = time.monotonic() + _THOROUGH_SECONDS
        view = worktree.view(thorough)
        worktree.content.forget()
        if view is NO_VIEW:
            raise MemexError(f"git cannot read {worktree.root}: {worktree.trouble}")
        return view

    def _atlas(self, worktree: Worktree, view: View, last: Atlas | None = None) -> Atlas:
        return Atlas(worktree, self.sketches, self._exclusions(worktree), view, last)

    def _exclusions(self, worktree: Worktree) -> GitIgnoreSpec:
        """A linked worktree may be on a branch from before a file was excluded."""
        own, main = (read_config(each.disk).exclude for each in (worktree, self._main))
        if own is main or not own.patterns:
            return main
        if self._joined[0] is not own or self._joined[1] is not main:
            self._joined = own, main, own + main
        return self._joined[2]

    def _outlook(
        self,
        step: Step | None,
        parts: Parts,
        atlas: Atlas,
        moment: Moment,
        last: Graph | None = None,
    ) -> Outlook:
        graph = Graph(self.store, At.of(self.id, step), parts, last)
        code = CheckedOut(atlas.worktree, atlas.source, graph, atlas.view)
        return Outlook(self.store, self.id, atlas.view, code, atlas.exclude.match_file, moment)
