"""tree-sitter-bash, and the repairs that make its trees mean what bash means."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Node

from memex_v1.code.parse.failures import ParseFailure
from memex_v1.code.parse.syntax import parse_bytes
from memex_v1.hosts.shell.limits import MAX_OPERATORS, MAX_SYNTAX, Unpredictable

_JOINED = ("list", "pipeline", "redirected_statement", "negated_command")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
# In search of `{1..9}`, the scanner hands any character to C's `isdigit`, which takes only a byte.
# Whether that crashes depends on the process's memory, so to pass a trial proves nothing.
_CRASHES = re.compile(r"\{[0-9.]*[^\x00-\xff]")


class Stage(NamedTuple):
    node: Node | None  # None for a bare redirection
    redirects: list[Node]


class Pipeline(NamedTuple):
    after: str  # the operator before it: "&&", "||" or none
    stages: list[Stage]


def parse(source: str) -> Node:
    if len(source) > MAX_SYNTAX or sum(map(source.count, "|<>({[")) > MAX_OPERATORS:
        raise Unpredictable
    if _CRASHES.search(source):
        raise Unpredictable
    try:
        return parse_bytes(tree_sitter_bash.language, source.encode())
    except ParseFailure:
        raise Unpredictable from None


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def pipelines(statement: Node) -> list[Pipeline]:
    """Regroup a statement's tokens into pipelines.

    The grammar binds a redirection to all that precedes it, so it reads `a && b > f | c` as
    `((a && b) > f) | c`.
    """
    found = [Pipeline("", [])]
    waiting = [statement]
    expects_stage = True
    while waiting:
        node = waiting.pop()
        kind, stages = node.type, found[-1].stages
        if kind in _JOINED:
            waiting += reversed(node.children)
        elif kind in ("&&", "||", "|", "|&"):
            expects_stage = True
            if kind in ("&&", "||"):
                found.append(Pipeline(kind, []))
        elif kind == "file_redirect":
            if expects_stage:
                stages.append(Stage(None, []))
            stages[-1].redirects.append(node)
            expects_stage = False
        elif node.is_named and kind != "comment":
            stages.append(Stage(node, []))
            expects_stage = False
    return found


def word_sources(nodes: Iterable[Node]) -> list[str]:
    """Give each word's text. The grammar splits some, such as `$a/$b`, so neighbours are joined."""
    sources: list[str] = []
    end = -1
    for node in nodes:
        source = text(node)
        if node.start_byte == end and not source.startswith((" ", "\t")):
            sources[-1] += source
        else:
            sources.append(source.lstrip(" \t"))
        end = node.end_byte
    return sources


def substitutions(node: Node) -> Iterator[Node]:
    """Yield the outermost `$(...)` and `<(...)` at or below `node`."""
    source = node.text or b""
    waiting = [node] if b"(" in source or b"`" in source else []
    while waiting:
        node = waiting.pop()
        if node.type in _SUBSTITUTIONS:
            yield node
        else:
            waiting += reversed(node.named_children)
