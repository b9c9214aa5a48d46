"""`Project`: brings the store up to date with a worktree, and makes views of any moment."""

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
from memex_v1.knowledge.graph.indexer import Indexer, Overlay, Progress, no_progress
from memex_v1.knowledge.graph.reader import Graph
from memex_v1.knowledge.graph.submodules import with_submodules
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

_FULL_CHECK_INTERVAL = 60  # seconds between checks of the watcher against git


class Project:
    """A project with a checkout. Not thread-safe: hold `lock` from the question to the answer."""

    def __init__(
        self,
        id: str,
        worktree: Worktree,
        store: Store,
        summaries: SummaryCache,
        semantic: SemanticSearch,
        machine: str,
    ) -> None:
        self.id, self.worktree, self.store, self.summaries = id, worktree, store, summaries
        self.lock, self.semantic = threading.RLock(), semantic
        # The indexed history follows the main checkout. A linked worktree is an overlay on it.
        main = worktree.location.main
        is_main = main == worktree.location
        self._main = worktree if is_main else Worktree(main, worktree.content, watch=False)
        self._keeper = digest([machine, str(main.git_dir)])  # this clone, among a store's users
        self._caught_up: object = None
        self._joined = (GitIgnoreSpec([]),) * 3  # this worktree's exclusions, the main's, and both
        self._next_full_check = time.monotonic() + _FULL_CHECK_INTERVAL
        self._overlays: dict[bool, tuple[Overlay, ProjectView]] = {}  # by `Moment.is_present`

    def catch_up(self, progress: Progress = no_progress, afresh: bool = False) -> None:
        """Index and mine up to HEAD, and drop the cached views if any process has done so."""
        main = self._main
        head = self._index(main, View(main.git.resolve("HEAD"), "", {}))
        state = head.view.commit, head.recipe, bool(main.branch)
        moved = self.store.get_meta(self.id, MOVED_KEY)
        if (state, moved) == self._caught_up and not afresh:
            return
        tip = self.store.tip(self.id)
        # Whoever has nothing to move need not wait for a teammate's indexing.
        if afresh or tip is None or tip.keeper == self._keeper or self._may_move(head, tip):
            with self.store.lock(self.id, "project"):
                head = head.at(View(main.git.resolve("HEAD"), "", {}))  # after a wait
                if head.view.commit and (afresh or self._may_move(head, self.store.tip(self.id))):
                    self._move(head, progress, afresh)
                moved = self.store.get_meta(self.id, MOVED_KEY)
        self._caught_up, self._overlays = (state, moved), {}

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
        mined_facts.update(self._new_view(step, {}, head, PRESENT), head, afresh)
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
        """Return the project at a moment. The present is the disk as it is, indexed or not."""
        self.catch_up(progress)
        is_past = moment.known < math.inf
        base = self._as_known(moment) if is_past else self._with_overlay(moment, progress)
        return replace(
            base,
            moment=moment,
            semantic=self.semantic,
            now=moment.clock(),
            is_hidden=lambda path: base.is_hidden(path) or is_denied(path),
        )

    def recording(self) -> AbstractContextManager[object]:
        """Lock the facts from a write's checks to its end, so that two writers cannot both pass."""
        return self.store.lock(self.id, "facts")

    def close(self) -> None:
        self.worktree.close()
        self._main.close()

    def _with_overlay(self, moment: Moment, progress: Progress) -> ProjectView:
        repo_view, git = self._repo_view(moment), self.worktree.git
        last, old = self._overlays.get(moment.is_present, (None, None))
        exclude = self._exclusions(self.worktree)
        if last and old and last.files.view == repo_view and last.files.exclude is exclude:
            return old
        index = self._index(self.worktree, repo_view, last.files if last else None)
        if last and last.files.view.commit == repo_view.commit:
            step = last.step
        else:
            step = indexed_history.nearest(git, self.store.steps(self.id), repo_view.commit)
        with Indexer(progress) as indexer:
            overlay = indexer.overlay(step, index, last)
        graph, unmined = (old.graph, old.unmined) if old else (None, UnminedChanges())
        view = self._new_view(overlay.step, overlay.graphs, index, moment, graph)
        view.unmined = mined_facts.unmined_changes(view, index, step, unmined)
        if moment.is_present:
            before = View(step.commit if step else repo_view.commit, "HEAD", {})
            changed = self.worktree.changed(last.files.view if last else before, repo_view)
            mined_facts.follow_renames(view, changed, before.commit)
        self._overlays[moment.is_present] = overlay, view
        return view

    def _as_known(self, moment: Moment) -> ProjectView:
        """Make a view from the indexed history alone, since past overlays are not kept."""
        step = step_at(self.store.steps(self.id, moment.known), moment)
        index = self._index(self.worktree, View(step.commit if step else "", "HEAD", {}))
        view = self._new_view(step, {}, index, moment)
        if not index.exclude.patterns:
            return view
        excluded = filter(index.exclude.match_file, view.graph.modules)
        return self._new_view(step, dict.fromkeys(excluded), index, moment)

    def _repo_view(self, moment: Moment) -> View:
        worktree = self.worktree
        if valid := moment.valid:
            head = worktree.git.resolve("HEAD")
            commit = valid.commit or (head and history.commit_at(worktree.git, head, valid.time))
            return View(commit, "HEAD", {})
        if thorough := time.monotonic() > self._next_full_check:
            self._next_full_check = time.monotonic() + _FULL_CHECK_INTERVAL
        view = with_submodules(worktree, worktree.view(thorough))
        worktree.content.forget()
        if view is NO_VIEW:
            raise MemexError(f"git cannot read {worktree.root}: {worktree.trouble}")
        return view

    def _index(self, worktree: Worktree, view: View, last: FileIndex | None = None) -> FileIndex:
        return FileIndex(worktree, self.summaries, self._exclusions(worktree), view, last)

    def _exclusions(self, worktree: Worktree) -> GitIgnoreSpec:
        """Join both checkouts' exclusions: a linked worktree's branch may predate the main's."""
        own, main = (read_config(each.disk).exclude for each in (worktree, self._main))
        if own is main or not own.patterns:
            return main
        if self._joined[0] is not own or self._joined[1] is not main:
            self._joined = own, main, own + main
        return self._joined[2]

    def _new_view(
        self,
        step: HistoryStep | None,
        overlay: FileGraphs,
        index: FileIndex,
        moment: Moment,
        last: Graph | None = None,
    ) -> ProjectView:
        graph = Graph(self.store, GraphVersion.of(self.id, step), overlay, last)
        code = CheckedOutCode(index.worktree, index.source, graph, index.view)
        return ProjectView(self.store, self.id, index.view, code, index.exclude.match_file, moment)
