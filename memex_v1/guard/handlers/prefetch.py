"""Do the work that the next check would need, while the model is thinking."""

import re
import threading
from collections.abc import Hashable, Iterator
from itertools import islice

from memex_v1.code.outline import Chain, Kind
from memex_v1.code.source import Source
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.guard.session.paths import PathResolver
from memex_v1.guard.snapshot.snapshot import Snapshot
from memex_v1.repo.content import NO_VIEW
from memex_v1.repo.worktree import Worktree

Task = Iterator[None]  # which yields wherever it may be interrupted

_MAX_NAMES = 150  # that are resolved for one file
_MAX_TASKS = 200
_MEMBER = re.compile(r"\b(\w++)(?:\.|::)(\w+)")


class IdleQueue:
    """Tasks for idle moments. The latest comes first: an agent edits what it has just read."""

    def __init__(self) -> None:
        self._waiting: dict[Hashable, Task] = {}
        self._lock = threading.Lock()

    def add(self, key: Hashable, task: Task) -> None:
        with self._lock:
            self._waiting.pop(key, None)
            self._waiting[key] = task
            if len(self._waiting) > _MAX_TASKS:
                del self._waiting[next(iter(self._waiting))]

    def step(self) -> bool:
        """Do a little. Return False if there is nothing to do."""
        with self._lock:
            if not self._waiting:
                return False
            key, task = next(reversed(self._waiting.items()))
        if next(task, StopIteration):
            with self._lock:
                if self._waiting.get(key) is task:
                    del self._waiting[key]
        return True

    def clear(self) -> None:
        with self._lock:
            self._waiting.clear()


def outline_file(worktree: Worktree, snapshot: Snapshot, path: str) -> Task:
    """Outline a file that the agent has read or written, and those that its names lead to."""
    context = CheckContext(
        worktree, Snapshot(snapshot.repository, snapshot.start, snapshot.view, "")
    )
    worktree.version(path)
    for chain, scope in islice(_likely_names(context.now(path)), _MAX_NAMES):
        for resolver in (context.resolver, context.resolver_at(context.start)):
            yield
            if target := resolver.resolve(chain, path, scope).target:
                resolver.constructors(target)  # which goes through the bases of a class


def _likely_names(source: Source) -> Iterator[tuple[Chain, str]]:
    """Yield, with no parse, a file's imports, bases, and what look like members of imports."""
    symbols = source.outline.symbols
    imports = {name: s for name, s in symbols.items() if s.kind is Kind.IMPORT}
    yield from ((symbol.type, symbol.parent) for symbol in imports.values())
    yield from {base: s.parent for s in symbols.values() for base in s.bases}.items()
    if imports:
        pairs = dict.fromkeys(_MEMBER.findall(source.text))
        yield from ((pair, "") for pair in pairs if pair[0] in imports)


def watch_siblings(paths: PathResolver, home: Worktree) -> Task:
    """Begin to watch the other worktrees, with which edits will be compared."""
    for worktree in paths.siblings(home, refresh=True):
        yield
        if worktree.last_view is NO_VIEW:
            worktree.view()


def index_changes(worktree: Worktree, snapshot: Snapshot) -> Task:
    """Index the words of the files that changed in a session, where new callers are looked for."""
    changed = worktree.changed(worktree.content.view(snapshot.start), worktree.last_view)
    for path in worktree.tracker.unindexed(changed):
        yield
        worktree.tracker.index_words(path)
        if path in snapshot.files:
            worktree.version(path)  # which the next pause will ask for
