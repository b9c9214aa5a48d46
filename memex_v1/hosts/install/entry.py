"""The entries that memex puts in a host's settings: its hook and its MCP server.

The hook's text is frozen. Teams commit it, and Codex skips an entry that changed until each user
trusts it again. So it names no interpreter and no path of one machine: whatever may change lives in
the launcher, `hook.sh`, which it sources. It exits 0 even without memex, as 2 would deny the call.
The server's entry is committed too, and finds memex in the same way, through `serve.sh`.
"""

import re
from collections.abc import Mapping, Sequence

from memex_v1.util.json_types import Json

# Each event with its matchers, one for each entry. A released matcher is as frozen as the command,
# so an event that must cover more tools gains another. No tool may match two of them.
Events = Mapping[str, Sequence[str | None]]
Groups = Mapping[str, Sequence[Json]]  # each event with its entries, as a settings file has them

ALWAYS = None  # in place of a matcher

PLUGIN = "plugin"  # stands in for the host's name, which the daemon then tells from the payload
SERVER = "memex"  # hosts name its tools after it, and the hooks know them by that
STATE_VARIABLES = ["MEMEX_HOME", "XDG_DATA_HOME"]  # with HOME, they say where the state folder is

_TIMEOUT = 5
_SESSION_END_TIMEOUT = 3  # Codex warns about anything longer
# In the commands below, and in those for Windows, which the launcher's module builds.
_MARKERS = ("memex v1 hook", "import client;client.main(")
_SERVER_MARKERS = ("exec memex serve", "from memex_v1.cli import main")

# No `${...}`, which Claude Code would expand itself, and wrongly where one is inside another.
_FIND_STATE = (
    'd="$XDG_DATA_HOME"; [ -n "$d" ] || d="$HOME/.local/share"; '
    'h="$MEMEX_HOME"; [ -n "$h" ] || h="$d/memex"; '
)
_SERVE = _FIND_STATE + '[ -r "$h/serve.sh" ] && . "$h/serve.sh"; exec memex serve'


def shell_command(host: str) -> str:
    """Build the hook command for a host that runs its hooks in a POSIX shell."""
    return (
        'f="${MEMEX_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/memex}/hook.sh"; '
        f"set -- {host}; "
        'if [ -r "$f" ]; then . "$f"; else memex v1 hook "$1" 2>/dev/null; fi; exit 0'
    )


def any_shell_command(host: str) -> str:
    """Build the hook command for a host that uses the account's shell, which may be fish."""
    return f"sh -c '{shell_command(host)}'"


def unexpanded_command(host: str) -> str:
    """Build the hook command for a host that expands `$X`, `${X}` and `${X:-y}` in settings."""
    run = 'if [ -r "$h/hook.sh" ]; then . "$h/hook.sh"; else memex v1 hook "$1" 2>/dev/null; fi'
    return _unexpanded(f"{_FIND_STATE}set -- {host}; {run}; exit 0")


def unexpanded_server() -> Json:
    return server(args=["-c", _unexpanded(_SERVE)])


def _unexpanded(script: str) -> str:
    """Spell each `$X` as `${X-}`, which means the same to the shell."""
    return re.sub(r"\$(\w+)", r"${\1-}", script)


def server(**more: object) -> Json:
    return {"command": "sh", "args": ["-c", _SERVE], **more}


def groups(events: Events, command: str) -> Groups:
    """Build the groups to append to each event's list in a settings file."""
    return {
        event: [_group(event, matcher, command) for matcher in matchers]
        for event, matchers in events.items()
    }


def _group(event: str, matcher: str | None, command: str) -> Json:
    timeout = _SESSION_END_TIMEOUT if event == "SessionEnd" else _TIMEOUT
    hooks = [{"type": "command", "command": command, "timeout": timeout}]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}


def is_ours(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and any(marker in command for marker in _MARKERS)


def is_our_server(found: object) -> bool:
    arguments = str(found.get("args")) if isinstance(found, dict) else ""
    return any(marker in arguments for marker in _SERVER_MARKERS)


def has_marker(text: str) -> bool:
    return any(marker in text for marker in _MARKERS + _SERVER_MARKERS)
