"""What agents and their hosts are called in notices and reports."""

from memex_v1.code.quoting import name
from memex_v1.guard.events import AgentId

_HOSTS = {"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI"}


def host_title(host: str) -> str:
    return _HOSTS.get(host) or name(host)


def agent_name(id: AgentId) -> str:
    session = f"{host_title(id.host)} session {short_id(id.session)}"
    return f"subagent {short_id(id.subagent)} of {session}" if id.subagent else session


def short_id(id: str) -> str:
    """Return the end of an id, because Codex's ids start with the time."""
    return f"…{name(id[-8:])}" if len(id) > 8 else name(id)
