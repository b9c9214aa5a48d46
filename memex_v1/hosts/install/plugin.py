"""The contents of the plugin for Claude Code and Codex. A test holds its files equal to these."""

from memex_v1.hosts.install import entry, rules_file
from memex_v1.hosts.install.entry import ALWAYS, Events
from memex_v1.util.json_types import Json

ID = "memex@memex-v1"  # the plugin and its marketplace
COMMAND = entry.any_shell_command(entry.PLUGIN)
# Beside an install, Claude Code drops this one for having the same command, and Codex for its name.
SERVERS = {entry.SERVER: entry.server(env_vars=entry.STATE_VARIABLES)}
SKILL = f"---\n{rules_file.SKILL}---\n\n{rules_file.TEXT}"  # a plugin can carry no rules file


def _not_starting_with(*prefixes: str) -> str:
    """Build a pattern for text that departs from every prefix. Codex's regexes lack lookahead."""
    initials = sorted({prefix[0] for prefix in prefixes})
    branches = [f"[^{''.join(initials)}]"]
    for initial in initials:
        rests = [prefix[1:] for prefix in prefixes if prefix[0] == initial]
        if all(rests):
            branches.append(initial + _not_starting_with(*rests))
    return f"({'|'.join(branches)})"


_OTHER_SERVERS = f"^mcp__{_not_starting_with('memex__', 'plugin_memex_')}.*$"
_EDITS = "Edit|Write|MultiEdit|NotebookEdit|apply_patch"
# These matchers may change: Codex asks anew about all of a plugin's hooks after any update.
_EVENTS: Events = {
    "SessionStart": [ALWAYS],
    "UserPromptSubmit": [ALWAYS],
    "PreToolUse": [f"^(Bash|{_EDITS})$", _OTHER_SERVERS],
    "PostToolUse": [f"^(Bash|{_EDITS}|.*_agent|mcp__.*)$"],
    "PostToolBatch": [ALWAYS],
    "SubagentStart": [ALWAYS],
    "SubagentStop": [ALWAYS],
    "Stop": [ALWAYS],
    "SessionEnd": [ALWAYS],
}


def hooks() -> Json:
    return dict(entry.groups(_EVENTS, COMMAND))
