"""Files that some host may not read, for what is told outside a hook."""

from collections.abc import Callable, Iterator
from pathlib import Path

from memex_v1.hosts.claude import permissions as claude
from memex_v1.hosts.codex import permissions as codex
from memex_v1.hosts.common.deny_rules import DenyRule, deny_matcher
from memex_v1.hosts.common.payload import Payload
from memex_v1.hosts.gemini import permissions as gemini
from memex_v1.repo.location import locate


def denied_in(root: Path, *askers: Path) -> Callable[[str], bool]:
    """By the rules of this worktree, of its main checkout, and of sessions in other folders.

    What one host keeps from its model goes to no model: a client's name is only its claim.
    """
    roots = {root, location.main.root if (location := locate(root)) else root}

    def rules() -> Iterator[DenyRule]:
        for payload in (Payload(cwd=str(folder)) for folder in {*roots, *askers}):
            for host in (claude, codex, gemini):
                yield from host.deny_rules(payload)

    is_denied = deny_matcher(rules)
    return lambda path: any(is_denied(each / path) for each in roots)
