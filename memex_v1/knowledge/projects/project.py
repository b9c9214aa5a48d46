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

from memex_v1.knowledge.graph import indexed_history
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.indexer import Indexer, Progress, no_progress
from memex_v1.knowledge.graph.overlay import Overlay, build_overlay
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.summary_cache import SummaryCache
from memex_v1.knowledge.mining import mined_facts
from memex_v1.knowledge.model.fact import PRESENT, Moment
from memex_v1.knowledge.model.meta_keys import MOVED_KEY
from memex_v1.knowledge.model.rows import FileGraphs, GraphVersion, HistoryStep
from memex_v1.knowledge.query.anchoring import CheckedOutCode
from memex_v1.knowledge.query.as_of import at_revision, moment_of, step_at
from memex_v1.knowledge.query.view import ProjectView, UnminedChanges
from memex_v1.knowledge.storage.protocol import Store
from memex_v1.knowledge.vectors.protocol import SemanticSearch
from memex_v1.repo import history
from memex_v1.repo.config import read_config
from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.worktree import Worktree
from memex_v1.util.digests import digest
from memex_v1.util.errors import MemexError

_THOROUGH_SECONDS = 60  # between checks of the watcher against git


class Project:
    """Not thread-safe: hold `lock` from the question to the answer."""

    def __init__(
        self,
        id: str,
        worktree: Worktree,
        store: Store,
        summaries: SummaryCache,
        semantic: SemanticSearch,
        machine: str,
    ) -> None:
        """`machine` tells this one from the others that use the store."""
        self.id, self.worktree, self.store, self.summaries = id, worktree, store, summaries
        self.lock, self.semantic = threading.RLock(), semantic
        # The line follows the main checkout. To it, a linked worktree is another overlay.
        main = worktree.location.main
        is_main = main == worktree.location
        self._main = worktree if is_main else Worktree(main, worktree.content, watch=False)
        self._keeper = digest([machine, str(main.git_dir)])
        self._caught_up: object = None
        self._joined = (GitIgnoreSpec([]),) * 3
        self._doubt_at = time.monotonic() + _THOROUGH_SECONDS
        self._laid: dict[
            bool, tuple[Overlay, ProjectView]
        ] = {}  # the present's, and the last past's

    def catch_up(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        """Bring the line and the mined facts to HEAD, and notice if another has moved them."""
        main = self._main
        head = self._atlas(main, View(main.git.resolve("HEAD"), "", {}))
        state = head.view.commit, head.recipe, bool(main.branch)
        if (
            state,
            moved := self.store.get_meta(self.id, MOVED_KEY),
        ) == self._caught_up and not afresh:
            return
        tip = self.store.tip(self.id)
        # Whoever has nothing to move need not wait for a teammate's indexing.
        if afresh or tip is None or tip.keeper == self._keeper or self._may_move(head, tip):
            with self.store.lock(self.id, "project"):
                head = head.at(View(main.git.resolve("HEAD"), "", {}))  # after a wait
                if head.view.commit and (afresh or self._may_move(head, self.store.tip(self.id))):
                    self._move(head, progress, afresh)
                moved = self.store.get_meta(self.id, MOVED_KEY)
        self._caught_up, self._laid = (state, moved), {}

    def _may_move(self, head: FileIndex, tip: HistoryStep | None) -> bool:
        main, commit = self._main, head.view.commit
        mover = self._keeper, bool(main.branch), head.recipe
        return bool(commit) and indexed_history.may_move(main.git, tip, commit, *mover)

    def _move(self, head: FileIndex, progress: Progress, afresh: bool) -> None:
        with Indexer(progress) as indexer:
            indexed_history.move(self.store, self.id, head, self._keeper, indexer, afresh)
            indexer.cover(head)
        progress("Reading history", 0, 1)
        step = self.store.steps(self.id)[-1]
        mined_facts.update(self._outlook(step, {}, head, PRESENT), head, afresh)
        self.store.put_meta(self.id, {MOVED_KEY: step.recorded})
        progress("Reading history", 1, 1)

    def moment(self, as_of: str | None, known_at: str | None) -> Moment:
        find = partial(at_revision, self.worktree.git)
        return moment_of(find, "commit, branch or tag of this clone", as_of, known_at)

    def view(
        self,
        moment: Moment = PRESENT,
        is_denied: Callable[[str], bool] = lambda _: False,
        progress: Progress = no_progress,
    ) -> ProjectView:
        """The present is the disk as it is now, whatever has been indexed."""
        self.catch_up(progress)
        base = (
            self._as_known(moment) if moment.known < math.inf else self._laid_for(moment, progress)
        )
        return replace(
            base,
            moment=moment,
            semantic=self.semantic,
            now=moment.clock(),
            is_hidden=lambda path: base.is_hidden(path) or is_denied(path),
        )

    def recording(self) -> AbstractContextManager[object]:
        """Held from a write's checks until it is made, so that two servers cannot both pass."""
        return self.store.lock(self.id, "facts")

    def close(self) -> None:
        self.worktree.close()
        self._main.close()

    def _laid_for(self, moment: Moment, progress: Progress) -> ProjectView:
        view = self._view(moment)
        last, project_view = self._laid.get(moment.is_present, (None, None))
        exclude = self._exclusions(self.worktree)
        if (
            last
            and project_view
            and last.file_index.view == view
            and last.file_index.exclude is exclude
        ):
            return project_view
        file_index = self._atlas(self.worktree, view, last.file_index if last else None)
        if last and last.file_index.view.commit == view.commit:
            step = last.step
        else:
            step = indexed_history.nearest(
                self.worktree.git, self.store.steps(self.id), view.commit
            )
        with Indexer(progress) as indexer:
            overlay = build_overlay(step, file_index, last, indexer)
        graph, unsettled = (
            (project_view.graph, project_view.unsettled)
            if project_view
            else (None, UnminedChanges())
        )
        project_view = self._outlook(overlay.step, overlay.parts, file_index, moment, graph)
        project_view.unsettled = mined_facts.unmined_changes(
            project_view, file_index, step, unsettled
        )
        if moment.is_present:
            before = View(step.commit if step else view.commit, "HEAD", {})
            changed = self.worktree.changed(last.file_index.view if last else before, view)
            mined_facts.follow_renames(project_view, changed, before.commit)
        self._laid[moment.is_present] = overlay, project_view
        return project_view

    def _as_known(self, moment: Moment) -> ProjectView:
        """memex keeps no record of overlays, so this is the line alone."""
        step = step_at(self.store.steps(self.id, moment.known), moment)
        file_index = self._atlas(self.worktree, View(step.commit if step else "", "HEAD", {}))
        project_view = self._outlook(step, {}, file_index, moment)
        excluded = filter(
            file_index.exclude.match_file,
            project_view.graph.modules if file_index.exclude.patterns else (),
        )
        return self._outlook(step, dict.fromkeys(excluded), file_index, moment)

    def _view(self, moment: Moment) -> View:
        worktree = self.worktree
        if valid := moment.valid:
            head = worktree.git.resolve("HEAD")
            commit = valid.commit or (head and history.commit_at(worktree.git, head, valid.time))
            return View(commit, "HEAD", {})
        if thorough := time.monotonic() > self._doubt_at:
            self._doubt_at = time.monotonic() + _THOROUGH_SECONDS
        view = worktree.view(thorough)
        worktree.content.forget()
        if view is NO_VIEW:
            raise MemexError(f"git cannot read {worktree.root}: {worktree.trouble}")
        return view

    def _atlas(self, worktree: Worktree, view: View, last: FileIndex | None = None) -> FileIndex:
        return FileIndex(worktree, self.summaries, self._exclusions(worktree), view, last)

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
        step: HistoryStep | None,
        parts: FileGraphs,
        file_index: FileIndex,
        moment: Moment,
        last: Graph | None = None,
    ) -> ProjectView:
        graph = Graph(self.store, GraphVersion.of(self.id, step), parts, last)
        code = CheckedOutCode(file_index.worktree, file_index.source, graph, file_index.view)
        return ProjectView(
            self.store, self.id, file_index.view, code, file_index.exclude.match_file, moment
        )
