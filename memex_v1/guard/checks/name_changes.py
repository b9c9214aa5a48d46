"""Find the changed files that may have lost a name."""

import re
from collections.abc import Iterable, Sequence, Set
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
from memex_v1.code.names.touched import Touched, longest_key_in, replaced_strings, touched
from memex_v1.code.outline import RETIRED
from memex_v1.code.source import SECRET, UNREAD, Source
from memex_v1.guard.checks.changed_files import is_generated
from memex_v1.guard.checks.name_uses import is_code, is_derived, is_migration
from memex_v1.guard.grounding.context import CheckContext
from memex_v1.knowledge.model.paths import is_prose, is_test

_MAX_STALE = 200  # files, the latest read first
_ENGLISH = re.compile(r"\ben(?![a-z])")
_MAX_BYTES = 600_000  # of the files that are compared
_MAX_UNREAD = 200_000  # bytes; a larger file is records that a program wrote
_MAX_CLUES = 40  # the longest keys, by which the files are ranked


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
        if self._is_half_written:
            return {}
        found = _definitions(self.path, self.old)
        if self.new.format == "sql" and not self.path.endswith("down.sql"):
            was = self.old.outline.symbols
            new = ((each, each.symbol) for each in find_definitions(self.path, self.new))
            found += (each for each, s in new if s and s.type == RETIRED and s.name not in was)
        if is_code(self.old) and not (is_test(self.path) or is_markup(self.path)):
            known = {each.name for each in found if each.sort is not Sort.CONTEXT}
            leads = tuple(ENVIRONMENT.split())
            for name, row in replaced_strings(self.path, self.old, self.new, self.touched.hunks):
                if name not in known:
                    found.append(Definition(name, row, Sort.MENTIONED, leads=leads))
        if not (self.new or is_code(self.old)):  # a template, a script or a style sheet
            found.append(Definition(self.path.rpartition("/")[2], 0, Sort.MENTIONED))
        by_key: dict[str, list[Definition]] = {}
        for definition in found:
            by_key.setdefault(definition.key, []).append(definition)
        return by_key

    @property
    def _is_half_written(self) -> bool:
        """Whether a file without a grammar now leaves a brace open."""
        old, new = (each.text.count("{") - each.text.count("}") for each in (self.old, self.new))
        return new > max(old, 0) and self.new.language is None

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


def changed_paths(context: CheckContext) -> list[str]:
    """List the stale files, and the changed data files that the agent may know from their uses."""
    unread = (p for p in context.changed_if_few if language_of(p) in DATA and p not in context.seen)
    return list(filter(can_define, [*context.stale(context.seen)[-_MAX_STALE:], *unread]))


def changed_files(context: CheckContext, paths: Iterable[str], keys: Set[str]) -> list[ChangedFile]:
    """Return those of these files whose changes may have touched a word with one of the keys."""
    clues = sorted(keys, key=lambda key: (-len(key), key))[:_MAX_CLUES]
    olds = {path: old for path in paths if (old := _old_version(context, path)) is not None}
    ranks = {path: longest_key_in(f"{path} {old.text}", clues) for path, old in olds.items()}
    found, room = [], _MAX_BYTES
    for path in sorted(olds, key=lambda path: -ranks[path]):
        old, is_likely = olds[path], ranks[path] or len(keys) > _MAX_CLUES
        if (is_likely or language_of(path) == "sql") and len(old.text) <= room:
            seen, new = context.seen.get(path), context.peek(path)
            is_open = new.format not in (SECRET, UNREAD) and len(new.text) <= _MAX_BYTES
            if is_open and old.version != new.version:
                room -= len(old.text)
                found.append(ChangedFile(path, old, new, seen.believed.rows if seen else 0))
    return [file for file in found if not file.touched.keys.isdisjoint(keys)]


def _old_version(context: CheckContext, path: str) -> Source | None:
    """Return a file as the agent has it in mind, if its names count."""
    if path in context.seen:
        old = context.believed(path)
    elif has_messages(path) and not _ENGLISH.search(path):
        return None  # translations come and go
    elif (stamp := context.worktree.disk.stamp(path)) and stamp[0] > _MAX_UNREAD:
        return None
    else:
        old = context.at_start(path)
    return None if old.format in (SECRET, UNREAD) or is_derived(path, old) else old


def unread_definers(
    context: CheckContext, files: Sequence[ChangedFile], keys: Set[str]
) -> list[ChangedFile]:
    """List the other changed files, if a seen file has lost a use of a distinctive name."""
    wanted = {key for file in files if file.seen for key in file.touched.lost & keys}
    unread = (p for p in context.changed_if_few if p not in context.seen) if wanted else ()
    paths = (path for path in unread if language_of(path) not in DATA and can_define(path))
    return changed_files(context, paths, wanted)
