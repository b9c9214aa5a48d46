"""Write the scripts that the hook and server entries source, which say where memex is installed.

Entries stay the same on every machine and through upgrades because these files take the changes.
"""

import os
import shlex
import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NoReturn

from memex_v1.daemon import client
from memex_v1.util.errors import MemexError
from memex_v1.util.files import atomic_write
from memex_v1.util.home import make_private, state_folder

_NAME, _SERVER_NAME = "hook.sh", "serve.sh"
_CLIENT = Path(client.__file__)

# Imported rather than run as a script: that uses the cached bytecode, and Python answers a missing
# script with exit code 2, which hosts read as a denial.
_RUN_CLIENT = "import sys;sys.path.append(sys.argv[1]);import client;client.main(*sys.argv[2:])"

# A client that does not even load comes back to the launcher, with a word to go on without it.
_RUN_CLIENT_OR_RETURN = f"""try: {_RUN_CLIENT}
finally: import os;os.execl("/bin/sh","sh",sys.argv[2]+"/{_NAME}",sys.argv[3],"damaged")"""

_GONE = (
    "memex: edits are not guarded, because memex was uninstalled, moved or damaged. "
    "Install it again and run `memex v1 doctor`, or remove its hooks from this project."
)

# dash exits 2 when a redirection fails on a special builtin such as `:` or `exec`, so none has one.
_BODY = f"""
if [ $# = 1 ] && [ -x "$python" ] && [ -r "$folder/client.py" ] && [ -d "$home" ]; then
    exec "$python" -I -S -c '{_RUN_CLIENT_OR_RETURN}' "$folder" "$home" "$1"
fi

# A memex on PATH writes this file anew.
if reply=$(memex v1 hook "$1" 2>/dev/null); then
    case $reply in '' | '{{'*'}}') printf %s "$reply"; exit 0 ;; esac
fi

# There is none. Say so once per session or, if that cannot be noted, as a session starts.
start=$(head -c 4096 2>/dev/null; cat >/dev/null 2>&1)
session=${{start#*'"session_id"'*'"'}}
told=$home/told/gone-${{session%%[!0-9A-Za-z_-]*}}
[ -e "$told" ] && exit 0
umask 077
if ! {{ mkdir "$home/told"; true >"$told"; }} 2>/dev/null; then
    case $start in *'"SessionStart"'*) ;; *) exit 0 ;; esac
fi
printf %s '{{"systemMessage": "{_GONE}"}}'
"""

# The server starts in the user's project, whose modules and PYTHONPATH must not shadow memex's.
_RUN_SERVER = ["-E", "-P", "-c", "from memex_v1.cli import main;main()", "serve"]

# Where memex has moved, the entry goes on to the one on PATH.
_SERVER_BODY = f"""
if [ -x "$python" ] && [ -r "$folder/client.py" ]; then
    exec "$python" {shlex.join(_RUN_SERVER)}
fi
"""


def write_launcher(home: Path) -> None:
    """Point both scripts at this installation. No hook ever sees half of one."""
    values = {"python": sys.executable, "folder": _CLIENT.parent, "home": home.absolute()}
    settings = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in values.items())
    _write(home, _NAME, f"# Written by memex. Sourced with the host in $1.\n{settings}{_BODY}")
    _write(home, _SERVER_NAME, f"# Written by memex. Sourced.\n{settings}{_SERVER_BODY}")


def _write(home: Path, name: str, text: str) -> None:
    script = os.fsencode(text)
    with suppress(OSError):
        if (home / name).read_bytes() == script:
            return
    try:
        atomic_write(make_private(home) / name, script)
    except OSError as error:
        raise MemexError(
            f"Cannot write to the state folder {home}: {error.strerror}. "
            "Mend that, or set MEMEX_HOME to another folder."
        ) from error


def launcher_problem(home: Path) -> str | None:
    """Say what is wrong with the launcher, if anything. `write_launcher` mends each of these."""
    path = home / _NAME
    try:
        words = shlex.shlex(os.fsdecode(path.read_bytes()), posix=True)
        words.whitespace_split = True
        python, folder, state = (word.partition("=")[2] for word in islice(words, 3))
    except FileNotFoundError:
        return f"The launcher {path} is missing."
    except (OSError, ValueError):
        return f"The launcher {path} is damaged."
    if not os.access(python, os.X_OK):
        return f"The launcher points at an interpreter that has moved: {python}"
    if not Path(folder, _CLIENT.name).is_file():
        return f"The launcher points at a hook client that has moved: {Path(folder, _CLIENT.name)}"
    if Path(state).resolve() != home.resolve():
        return f"The launcher points at another state folder: {state}"
    return None


def windows_command(host: str) -> str:
    """Return the hook entry for Windows. It names this machine's paths, so it is not shared."""
    from subprocess import list2cmdline

    arguments = list2cmdline([str(_CLIENT.parent), str(state_folder()), host])
    return f'{list2cmdline([sys.executable])} -I -S -c "{_RUN_CLIENT}" {arguments}'


def windows_server() -> dict[str, object]:
    """Return the MCP server's entry for Windows, which is not shared either."""
    return {"command": sys.executable, "args": _RUN_SERVER}


def run_hook(home: Path, host: str) -> NoReturn:
    """Handle one hook the slow way, and leave a launcher for the next."""
    with suppress(MemexError):  # the client tells the user about such a folder
        write_launcher(home)
    client.main(str(home.absolute()), host)
