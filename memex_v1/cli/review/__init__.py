"""`memex review`: `session` is its state, `app` its screens, `card` and `excerpts` its panes."""

import os
import sys

from memex_v1.cli._support.options import HERE, Repo
from memex_v1.cli._support.projects import indexed_project, user_name
from memex_v1.cli._support.terminal import say
from memex_v1.util.errors import MemexError


def review(repo: Repo = HERE) -> None:
    """Validate, edit or retire the least certain decisions.

    Each is shown beside its code. Possible conflicts come first, then decisions whose code has
    changed, then the rest of what agents recorded, and last what was mined. Only a person
    validates, so it needs a terminal.
    """
    streams = sys.stdin, sys.stdout, sys.stderr
    if not all(s and s.isatty() for s in streams) or os.environ.get("TERM") == "dumb":
        raise MemexError(
            "Only a person validates decisions, so `memex review` needs a terminal, with nothing "
            "piped or redirected. If you are an agent, ask your user to run it."
        )

    from memex_v1.cli.review.app import ReviewApp
    from memex_v1.cli.review.session import ReviewSession

    with indexed_project(repo, watch=True) as project:
        session = ReviewSession(project, user_name(project))
        if not session.ids:
            say("No decision needs a review.")
            return
        app = ReviewApp(session)
        app.run()
        say(session.summary())
        sys.exit(app.return_code)
