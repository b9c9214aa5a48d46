"""Find the changed files that may have lost a name."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from memex_v1.code import lockfiles
from memex_v1.code.languages import DATA, language_of
from memex_v1.code.lines import Rows, added, removed
from memex_v1.code.names.definitions import (
    Definition,
    find_definitions,
    has_messages,
    is_markup,
)
from memex_v1.code.names.forms import ENVIRONMENT, Sort
from memex_v1.code.names.mentions import keys_in
from memex_v1.code.names.touched import Touched, replaced_strings, touched
from memex_v1.code.outline import RETIRED
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.checks.name_uses import is_code, is_derived, is_migration, is_prose
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.knowledge.model.paths import is_test

_MAX_STALE = 200  # files, the latest read first
_ENGLISH = re.compile(r"\ben(?![a-z])")
_MAX_BYTES = 1_000_000


@dataclass(eq=False)
class ChangedFile:
    path: str
    old: Source  # as the agent has it in mind
    new: Source
    seen: Rows = 0  # of `old`

    @cached_property
    def touched(self) -> Touched:
        return touched(self.path, self.old, self.new)

    @cached_property
    def defined(self) -> dict[str, list[Definition]]:
        """What the old version defined, and what a migration in the new one retires, by key."""
        found = _definitions(self.path, self.old)
        if self.new.format == "sql" and not self.path.endswith("down.sql"):
            was = self.old.outline.symbols
            new = ((each, each.symbol) for each in find_definitions(self.path, self.new))
            found += (each for each, s in new if s and s.type == RETIRED and s.name not in was)
        if is_code(self.old) and not (is_test(self.path) or is_markup(self.path)):
            known, leads = (
                {each.name for each in found if each.sort is not Sort.CONTEXT},
                tuple(ENVIRONMENT.split()),
            )
            for name, row in replaced_strings(self.old, self.new, self.touched.hunks):
                if name not in known:
                    found.append(Definition(name, row, Sort.MENTIONED, leads=leads))
        if not (self.new or is_code(self.old)):  # a template, a script or a style sheet
            found.append(Definition(self.path.rpartition("/")[2], 0, Sort.MENTIONED))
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
        return bool(key.rows & self._changed_rows[0] or now.rows & self._changed_rows[1])

    @cached_property
    def _changed_rows(self) -> tuple[Rows, Rows]:
        return removed(self.touched.hunks), added(self.touched.hunks)

    @cached_property
    def _kept(self) -> set[tuple[object, ...]]:
        return {each.identity for each in _definitions(self.path, self.new)}


def _definitions(path: str, source: Source) -> list[Definition]:
    """List what a file defines for others. A test's routes and events are its own."""
    found = find_definitions(path, source)
    if is_test(path):
        return [each for each in found if each.sort not in (Sort.ROUTE, Sort.STRING, Sort.CONTEXT)]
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
    if is_derived(path, old):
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
    if has_messages(path) and not _ENGLISH.search(path):
        return []  # translations come and go
    return _changed(path, context.at_start(path), context.worktree.source(context.view, path))


def unread_definers(
    context: CheckContext, files: Sequence[ChangedFile], keys: Set[str]
) -> list[ChangedFile]:
    """List the other changed files, if a seen file has lost a use of a distinctive name."""
    wanted = {key for file in files if file.seen for key in file.touched.lost & keys}
    unread = (p for p in context.changed_if_few if p not in context.seen) if wanted else ()
    paths = (path for path in unread if language_of(path) not in DATA and can_define(path))
    return [file for path in paths for file in _unread(context, path) if file.touched.keys & wanted]
