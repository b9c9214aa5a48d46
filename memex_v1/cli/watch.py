from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING

from memex_v1.cli.knowledge import opened, progress_bar
from memex_v1.cli.options import HERE, Repo, worktree
from memex_v1.cli.terminal import complain, say
from memex_v1.errors import MemexError

if TYPE_CHECKING:
    from memex_v1.knowledge.outlook import Outlook


def watch(repo: Repo = HERE) -> None:
    """Keep the graph and the memory current, until Ctrl-C.

    The daemon does this by itself while an agent is at work. Both also sync with a team, and
    distil commits if `memex model` is on.
    """
    from memex_v1.hosts.closed import denied_in
    from memex_v1.knowledge.library import explained
    from memex_v1.knowledge.models.steward import Steward
    from memex_v1.knowledge.team import rounds
    from memex_v1.knowledge.upkeep import look_after, pause_for, tend

    location, trouble = worktree(repo), ""
    steward = Steward(denied_in, lambda _, error: complain(f"Commits were not distilled: {error}"))
    with opened(watch=True) as library, suppress(KeyboardInterrupt):
        with progress_bar() as progress:
            last = tend(library, location, progress=progress)
        say(f"Watching {location.root} ({last.project}). Ctrl-C stops.")
        while location.git_dir.exists():
            time.sleep(pause_for(last.code.worktree))
            rounds.nudge(library, last.project)
            try:
                with explained(library.home):
                    now = tend(library, location)
                    steward.nudge(library, now.project, location)
                    look_after(library.project(location), now)
            except (MemexError, OSError) as error:  # git may be half way through something
                if trouble != (trouble := str(error)):
                    complain(trouble)
                continue
            if news := _news(last, now):
                say(f"{time.strftime('%H:%M:%S')} {news}")
            last, trouble = now, ""
        raise MemexError(f"{location.root} is no longer a git repository.")


def _news(last: Outlook, now: Outlook) -> str:
    from memex_v1.code import quoting

    paths = now.code.worktree.changed(last.view, now.view)
    files = quoting.listed(list(paths), 5, quoting.name)
    moved = f"commit {now.view.commit[:9]}" if now.view.commit != last.view.commit else ""
    return ": ".join(filter(None, [moved, files]))
