"""The files that any host denies its model, for answers that are given outside a hook."""

from collections.abc import Callable, Iterator
from pathlib import Path

from memex_v1.hosts.claude import permissions as claude
from memex_v1.hosts.codex import permissions as codex
from memex_v1.hosts.common.deny_rules import DenyRule, deny_matcher
from memex_v1.hosts.gemini import permissions as gemini
from memex_v1.repo.location import locate


def denied_in(root: Path, *askers: Path) -> Callable[[str], bool]:
    """Build a test for a worktree's paths, from its rules, its main checkout's and the askers'.

    What one host keeps from its model goes to no model: a client's name is only its claim.
    """
    roots = {root, location.main.root if (location := locate(root)) else root}

    def rules() -> Iterator[DenyRule]:
        for folder in {*roots, *askers}:
            for host in (claude, codex, gemini):
                yield from host.deny_rules(folder, transcript=Path())

    is_denied = deny_matcher(rules)
    return lambda path: any(is_denied(each / path) for each in roots)
