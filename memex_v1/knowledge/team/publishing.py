"""Publish the graph of the default branch, as this machine last fetched it, to a team server.

What is published depends on the commit alone, with the exclusions that it holds, so it does not
matter who publishes. Nor does the order: a clone that is behind changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from memex_v1.code import quoting, secrets
from memex_v1.knowledge.graph.file_index import FileIndex
from memex_v1.knowledge.graph.indexed_history import BARE, follows, format_of, may_move, move
from memex_v1.knowledge.graph.indexer import Indexer, Progress, no_progress
from memex_v1.knowledge.graph.summary import FORMAT
from memex_v1.knowledge.graph.symbol_changes import is_shallow
from memex_v1.knowledge.mining import mined_facts
from memex_v1.knowledge.model.rows import (
    CommitRow,
    FileGraphs,
    GraphVersion,
    HistoryStep,
    ModuleRow,
)
from memex_v1.knowledge.projects.manager import ProjectManager
from memex_v1.knowledge.storage.protocol import Unavailable
from memex_v1.knowledge.team import graph_upload
from memex_v1.knowledge.team.client import RequestRefused, TeamClient
from memex_v1.repo import config, history
from memex_v1.repo.content import ContentStore, View
from memex_v1.repo.git import Git, GitError
from memex_v1.repo.location import Location, locate
from memex_v1.repo.worktree import Worktree
from memex_v1.util.errors import MemexError

PUBLISH_TIMEOUT = 600.0  # that a server may take over a step, or over another's that came first

_META_KEY = "local published"  # in the store: what was last offered, and what came of it
_NAMES = ("HEAD", "main", "master", "trunk")
_ATTEMPTS = 3
_CONFLICT = 409
_NO_BRANCH = (
    "No code graph was published: no default branch has been fetched or pushed. If there is one, "
    "run `git remote set-head origin --auto`."
)


class DefaultBranch(NamedTuple):
    location: Location
    ref: str
    commit: str

    def __str__(self) -> str:
        return f"{self.commit[:7]} of {quoting.name(self.ref.split('/', 2)[2])}"


def publish(
    manager: ProjectManager,
    client: TeamClient,
    always: bool = False,
    progress: Progress = no_progress,
) -> str:
    """Publish, and return the outcome as a sentence. With nothing new, only `always` asks again."""
    store, project = manager.local, client.project
    roots = [each.root for each in manager.registry.checkouts() if each.project == project]
    branches = list(filter(None, map(_default_branch, filter(None, map(locate, roots)))))
    offer = [client.link.url, FORMAT, *(branch.commit for branch in branches)]
    with store.lock(f"{project} published", "project"):
        last, said = store.get_meta(project, _META_KEY) or ([], "")
        if always or last != offer:
            said = _NO_BRANCH
            for branch in sorted(branches, key=_fetch_time):
                said = _publish_branch(manager, client, branch, progress)
            store.put_meta(project, {_META_KEY: (offer, said)})
    return str(said)


def last_outcome(manager: ProjectManager, project: str) -> str:
    """Return what `publish` last returned, if it has run."""
    return str((manager.local.get_meta(project, _META_KEY) or ([], ""))[1])


def _default_branch(location: Location) -> DefaultBranch | None:
    """A repository without a remote is the one that others clone, so its own branch counts."""
    if usual := _first_in(location, "refs/remotes/origin"):
        return usual
    remotes = "".join(Git(location).run("remote")).split()
    if "origin" in remotes:
        return None
    return _first_in(location, f"refs/remotes/{remotes[0]}" if remotes else "refs/heads")


def _first_in(location: Location, folder: str) -> DefaultBranch | None:
    git, refs = Git(location), [f"{folder}/{name}" for name in _NAMES]
    rows = git.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)%00", *refs)
    found = {ref: (ref, *rest) for ref, *rest in filter(None, map(str.split, rows))}
    for ref, commit, *target in filter(None, map(found.get, refs)):
        return DefaultBranch(location, target[0] if target else ref, commit)
    return None


def _fetch_time(branch: DefaultBranch) -> float:
    """Return when this clone learnt where the branch is. A clone logs only the remote's HEAD."""
    git, times = Git(branch.location), []
    for ref in (branch.ref, "/".join([*branch.ref.split("/")[:3], "HEAD"])):
        with suppress(GitError):
            entries = git.run("log", "-g", "-z", "-1", "--date=unix", "--format=%gd", ref, "--")
            times += [float(entry.rpartition("{")[2].rstrip("}")) for entry in entries]
    return max(times, default=0) or history.read_log(git, branch.commit, count=1)[0].time


def _publish_branch(
    manager: ProjectManager, client: TeamClient, branch: DefaultBranch, progress: Progress
) -> str:
    with closing(Worktree(branch.location, ContentStore(), watch=False)) as worktree:
        for _ in range(_ATTEMPTS):
            try:
                view, exclude = View(branch.commit, "", {}), _exclusions(worktree.git, branch)
                head = FileIndex(worktree, manager.summaries, exclude, view)
                return _upload(_Server(client, head), head, branch, progress)
            except Unavailable:
                raise
            except MemexError as error:
                if not (isinstance(error, RequestRefused) and error.status == _CONFLICT):
                    return f"The code graph of {branch} was not published. {error}"
    raise Unavailable("Others are publishing the code graph just now.")


def _exclusions(git: Git, branch: DefaultBranch) -> GitIgnoreSpec:
    entry = git.entry(branch.commit, config.FILE)
    if (data := git.blob(entry.id) if entry else b"") is None:
        raise MemexError(f"It is not known what to exclude, as this clone lacks {config.FILE}.")
    if (settings := config.parse(data)).problem:
        raise MemexError(f"It is not known what to exclude, as {settings.problem}")
    return settings.exclude


