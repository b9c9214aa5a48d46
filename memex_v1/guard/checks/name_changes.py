"""Find the changed files that may have lost a name."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from memex_v1.code import lockfiles
from memex_v1.code.languages import DATA, language_of
from memex_v1.code.lines import Hunk, Rows, added, diff, pick, removed, row_numbers
from memex_v1.code.names.definitions import (
    Definition,
    find_definitions,
    is_markup,
)
from memex_v1.code.names.forms import ENVIRONMENT, Sort
from memex_v1.code.names.mentions import code_of, find_mentions, keys_in
from memex_v1.code.names.spelling import is_compound
from memex_v1.code.outline import RETIRED
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.checks.name_uses import is_code, is_migration, is_prose
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.knowledge.model.paths import is_test
from memex_v1.util.cache import Cache

_MAX_STALE = 200  # files, the latest read first
_MAX_BYTES = 1_000_000
_MAX_REPLACED = 20  # lines of a hunk in which a string's successor is looked for
_STRING = re.compile(r"""(?:(?<=[(\[ ]["'])|(?<=env\.))[A-Za-z][A-Za-z_.:-]*(?![\w/.:-])""")

_keys: Cache[tuple[str, str], frozenset[str]] = Cache(200_000, lambda keys: len(keys) + 10)


@dataclass(eq=False)
class ChangedFile:
    path: str
    old: Source  # as the agent has it in mind
    new: Source
    seen: Rows = 0  # of `old`

    @cached_property
    def keys(self) -> frozenset[str]:
        """The keys of the words that the change may have touched. It takes no parse."""
        versions = self.old.version, self.new.version
        known = _keys.get(versions)
        if known is None:
            lines = self.old.lines
            if self.old.format not in DATA:  # where a key's value may be on any line
                lines = pick(lines, removed(self.hunks))
            if self.new.format == "sql":
                lines += self.new.lines
            known = _keys.add(versions, frozenset(keys_in(lines)))
        return known

    @cached_property
    def hunks(self) -> list[Hunk]:
        return diff(self.old.lines, self.new.lines)

    @cached_property
    def defined(self) -> dict[str, list[Definition]]:
        """What the old version defined, and what a migration in the new one retires, by key."""
        found = _definitions(self.path, self.old)
        if self.new.format == "sql" and not self.path.endswith("down.sql"):
            was = self.old.outline.symbols
            new = ((each, each.symbol) for each in find_definitions(self.path, self.new))
            found += (each for each, s in new if s and s.type == RETIRED and s.name not in was)
        known = {each.name for each in found}
        found += (each for each in self._replaced_strings() if each.name not in known)
        by_key: dict[str, list[Definition]] = {}
        for definition in found:
            by_key.setdefault(definition.key, []).append(definition)
        return by_key

    @property
    def differing_keys(self) -> set[str]:
        """The keys of the words in the definitions that may differ."""
        found = (each for spelled in self.defined.values() for each in spelled)
        return keys_in(each.name for each in found if self.may_differ(each))

    def may_differ(self, definition: Definition) -> bool:
        key = definition.symbol
        if key is None or definition.sort is not Sort.KEY:
            return definition.identity not in self._kept
        now = self.new.outline.symbols.get(key.name)
        if now is None or key.bases or key.name not in self.old.outline.symbols:
            return True
        return bool(key.rows & self._touched[0] or now.rows & self._touched[1])

    @cached_property
    def _touched(self) -> tuple[Rows, Rows]:
        return removed(self.hunks), added(self.hunks)

    @cached_property
    def _kept(self) -> set[tuple[object, ...]]:
        return {each.identity for each in _definitions(self.path, self.new)}

    def _replaced_strings(self) -> Iterator[Definition]:
        """Yield the distinctive strings that gave way to another in a line that is otherwise kept.

        That is all that shows of an event or an environment variable, which nothing defines.
        """
        if not is_code(self.old) or is_test(self.path) or is_markup(self.path):
            return
        old, new = code_of(self.old.text).lines, code_of(self.new.text).lines
        for hunk in self.hunks:
            come = new[hunk.new_start : hunk.new_end][:_MAX_REPLACED]
            frames = {_without(line, match) for line in come for match in _STRING.finditer(line)}
            for row in row_numbers(hunk.removed)[:_MAX_REPLACED] if frames else ():
                for match in _STRING.finditer(old[row]):
                    if is_compound(match[0]) and _without(old[row], match) in frames:
                        yield Definition(
                            match[0], row, Sort.MENTIONED, leads=(*ENVIRONMENT.split(),)
                        )


def _without(line: str, match: re.Match[str]) -> tuple[str, str]:
    return line[: match.start()].lstrip(), line[match.end() :].rstrip()


def _definitions(path: str, source: Source) -> list[Definition]:
    """List what a file defines for others. A test's routes and events are its own."""
    found = find_definitions(path, source)
    if is_test(path):
        return [each for each in found if each.sort not in (Sort.ROUTE, Sort.STRING)]
    return list(found)


def can_define(path: str) -> bool:
    if is_prose(path) or is_generated(path) or lockfiles.format_of(path):
        return False
    return language_of(path) == "sql" or not is_migration(path)


def _changed(path: str, old: Source, new: Source, seen: Rows = 0) -> list[ChangedFile]:
    """Return a changed file, or none if its names cannot be read."""
    is_closed = not {old.format, new.format}.isdisjoint((SECRET, UNREAD))
    if is_closed or old.version == new.version or len(old.text) > _MAX_BYTES:
        return []
    return [ChangedFile(path, old, new, seen)]


def changed_files(context: CheckContext) -> list[ChangedFile]:
    """List the stale files, and the changed data files that the agent may know from their uses."""
    found = []
    for path in filter(can_define, context.stale(context.seen)[-_MAX_STALE:]):
        seen = context.seen[path].believed.rows
        found += _changed(path, context.believed(path), context.peek(path), seen)
    for path in context.changed_if_few:
        if language_of(path) in DATA and path not in context.seen and can_define(path):
            found += _unread(context, path)
    return found


def _unread(context: CheckContext, path: str) -> list[ChangedFile]:
    return _changed(path, context.at_start(path), context.worktree.source(context.view, path))


def unread_definers(
    context: CheckContext, files: Sequence[ChangedFile], keys: Set[str]
) -> list[ChangedFile]:
    """List the other changed files, if a seen file has lost a use of a distinctive name."""
    lost = (
        mention.words
        for file in files
        if file.seen and file.old.format not in DATA
        for mention in find_mentions(file.old.text, row_numbers(removed(file.hunks)), keys)
        if (is_compound(mention.name) or "/" in mention.name) and mention.name not in file.new.text
    )
    wanted = set[str]().union(*lost)
    unread = (p for p in context.changed_if_few if p not in context.seen) if wanted else ()
    paths = (path for path in unread if language_of(path) not in DATA and can_define(path))
    return [file for path in paths for file in _unread(context, path) if file.keys & wanted]
