"""Tell what a narrower visibility means to a use, by where that use stands."""

import posixpath
import re

from memex_v1.code.fit.conventions import conventions_of
from memex_v1.code.fit.judge import ChangedDefinition
from memex_v1.code.fit.signatures import grants_of
from memex_v1.code.fit.usage import Usage
from memex_v1.code.helpers import SHARED_GRANTS
from memex_v1.code.outline import Kind, Reference
from memex_v1.guard.verdict.finding import Region

_SOURCE_ROOT = re.compile(r"(?:^|/)src/(?!bin/|main\.rs)")


def unneeded_grants(path: str, use: Reference, defined: Region) -> frozenset[str]:
    """Return the grants of a definition that a use in the file `path` can do without."""
    language, symbol = defined.source.language, defined.symbol
    if language is None or symbol is None:
        return frozenset()
    if path == defined.path:
        owner = defined.source.outline.symbols.get(symbol.name.partition(".")[0])
        is_inside = f"{use.scope}.".startswith(f"{symbol.parent}.")
        if is_inside or (language.name == "rust" and owner and owner.kind is not Kind.NAMESPACE):
            return SHARED_GRANTS
    modules = {_module(each, language.name) for each in (path, defined.path)}
    return conventions_of(language).beyond_module if len(modules) == 1 else frozenset()


def _module(path: str, language: str) -> str:
    """Name what surely lies in one crate, package or assembly."""
    if language == "rust":
        return path[: root.end()] if (root := _SOURCE_ROOT.search(path)) else path
    return re.sub(r"\bsrc/test/", "src/main/", posixpath.dirname(path))


def became_private(path: str, usage: Usage, changed: ChangedDefinition, new: Region) -> bool:
    """Whether a definition has become private, and a use in the file `path` is surely outside."""
    was, now = grants_of(changed.old) & SHARED_GRANTS, grants_of(changed.new) & SHARED_GRANTS
    if path == new.path or not was or not changed.new or not usage.conventions.rejects_missing:
        return False
    words = ("friend", "trait", *usage.conventions.catch_alls)
    if now or any(re.search(rf"\b{word}\b", new.source.text) for word in words):
        return False
    if usage.conventions.bare_calls:  # where private only forbids a receiver
        return usage.call is not None and usage.call.receiver not in ("", "self")
    folder = re.sub(r"(?:/(?:mod|lib|main))?\.rs$", "/", f"/{new.path}")
    return not f"/{path}".startswith(folder)  # a Rust module shares all with those below it