def _upload(server: _Server, head: FileIndex, branch: DefaultBranch, progress: Progress) -> str:
    git, tip = head.worktree.git, server.tip
    if tip and (reason := _why_not(server, tip, head, branch)):
        return f"The team's code graph stays at {tip.commit[:7]}: {reason}."
    if _lacks_files(git, branch.commit, tip.commit if tip else ""):
        raise MemexError(
            "This clone is partial, and lacks some of the files. A full one can do it."
        )
    if tip and not follows(git, branch.commit, tip.commit):
        server.force(_fetch_time(branch))
    head.worktree.note_manifests(head.committed())  # the checkout may be on another branch
    with Indexer(progress) as indexer:
        move(server, server.project, head, "", indexer)
    server.flush()
    return f"The team's code graph is at {branch}."


def _lacks_files(git: Git, *commits: str) -> bool:
    known = filter(git.resolve, filter(None, commits))
    options = "--objects", "--no-walk", "--missing=print", "--quiet"
    return "?" in "".join(git.run("rev-list", *options, *known, "--"))


def _why_not(server: _Server, tip: HistoryStep, head: FileIndex, branch: DefaultBranch) -> str:
    git, commit = head.worktree.git, branch.commit
    if not tip.recipe.startswith(BARE):
        is_free = may_move(git, tip, commit, "", False, BARE + head.recipe)
        return "" if is_free else "a checkout that uses the server's store keeps it"
    if format_of(tip.recipe) > FORMAT:
        return "a later memex has published it, so upgrade this one"
    if tip.commit == commit:
        return ""
    is_ahead = follows(git, commit, tip.commit) or _has_replaced(head.worktree, branch, tip)
    # After a force push, what was dropped looks like news to a clone that has not fetched since.
    is_current = is_ahead and _fetch_time(branch) >= server.forced
    return "" if is_current else f"this clone has only fetched {branch}"


def _has_replaced(worktree: Worktree, branch: DefaultBranch, tip: HistoryStep) -> bool:
    """Detect a force push: this clone saw the branch leave the tip, or has a later commit."""
    git = worktree.git
    with suppress(GitError):  # the branch has not moved since it was cloned
        before = "".join(git.run("rev-parse", "-q", "--verify", f"{branch.ref}@{{1}}")).strip()
        if before and follows(git, before, tip.commit):
            return True
    if is_shallow(worktree):
        return False
    return history.read_log(git, branch.commit, count=1)[0].time > tip.time


class _Server:
    """The server's history, as a `HistoryStore`. A rewind is sent with the step that follows it."""

    def __init__(self, client: TeamClient, head: FileIndex) -> None:
        self.project, self._client, self._head = client.project, client, head
        answer = client.get(graph_upload.ROUTE)
        self._steps = list(map(HistoryStep._make, answer["line"]))
        self.forced = float(answer["forced"])
        self.tip = self._steps[-1] if self._steps else None
        self._last = self.tip.commit if self.tip else ""
        self._header: dict[str, Any] = {}

    def force(self, fetched: float) -> None:
        stored = self._client.get(graph_upload.COMMITS_ROUTE)["commits"]
        left = sorted(mined_facts.non_ancestors(self._head, stored))
        self._header |= {"forced": fetched, "left": left}

    def steps(self, project: str) -> list[HistoryStep]:
        """Return the server's steps. A checkout's gets an unknown recipe, to be derived again."""
        recipes = (step.recipe.partition(BARE)[2] for step in self._steps)
        return [step._replace(recipe=r) for step, r in zip(self._steps, recipes, strict=True)]

    def modules(self, at: GraphVersion) -> list[ModuleRow]:
        rows = self._client.get(graph_upload.MODULES_ROUTE, valid=repr(at.valid))["modules"]
        return list(map(ModuleRow._make, rows))

    def rewind(self, project: str, valid: float, now: float) -> None:
        self._header["rewind"] = valid
        self._last = next(step.commit for step in self._steps if step.time == valid)

    def extend(self, project: str, step: HistoryStep, batches: Iterable[FileGraphs]) -> None:
        """Upload a step. The server gives it its times, by its own clock."""
        git, last = self._head.worktree.git, self._last
        span = [step.commit, f"^{last}"] if last and git.resolve(last) else [step.commit]
        come = history.read_log(git, *span, count=mined_facts.MAX_COMMITS)
        made = history.read_log(git, step.commit, count=1)[0].time
        self._header["step"] = step.commit, made, step.recipe
        commits = [_redacted(self._head, commit) for commit in come]
        self._header["come"] = graph_upload.commits_that_fit(commits)
        self._send(batches, **({} if step.commit == self._head.view.commit else {"more": "1"}))
        self._last = step.commit

    def flush(self) -> None:
        if "rewind" in self._header:
            self._send([])

    def _send(self, batches: Iterable[FileGraphs], **query: str) -> None:
        upload = graph_upload.pack({"tip": self.tip and self.tip.recorded} | self._header, batches)
        answer = self._client.post(graph_upload.ROUTE, upload, **query)
        self.tip, self._header = HistoryStep._make(answer["tip"]), {}


def _redacted(head: FileIndex, logged: history.LoggedCommit) -> CommitRow:
    commit = mined_facts.commit_row(head, logged)
    paths = [path for path in commit.paths if not secrets.is_secret_file(path)]
    return commit._replace(paths=paths)
