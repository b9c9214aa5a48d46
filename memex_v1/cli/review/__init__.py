"""`memex review`: `app` is the screens, `card` words a decision and `excerpts` shows its code."""

import getpass
import os
import sys

from memex_v1.cli.knowledge import opened, progress_bar
from memex_v1.cli.options import HERE, Repo, worktree
from memex_v1.cli.terminal import say
from memex_v1.errors import MemexError


def review(repo: Repo = HERE) -> None:
    """Walk the least certain decisions, beside their code, to validate, edit or retire them.

    Possible conflicts come first, then decisions whose code has changed, then the rest of what
    agents recorded, and last what was mined. Only a person validates, so it needs a terminal.
    """
    streams = sys.stdin, sys.stdout, sys.stderr
    if not all(s and s.isatty() for s in streams) or os.environ.get("TERM") == "dumb":
        raise MemexError(
            "Only a person validates decisions, so `memex review` needs a terminal, with nothing "
            "piped or redirected. If you are an agent, ask your user to run it."
        )
    location = worktree(repo)

    from memex_v1.cli.review.app import Review
    from memex_v1.cli.review.walk import Walk

    with opened(watch=True) as library:
        project = library.project(location)
        with progress_bar() as progress:
            project.outlook(progress=progress)
        names = project.worktree.git.run("config", "-z", "user.name")
        walk = Walk(project, names[0] if names else getpass.getuser())
        if not walk.ids:
            return say("No decision needs a review.")
        app = Review(walk)
        app.run()
        say(walk.summary())
        sys.exit(app.return_code)
