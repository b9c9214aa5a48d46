"""The `memex` command. Each module here is one command; `_support/app.py` lists them.

The docstring of a command is its `--help`. A group's `--help` imports the modules of all its
commands, so a command imports whatever is slow (a store, a web framework) inside its function.
"""

import gc
import os
import sys

from memex_v1.cli._support.terminal import complain
from memex_v1.util.errors import MemexError

# In one of git's hooks, these would point every git command at the worktree of that hook.
_SET_BY_GIT = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def main() -> None:
    if sys.argv[1:3] == ["v1", "hook"]:  # before typer, whose usage errors exit with 2
        from memex_v1.cli.hook import hook

        hook(sys.argv[3:])
        return

    for name in _SET_BY_GIT:
        os.environ.pop(name, None)
    gc.set_threshold(50_000)  # imports make many objects and little garbage

    from memex_v1.cli._support.app import app

    try:
        app(prog_name="memex")
    except MemexError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error}. Check the path, its permissions and the free space, then try again.")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would walk every object several times as it exits
