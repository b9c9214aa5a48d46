"""Tell how a worktree stood at a hook's deadline, for work that goes on after it.

From then on the host no longer waits, so the disk may show the call that is being checked, or later
ones. A file that has changed since is taken to have been as it was when the agent last looked.
"""

import os
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memex_v1.repo.content import NO_VIEW, View
from memex_v1.repo.worktree import Worktree


def changed_after(file: Path, moment: float) -> bool:
    """Whether a file has changed since then. One that is gone goes by its nearest folder."""
    if time.time() > moment:
        for each in (file, *file.parents):
            with suppress(OSError, ValueError):
                status = os.lstat(each)
                return max(status.st_ctime, status.st_mtime if os.name == "nt" else 0) > moment
    return False


def view_at(worktree: Worktree, moment: float, last: View, now: View) -> View:
    """Return `now`, with all that has changed since `moment` as it is in `last`."""
    if time.time() <= moment or NO_VIEW.id in (last.id, now.id):
        return now
    changed = worktree.changed(last, now)
    later = {path for path in changed if changed_after(worktree.root / path, moment)}
    files = {path: version for path, version in now.files.items() if path not in later}
    head_log = worktree.location.git_dir / "logs" / "HEAD"
    if (last.commit, last.branch) != (now.commit, now.branch) and changed_after(head_log, moment):
        return replace(last, files={**last.files, **files})
    files |= {path: last.files[path] for path in later if path in last.files}
    return replace(now, files=files)
