"""The plugin's hooks, one set for all hosts. A test holds `hooks/hooks.json` equal to them."""

from memex_v1.hosts import entry

ID = "memex@memex-v1"  # the plugin and its marketplace
COMMAND = entry.any_shell_command(entry.PLUGIN)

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


def hooks() -> entry.Json:
    return {event: [group] for event, group in entry.groups(_EVENTS, COMMAND).items()}
