"""The contents of the plugin for Claude Code and Codex. A test holds its files equal to these."""

from memex_v1.hosts.install import entry, rules_file
from memex_v1.util.json_types import Json

ID = "memex@memex-v1"  # the plugin and its marketplace
COMMAND = entry.any_shell_command(entry.PLUGIN)
# Beside an install, Claude Code drops this one for having the same command, and Codex for its name.
SERVERS = {entry.SERVER: entry.server(env_vars=entry.STATE_VARIABLES)}
SKILL = f"---\n{rules_file.SKILL}---\n\n{rules_file.TEXT}"  # a plugin can carry no rules file

_EDITS = "Edit|Write|MultiEdit|NotebookEdit|apply_patch"
_EVENTS = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": f"^(Bash|{_EDITS})$",
    "PostToolUse": f"^(Bash|{_EDITS}|.*_agent|mcp__.*memex.*)$",
    "PostToolBatch": None,
    "SubagentStart": None,
    "SubagentStop": None,
    "Stop": None,
    "SessionEnd": None,
}


def hooks() -> Json:
    return {event: [group] for event, group in entry.groups(_EVENTS, COMMAND).items()}
