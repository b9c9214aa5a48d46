"""Work that a check would otherwise do on the spot, done while the model is thinking."""

from itertools import islice

from memex_v1.code.outline import Kind
from memex_v1.guard.scene import Scene
from memex_v1.guard.snapshot import Snapshot
from memex_v1.repo.worktree import Worktree

_IMPORTS = 60


def warm(worktree: Worktree, snapshot: Snapshot, path: str) -> None:
    """Outline a file that the agent has met, and those that it imports from."""
    scene = Scene(worktree, Snapshot(snapshot.repository, snapshot.start, snapshot.view, ""))
    imports = (s for s in scene.now(path).outline.symbols.values() if s.kind is Kind.IMPORT)
    for symbol in islice(imports, _IMPORTS):
        scene.present.resolve(symbol.type, path, symbol.parent)
        scene.then(scene.start).resolve(symbol.type, path, symbol.parent)
    worktree.version(path)
