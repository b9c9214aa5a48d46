"""Files that some host may not read, for what is told outside a hook."""

from collections.abc import Callable
from pathlib import Path

from memex_v1.hosts.claude import permissions as claude
from memex_v1.hosts.codex import permissions as codex
from memex_v1.hosts.denial import denier
from memex_v1.hosts.payload import Payload


def denied_in(root: Path) -> Callable[[str], bool]:
    """What one host keeps from its model goes to no model: a client's name is only its claim."""
    payload = Payload(cwd=str(root))
    is_denied = denier(lambda: [*claude.deny_rules(payload), *codex.deny_rules(payload)])
    return lambda path: is_denied(root / path)
